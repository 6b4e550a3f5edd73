package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// splitAverages turns avg into a sum and a count, which other calls can share
// and which can be computed in parts.
func (o *optimizer) splitAverages(n plan.Node) plan.Node {
	step, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	return rewriteCalls(step, func(c plan.AggregateCall, calls *callSet) *expr.Expr {
		// The sum of wide numbers could overflow where their average does not.
		if c.Call.Name != "avg" || c.Column.Type != types.Float64 || !c.Args[0].Type.IsNumber() || c.Args[0].Type.IsWide() || isVolatile(c.Args[0]) || isVolatile(c.Filter) {
			return calls.add(c)
		}
		part := func(name string) *expr.Expr {
			part := aggregateCall(name, c.Args[0])
			part.Filter, part.Distinct = c.Filter, c.Distinct
			return expr.Cast(calls.add(part), types.Float64)
		}
		return call("/", part("sum"), part("count"))
	})
}

// simplifyAggregate merges equal calls, and drops needless keys and groupings.
func (o *optimizer) simplifyAggregate(n plan.Node) plan.Node {
	step, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	if rows := withoutGrouping(step); rows != nil {
		return rows
	}
	step, derived := o.withoutDerivedKeys(step)
	return plan.Extend(rewriteCalls(step, func(c plan.AggregateCall, calls *callSet) *expr.Expr {
		if c.Call.Name == "count" && len(c.Args) == 1 && !c.Distinct && o.bounds(step.Input, c.Args[0]).NotNull && !o.canFail(step.Input, c.Args[0]) {
			rows := aggregateCall("count")
			c.Call, c.Args = rows.Call, nil
		}
		c.Distinct = c.Distinct && c.Call.Name != "min" && c.Call.Name != "max"
		return calls.add(c)
	}), derived...)
}

// withoutDerivedKeys drops the keys that can be computed, once for each group,
// from keys that are plain columns. It gives their definitions over the groups.
func (o *optimizer) withoutDerivedKeys(n *plan.Aggregate) (_ *plan.Aggregate, derived []plan.Definition) {
	plain, asKey := columnSet{}, substitution{}
	for _, key := range n.Keys {
		// Equal floats can differ: 0 and -0.
		if c := key.Expr.Column; c != nil && !plain[c] && c.Type.Class() != types.Float && !c.Type.IsNested() {
			plain[c], asKey[c] = true, expr.Ref(key.Column)
		}
	}
	derived, kept := partition(n.Keys, func(key plan.Definition) bool {
		first := plain[key.Expr.Column] && asKey[key.Expr.Column].Column == key.Column
		return !first && plain.covers(key.Expr) && !isVolatile(key.Expr)
	})
	if derived == nil || kept == nil { // without keys there would be a group even of no rows
		return n, nil
	}
	step := *n
	step.Keys, derived = kept, slices.Clone(derived)
	for i := range derived {
		derived[i].Expr = asKey.apply(derived[i].Expr)
	}
	return &step, derived
}
