// Package optimize rewrites a bound plan into one that the executor can run,
// and run fast. Each rule has a file.
//
// While the rules work, a join's equalities stand in its Condition, and its
// kind is never Right, RightSemi or RightAnti unless the join is pinned. Only
// the order of joins and the last rules undo that. A rule keeps the columns of
// the step that it is given, but may reorder them or add to them, except at a
// Project. So the root and the branches of a Union are Projects until the end.
package optimize

import (
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/tuning"
)

// optimizer is the state of one plan's rewriting.
type optimizer struct {
	settings tuning.Settings
	analysis plan.Analysis
	*estimator
}

// rule rewrites a whole plan, common plans included.
type rule struct {
	apply func(*optimizer, plan.Node) plan.Node
	// needed says that the executor cannot do without the rule.
	needed bool
}

var rules = []rule{
	{apply: (*optimizer).normalize, needed: true},
	{apply: (*optimizer).pruneColumns},
	{apply: eachStep((*optimizer).simplifyStep)},
	{apply: eachStep((*optimizer).splitAverages)},
	{apply: eachStep((*optimizer).lowerGroupingSets), needed: true},
	{apply: eachStep((*optimizer).inlineCheapCommon)},
	{apply: (*optimizer).inlineSingleReads},
	{apply: eachStep((*optimizer).decorrelateDirectly)},
	{apply: (*optimizer).decorrelateAll, needed: true},
	{apply: eachStep((*optimizer).mergeProjections)},
	{apply: (*optimizer).pushFilters},
	{apply: eachPlan((*optimizer).dropUnseenSorts)},
	{apply: eachStep((*optimizer).inlineExpandingCommon)},
	{apply: eachStep((*optimizer).avoidSort)},
	{apply: (*optimizer).pruneColumns},
	{apply: eachStep((*optimizer).limitGroups)},
	{apply: eachStep((*optimizer).mergeProjections)},
	{apply: eachStep((*optimizer).simplifyAggregate)},
	{apply: eachStep((*optimizer).answerFromStatistics)},
	{apply: eachStep((*optimizer).lowerAggregate), needed: true},
	{apply: eachPlan((*optimizer).orderJoins)},
	{apply: eachStep((*optimizer).mergeProjections)},
	{apply: eachStep((*optimizer).chooseTopK)},
	{apply: eachStep((*optimizer).extractKeys), needed: true},
	{apply: (*optimizer).narrowOutputs},
	{apply: eachStep((*optimizer).dropIdleProjection), needed: true},
}

// RuleCount is the greatest value of [tuning.Settings.SkipRule] that means anything.
func RuleCount() int { return len(rules) }

// Plan optimizes root, which it leaves as it is. The result has the same
// columns in the same order.
func Plan(root plan.Node, s tuning.Settings) (optimized plan.Node, err error) {
	defer fault.Recover(&err)
	o := &optimizer{settings: s, estimator: newEstimator()}
	for i, r := range rules {
		if r.needed || !s.NoOptimizer && i+1 != s.SkipRule {
			root = r.apply(o, root)
		}
	}
	return root, nil
}

// eachPlan applies rewrite to each common plan, and then to the root.
func eachPlan(rewrite func(*optimizer, plan.Node) plan.Node) func(*optimizer, plan.Node) plan.Node {
	return func(o *optimizer, root plan.Node) plan.Node {
		for _, common := range plan.Commons(root) {
			common.Plan = rewrite(o, common.Plan)
		}
		return rewrite(o, root)
	}
}

// eachStep applies rewrite to every step, inputs first.
func eachStep(rewrite func(*optimizer, plan.Node) plan.Node) func(*optimizer, plan.Node) plan.Node {
	return eachPlan(func(o *optimizer, root plan.Node) plan.Node {
		return bottomUp(root, func(n plan.Node) plan.Node { return rewrite(o, n) })
	})
}

func bottomUp(root plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	var visit func(plan.Node) plan.Node
	visit = func(n plan.Node) plan.Node { return rewrite(plan.MapInputs(n, visit)) }
	return visit(root)
}
