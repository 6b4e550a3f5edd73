package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/plan"
)

// maxLimitedGroups is the most groups that are worth picking out first.
const maxLimitedGroups = 4096

// limitGroups serves a limit on groups that have no order. It finds so many keys,
// which takes the first few rows, and then aggregates only the rows that have them.
func (o *optimizer) limitGroups(n plan.Node) plan.Node {
	limit, ok := n.(*plan.Limit)
	if !ok || limit.Count == plan.NoLimit || limit.Count > maxLimitedGroups-limit.Offset {
		return n
	}
	return plan.WithInputs(limit, o.someGroups(limit.Input, limit.Offset+limit.Count))
}

func (o *optimizer) someGroups(node plan.Node, wanted int64) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return project(o.someGroups(n.Input, wanted), n.Definitions)
	case *plan.Aggregate:
		// A join may change the order of rows.
		if len(n.Keys) == 0 || slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return c.Call.Ordered }) {
			return n
		}
		if len(n.Calls) == 0 {
			some := *n
			some.Enough = wanted
			return &some
		}
		keys := mapped(plan.Exprs(n.Keys), define)
		input, rows := plan.Extend(n.Input, keys...), o.estimate(n.Input).rows
		if !cheapToRepeat(input) || rows < minUnsortedRows || o.groups(plan.Exprs(n.Keys), rows) < maxLimitedGroups*minShrinkage {
			return n
		}
		first := clone(&plan.Limit{Input: &plan.Aggregate{Input: n.Input, Keys: keys, Enough: wanted}, Count: wanted})
		chosen := join(plan.Semi, input, first, sameValues(plan.Defined(keys), first.Columns())...)
		return &plan.Aggregate{Input: chosen, Keys: aliases(plan.Defined(n.Keys), plan.Defined(keys)), Calls: n.Calls}
	}
	return node
}
