package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
)

// The steps here are made only by frames. Both keep the order of their input.

// Ordinal adds a BIGINT that rises from row to row, with gaps, so that a later
// sort can restore the order.
type Ordinal struct {
	Input  Node
	Column *expr.Column
}

// Check passes rows on, and fails if they are not as a caller said. No filter
// moves below it, so that the verdict does not depend on the optimizer.
type Check struct {
	Input Node
	// Ascending, if it is not nil, is keys that the rows are in the order of, with NULL last.
	Ascending []*expr.Expr
	// MaxRows, if it is not zero, is the most rows that there may be.
	MaxRows int64

	What string // the rows, as an error names them
	Step int    // of the frame
}

func (n *Ordinal) Columns() []*expr.Column { return append(slices.Clip(n.Input.Columns()), n.Column) }
func (n *Check) Columns() []*expr.Column   { return n.Input.Columns() }

func (n *Ordinal) Inputs() []Node { return []Node{n.Input} }
func (n *Check) Inputs() []Node   { return []Node{n.Input} }
