package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// combiners names, for each aggregate that can be computed in parts, the one that combines the parts.
var combiners = map[string]string{
	"count": "sum", "sum": "sum", "min": "min", "max": "max", "count_if": "sum", "bool_and": "bool_and", "bool_or": "bool_or",
}

func decomposes(c plan.AggregateCall) bool {
	return combiners[c.Call.Name] != "" && !c.Distinct && len(c.Order) == 0 && !c.Call.Holistic
}

// combine gives the aggregate that combines the parts of c, which stand in the
// given column, and c's value in terms of it.
func combine(c plan.AggregateCall, parts *expr.Column) (plan.AggregateCall, *expr.Expr) {
	whole := aggregateCall(combiners[c.Call.Name], expr.Ref(parts))
	whole.Column.Name = c.Column.Name
	value := expr.Cast(expr.Ref(whole.Column), c.Column.Type)
	if countsRows(c) {
		value = coalesce(value, bigint(0))
	}
	return whole, value
}

// callSet collects the calls of an aggregate, each once.
type callSet []plan.AggregateCall

// add gives the value of c, or of an equal call that came before it.
func (s *callSet) add(c plan.AggregateCall) *expr.Expr {
	if len(*s) <= maxCompared {
		for _, other := range *s {
			if other.Call.Name == c.Call.Name && other.Column.Type.Equal(c.Column.Type) && other.Distinct == c.Distinct &&
				sameInput(other, c) && plan.SameOrder(other.Order, c.Order) {
				return expr.Ref(other.Column)
			}
		}
	}
	*s = append(*s, c)
	return expr.Ref(c.Column)
}

func sameInput(a, b plan.AggregateCall) bool {
	return slices.EqualFunc(a.Args, b.Args, expr.Equal) && expr.Equal(a.Filter, b.Filter)
}

// rewriteCalls replaces each call of n by an expression over the calls that rewrite adds to a set.
func rewriteCalls(n *plan.Aggregate, rewrite func(plan.AggregateCall, *callSet) *expr.Expr) plan.Node {
	var calls callSet
	definitions := plan.Pass(plan.Defined(n.Keys))
	for _, c := range n.Calls {
		definitions = append(definitions, plan.Definition{Column: c.Column, Expr: rewrite(c, &calls)})
	}
	if n.SetIndex != nil {
		definitions = append(definitions, plan.Pass([]*expr.Column{n.SetIndex})...)
	}
	step := *n
	step.Calls = calls
	if every(definitions, passes) {
		return &step
	}
	return project(&step, definitions)
}
