package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
)

// JoinKind says what a join makes of the pairs of rows that match.
type JoinKind uint8

// A cross join is an Inner join with no keys.
const (
	Inner     JoinKind = iota
	Left               // Inner, and unmatched left rows with NULLs
	Right              // Inner, and unmatched right rows with NULLs
	Full               // both
	Semi               // each left row that has a match
	Anti               // each left row that has none: NOT EXISTS
	RightSemi          // each right row that has a match
	RightAnti          // each right row that has none
	Single             // Left, but a second match is an error: a scalar subquery
	Mark               // each left row, and the column Mark
)

// KeepsLeft reports whether left rows without a match reach the output.
func (k JoinKind) KeepsLeft() bool {
	return k == Left || k == Full || k == Anti || k == Single || k == Mark
}

// KeepsRight reports whether right rows without a match reach the output.
func (k JoinKind) KeepsRight() bool { return k == Right || k == Full || k == RightAnti }

// ShowsLeft reports whether the output has the left columns.
func (k JoinKind) ShowsLeft() bool { return k != RightSemi && k != RightAnti }

// ShowsRight reports whether the output has the right columns.
func (k JoinKind) ShowsRight() bool { return k != Semi && k != Anti && k != Mark }

// Method is how a join finds its matches.
type Method uint8

// Any but Automatic is a caller's claim, which the join verifies.
const (
	Automatic Method = iota
	Hash
	Merge         // both sides ascend on the one key, NULL last
	DirectAddress // the one right key is a unique integer in a dense range
)

// JoinKey is an equality between expressions of one type.
type JoinKey struct {
	Left, Right *expr.Expr
	NullsMatch  bool
}

// Join pairs the rows for which every key is equal and Condition is true. It
// holds the right side and streams the left side past it, so the optimizer
// puts the smaller on the right. The executor sends the right side's keys to
// the scans beneath the left.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey  // the binder may leave equalities in Condition
	Condition   *expr.Expr // may be nil

	// Mark is the boolean that a Mark join adds. Without a Test it says
	// whether the row has a match: EXISTS. With one it is the three-valued OR
	// of Test over the matches: IN and ANY.
	Mark *expr.Column
	Test *expr.Expr

	// AsOf, on an Inner or Left join, is a comparison (<, <=, > or >=) of a
	// left expression with a right one, in that order. Of the right rows
	// that meet it and the keys, only the nearest matches. The Condition may
	// then use only the left side.
	AsOf *expr.Expr

	Method Method
	Step   int // of the frame that claims the Method
	// Output, if it is not nil, is the only columns that later steps use.
	Output []*expr.Column
}

func (n *Join) Columns() []*expr.Column {
	switch {
	case n.Output != nil:
		return n.Output
	case n.Kind == Mark:
		return append(slices.Clip(n.Left.Columns()), n.Mark)
	case !n.Kind.ShowsRight():
		return n.Left.Columns()
	case !n.Kind.ShowsLeft():
		return n.Right.Columns()
	}
	return slices.Clip(n.appendBothSides(nil))
}

// appendBothSides spares a long chain of joins a copy of its columns at each link.
func (n *Join) appendBothSides(columns []*expr.Column) []*expr.Column {
	for _, side := range [...]Node{n.Left, n.Right} {
		if j, ok := side.(*Join); ok && j.Output == nil && j.Kind != Mark && j.Kind.ShowsLeft() && j.Kind.ShowsRight() {
			columns = j.appendBothSides(columns)
		} else {
			columns = append(columns, side.Columns()...)
		}
	}
	return columns
}

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

// Apply is a join whose right side may use the left side's columns, and those
// of Applies further out: a subquery (Single or Mark) or a lateral join (Inner
// or Left). The optimizer turns every one into plain joins.
type Apply struct{ Join }
