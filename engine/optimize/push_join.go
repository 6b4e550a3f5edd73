package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// sides holds the columns of a join's inputs.
type sides struct{ left, right columnSet }

func sidesOf(j *plan.Join) sides { return sides{setOf(j.Left.Columns()), setOf(j.Right.Columns())} }

// key reads e as an equality between the sides.
func (s sides) key(e *expr.Expr) (key plan.JoinKey, ok bool) {
	if !isEquality(e) {
		return key, false
	}
	l, r := e.Args[0], e.Args[1]
	if s.right.touches(l) {
		l, r = r, l
	}
	ok = s.left.touches(l) && s.left.covers(l) && s.right.touches(r) && s.right.covers(r)
	return plan.JoinKey{Left: l, Right: r, NullsMatch: e.Op == expr.OpSame}, ok
}

func (s sides) isKey(e *expr.Expr) bool {
	_, ok := s.key(e)
	return ok
}

// pairs stands for the rows that a join's condition sees.
func pairs(j *plan.Join) plan.Node { return join(plan.Inner, j.Left, j.Right) }

// pushIntoJoin gives the rows of n that meet the conditions above it.
func (p *pusher) pushIntoJoin(n *plan.Join, above []*expr.Expr) plan.Node {
	s := sidesOf(n)
	if simpler := p.simplerJoin(n, s, above); simpler != nil {
		return p.push(simpler, above)
	}
	own, possible := tidy([]*expr.Expr{n.Condition})
	if !possible {
		own = []*expr.Expr{never}
	}
	if n.Kind == plan.Inner && n.AsOf == nil {
		return p.pushIntoInnerJoin(n, s, append(own, above...))
	}

	// What is asked of the output holds for a side whose rows are never made up.
	var toLeft, toRight []*expr.Expr
	safe, staying := p.separateRisky(n, above)
	switch n.Kind {
	case plan.Full:
	case plan.Right, plan.RightSemi, plan.RightAnti:
		toRight, safe = takeImplied(safe, s.right)
	default:
		toLeft, safe = takeImplied(safe, s.left)
	}
	staying = append(staying, safe...)

	// What is asked of a match holds for a side whose unmatched rows are dropped.
	known, risky := p.separateRisky(pairs(n), own)
	j := *n
	if n.AsOf == nil && n.Method != plan.DirectAddress {
		derived := transitive(slices.Concat(known, toLeft, toRight, mapped(n.Keys, plan.JoinKey.Expr)))
		if !n.Kind.KeepsRight() {
			toRight, known = moveImplied(append(toRight, refusePadding(n.Right, own)...), known, derived, s.right)
		}
		if !n.Kind.KeepsLeft() {
			toLeft, known = moveImplied(append(toLeft, refusePadding(n.Left, own)...), known, derived, s.left)
		}
		j.Condition = expr.And(append(withoutCopies(known), risky...)...)
	}
	j.Left, j.Right = p.push(n.Left, toLeft), p.push(n.Right, toRight)
	return filterAbove(&j, staying)
}

func (p *pusher) pushIntoInnerJoin(n *plan.Join, s sides, conditions []*expr.Expr) plan.Node {
	// A key must be computed for every row, or the join would be a cross product.
	keys, others := partition(conditions, s.isKey)
	safe, risky := p.separateRisky(n, others)
	derived := transitive(slices.Concat(keys, safe, mapped(n.Keys, plan.JoinKey.Expr)))
	var toLeft, toRight []*expr.Expr
	toLeft, safe = moveImplied(refusePadding(n.Left, conditions), safe, derived, s.left)
	if n.Method != plan.DirectAddress { // a filter would leave gaps in the range
		toRight, safe = moveImplied(refusePadding(n.Right, conditions), safe, derived, s.right)
	}
	j := *n
	j.Left, j.Right = p.push(n.Left, toLeft), p.push(n.Right, toRight)
	if isEmpty(j.Left) || isEmpty(j.Right) {
		return empty(n.Columns())
	}
	j.Condition = expr.And(append(keys, withoutCopies(safe)...)...)
	return filter(&j, risky)
}

func withoutCopies(conditions []*expr.Expr) []*expr.Expr {
	_, originals := partition(conditions, func(c *expr.Expr) bool { return c.Op == expr.OpUnlessFailed })
	return originals
}

// takeImplied gives what the conditions say of the columns, and those that say more.
func takeImplied(conditions []*expr.Expr, columns columnSet) (taken, rest []*expr.Expr) {
	for _, c := range conditions {
		part := implied(c, columns)
		if !isTrue(part) {
			taken = append(taken, part)
		}
		if part != c {
			rest = append(rest, c)
		}
	}
	return taken, rest
}

// moveImplied adds to moving what the conditions, and those derived from them, say of the columns.
func moveImplied(moving, conditions, derived []*expr.Expr, columns columnSet) (_, rest []*expr.Expr) {
	taken, rest := takeImplied(conditions, columns)
	more, _ := partition(derived, columns.covers)
	return slices.Concat(moving, taken, more), rest
}

// transitive restates each comparison of a column with constants for the
// columns that the conditions make equal to it.
func transitive(conditions []*expr.Expr) (derived []*expr.Expr) {
	var equal classes
	for _, c := range conditions {
		if c.Op == expr.OpEq && isEquality(c) && c.Args[0].Op == expr.OpColumn && c.Args[1].Op == expr.OpColumn {
			equal.unite(c)
		}
	}
	for _, c := range conditions {
		if c.Op != expr.OpIn && (!isComparison(c) || !isConstant(c.Args[1])) {
			continue
		}
		if i := equal.find(expr.OpEq, c.Args[0]); i >= 0 {
			for _, other := range equal[i].members {
				if other.Column != c.Args[0].Column {
					derived = append(derived, withArgs(c, append([]*expr.Expr{other}, c.Args[1:]...)...))
				}
			}
		}
	}
	return derived
}

// class is expressions that are all equal to each other, by = or by IS NOT DISTINCT FROM.
type class struct {
	op      expr.Op
	members []*expr.Expr
}

type classes []class

func (cs classes) find(op expr.Op, e *expr.Expr) int {
	return slices.IndexFunc(cs, func(c class) bool { return c.op == op && indexOf(c.members, e) >= 0 })
}

// unite puts the two sides of an equality in one class.
func (cs *classes) unite(equality *expr.Expr) {
	var places [2]int
	for side, e := range equality.Args {
		if places[side] = cs.find(equality.Op, e); places[side] < 0 {
			places[side], *cs = len(*cs), append(*cs, class{equality.Op, []*expr.Expr{e}})
		}
	}
	if i, j := min(places[0], places[1]), max(places[0], places[1]); i != j {
		(*cs)[i].members = append((*cs)[i].members, (*cs)[j].members...)
		*cs = slices.Delete(*cs, j, j+1)
	}
}
