package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// This file holds the questions that rules ask of expressions and steps.

// maxCompared bounds the lists in which every item is compared with every other.
const maxCompared = 200

type columnSet map[*expr.Column]bool

func setOf(columns []*expr.Column) columnSet {
	set := make(columnSet, len(columns))
	for _, c := range columns {
		set[c] = true
	}
	return set
}

// add adds the columns that the expressions use.
func (s columnSet) add(exprs ...*expr.Expr) {
	for _, e := range exprs {
		e.Walk(func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn {
				s[e.Column] = true
			}
			return true
		})
	}
}

func (s columnSet) has(c *expr.Column) bool { return s[c] }

// touches reports whether e uses any of the columns.
func (s columnSet) touches(e *expr.Expr) bool {
	return contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && s[e.Column] })
}

// covers reports whether e uses no other column.
func (s columnSet) covers(e *expr.Expr) bool {
	return !contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && !s[e.Column] })
}

// usedBy reports whether the step n itself uses any of the columns.
func (s columnSet) usedBy(n plan.Node) bool {
	return slices.ContainsFunc(plan.Expressions(n), s.touches)
}

// usedWithin reports whether n or a step beneath it uses any of the columns.
func (s columnSet) usedWithin(n plan.Node) bool {
	return s.usedBy(n) || slices.ContainsFunc(n.Inputs(), s.usedWithin)
}

// contains reports whether any part of e passes the test. e may be nil.
func contains(e *expr.Expr, test func(*expr.Expr) bool) bool {
	if e == nil {
		return false
	}
	for _, arg := range e.Args {
		if contains(arg, test) {
			return true
		}
	}
	return test(e)
}

func indexOf(list []*expr.Expr, e *expr.Expr) int {
	return slices.IndexFunc(list, func(other *expr.Expr) bool { return expr.Equal(other, e) })
}

// withoutRepeats drops the expressions that equal an earlier one.
func withoutRepeats(list []*expr.Expr) []*expr.Expr {
	if len(list) < 2 || len(list) > maxCompared {
		return list
	}
	out := make([]*expr.Expr, 0, len(list))
	for _, e := range list {
		if indexOf(out, e) < 0 {
			out = append(out, e)
		}
	}
	return out
}

func isConstant(e *expr.Expr) bool { return e.Op == expr.OpConstant }

func isNullConstant(e *expr.Expr) bool { return isConstant(e) && !e.Value.Valid }

func isTrue(e *expr.Expr) bool { return isConstant(e) && e.Value.IsTrue() }

func isLeaf(e *expr.Expr) bool { return e.Op == expr.OpColumn || isConstant(e) }

// isComparison leaves out IS NOT DISTINCT FROM, which is never NULL.
func isComparison(e *expr.Expr) bool { return e.Op >= expr.OpEq && e.Op <= expr.OpGe }

// isEquality reports whether e could be a join key.
func isEquality(e *expr.Expr) bool {
	return (e.Op == expr.OpEq || e.Op == expr.OpSame) && e.Args[0].Type.Equal(e.Args[1].Type) && !isVolatile(e)
}

// isStrict reports whether e is NULL when any of its arguments is.
func isStrict(e *expr.Expr) bool {
	switch e.Op {
	case expr.OpCall:
		return !e.Call.SeesNulls
	case expr.OpCast, expr.OpTryCast, expr.OpIn, expr.OpNot:
		return true
	}
	return isComparison(e)
}

var isVolatile = (*expr.Expr).IsVolatile

// size counts the parts of e.
func size(e *expr.Expr) int {
	n := 1
	for _, arg := range e.Args {
		n += size(arg)
	}
	return n
}

func passes(d plan.Definition) bool { return d.Expr.Column == d.Column }

func onlyPasses(p *plan.Project) bool { return every(p.Definitions, passes) }

// bounds is what is certain of e over the rows of a step.
func (o *optimizer) bounds(over plan.Node, e *expr.Expr) types.Bounds {
	return o.analysis.Facts(over).Of(e)
}

// canFail reports whether some row of a step might make e fail.
func (o *optimizer) canFail(over plan.Node, e *expr.Expr) bool {
	switch {
	case e.Op == expr.OpUnlessFailed:
		return false
	case e.Op == expr.OpCall && e.Call.Fallible && !o.cannotOverflow(over, e),
		e.Op == expr.OpCast && !o.castFits(over, e):
		return true
	}
	return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return o.canFail(over, arg) })
}

// cannotOverflow reports whether e is arithmetic that stays inside its type.
func (o *optimizer) cannotOverflow(over plan.Node, e *expr.Expr) bool {
	switch e.Call.Name {
	case "+", "-", "*", "abs":
		if e.Type.Class() != types.Exact {
			return false
		}
		b := o.bounds(over, e)
		lo, hi := e.Type.Limits()
		return b.Ranged && lo.Less(types.Wide(b.Min)) && types.Wide(b.Max).Less(hi)
	}
	return false
}

func (o *optimizer) castFits(over plan.Node, e *expr.Expr) bool {
	from, to := e.Args[0].Type, e.Type
	if !function.Cast(from, to).Fallible {
		return true
	}
	factor, ok := scaling(from, to)
	if !ok {
		return false
	}
	lo, hi := from.Limits()
	if b := o.bounds(over, e.Args[0]); b.Ranged {
		lo, hi = types.Wide(b.Min), types.Wide(b.Max)
	}
	return fitsScaled(lo, factor, to) && fitsScaled(hi, factor, to)
}

// substitution replaces columns by expressions.
type substitution map[*expr.Column]*expr.Expr

// definitionsOf replaces each column by its definition.
func definitionsOf(definitions []plan.Definition) substitution {
	s := substitution{}
	for _, d := range definitions {
		if !passes(d) {
			s[d.Column] = d.Expr
		}
	}
	return s
}

func renaming(from, to []*expr.Column) substitution {
	s := make(substitution, len(from))
	for i, c := range from {
		s[c] = expr.Ref(to[i])
	}
	return s
}

func (s substitution) apply(e *expr.Expr) *expr.Expr {
	if len(s) == 0 {
		return e
	}
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if to := s[e.Column]; to != nil {
			return to
		}
		return e
	})
}

// inline applies s and simplifies what that changes.
func (s substitution) inline(e *expr.Expr) *expr.Expr {
	if changed := s.apply(e); changed != e {
		return simplify(changed)
	}
	return e
}

// maxInlined bounds the parts that inlining may add to an expression. Without
// it, each projection of a chain could double the expression.
const maxInlined = 250

// canInline reports whether e stays small and keeps its meaning under s.
func (s substitution) canInline(e *expr.Expr) bool {
	added := 0
	return !contains(e, func(e *expr.Expr) bool {
		to := s[e.Column]
		if to == nil || isLeaf(to) {
			return false
		}
		added += size(to)
		return added > maxInlined || isVolatile(to)
	})
}
