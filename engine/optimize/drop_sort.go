package optimize

import "github.com/colpack/colpack/engine/plan"

// dropUnseenSorts drops each sort whose order no later step can observe.
func (o *optimizer) dropUnseenSorts(root plan.Node) plan.Node { return dropSorts(root, true) }

// dropSorts is told whether the order of node's rows matters.
func dropSorts(node plan.Node, matters bool) plan.Node {
	switch n := node.(type) {
	case *plan.Sort:
		if !matters && n.Top == 0 {
			return dropSorts(n.Input, false)
		}
		matters = true // among equals
	case *plan.Limit, *plan.Window, *plan.Ordinal, *plan.Check:
		matters = true
	case *plan.Aggregate:
		matters = !every(n.Calls, func(c plan.AggregateCall) bool { return combiners[c.Call.Name] != "" })
	case *plan.Join:
		matters = matters || pinned(n)
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return dropSorts(input, matters) })
}
