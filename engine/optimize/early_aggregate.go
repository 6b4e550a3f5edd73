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
	return s.below(n.Input, expr.Columns(plan.Exprs(n.Keys)...), func(input plan.Node) plan.Node { return input })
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
}

// below tries the deepest place beneath node first. The steps above node use
// the given columns, and rebuild gives them over another plan in its place.
func (s earlySearch) below(node plan.Node, used []*expr.Column, rebuild func(plan.Node) plan.Node) plan.Node {
	j, ok := node.(*plan.Join)
	if !ok || pinned(j) || j.Kind == plan.Full || j.Kind == plan.Single || j.Kind == plan.Mark || isVolatile(j.Condition) {
		return nil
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
		if done := s.below(input, keys, replace); done != nil {
			return done
		}
		if done := s.at(input, keys, replace); done != nil {
			return done
		}
	}
	return nil
}

// ignoresPadding reports whether no call counts a row in which the columns are NULL.
func (s earlySearch) ignoresPadding(columns columnSet) bool {
	return every(s.step.Calls, func(c plan.AggregateCall) bool { return len(c.Args) > 0 && becomesNull(c.Args[0], columns) })
}

// at groups input by the keys, if that pays, and gives the whole aggregate.
func (s earlySearch) at(input plan.Node, keys []*expr.Column, rebuild func(plan.Node) plan.Node) plan.Node {
	// The joins above send their keys down, so the rows that they drop do not count.
	rows := min(s.estimate(input).rows, s.step.InputRows)
	groups := s.groups(expr.Refs(keys), rows)
	packs := func(c *expr.Column) bool { return c.Type.Class() == types.Exact }
	if len(keys) == 0 || !every(keys, packs) || groups*minSlightReduction > rows || groups > s.finalGroups*maxEarlyDetail {
		return nil
	}
	parts := &plan.Aggregate{Input: input, Keys: plan.Pass(keys), InputRows: rows}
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
	sole := withoutGrouping(whole)
	if sole == nil && s.width(plan.Defined(whole.Keys)) < wideKeyBytes && groups*minEarlyReduction > rows {
		return nil
	}
	s.estimate(parts)
	whole.Input = s.orderJoins(whole.Input)
	if sole != nil {
		return project(plan.WithInputs(sole, whole.Input), definitions)
	}
	whole.InputRows = s.estimate(whole.Input).rows
	return project(whole, definitions)
}
