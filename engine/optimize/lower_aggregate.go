package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// lowerAggregate leaves aggregates that the executor can run: without DISTINCT,
// and with one order for all the calls that need sorted rows.
func (o *optimizer) lowerAggregate(n plan.Node) plan.Node {
	step, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	parts := compatibleCalls(step.Calls)
	switch {
	case len(parts) > 1:
		return joinParts(step, parts, o.lowerAggregate)
	case slices.ContainsFunc(step.Calls, isDistinct):
		return bottomUp(groupTwice(step), o.lowerAggregate)
	}
	return n
}

func isDistinct(c plan.AggregateCall) bool { return c.Distinct }

// sortOrder gives the order in which a call needs its rows, if it needs one.
// An empty order is that of the input.
func sortOrder(c plan.AggregateCall) (order []plan.SortKey, needed bool) {
	if len(c.Order) == 0 && c.Call.Holistic && !c.Call.Ordered {
		return []plan.SortKey{{Expr: c.Args[0]}}, true
	}
	return c.Order, len(c.Order) > 0 || c.Call.Holistic
}

// compatible reports whether two calls can be computed from one pass over the input.
func compatible(a, b plan.AggregateCall) bool {
	switch {
	case a.Distinct && b.Distinct:
		return slices.EqualFunc(variables(a), variables(b), expr.Equal) && expr.Equal(a.Filter, b.Filter)
	case a.Distinct:
		return decomposes(b)
	case b.Distinct:
		return decomposes(a)
	}
	first, sortsFirst := sortOrder(a)
	second, sortsSecond := sortOrder(b)
	return !sortsFirst || !sortsSecond || plan.SameOrder(first, second)
}

// variables lists the arguments of c that DISTINCT tells apart.
func variables(c plan.AggregateCall) []*expr.Expr {
	_, others := partition(c.Args[1:], isConstant)
	return append(c.Args[:1:1], others...)
}

// compatibleCalls sorts the calls, by index, into sets that are compatible.
func compatibleCalls(calls []plan.AggregateCall) (parts [][]int) {
	if every(calls, decomposes) {
		return nil
	}
	for i, c := range calls {
		place := slices.IndexFunc(parts, func(part []int) bool {
			return every(part, func(other int) bool { return compatible(c, calls[other]) })
		})
		if place < 0 {
			place, parts = len(parts), append(parts, nil)
		}
		parts[place] = append(parts[place], i)
	}
	return parts
}

// joinParts computes each part of the calls in a grouping of its own, and joins the groups.
func joinParts(n *plan.Aggregate, parts [][]int, rewrite func(plan.Node) plan.Node) plan.Node {
	read := shareInput(n)
	var joined plan.Node
	var keys []*expr.Column
	results := make([]*expr.Column, len(n.Calls))
	for _, part := range parts {
		step := read()
		step.Calls = pick(step.Calls, part)
		for place, i := range part {
			results[i] = step.Calls[place].Column
		}
		if groups := rewrite(step); joined == nil {
			joined, keys = groups, plan.Defined(step.Keys)
		} else {
			joined = join(plan.Inner, joined, groups, sameValues(keys, plan.Defined(step.Keys))...)
		}
	}
	return project(joined, aliases(n.Columns(), append(keys, results...)))
}

// groupTwice groups by the keys and the arguments of the DISTINCT calls, which
// they all share, and then by the keys. The other calls are computed in parts.
func groupTwice(n *plan.Aggregate) plan.Node {
	first := n.Calls[slices.IndexFunc(n.Calls, isDistinct)]
	inner := &plan.Aggregate{Input: n.Input, Keys: slices.Clone(n.Keys)}
	addKey := func(e *expr.Expr) *expr.Expr {
		key := define(e)
		inner.Keys = append(inner.Keys, key)
		return expr.Ref(key.Column)
	}
	var passed *expr.Expr
	if first.Filter != nil {
		passed = addKey(coalesce(first.Filter, never))
	}
	args := variables(first)
	values := mapped(args, func(arg *expr.Expr) *expr.Expr {
		if first.Filter != nil {
			arg = expr.When(first.Filter, arg)
		}
		return addKey(arg)
	})
	overGroups := func(e *expr.Expr) *expr.Expr {
		if i := indexOf(args, e); i >= 0 {
			return values[i]
		}
		if isConstant(e) {
			return e
		}
		least := aggregateCall("min", e) // an order by something else than the arguments
		inner.Calls = append(inner.Calls, least)
		return expr.Ref(least.Column)
	}
	outer := &plan.Aggregate{Input: inner, Keys: plan.Pass(plan.Defined(n.Keys)), Calls: n.Calls}
	return rewriteCalls(outer, func(c plan.AggregateCall, calls *callSet) *expr.Expr {
		if !c.Distinct {
			c.Column = fresh(c.Column)
			inner.Calls = append(inner.Calls, c)
			whole, value := combine(c, c.Column)
			*calls = append(*calls, whole)
			return value
		}
		c.Distinct, c.Filter, c.Args, c.Order = false, passed, mapped(c.Args, overGroups), slices.Clone(c.Order)
		for i := range c.Order {
			c.Order[i].Expr = overGroups(c.Order[i].Expr)
		}
		return calls.add(c)
	})
}
