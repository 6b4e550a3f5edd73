package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// SplitAggregate computes n in two steps. part runs on each stretch of n's input. whole gives n's
// result from the rows of all those runs, in the order of the stretches. part is nil if some call
// needs all of a group's rows at once.
func SplitAggregate(n *plan.Aggregate) (part *plan.Aggregate, whole func(parts plan.Node) plan.Node) {
	s := splitter{input: new(plan.Analysis).Facts(n.Input)}
	keys := plan.Pass(plan.Defined(n.Keys))
	results := slices.Clone(keys)
	for _, c := range n.Calls {
		value := s.split(c)
		if value == nil {
			return nil, nil
		}
		results = append(results, plan.Definition{Column: c.Column, Expr: value})
	}
	part = &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: s.parts, InputRows: n.InputRows}
	return part, func(parts plan.Node) plan.Node {
		groups := &plan.Aggregate{Input: parts, Keys: keys, Calls: s.wholes}
		if len(n.Calls) == 0 {
			return groups
		}
		return project(groups, results)
	}
}

// splitter collects the calls of both steps.
type splitter struct {
	input         *plan.Facts
	parts, wholes []plan.AggregateCall
}

// part adds a call to the first step, and gives its value.
func (s *splitter) part(c plan.AggregateCall, filter *expr.Expr) *expr.Expr {
	c.Column, c.Filter = fresh(c.Column), filter
	s.parts = append(s.parts, c)
	return expr.Ref(c.Column)
}

// whole adds a call to the second step, and gives its value.
func (s *splitter) whole(c plan.AggregateCall, filter *expr.Expr) *expr.Expr {
	c.Filter = filter
	s.wholes = append(s.wholes, c)
	return expr.Ref(c.Column)
}

// split gives the value of c over the second step, or nil.
func (s *splitter) split(c plan.AggregateCall) *expr.Expr {
	if decomposes(c) {
		whole, value := combine(c, s.part(c, c.Filter).Column)
		s.whole(whole, nil)
		return value
	}
	if len(c.Order) > 0 {
		return nil
	}
	if part, whole := c.Call.InParts(); part != nil {
		states := s.part(plan.AggregateCall{Column: &expr.Column{Name: "moments", Type: part.Result}, Call: part, Args: c.Args}, c.Filter)
		return s.whole(plan.AggregateCall{Column: fresh(c.Column), Call: whole, Args: []*expr.Expr{states}}, nil)
	}
	if isVolatile(c.Filter) || slices.ContainsFunc(c.Args, isVolatile) { // the rest compute them twice
		return nil
	}
	switch name := c.Call.Name; name {
	case "avg":
		return s.average(c)
	case "any_value":
		return s.whole(aggregateCall(name, s.part(c, c.Filter)), nil)
	case "first", "last": // whose NULL may be a value, or stand for no rows
		hasRows := expr.Test(expr.OpGt, s.part(aggregateCall("count"), c.Filter), bigint(0))
		return s.whole(aggregateCall(name, s.part(c, c.Filter)), hasRows)
	case "arg_min", "arg_max":
		best := aggregateCall(name[len("arg_"):], c.Args[1])
		return s.whole(aggregateCall(name, s.part(c, c.Filter), s.part(best, expr.And(c.Filter, not(isNull(c.Args[0]))))), nil)
	}
	return nil
}

// average splits an average of numbers whose sum cannot overflow.
func (s *splitter) average(c plan.AggregateCall) *expr.Expr {
	arg := c.Args[0]
	if !arg.Type.IsNumber() || arg.Type.IsWide() && !s.input.Of(arg).Ranged {
		return nil
	}
	total := func(name string) *expr.Expr {
		call := aggregateCall(name, arg)
		call.Filter = c.Filter
		return expr.Cast(s.split(call), types.Float64)
	}
	return call("/", total("sum"), total("count"))
}
