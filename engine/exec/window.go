package exec

import (
	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/window"
	"github.com/colpack/colpack/internal/vector"
)

// sortedStep builds a window.Step, and the ordering that feeds it.
type sortedStep struct {
	ordering
	window.Step
	query *query
	step  *step
	err   error
}

func (q *query) newSortedStep(s *step, input plan.Node, carried []*expr.Expr) *sortedStep {
	b := &sortedStep{ordering: ordering{input: input}, query: q, step: s}
	b.MaxRows = q.analysis.Facts(input).MaxRows
	for _, e := range carried {
		b.Carried = append(b.Carried, b.inputOf(e))
	}
	return b
}

func (b *sortedStep) inputOf(e *expr.Expr) window.Input {
	in := window.Input{Column: b.query.describe(b.input, []*expr.Expr{e})[0]}
	if len(expr.Columns(e)) == 0 {
		// One that fails is left to fail on the first row that needs it.
		if value, err := eval.Constant(e); err == nil {
			in.Constant = &value
			return in
		}
	}
	in.Place = b.carry(e)
	return in
}

func (b *sortedStep) keyOf(k plan.SortKey) window.Key {
	return window.Key{Input: b.inputOf(k.Expr), Descending: k.Descending, NullsFirst: k.NullsFirst}
}

func (b *sortedStep) callOf(c plan.AggregateCall) window.Call {
	call := window.Call{Aggregate: c.Call, Result: c.Column.Type, Distinct: c.Distinct}
	for i, arg := range c.Args {
		if c.Call != nil && c.Call.Holistic && i > 0 && i < len(c.Call.Params) {
			b.checkParameter(c, arg)
		} else {
			arg = guarded(arg, c.Filter)
		}
		call.Args = append(call.Args, b.inputOf(arg))
	}
	if c.Filter != nil {
		filter := b.inputOf(c.Filter)
		call.Filter = &filter
	}
	return call
}

// checkParameter checks the constant that follows a holistic call's argument.
func (b *sortedStep) checkParameter(c plan.AggregateCall, arg *expr.Expr) {
	value, err := eval.Constant(arg)
	if err == nil && c.Call.Name != "string_agg" {
		_, err = window.Fractions(value)
	}
	if b.err == nil {
		b.err = err
	}
}

// guarded is e, but NULL rather than a failure in a row that filter rejects.
func guarded(e, filter *expr.Expr) *expr.Expr {
	if filter == nil || !e.MayFail() {
		return e
	}
	return expr.When(filter, e)
}

// evaluation is a method of window.Evaluator.
type evaluation func(e *window.Evaluator, rows *order.Sequence, start, end int, emit func(*vector.Batch) error) error

func (b *sortedStep) newEvaluator(w *worker) *window.Evaluator {
	q := b.query
	return b.NewEvaluator(window.Resources{
		Account: b.step.account, Store: b.step.store,
		RoomBytes: func() int64 { return q.allowance() / int64(len(q.workers)) },
		Check:     func() error { return q.check(w) },
	})
}

func (b *sortedStep) run(group []*expr.Expr, keys []plan.SortKey, top int64, evaluate evaluation, out sink) error {
	if b.err != nil {
		return b.err
	}
	q := b.query
	b.sortBy(q, group, keys)
	b.Layout = b.layout
	evaluators := make([]*window.Evaluator, len(q.workers))
	return q.sortGroups(b.step, &b.ordering, top, func(w *worker, rows *order.Sequence, start, end int) error {
		if evaluators[w.id] == nil {
			evaluators[w.id] = b.newEvaluator(w)
		}
		return evaluate(evaluators[w.id], rows, start, end, func(batch *vector.Batch) error {
			if err := q.check(w); err != nil {
				return err
			}
			return out(w, batch)
		})
	})
}

func (q *query) window(s *step, n *plan.Window, out sink) error {
	if steps := splitWindow(n); steps != nil {
		return q.stream(steps)(out)
	}
	b := q.newSortedStep(s, n.Input, expr.Refs(n.Input.Columns()))
	for _, c := range n.Calls {
		call := b.callOf(c.AggregateCall)
		call.Function, call.IgnoreNulls, call.Unit = c.Function, c.IgnoreNulls, c.Frame.Unit
		edgeOf := func(e plan.Edge) window.Edge {
			if e.Offset == nil {
				return window.Edge{Kind: e.Kind}
			}
			if c.Frame.Unit == plan.Range {
				call.RangeKey = b.keyOf(n.Order[0])
			}
			return window.Edge{Kind: e.Kind, Offset: b.inputOf(e.Offset)}
		}
		call.Start, call.End = edgeOf(c.Frame.Start), edgeOf(c.Frame.End)
		if keys := ownOrder(c.AggregateCall); c.Distinct || !plan.SameOrder(keys, n.Order) || !n.SeesWholePartition(c.Frame) {
			for _, k := range keys {
				call.Order = append(call.Order, b.keyOf(k))
			}
		}
		b.Calls = append(b.Calls, call)
	}
	return b.run(n.Partition, n.Order, n.Top, (*window.Evaluator).Rows, out)
}
