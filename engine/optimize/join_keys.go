package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// extractKeys moves the equalities between a join's sides from its condition to its keys.
func (o *optimizer) extractKeys(n plan.Node) plan.Node {
	j, ok := n.(*plan.Join)
	if !ok || j.Condition == nil || pinned(j) && len(j.Keys) > 0 {
		return n
	}
	keyed, s := *j, sidesOf(j)
	var rest []*expr.Expr
	for _, c := range expr.Conjuncts(j.Condition) {
		key, ok := s.key(c)
		if !ok {
			rest = append(rest, c)
			continue
		}
		// Plain equality is the cheaper, and lets the scans drop NULL.
		if key.NullsMatch && (o.bounds(j.Left, key.Left).NotNull || o.bounds(j.Right, key.Right).NotNull) {
			key.NullsMatch = false
		}
		keyed.Keys = append(slices.Clip(keyed.Keys), key)
	}
	keyed.Condition = expr.And(rest...)
	return &keyed
}
