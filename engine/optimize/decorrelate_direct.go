package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// decorrelateDirectly turns an Apply into a join where the conditions that use
// the left side can be lifted out of the right side, to be the join's own.
func (o *optimizer) decorrelateDirectly(n plan.Node) plan.Node {
	apply, ok := n.(*plan.Apply)
	if !ok {
		return n
	}
	j := apply.Join
	if j.Kind == plan.Mark && j.Test == nil {
		j.Right = anyRows(j.Right)
	}
	l := lifter{optimizer: o, outer: setOf(j.Left.Columns())}
	if !l.outer.usedWithin(j.Right) {
		if j.Kind == plan.Mark && j.Test == nil && j.Condition == nil {
			j.Right = &plan.Limit{Input: j.Right, Count: 1}
		}
		return &j
	}
	if j.Kind != plan.Mark && j.Condition == nil && exactlyOneRow(j.Right) {
		if joined := l.joinTotals(j.Left, j.Right); joined != nil {
			return joined
		}
		return n
	}
	right, ok := l.lift(j.Right)
	if !ok {
		return n
	}
	j.Right, j.Condition = right, expr.And(append(l.lifted, j.Condition)...)
	return &j
}

// anyRows drops the steps at the top of n that do not change whether it has rows.
func anyRows(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project, *plan.Sort:
		return anyRows(n.Inputs()[0])
	case *plan.Limit:
		if n.Offset == 0 && n.Count != 0 {
			return anyRows(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return anyRows(n.Input)
		}
	}
	return node
}

// lifter takes the conditions on outer columns out of a plan.
type lifter struct {
	*optimizer
	outer  columnSet
	lifted []*expr.Expr
}

// joinTotals joins left with a step that has one row for each of left's: an
// aggregate without keys, under projections. It gives nil if it cannot.
func (l *lifter) joinTotals(left, right plan.Node) plan.Node {
	switch n := right.(type) {
	case *plan.Values:
		return join(plan.Inner, left, n)
	case *plan.Project:
		if joined := l.joinTotals(left, n.Input); joined != nil {
			return project(joined, append(plan.Pass(left.Columns()), n.Definitions...))
		}
	case *plan.Aggregate:
		if !l.outer.usedWithin(n) {
			return join(plan.Inner, left, n)
		}
		if grouped, ok := l.liftThroughAggregate(n); ok {
			return joinGroups(left, grouped, l.lifted)
		}
	}
	return nil
}

// joinGroups gives each left row the calls of its group, or their values over no rows.
func joinGroups(left plan.Node, groups *plan.Aggregate, conditions []*expr.Expr) plan.Node {
	step := *groups
	step.Calls = slices.Clone(groups.Calls)
	definitions := plan.Pass(left.Columns())
	for i, c := range groups.Calls {
		value := expr.Ref(c.Column)
		if countsRows(c) {
			step.Calls[i].Column = fresh(c.Column)
			value = coalesce(expr.Ref(step.Calls[i].Column), expr.Cast(bigint(0), c.Column.Type))
		}
		definitions = append(definitions, plan.Definition{Column: c.Column, Expr: value})
	}
	return project(join(plan.Left, left, &step, conditions...), definitions)
}

// countsRows reports whether a call gives 0 for no rows, where the others give NULL.
func countsRows(c plan.AggregateCall) bool {
	return c.Call.Name == "count" || c.Call.Name == "approx_count_distinct"
}

// lift gives node without the conditions that it adds to l.lifted, and with the columns that those use.
func (l *lifter) lift(node plan.Node) (plan.Node, bool) {
	if !l.outer.usedWithin(node) {
		return node, true
	}
	switch n := node.(type) {
	case *plan.Filter:
		input, ok := l.lift(n.Input)
		if !ok || isVolatile(n.Condition) {
			return nil, false
		}
		return filter(input, l.take(n.Input, n.Condition)), true
	case *plan.Project:
		input, ok := l.liftInput(n)
		if !ok {
			return nil, false
		}
		shown := setOf(n.Columns())
		_, missing := partition(expr.Columns(l.lifted...), shown.has)
		missing, _ = partition(missing, setOf(input.Columns()).has)
		return project(input, slices.Concat(n.Definitions, plan.Pass(missing))), true
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return l.liftThroughAggregate(n)
		}
	case *plan.Join:
		return l.liftThroughJoin(n)
	}
	return nil, false
}

// take lifts the parts of a condition that use outer columns, and those that
// could fail on rows that such parts reject. It gives the rest.
func (l *lifter) take(over plan.Node, condition *expr.Expr) []*expr.Expr {
	lifted, rest := partition(expr.Conjuncts(condition), func(c *expr.Expr) bool {
		return l.outer.touches(c) || c.Op != expr.OpEq && l.canFail(over, c)
	})
	l.lifted = append(l.lifted, lifted...)
	return rest
}

// liftInput lifts from the input of a step that is then to see more rows than before.
func (l *lifter) liftInput(n plan.Node) (plan.Node, bool) {
	input := n.Inputs()[0]
	if slices.ContainsFunc(plan.Expressions(n), func(e *expr.Expr) bool { return l.outer.touches(e) || isVolatile(e) || l.canFail(input, e) }) {
		return nil, false
	}
	return l.lift(input)
}

// liftThroughAggregate groups by the inner sides of the lifted equalities too.
func (l *lifter) liftThroughAggregate(n *plan.Aggregate) (*plan.Aggregate, bool) {
	first := len(l.lifted)
	input, ok := l.liftInput(n)
	if !ok {
		return nil, false
	}
	step := *n
	step.Input = input
	s := sides{l.outer, setOf(input.Columns())}
	for i := first; i < len(l.lifted); i++ {
		if !s.right.touches(l.lifted[i]) {
			continue
		}
		key, ok := s.key(l.lifted[i])
		if !ok || l.canFail(input, key.Right) {
			return nil, false
		}
		group := define(key.Right)
		step.Keys, key.Right = append(slices.Clip(step.Keys), group), expr.Ref(group.Column)
		l.lifted[i] = key.Expr()
	}
	return &step, len(step.Keys) > 0
}

func (l *lifter) liftThroughJoin(n *plan.Join) (plan.Node, bool) {
	j := *n
	var ok bool
	if j.Left, ok = l.lift(n.Left); !ok || pinned(n) || n.Kind == plan.Full || n.Kind == plan.Single {
		return nil, false
	}
	if n.Kind != plan.Inner {
		return &j, !l.outer.usedBy(n) && !l.outer.usedWithin(n.Right)
	}
	j.Right, ok = l.lift(n.Right)
	j.Condition = expr.And(l.take(n, n.Condition)...)
	return &j, ok
}
