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
	for i := len(j.Keys); i < len(keyed.Keys); i++ {
		key := &keyed.Keys[i]
		key.Left, key.Right = o.guardKey(j.Left, s.left, key.Left, rest), o.guardKey(j.Right, s.right, key.Right, rest)
	}
	keyed.Condition = expr.And(rest...)
	return &keyed
}

// guardKey keeps a key that can fail from the rows which the join's other conditions reject.
// Those stay in the join where it shows their side's unmatched rows.
func (o *optimizer) guardKey(side plan.Node, columns columnSet, key *expr.Expr, conditions []*expr.Expr) *expr.Expr {
	if len(conditions) == 0 || !o.canFail(side, key) {
		return key
	}
	guards, _ := partition(conditions, func(c *expr.Expr) bool { return columns.covers(c) && !isVolatile(c) })
	if len(guards) == 0 {
		return key
	}
	return expr.When(expr.Test(expr.OpUnlessFailed, expr.And(guards...)), key)
}

// needsItsRows reports whether j has a key that can fail for a row which the joins within side
// reject. Those must then come first, unless that would force a cross product.
func (o *optimizer) needsItsRows(j *plan.Join, side plan.Node) bool {
	return slices.ContainsFunc(expr.Conjuncts(j.Condition), func(c *expr.Expr) bool {
		return isEquality(c) && slices.ContainsFunc(c.Args, func(key *expr.Expr) bool {
			return !isLeaf(key) && setOf(side.Columns()).covers(key) && o.canFail(side, key)
		})
	}) && !hasCrossProduct(side)
}

func hasCrossProduct(n plan.Node) bool {
	j, ok := n.(*plan.Join)
	return ok && j.Condition == nil && len(j.Keys) == 0 || slices.ContainsFunc(n.Inputs(), hasCrossProduct)
}
