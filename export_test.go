package colpack

import "github.com/colpack/colpack/internal/tuning"

// Tune changes how the DB's queries run. None may be running.
func (db *DB) Tune(s tuning.Settings) { db.engine.Settings = s }

// HeldBytes is what the DB's accounts hold.
func (db *DB) HeldBytes() int64 { return db.engine.Budget.Held() }
