package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

const (
	// Fewer rows than this sort in less time than a second step takes to start.
	minUnsortedRows = 100_000
	// A grouping beats a sort when it leaves this many times fewer rows.
	minShrinkage = 8
)

// avoidSort groups rows instead of sorting them, where there are few groups.
func (o *optimizer) avoidSort(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Window:
		isTotal := func(c plan.WindowCall) bool { return c.Call != nil && !c.Call.Ordered && n.SeesWholePartition(c.Frame) }
		if len(n.Order) == 0 && every(n.Calls, isTotal) && cheapToRepeat(n.Input) && o.shrinks(n.Input, n.Partition) {
			return joinTotals(n)
		}
	case *plan.Aggregate:
		return o.rankFewerRows(n)
	}
	return n
}

// rankFewerRows leaves quantiles and modes few rows to sort.
func (o *optimizer) rankFewerRows(n *plan.Aggregate) plan.Node {
	ranked, others := partition(indexes(len(n.Calls)), func(i int) bool { return n.Calls[i].Call.Holistic })
	value := rankedValue(pick(n.Calls, ranked))
	if value == nil {
		return n
	}
	repeats := o.shrinks(n.Input, append(plan.Exprs(n.Keys), value))
	if repeats && every(pick(n.Calls, others), decomposes) {
		return countValues(n, value)
	}
	bands, banded := o.chooseBands(n, pick(n.Calls, ranked), value)
	switch {
	case banded && others == nil:
		return bands.thin(n, value)
	case (banded || repeats) && cheapToRepeat(n.Input):
		return joinParts(n, [][]int{ranked, others}, o.avoidSort)
	}
	return n
}

func (o *optimizer) shrinks(input plan.Node, keys []*expr.Expr) bool {
	rows := o.estimate(input).rows
	return rows >= minUnsortedRows && o.groups(keys, rows)*minShrinkage <= rows
}

// joinTotals reads the input twice: for the totals, and for the rows to join them to.
func joinTotals(n *plan.Window) plan.Node {
	keys := mapped(n.Partition, define)
	calls := mapped(n.Calls, func(c plan.WindowCall) plan.AggregateCall { return c.AggregateCall })
	totals := clone(&plan.Aggregate{Input: n.Input, Keys: keys, Calls: calls})
	columns := totals.Columns()
	joined := join(plan.Inner, plan.Extend(n.Input, keys...), totals, sameValues(plan.Defined(keys), columns[:len(keys)])...)
	return project(joined, aliases(n.Columns(), slices.Concat(n.Input.Columns(), columns[len(keys):])))
}

// rankedValue is the one argument of some holistic calls, if they are all plain quantiles and modes.
func rankedValue(calls []plan.AggregateCall) (value *expr.Expr) {
	for _, c := range calls {
		if c.Call.Ordered || c.Distinct || c.Filter != nil || value != nil && !expr.Equal(value, c.Args[0]) {
			return nil
		}
		value = c.Args[0]
	}
	return value
}

// countValues counts the rows that have each value. A mode is then the first
// value in order of frequency, and a quantile takes the counts as weights.
func countValues(n *plan.Aggregate, arg *expr.Expr) plan.Node {
	key, count := define(arg), aggregateCall("count", arg)
	value, weight := expr.Ref(key.Column), expr.Ref(count.Column)
	inner := &plan.Aggregate{Input: n.Input, Keys: append(slices.Clip(n.Keys), key), Calls: []plan.AggregateCall{count}}
	outer := &plan.Aggregate{Input: inner, Keys: plan.Pass(plan.Defined(n.Keys)), Calls: n.Calls}
	return rewriteCalls(outer, func(c plan.AggregateCall, calls *callSet) *expr.Expr {
		switch {
		case decomposes(c):
			c.Column = fresh(c.Column)
			inner.Calls = append(inner.Calls, c)
			whole, total := combine(c, c.Column)
			*calls = append(*calls, whole)
			return total
		case c.Call.Name == "mode":
			first := aggregateCall("first", value)
			first.Order = []plan.SortKey{{Expr: weight, Descending: true}, {Expr: value}}
			return calls.add(first)
		}
		return calls.add(weighted(c, value, weight))
	})
}

// weighted is a quantile of other values. An argument past its parameters is the weight of a row.
func weighted(quantile plan.AggregateCall, value, weight *expr.Expr) plan.AggregateCall {
	quantile.Args = slices.Concat([]*expr.Expr{value}, quantile.Args[1:], []*expr.Expr{weight})
	return quantile
}
