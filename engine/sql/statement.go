package sql

// Statement is a *Query or one of the statements below.
type Statement interface {
	Node
	statement()
}

type (
	// Explain is EXPLAIN [ANALYZE] Query.
	Explain struct {
		Pos
		Analyze bool
		Query   *Query
	}

	// Describe is DESCRIBE Query. DESCRIBE t has the query FROM t.
	Describe struct {
		Pos
		Query *Query
	}

	// ShowTables is SHOW TABLES.
	ShowTables struct{ Pos }

	// Create is CREATE TABLE or CREATE VIEW. A table declared by its columns has as its query
	// one that gives those columns and no rows.
	Create struct {
		Pos
		View        bool
		OrReplace   bool
		IfNotExists bool
		Temporary   bool
		Target      *TableName
		Query       *Query // gives the columns their declared names
	}

	// Drop is DROP TABLE or DROP VIEW.
	Drop struct {
		Pos
		View     bool
		IfExists bool
		Target   *TableName
	}

	// Insert is INSERT INTO Target [(Columns) | BY NAME] Query.
	Insert struct {
		Pos
		Target  *TableName
		Columns []Ident
		ByName  bool
		Query   *Query
	}

	// Delete is DELETE FROM Target [WHERE Where].
	Delete struct {
		Pos
		Target *TableName
		Where  Expr
	}

	// Copy is COPY (Query) TO 'Path' (Options). COPY t has the query FROM t.
	Copy struct {
		Pos
		Query   *Query
		Path    string
		Options []Option
	}
)

// Option is an option of COPY. Its name is in lower case, and one with no value has "true".
type Option struct {
	Pos
	Name, Value string
}

func (*Query) statement()      {}
func (*Explain) statement()    {}
func (*Describe) statement()   {}
func (*ShowTables) statement() {}
func (*Create) statement()     {}
func (*Drop) statement()       {}
func (*Insert) statement()     {}
func (*Delete) statement()     {}
func (*Copy) statement()       {}

// SelectAll returns the query SELECT * FROM from.
func SelectAll(from Table) *Query {
	at := from.Position()
	return &Query{Pos: at, Body: &Select{Pos: at, Items: []Item{{Expr: &Star{Pos: at}}}, From: from}}
}
