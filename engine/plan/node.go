// Package plan is the logical plan that SQL and frames are bound to, that the
// optimizer rewrites and that the executor runs.
//
// A plan is an immutable tree of steps. Each column is defined by one step,
// and no column stands twice in a step's output. Rows have an order wherever
// they come from a Scan, Values or Sort through Filter, Project, Limit, Unnest
// and Union alone.
package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/scan"
)

// Node is a step.
type Node interface {
	// Columns lists the step's output. The caller must not change the list.
	Columns() []*expr.Column
	// Inputs lists the steps that it reads.
	Inputs() []Node
}

// Scan reads a table.
type Scan struct {
	Name  string // for explain
	Table scan.Table
	// Output is what the scan gives. Filter may use other columns too.
	Output []*expr.Column
	Filter *expr.Expr
	// Source gives the place in the table's schema of each column used.
	Source map[*expr.Column]int
	// Site is the step of a frame that reads the table, or nil.
	Site *fault.Site
}

// Values is rows written in the query. Its expressions use no column. One row
// without columns stands for a missing FROM, and no rows for an empty result.
type Values struct {
	Output []*expr.Column
	Rows   [][]*expr.Expr
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

// Definition gives a column its value. A column passes through unchanged when
// Expr refers to Column itself.
type Definition struct {
	Column *expr.Column
	Expr   *expr.Expr
}

// Project computes a new list of columns from its input's.
type Project struct {
	Input       Node
	Definitions []Definition
}

// SortKey is one term of an order.
type SortKey struct {
	Expr       *expr.Expr
	Descending bool
	NullsFirst bool
}

// SameOrder reports whether two orders have equal terms.
func SameOrder(a, b []SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && expr.Equal(a.Expr, b.Expr)
	})
}

// Sort orders rows, and keeps the input's order among equals.
type Sort struct {
	Input Node
	Keys  []SortKey
	// Top, when it is not zero, keeps only so many rows.
	Top int64
}

// NoLimit is the Count of a Limit that has only an offset.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// Union is UNION ALL: the rows of each branch in turn. A branch's columns
// match Output by position and have its types.
type Union struct {
	Branches []Node
	Output   []*expr.Column
}

// Unnest repeats each row once for each element of its longest list, and adds
// the elements as columns, NULL where a list is shorter.
type Unnest struct {
	Input Node
	Lists []Definition
}

// Common is a plan that is computed once and read by several Shared steps. Its
// address is its identity.
type Common struct {
	Name string
	Plan Node // uses no column from outside
}

// Shared reads a Common. It is a leaf: walks do not enter the common plan.
type Shared struct {
	Common *Common
	Output []*expr.Column
	// Source gives, for each of Output, the column of the common plan.
	Source []*expr.Column
}

// Pass defines each column as itself.
func Pass(columns []*expr.Column) []Definition {
	definitions := make([]Definition, len(columns))
	for i, c := range columns {
		definitions[i] = Definition{c, expr.Ref(c)}
	}
	return definitions
}

// Defined lists the columns of definitions.
func Defined(definitions []Definition) []*expr.Column {
	columns := make([]*expr.Column, len(definitions))
	for i, d := range definitions {
		columns[i] = d.Column
	}
	return columns
}

// Exprs lists the expressions of definitions.
func Exprs(definitions []Definition) []*expr.Expr {
	exprs := make([]*expr.Expr, len(definitions))
	for i, d := range definitions {
		exprs[i] = d.Expr
	}
	return exprs
}

func (n *Scan) Columns() []*expr.Column    { return n.Output }
func (n *Values) Columns() []*expr.Column  { return n.Output }
func (n *Filter) Columns() []*expr.Column  { return n.Input.Columns() }
func (n *Project) Columns() []*expr.Column { return Defined(n.Definitions) }
func (n *Sort) Columns() []*expr.Column    { return n.Input.Columns() }
func (n *Limit) Columns() []*expr.Column   { return n.Input.Columns() }
func (n *Union) Columns() []*expr.Column   { return n.Output }
func (n *Shared) Columns() []*expr.Column  { return n.Output }
func (n *Unnest) Columns() []*expr.Column  { return slices.Concat(n.Input.Columns(), Defined(n.Lists)) }

func (n *Scan) Inputs() []Node    { return nil }
func (n *Values) Inputs() []Node  { return nil }
func (n *Filter) Inputs() []Node  { return []Node{n.Input} }
func (n *Project) Inputs() []Node { return []Node{n.Input} }
func (n *Sort) Inputs() []Node    { return []Node{n.Input} }
func (n *Limit) Inputs() []Node   { return []Node{n.Input} }
func (n *Union) Inputs() []Node   { return n.Branches }
func (n *Shared) Inputs() []Node  { return nil }
func (n *Unnest) Inputs() []Node  { return []Node{n.Input} }
