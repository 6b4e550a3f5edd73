package exec

import (
	"slices"
	"sync/atomic"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/window"
	"github.com/colpack/colpack/internal/vector"
)

func needsSortedRows(c plan.AggregateCall) bool { return c.Call.Holistic || len(c.Order) > 0 }

func needsMoreThanFirstRow(c plan.AggregateCall) bool {
	return c.Call.Name != "first" || c.Filter != nil
}

// sortedAggregate sorts each group in the one order that its calls share.
func (q *query) sortedAggregate(s *step, n *plan.Aggregate, out sink) error {
	s.method = "sorted"
	b := q.newSortedStep(s, n.Input, plan.Exprs(n.Keys))
	for _, c := range n.Calls {
		b.Calls = append(b.Calls, b.callOf(c))
	}
	var top int64
	if !slices.ContainsFunc(n.Calls, needsMoreThanFirstRow) {
		top = 1
	}
	var answered atomic.Bool
	err := b.run(plan.Exprs(n.Keys), sharedOrder(n.Calls), top, (*window.Evaluator).Groups, func(w *worker, batch *vector.Batch) error {
		answered.Store(true)
		return out(w, batch)
	})
	if err != nil || len(n.Keys) > 0 || answered.Load() {
		return err
	}
	return q.once(func(w *worker) error {
		return b.newEvaluator(w).EmptyGroup(func(batch *vector.Batch) error { return out(w, batch) })
	})
}

// sharedOrder computes its keys for the rows that any of the sorted calls takes.
func sharedOrder(calls []plan.AggregateCall) []plan.SortKey {
	sorted := slices.DeleteFunc(slices.Clone(calls), func(c plan.AggregateCall) bool { return !needsSortedRows(c) })
	shared := sorted[0]
	for _, c := range sorted[1:] {
		if shared.Filter == nil || c.Filter == nil {
			shared.Filter = nil
		} else if !expr.Equal(shared.Filter, c.Filter) {
			shared.Filter = expr.Test(expr.OpOr, shared.Filter, c.Filter)
		}
	}
	return ownOrder(shared)
}
