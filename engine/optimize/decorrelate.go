package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// decorrelateAll decorrelates the root and each common plan, those that it makes included.
func (o *optimizer) decorrelateAll(root plan.Node) plan.Node {
	root = o.decorrelate(root)
	readersFirst(root, func(c *plan.Common) { c.Plan = o.decorrelate(c.Plan) })
	return root
}

// decorrelate turns every Apply into joins, by the method of Neumann and
// Kemper's "Unnesting Arbitrary Queries". The right side is computed once for
// all the distinct values, the domain, of the left columns that it uses. It
// works from the outside in, so a left side never uses outer columns itself.
func (o *optimizer) decorrelate(n plan.Node) plan.Node {
	if !o.settings.NoOptimizer && hasApply(n) {
		n = o.newPusher().push(n, nil) // so that a domain comes from joined rows, not from a cross product
	}
	return o.replaceApplies(n)
}

func hasApply(n plan.Node) bool {
	_, ok := n.(*plan.Apply)
	return ok || slices.ContainsFunc(n.Inputs(), hasApply)
}

func (o *optimizer) replaceApplies(n plan.Node) plan.Node {
	apply, ok := n.(*plan.Apply)
	if !ok {
		return plan.MapInputs(n, o.replaceApplies)
	}
	j := apply.Join
	j.Left = o.replaceApplies(j.Left)
	used := columnSet{}
	plan.Walk(j.Right, func(n plan.Node) { used.add(plan.Expressions(n)...) })
	columns := j.Left.Columns()
	if places := (pruner{needed: used}).usedPlaces(columns); places != nil {
		read := share("outer", j.Left)
		d := domain{outer: pick(columns, places), values: func() plan.Node {
			rows := read()
			return &plan.Aggregate{Input: rows, Keys: plan.Pass(pick(rows.Columns(), places))}
		}}
		d.set = setOf(d.outer)
		right, values := d.spread(j.Right)
		j.Left, j.Right = redefine(read(), columns), right
		j.Condition = expr.And(append(sameValues(d.outer, values), j.Condition)...)
	}
	j.Right = o.decorrelate(j.Right)
	return &j
}

// domain is the distinct values of the outer columns of a subquery.
type domain struct {
	outer  []*expr.Column
	set    columnSet
	values func() plan.Node
}

// spread gives the rows of node for every value of the domain, and the columns that say which.
func (d domain) spread(node plan.Node) (_ plan.Node, values []*expr.Column) {
	if !d.set.usedWithin(node) {
		all := d.values()
		return join(plan.Inner, node, all), all.Columns()
	}
	switch n := node.(type) {
	case *plan.Join:
		return d.spreadJoin(n)
	case *plan.Union:
		return d.spreadUnion(n)
	case *plan.Limit:
		return d.spreadLimit(n)
	}
	inputs := slices.Clone(node.Inputs())
	inputs[0], values = d.spread(inputs[0])
	rename := renaming(d.outer, values).apply
	if _, ok := node.(*plan.Apply); ok {
		inputs[1] = bottomUp(inputs[1], func(n plan.Node) plan.Node { return plan.MapExprs(n, rename) })
	}
	node = plan.WithInputs(plan.MapExprs(node, rename), inputs...)
	switch n := node.(type) {
	case *plan.Project:
		n.Definitions = append(n.Definitions, plan.Pass(values)...)
	case *plan.Window:
		n.Partition = append(n.Partition, expr.Refs(values)...)
	case *plan.Aggregate:
		total := len(n.Keys) == 0
		if n.Keys = append(n.Keys, plan.Pass(values)...); total {
			all := d.values()
			return joinGroups(all, n, sameValues(all.Columns(), values)), all.Columns()
		}
	}
	return node, values
}

func (d domain) spreadJoin(n *plan.Join) (plan.Node, []*expr.Column) {
	j := *n
	var values, onRight []*expr.Column
	if n.Kind == plan.Inner && n.AsOf == nil && !d.set.usedWithin(n.Left) {
		j.Right, values = d.spread(n.Right)
		return plan.MapExprs(&j, renaming(d.outer, values).apply), values
	}
	j.Left, values = d.spread(n.Left)
	j = *plan.MapExprs(&j, renaming(d.outer, values).apply).(*plan.Join)
	if n.Kind != plan.Full && !d.set.usedWithin(n.Right) {
		return &j, values
	}
	j.Right, onRight = d.spread(n.Right)
	if n.AsOf == nil {
		j.Condition = expr.And(append(sameValues(values, onRight), j.Condition)...)
	}
	var either []plan.Definition
	for i, c := range values {
		left, right := expr.Ref(c), expr.Ref(onRight[i])
		if n.AsOf != nil {
			j.Keys = append(j.Keys, plan.JoinKey{Left: left, Right: right, NullsMatch: true})
		}
		either = append(either, plan.Definition{Column: fresh(c), Expr: coalesce(left, right)})
	}
	if n.Kind == plan.Full {
		return plan.Extend(&j, either...), plan.Defined(either)
	}
	return &j, values
}

func (d domain) spreadUnion(n *plan.Union) (plan.Node, []*expr.Column) {
	branches := mapped(n.Branches, func(branch plan.Node) plan.Node {
		spread, values := d.spread(branch)
		return project(spread, plan.Pass(slices.Concat(branch.Columns(), values)))
	})
	values := mapped(d.outer, fresh)
	return &plan.Union{Branches: branches, Output: slices.Concat(n.Output, values)}, values
}

// spreadLimit numbers the rows for each value of the domain.
func (d domain) spreadLimit(n *plan.Limit) (plan.Node, []*expr.Column) {
	number := plan.WindowCall{Function: "row_number", Frame: plan.Frame{End: plan.Edge{Kind: plan.CurrentRow}}}
	number.Column = &expr.Column{Name: "row_number", Type: types.Int64}
	window := &plan.Window{Input: n.Input, Calls: []plan.WindowCall{number}}
	switch input := n.Input.(type) {
	case *plan.Project: // a sort may lie beneath it
		return d.spread(project(plan.WithInputs(n, input.Input), input.Definitions))
	case *plan.Sort:
		window.Input, window.Order = input.Input, input.Keys
	}
	conditions := []*expr.Expr{expr.Test(expr.OpGt, expr.Ref(number.Column), bigint(n.Offset))}
	if n.Count != plan.NoLimit {
		conditions = append(conditions, expr.Test(expr.OpLe, expr.Ref(number.Column), bigint(n.Offset+n.Count)))
	}
	return d.spread(filter(window, conditions))
}
