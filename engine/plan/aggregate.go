package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/expr"
)

// Aggregate gives one row for each group: its keys, then its calls. Without
// keys there is always one group. Without calls it is DISTINCT.
//
// The executor takes no Sets and no Distinct: the optimizer turns them into
// plain groupings.
type Aggregate struct {
	Input Node
	Keys  []Definition
	Calls []AggregateCall

	// Sets, if it is not nil, lists grouping sets as indexes into Keys. Keys
	// outside a row's set are NULL, and the BIGINT column SetIndex, last in
	// the output, says which set it is.
	Sets     [][]int
	SetIndex *expr.Column

	// Enough, when it is not zero, lets a step without calls stop once it has
	// so many groups. The limit that asked for it still follows.
	Enough int64

	// InputRows and Groups are the optimizer's estimates, or 0.
	InputRows, Groups float64
}

// AggregateCall is one use of an aggregate function.
type AggregateCall struct {
	Column   *expr.Column
	Call     *aggregate.Call
	Args     []*expr.Expr
	Filter   *expr.Expr // may be nil
	Distinct bool
	Order    []SortKey
}

func (n *Aggregate) Columns() []*expr.Column {
	columns := Defined(n.Keys)
	for _, c := range n.Calls {
		columns = append(columns, c.Column)
	}
	if n.SetIndex != nil {
		columns = append(columns, n.SetIndex)
	}
	return columns
}

func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// Window adds columns that are computed over one partitioning and order.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []SortKey
	Calls     []WindowCall
	// Top, when it is not zero, lets the step drop rows whose rank in their
	// partition is greater. The filter that asked for it still follows.
	Top int64
}

// WindowCall is one use of a window function.
type WindowCall struct {
	// AggregateCall has no Call where Function names one of row_number, rank,
	// dense_rank, percent_rank, cume_dist, ntile(BIGINT), lag and lead (value,
	// BIGINT offset, default: always all three), first_value, last_value and
	// nth_value(value, BIGINT).
	AggregateCall
	Function    string
	IgnoreNulls bool
	Frame       Frame
}

// SeesWholePartition reports whether f, as the frame of one of n's calls, is all of every partition.
func (n *Window) SeesWholePartition(f Frame) bool {
	reaches := func(e Edge, end EdgeKind) bool {
		return e.Kind == end || e.Kind == CurrentRow && f.Unit != Rows && len(n.Order) == 0
	}
	return reaches(f.Start, UnboundedPreceding) && reaches(f.End, UnboundedFollowing)
}

// Frame is the rows that a window function sees. The binder always sets it.
type Frame struct {
	Unit       FrameUnit
	Start, End Edge
}

// FrameUnit is what a frame's edges count.
type FrameUnit uint8

// The units.
const (
	Rows FrameUnit = iota
	Range
	Groups
)

// Edge is one end of a frame.
type Edge struct {
	Kind EdgeKind
	// Offset goes with Preceding and Following. For Rows and Groups it is a
	// BIGINT constant that is not negative. For Range it is the edge's own
	// value, such as key - 5, with the type of the one order key.
	Offset *expr.Expr
}

// EdgeKind is where an edge lies.
type EdgeKind uint8

// The kinds, in order.
const (
	UnboundedPreceding EdgeKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

func (n *Window) Columns() []*expr.Column { return slices.Clip(n.appendColumns(nil)) }

func (n *Window) appendColumns(columns []*expr.Column) []*expr.Column {
	if below, ok := n.Input.(*Window); ok {
		columns = below.appendColumns(columns)
	} else {
		columns = append(columns, n.Input.Columns()...)
	}
	columns = slices.Grow(columns, len(n.Calls))
	for i := range n.Calls {
		columns = append(columns, n.Calls[i].Column)
	}
	return columns
}

func (n *Window) Inputs() []Node { return []Node{n.Input} }
