package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

// groupAggregate binds an aggregate over groups. One that uses only the columns of an outer block
// aggregates that block's rows.
func (s *block) groupAggregate(c *sql.Call) *expr.Expr {
	if c.IgnoreNulls {
		s.invalidf(c, "IGNORE NULLS needs a window function")
	}
	firstUse, wasAfter := len(s.uses), s.afterGrouping
	s.afterGrouping = false
	call := s.aggregateCall(c)
	s.afterGrouping = wasAfter

	owner := s.innermostOwner(s.uses[firstUse:])
	inputs := inputsOf(&call)
	for _, input := range inputs {
		owner.perRow(*input, "an aggregate")
		if owner != s {
			if s.needs(*input) != 0 {
				s.unsupported(c, "an aggregate of an outer query over a subquery")
			}
			for before, after := range owner.grouping.renamed {
				*input = replaceColumns(*input, []*expr.Column{after}, []*expr.Column{before})
			}
		}
	}
	if owner != s {
		s.uses = s.uses[:firstUse]
	}
	key := fingerprint(append(slices.Clip(call.Args), call.Filter)...)
	for _, earlier := range owner.aggregates[key] {
		if sameAggregate(earlier, &call) {
			return owner.mention(c, earlier.Column)
		}
	}
	if owner.aggregates == nil {
		owner.aggregates = map[uint64][]*plan.AggregateCall{}
	}
	owner.aggregates[key] = append(owner.aggregates[key], &call)
	owner.derive(&derived{kind: byAggregate, at: c.Pos, column: call.Column, inputs: inputs, aggregate: &call})
	return owner.mention(c, call.Column)
}

// innermostOwner is the nearest block, from s outwards, whose columns are used. Without one it is s.
func (s *block) innermostOwner(uses []use) *block {
	for owner := s; owner != nil; owner = owner.outer {
		if slices.ContainsFunc(uses, func(u use) bool { return u.owner == owner }) {
			return owner
		}
	}
	return s
}

// aggregateCall binds what an aggregate over groups and one over a window have in common.
func (s *block) aggregateCall(c *sql.Call) plan.AggregateCall {
	s.refuseNamed(c)
	args := s.exprs(c.Args)
	if c.Name == "count" && c.Distinct && len(args) == 1 {
		args[0] = s.comparable(c, args[0])
	}
	if descending, ok := extremes[aggregate.UsualName(c.Name)]; ok && len(args) > 0 && args[len(args)-1].Type.IsNested() {
		return s.nestedExtreme(c, args, descending)
	}
	resolved, err := aggregate.Resolve(c.Name, s.arguments(args))
	s.check(c, err)
	if c.Distinct && len(args) == 0 {
		s.invalidf(c, "DISTINCT needs an argument")
	}
	call := plan.AggregateCall{
		Column:   &expr.Column{Name: shortName(c), Type: resolved.Result, Site: s.siteOf(c)},
		Call:     resolved,
		Args:     s.castEach(c, args, resolved.Params),
		Distinct: c.Distinct,
	}
	if c.Filter != nil {
		call.Filter = s.boolean(c.Filter)
	}
	if order := s.sortKeys(c.OrderBy); resolved.Ordered {
		call.Order = order
	}
	return call
}

// extremes says of each aggregate that picks by its last argument whether it picks the greatest.
var extremes = map[string]bool{"min": false, "arg_min": false, "max": true, "arg_max": true}

// nestedExtreme picks by a list, struct or map. Only the sort compares those, so it takes the first
// value in their order.
func (s *block) nestedExtreme(c *sql.Call, args []*expr.Expr, descending bool) plan.AggregateCall {
	arity := 2
	if c.Name == "min" || c.Name == "max" {
		arity = 1
	}
	s.checkArity(c, arity, arity)
	key := args[len(args)-1]
	first, err := aggregate.Resolve("any_value", s.arguments(args[:1]))
	s.check(c, err)
	call := plan.AggregateCall{
		Column: &expr.Column{Name: shortName(c), Type: first.Result, Site: s.siteOf(c)},
		Call:   first, Args: args[:1], Order: []plan.SortKey{{Expr: key, Descending: descending}},
	}
	if c.Filter != nil {
		call.Filter = s.boolean(c.Filter)
	}
	if arity == 2 {
		call.Filter = expr.And(call.Filter, expr.Test(expr.OpNot, expr.Test(expr.OpIsNull, key)))
	}
	return call
}

// shortName names a call's column in plans.
func shortName(c *sql.Call) string {
	if c.Over == nil && len(c.Args) == 1 {
		if column, ok := c.Args[0].(*sql.Column); ok {
			return c.Name + "_" + column.Parts[len(column.Parts)-1].Name
		}
	}
	return c.Name
}

func inputsOf(call *plan.AggregateCall) []**expr.Expr {
	return slices.Concat(pointersTo(call.Args), pointersToKeys(call.Order), []**expr.Expr{&call.Filter})
}

func sameAggregate(a, b *plan.AggregateCall) bool {
	return slices.EqualFunc(a.Args, b.Args, expr.Equal) && a.Call.Name == b.Call.Name && a.Distinct == b.Distinct &&
		expr.Equal(a.Filter, b.Filter) && plan.SameOrder(a.Order, b.Order)
}

func bigint(n int64) *expr.Expr { return expr.Constant(types.IntOf(types.Int64, n)) }
