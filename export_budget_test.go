package colpack

// ClaimWholeBudget fails if anything holds memory but the caches, which it empties.
func (db *DB) ClaimWholeBudget() error {
	account := db.engine.Budget.NewAccount("the test")
	defer account.Close()
	return account.Reserve(db.engine.Budget.Limit())
}
