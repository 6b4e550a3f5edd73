package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// share gives a source of steps that have the rows of n, each under columns of its own.
func share(name string, n plan.Node) (read func() plan.Node) {
	if cheapToRepeat(n) || usesOuterColumns(n) {
		return func() plan.Node { return clone(n) }
	}
	common := &plan.Common{Name: name, Plan: clone(n)}
	columns := common.Plan.Columns()
	return func() plan.Node { return &plan.Shared{Common: common, Output: mapped(columns, fresh), Source: columns} }
}

// cheapToRepeat reports whether n takes less time to run again than to store,
// and gives the same rows each time. A scan of its own also skips more.
func cheapToRepeat(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.Shared, *plan.Project, *plan.Filter:
		return every(n.Inputs(), cheapToRepeat) && !slices.ContainsFunc(plan.Expressions(n), isVolatile)
	}
	return false
}

// definedWithin is the columns that n and the steps beneath it define.
func definedWithin(n plan.Node) columnSet {
	defined := columnSet{}
	plan.Walk(n, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			for c := range scan.Source {
				defined[c] = true
			}
		}
		for _, c := range n.Columns() {
			defined[c] = true
		}
	})
	return defined
}

func usesOuterColumns(n plan.Node) (uses bool) {
	defined := definedWithin(n)
	plan.Walk(n, func(n plan.Node) { uses = uses || !every(plan.Expressions(n), defined.covers) })
	return uses
}

// clone copies a plan, with new columns in place of those that it defines.
func clone(n plan.Node) plan.Node {
	copies := map[*expr.Column]*expr.Column{}
	for c := range definedWithin(n) {
		copies[c] = fresh(c)
	}
	rename := func(c *expr.Column) *expr.Column {
		if to := copies[c]; to != nil {
			return to
		}
		return c
	}
	return bottomUp(n, func(n plan.Node) plan.Node { return plan.MapColumns(n, rename) })
}

// redefine gives the columns of n other identities.
func redefine(n plan.Node, as []*expr.Column) plan.Node { return project(n, aliases(as, n.Columns())) }

func aliases(columns, of []*expr.Column) []plan.Definition {
	definitions := make([]plan.Definition, len(columns))
	for i, c := range columns {
		definitions[i] = plan.Definition{Column: c, Expr: expr.Ref(of[i])}
	}
	return definitions
}

// maxRepeatedSteps bounds the plans that are copied into their readers, so
// that a chain of common plans cannot double at each link.
const maxRepeatedSteps = 8

// inlineCheapCommon gives the reader of a cheap common plan a copy of its own.
func (o *optimizer) inlineCheapCommon(n plan.Node) plan.Node {
	shared, ok := n.(*plan.Shared)
	if !ok || !cheapToRepeat(shared.Common.Plan) {
		return n
	}
	steps := 0
	plan.Walk(shared.Common.Plan, func(plan.Node) { steps++ })
	if steps > maxRepeatedSteps {
		return n
	}
	return ownCopy(shared)
}

func ownCopy(n *plan.Shared) plan.Node {
	return redefine(clone(project(n.Common.Plan, plan.Pass(n.Source))), n.Output)
}

// inlineExpandingCommon gives a reader its own copy of a common plan that is
// one join of scans with far more rows than they have. Storing those would
// take longer than the join, and would hide the scans from the reader's keys.
func (o *optimizer) inlineExpandingCommon(n plan.Node) plan.Node {
	shared, ok := n.(*plan.Shared)
	if !ok {
		return n
	}
	top := shared.Common.Plan
	if p, ok := top.(*plan.Project); ok && every(plan.Exprs(p.Definitions), isLeaf) {
		top = p.Input
	}
	isScan := func(n plan.Node) bool {
		scan, ok := n.(*plan.Scan)
		return ok && !isVolatile(scan.Filter)
	}
	j, ok := top.(*plan.Join)
	if !ok || !every(j.Inputs(), isScan) || isVolatile(j.Condition) {
		return n
	}
	if e := newEstimator(); e.estimate(j).rows > 2*(e.estimate(j.Left).rows+e.estimate(j.Right).rows) {
		return ownCopy(shared)
	}
	return n
}

// inlineSingleReads moves each common plan that has one reader into it.
func (o *optimizer) inlineSingleReads(root plan.Node) plan.Node {
	readers := map[*plan.Common]int{}
	eachStep(func(_ *optimizer, n plan.Node) plan.Node {
		if shared, ok := n.(*plan.Shared); ok {
			readers[shared.Common]++
		}
		return n
	})(o, root)
	return eachStep(func(_ *optimizer, n plan.Node) plan.Node {
		if shared, ok := n.(*plan.Shared); ok && readers[shared.Common] == 1 {
			return project(shared.Common.Plan, aliases(shared.Output, shared.Source))
		}
		return n
	})(o, root)
}

// readersFirst visits each common plan after all that read it, also those that a visit makes.
func readersFirst(root plan.Node, visit func(*plan.Common)) {
	for done := map[*plan.Common]bool{}; ; {
		waiting := slices.DeleteFunc(plan.Commons(root), func(c *plan.Common) bool { return done[c] })
		if len(waiting) == 0 {
			return
		}
		last := waiting[len(waiting)-1]
		visit(last)
		done[last] = true
	}
}
