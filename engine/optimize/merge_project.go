package optimize

import (
	"maps"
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
	_, projects := n.(*plan.Project)
	noted := withInlinedNotes(definitions)
	merged := plan.MapExprs(n, func(e *expr.Expr) *expr.Expr {
		if projects && isLeaf(e) { // the column is only handed on
			return definitions.inline(e)
		}
		return noted.inline(e)
	})
	return o.mergeProjections(plan.WithInputs(merged, inner.Input))
}

// withInlinedNotes makes explain name the columns that frames derived, wherever they land.
func withInlinedNotes(definitions substitution) substitution {
	var noted substitution
	for column, e := range definitions {
		if e.Note.Step > 0 && !isLeaf(e) {
			if noted == nil {
				noted = maps.Clone(definitions)
			}
			noted[column] = expr.Noted(e, addNote(e.Note, column.String()+" inlined"))
		}
	}
	if noted == nil {
		return definitions
	}
	return noted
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
