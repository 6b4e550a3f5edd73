package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// mergeProjections inlines a projection into the projection or aggregate that reads it.
func (o *optimizer) mergeProjections(n plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Project, *plan.Aggregate:
	default:
		return n
	}
	inner, ok := n.Inputs()[0].(*plan.Project)
	if !ok {
		return n
	}
	definitions, exprs := definitionsOf(inner.Definitions), plan.Expressions(n)
	if !every(exprs, definitions.canInline) || repeatsWork(exprs, definitions) {
		return n
	}
	return o.mergeProjections(plan.WithInputs(plan.MapExprs(n, definitions.inline), inner.Input))
}

// repeatsWork reports whether the expressions use a computed column more than once.
func repeatsWork(exprs []*expr.Expr, definitions substitution) bool {
	seen := columnSet{}
	return slices.ContainsFunc(exprs, func(e *expr.Expr) bool {
		return contains(e, func(e *expr.Expr) bool {
			if to := definitions[e.Column]; to == nil || isLeaf(to) {
				return false
			}
			again := seen[e.Column]
			seen[e.Column] = true
			return again
		})
	})
}

// dropIdleProjection drops a projection that gives its input as it is.
func (o *optimizer) dropIdleProjection(n plan.Node) plan.Node {
	if p, ok := n.(*plan.Project); ok && onlyPasses(p) && slices.Equal(p.Columns(), p.Input.Columns()) {
		return p.Input
	}
	return n
}
