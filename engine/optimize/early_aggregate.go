package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// When it pays to aggregate in parts before a join.
const (
	minEarlyRows      = 10_000
	minEarlyReduction = 4 // rows for each partial group
	// minSlightReduction serves where no second grouping remains, or its keys are wide.
	minSlightReduction = 1.25
	wideKeyBytes       = 64
	// maxEarlyDetail bounds the partial groups for each final one: a few groups are summed far faster than many.
	maxEarlyDetail = 10
)

// aggregateEarly computes the calls of n in parts beneath some of the joins that
// it reads, where that leaves those joins far fewer rows. It gives nil if not.
func (o *optimizer) aggregateEarly(n *plan.Aggregate) plan.Node {
	if _, ok := n.Input.(*plan.Join); !ok || n.InputRows < minEarlyRows || !every(n.Calls, decomposes) {
		return nil
	}
	inputs := plan.Expressions(&plan.Aggregate{Calls: n.Calls})
	if slices.ContainsFunc(inputs, func(e *expr.Expr) bool { return isVolatile(e) || o.canFail(n.Input, e) }) {
		return nil
	}
	s := earlySearch{optimizer: o, step: n, inputs: inputs, finalGroups: o.groups(plan.Exprs(n.Keys), n.InputRows)}
	s.below(n.Input, expr.Columns(plan.Exprs(n.Keys)...), func(input plan.Node) plan.Node { return input })
	if s.best == nil {
		return nil
	}
	o.estimate(s.best.parts)
	input := o.orderJoins(s.best.whole.Inputs()[0])
	whole := plan.WithInputs(s.best.whole, input)
	if regroups, ok := whole.(*plan.Aggregate); ok {
		regroups.InputRows = o.estimate(input).rows
	}
	return project(whole, s.best.results)
}

// distinctEarly drops repeated rows from the right side of a join that only
// asks whether there is a match, if they can go beneath that side's own joins.
func (o *optimizer) distinctEarly(right plan.Node, j *plan.Join) plan.Node {
	used, _ := partition(expr.Columns(j.Condition, j.Test), setOf(right.Columns()).has)
	if len(used) < 2 { // one key is held as cheaply as it is grouped
		return right
	}
	distinct := o.mergeProjections(&plan.Aggregate{Input: right, Keys: plan.Pass(used), InputRows: o.estimate(right).rows})
	if early := o.aggregateEarly(distinct.(*plan.Aggregate)); early != nil {
		return early
	}
	return right
}

// earlySearch looks for the place of an aggregate's first part.
type earlySearch struct {
	*optimizer
	step        *plan.Aggregate
	inputs      []*expr.Expr // of the calls
	finalGroups float64
	best        *split
}

// split is an aggregate in two parts, with joins between them.
type split struct {
	parts   *plan.Aggregate
	whole   plan.Node // an aggregate, or a projection where each group has one part
	results []plan.Definition
	cost    float64
}

// below tries each place beneath node, deepest first. The steps above node use
// the given columns, and rebuild gives them over another plan in its place.
func (s *earlySearch) below(node plan.Node, used []*expr.Column, rebuild func(plan.Node) plan.Node) {
	j, ok := node.(*plan.Join)
	if !ok || pinned(j) || j.Kind == plan.Full || j.Kind == plan.Single || j.Kind == plan.Mark || isVolatile(j.Condition) {
		return
	}
	used = expr.Columns(append(expr.Refs(used), j.Condition)...)
	for side, input := range j.Inputs() {
		columns := setOf(input.Columns())
		shown, padded := j.Kind.ShowsLeft(), j.Kind == plan.Right
		if side == 1 {
			shown, padded = j.Kind.ShowsRight(), j.Kind == plan.Left
		}
		if !shown || !every(s.inputs, columns.covers) || padded && !s.ignoresPadding(columns) {
			continue
		}
		replace := func(other plan.Node) plan.Node {
			inputs := j.Inputs()
			inputs[side] = other
			return rebuild(plan.WithInputs(j, inputs...))
		}
		keys, _ := partition(used, columns.has)
		s.below(input, keys, replace)
		s.at(input, keys, replace)
	}
}

// ignoresPadding reports whether no call counts a row in which the columns are NULL.
func (s *earlySearch) ignoresPadding(columns columnSet) bool {
	return every(s.step.Calls, func(c plan.AggregateCall) bool { return len(c.Args) > 0 && becomesNull(c.Args[0], columns) })
}

// at tries grouping input by the keys.
func (s *earlySearch) at(input plan.Node, keys []*expr.Column, rebuild func(plan.Node) plan.Node) {
	// The joins above send their keys down, so the rows that they drop do not count.
	rows := min(s.estimate(input).rows, s.step.InputRows)
	groups := s.groups(expr.Refs(keys), rows)
	packs := func(c *expr.Column) bool { return c.Type.Class() == types.Exact }
	if len(keys) == 0 || !every(keys, packs) || groups*minSlightReduction > rows || groups > s.finalGroups*maxEarlyDetail {
		return
	}
	parts := &plan.Aggregate{Input: input, Keys: plan.Pass(keys), InputRows: rows, Groups: groups}
	whole := &plan.Aggregate{Keys: s.step.Keys}
	definitions := plan.Pass(plan.Defined(whole.Keys))
	for _, c := range s.step.Calls {
		part := c
		part.Column = fresh(c.Column)
		combined, value := combine(c, part.Column)
		parts.Calls, whole.Calls = append(parts.Calls, part), append(whole.Calls, combined)
		definitions = append(definitions, plan.Definition{Column: c.Column, Expr: value})
	}
	whole.Input = rebuild(parts)
	tried := &split{parts: parts, whole: withoutGrouping(whole), results: definitions, cost: groups}
	if tried.whole == nil {
		if s.width(plan.Defined(whole.Keys)) < wideKeyBytes && groups*minEarlyReduction > rows {
			return
		}
		tried.whole, tried.cost = whole, 2*groups
	}
	if s.best == nil || tried.cost < s.best.cost {
		s.best = tried
	}
}
