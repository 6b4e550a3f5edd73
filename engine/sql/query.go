package sql

// Query is a body with the clauses that apply to its whole result.
type Query struct {
	Pos
	With          []CTE
	Body          Body
	OrderBy       []Order
	Limit, Offset Expr
}

// CTE is one definition of a WITH clause.
type CTE struct {
	Alias
	Query     *Query
	Recursive bool // the clause says RECURSIVE, so the name is visible in Query
}

// Alias names a table and, optionally, its first columns.
type Alias struct {
	Name    Ident
	Columns []Ident
}

// Body is a *Select, *Values, *SetOp or, in parentheses, a *Query.
type Body interface {
	Node
	body()
}

// Select is one SELECT. Its From is nil where it has none.
type Select struct {
	Pos
	Distinct   bool
	DistinctOn []Expr
	Items      []Item
	From       Table
	Where      Expr
	GroupBy    []Grouping
	GroupByAll bool
	Having     Expr
	Windows    []NamedWindow
	Qualify    Expr
}

// NamedWindow is one definition of a WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// GroupingKind says how a [Grouping] makes grouping sets.
type GroupingKind uint8

// The kinds of grouping.
const (
	GroupKeys    GroupingKind = iota // the one set Keys
	Rollup                           // every prefix of Parts
	Cube                             // every subset of Parts
	GroupingSets                     // the sets of each of Parts
)

// Grouping is one element of GROUP BY.
type Grouping struct {
	Pos
	Kind  GroupingKind
	Keys  []Expr
	Parts []Grouping
}

// Values is VALUES (...), (...).
type Values struct {
	Pos
	Rows [][]Expr
}

// SetOperator is the operator of a [SetOp].
type SetOperator string

// The set operators.
const (
	Union     SetOperator = "UNION"
	Intersect SetOperator = "INTERSECT"
	Except    SetOperator = "EXCEPT"
)

// SetOp applies a set operator to its inputs. Only a union has more than two.
type SetOp struct {
	Pos
	Op     SetOperator
	All    bool
	ByName bool
	Inputs []Body
}

func (*Query) body()  {}
func (*Select) body() {}
func (*Values) body() {}
func (*SetOp) body()  {}

// Table is an item of FROM.
type Table interface {
	Node
	table()
}

// JoinKind is a kind of [Join].
type JoinKind uint8

// The kinds of join. A comma is a cross join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
	SemiJoin
	AntiJoin // as NOT EXISTS
)

type (
	// TableName is a table, view or CTE by name, or a file by its quoted path.
	TableName struct {
		Pos
		Name  Ident // the parts of a dotted name stay joined, as in trips.csv
		Path  bool  // written as a string
		Alias Alias
	}

	// TableCall is a table function.
	TableCall struct {
		Pos
		Call  *Call
		Alias Alias
	}

	// Derived is a query in FROM. It may use the tables to its left, with or without LATERAL.
	Derived struct {
		Pos
		Query *Query
		Alias Alias
	}

	// Join joins two tables on at most one of On, Using and Natural.
	Join struct {
		Pos
		Kind        JoinKind
		AsOf        bool
		Left, Right Table
		On          Expr
		Using       []Ident
		Natural     bool
	}
)

func (*TableName) table() {}
func (*TableCall) table() {}
func (*Derived) table()   {}
func (*Join) table()      {}
