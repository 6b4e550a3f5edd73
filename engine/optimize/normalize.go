package optimize

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// normalize gives the plan the form that the package's comment describes, and
// common plans of its own, which the rules then change in place.
func (o *optimizer) normalize(root plan.Node) plan.Node {
	copies := map[*plan.Common]*plan.Common{}
	step := func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Shared:
			return &plan.Shared{Common: copies[n.Common], Output: n.Output, Source: n.Source}
		case *plan.Union:
			return plan.MapInputs(n, fixColumns)
		case *plan.Join:
			return plan.Keep(normalJoin(*n), n.Columns())
		case *plan.Apply:
			return &plan.Apply{Join: *normalJoin(n.Join)}
		}
		return n
	}
	for _, common := range plan.Commons(root) {
		copies[common] = &plan.Common{Name: common.Name, Plan: bottomUp(common.Plan, step)}
	}
	return fixColumns(bottomUp(root, step))
}

func normalJoin(j plan.Join) *plan.Join {
	j.Output = nil
	if pinned(&j) {
		return &j
	}
	conditions := make([]*expr.Expr, len(j.Keys))
	for i, key := range j.Keys {
		conditions[i] = key.Expr()
	}
	j.Keys, j.Condition = nil, expr.And(append(conditions, j.Condition)...)
	if j.Kind == plan.Right || !j.Kind.ShowsLeft() {
		j.Kind, j.Left, j.Right = mirrored[j.Kind], j.Right, j.Left
	}
	return &j
}

// mirrored gives the kind that means the same with the sides swapped, where there is one.
var mirrored = map[plan.JoinKind]plan.JoinKind{
	plan.Inner: plan.Inner, plan.Full: plan.Full,
	plan.Left: plan.Right, plan.Right: plan.Left,
	plan.Semi: plan.RightSemi, plan.RightSemi: plan.Semi,
	plan.Anti: plan.RightAnti, plan.RightAnti: plan.Anti,
}

// pinned reports whether a join must keep its sides and keys.
func pinned(j *plan.Join) bool { return j.AsOf != nil || j.Method != plan.Automatic }

// fixColumns ends n with a Project, so that no rule changes the order of its columns.
func fixColumns(n plan.Node) plan.Node {
	if _, ok := n.(*plan.Project); ok {
		return n
	}
	return project(n, plan.Pass(n.Columns()))
}
