package frame

import (
	"slices"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
)

// Span is the rows that a window's function sees.
type Span uint8

// The spans.
const (
	Ranked  Span = iota // the function has its own idea
	Running             // from the start to this row
	Rolling             // this row and Preceding more
	Whole               // the partition, in no order
)

// Window adds a column, and leaves the rows in place.
type Window struct {
	Name             string
	Call             Expr
	Span             Span
	Preceding        int64
	Partition, Order []Expr
}

func (Window) name() string { return "window" }

func (s Window) apply(l *lowering, r rows) (rows, error) {
	call, err := s.call()
	if err != nil {
		return r, err
	}
	view, input := r.view()
	bound, err := l.query(input, []Expr{Combine(call, slices.Concat([]Expr{s.Call}, s.Partition, s.Order)...)}, 0)
	if err != nil {
		return r, err
	}
	top, window := bound.Plan.(*plan.Project), firstAbove[*plan.Window](bound.Plan, view)
	if firstAbove[*plan.Aggregate](top, view) != nil {
		return r, invalid("a window cannot have an aggregate among its arguments or keys")
	}
	zeroForNull(top, window.Calls[0].AggregateCall)
	r = r.widen(view, top.Input)
	// Ties go in the input's order, where the function can tell them apart.
	if c := window.Calls[0]; s.Span == Whole && c.Call != nil && seesOrder(c.AggregateCall) || s.Span != Whole && c.Function != "rank" && c.Function != "dense_rank" {
		window.Order = slices.Concat(window.Order, r.order)
	}
	r.show(s.Name, r.compute(s.Name, top.Definitions[0].Expr))
	return r, checkUnique(r.names)
}

func (s Window) call() (*sql.Call, error) {
	written, ok := s.Call.Node.(*sql.Call)
	switch {
	case !ok || written.Over != nil:
		return nil, invalid("a window needs one aggregate, such as sum(fare)")
	case s.Span == Whole && len(s.Order) > 0:
		return nil, invalid("PartitionTotal takes no order")
	case s.Span != Whole && len(s.Order) == 0:
		return nil, invalid("this window needs an order")
	}
	call := *written
	call.Over = &sql.Window{Frame: &sql.Frame{Unit: sql.Rows, End: sql.Bound{Kind: sql.CurrentRow}}}
	switch s.Span {
	case Rolling:
		call.Over.Frame.Start = sql.Bound{Kind: sql.Preceding, Offset: number(s.Preceding)}
	case Whole:
		call.Over.Frame.End.Kind = sql.UnboundedFollowing
	case Ranked:
		call.Over.Frame = nil
	}
	for _, key := range s.Partition {
		call.Over.PartitionBy = append(call.Over.PartitionBy, key.Node)
	}
	for _, key := range s.Order {
		order := sql.Order{Expr: key.Node, Desc: key.Descending}
		if key.NullsFirst {
			order.Nulls = sql.NullsFirst
		}
		call.Over.OrderBy = append(call.Over.OrderBy, order)
	}
	return &call, nil
}
