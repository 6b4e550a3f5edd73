package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// simplerJoin gives a plan with a cheaper kind of join than n's, and the same
// rows among those that meet the conditions above it. It is nil if there is none.
func (p *pusher) simplerJoin(n *plan.Join, s sides, above []*expr.Expr) plan.Node {
	needs := func(columns columnSet) bool {
		return slices.ContainsFunc(above, func(c *expr.Expr) bool { return rejectsNulls(c, columns) })
	}
	j := *n
	switch n.Kind {
	case plan.Mark:
		return p.simplerMark(n, s, above)
	case plan.Single:
		if matchesOnce(n) {
			j.Kind = plan.Left
		} else if n.Condition == nil && !exactlyOneRow(n.Left) {
			// The rows are counted once, apart, and the value is then free to be a join key.
			j.Kind, j.Right = plan.Inner, join(plan.Single, plan.OneRow(), n.Right)
		}
	case plan.Left:
		if needs(s.right) || !pinned(n) && n.Condition == nil && exactlyOneRow(n.Right) {
			j.Kind = plan.Inner
		} else if keepsOnlyUnmatched(n, s, above) {
			return asAntiJoin(n)
		}
	case plan.Right:
		if needs(s.left) {
			j.Kind = plan.Inner
		}
	case plan.Full:
		if needs(s.left) {
			j.Kind = plan.Left
		} else if needs(s.right) {
			j.Kind = plan.Right
			return normalJoin(j)
		}
	}
	if j.Kind == n.Kind {
		return nil
	}
	return &j
}

// refusePadding gives an IS NOT NULL for each column that an outer join within
// side pads, and that a join's conditions need. That makes the outer join inner.
func refusePadding(side plan.Node, conditions []*expr.Expr) (refusals []*expr.Expr) {
	padded := columnSet{}
	padded.addPadded(side)
	if len(padded) == 0 {
		return nil
	}
	own := setOf(side.Columns())
	for _, condition := range conditions {
		if own.covers(condition) {
			continue // it goes there itself
		}
		for _, c := range expr.Columns(condition) {
			if padded[c] && rejectsNulls(condition, columnSet{c: true}) {
				refusals = append(refusals, not(isNull(expr.Ref(c))))
			}
		}
	}
	return refusals
}

func (padded columnSet) addPadded(node plan.Node) {
	for _, input := range node.Inputs() {
		padded.addPadded(input)
	}
	switch n := node.(type) {
	case *plan.Project:
		for _, d := range n.Definitions {
			if padded[d.Expr.Column] {
				padded[d.Column] = true
			}
		}
	case *plan.Join:
		if n.Kind == plan.Left || n.Kind == plan.Full {
			padded.add(expr.Refs(n.Right.Columns())...)
		}
		if n.Kind == plan.Full {
			padded.add(expr.Refs(n.Left.Columns())...)
		}
	}
}

func exactlyOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return exactlyOneRow(n.Input)
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Shared:
		return exactlyOneRow(n.Common.Plan)
	case *plan.Join:
		return n.Kind == plan.Single && exactlyOneRow(n.Left)
	}
	return false
}

func atMostOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project, *plan.Filter, *plan.Sort:
		return atMostOneRow(n.Inputs()[0])
	case *plan.Limit:
		return n.Count == 0 || n.Count == 1 || atMostOneRow(n.Input)
	}
	return exactlyOneRow(n)
}

// keepsOnlyUnmatched reports whether a condition above a left join asks for
// NULL in a right column that no match has NULL in.
func keepsOnlyUnmatched(n *plan.Join, s sides, above []*expr.Expr) bool {
	return !pinned(n) && n.Condition != nil && slices.ContainsFunc(above, func(c *expr.Expr) bool {
		return c.Op == expr.OpIsNull && s.right[c.Args[0].Column] && rejectsNulls(n.Condition, columnSet{c.Args[0].Column: true})
	})
}

func asAntiJoin(n *plan.Join) plan.Node {
	columns := n.Right.Columns()
	right := clone(n.Right)
	nulls := mapped(columns, func(c *expr.Column) plan.Definition { return plan.Definition{Column: c, Expr: null(c.Type)} })
	return plan.Extend(join(plan.Anti, n.Left, right, renaming(columns, right.Columns()).apply(n.Condition)), nulls...)
}

// simplerMark turns a Mark join whose mark must be true or false into a semi
// or anti join, and otherwise turns its Test into keys.
func (p *pusher) simplerMark(n *plan.Join, s sides, above []*expr.Expr) plan.Node {
	mark := expr.Ref(n.Mark)
	if indexOf(above, mark) >= 0 {
		return plan.Extend(join(plan.Semi, n.Left, n.Right, n.Condition, n.Test), plan.Definition{Column: n.Mark, Expr: always})
	}
	if n.Test == nil {
		if indexOf(above, not(mark)) < 0 {
			return nil
		}
		return plan.Extend(join(plan.Anti, n.Left, n.Right, n.Condition), plan.Definition{Column: n.Mark, Expr: never})
	}
	over := pairs(n)
	definite, open := partition(expr.Conjuncts(n.Test), func(c *expr.Expr) bool {
		return isComparison(c) && p.bounds(over, c.Args[0]).NotNull && p.bounds(over, c.Args[1]).NotNull
	})
	j := *n
	j.Condition, j.Test = expr.And(append(definite, n.Condition)...), expr.And(open...)
	if len(open) == 1 {
		if key, ok := s.key(open[0]); ok && !key.NullsMatch {
			return p.markByExistence(&j, key)
		}
	}
	if definite == nil {
		return nil
	}
	return &j
}

// markByExistence computes x IN (SELECT y ...) with hash joins alone. It is
// true if some y equals x, and otherwise NULL if some y is NULL, or if x is
// NULL and there is any y.
func (p *pusher) markByExistence(n *plan.Join, key plan.JoinKey) plan.Node {
	over, columns, read := pairs(n), n.Right.Columns(), share("subquery", n.Right)
	node := n.Left
	exists := func(name string, condition *expr.Expr) *expr.Expr {
		right := read()
		condition = renaming(columns, right.Columns()).apply(expr.And(condition, n.Condition))
		if setOf(right.Columns()).covers(condition) {
			right, condition = &plan.Limit{Input: filter(right, expr.Conjuncts(condition)), Count: 1}, nil
		}
		j := join(plan.Mark, node, right, condition)
		j.Mark, node = &expr.Column{Name: name, Type: n.Mark.Type}, j
		return expr.Ref(j.Mark)
	}
	found := exists("found", key.Expr())
	doubts := []*expr.Expr{never}
	if !p.bounds(over, key.Right).NotNull {
		doubts = append(doubts, exists("has_null", isNull(key.Right)))
	}
	if !p.bounds(over, key.Left).NotNull {
		doubts = append(doubts, expr.And(isNull(key.Left), exists("has_rows", nil)))
	}
	mark := simplify(or(found, expr.And(unknown, or(doubts...))))
	return project(node, append(plan.Pass(n.Left.Columns()), plan.Definition{Column: n.Mark, Expr: mark}))
}
