package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// This file holds the small constructors that all rules use.

var (
	always  = expr.Constant(types.BoolOf(true))
	never   = expr.Constant(types.BoolOf(false))
	unknown = null(types.Bool)
)

func null(t types.Type) *expr.Expr { return expr.Constant(types.NullOf(t)) }

func bigint(n int64) *expr.Expr { return expr.Constant(types.IntOf(types.Int64, n)) }

func double(x float64) *expr.Expr { return expr.Constant(types.FloatOf(types.Float64, x)) }

func not(e *expr.Expr) *expr.Expr { return expr.Test(expr.OpNot, e) }

func isNull(e *expr.Expr) *expr.Expr { return expr.Test(expr.OpIsNull, e) }

func or(conditions ...*expr.Expr) *expr.Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return expr.Test(expr.OpOr, conditions...)
}

// allOf is expr.And, but true rather than nil for no conditions.
func allOf(conditions []*expr.Expr) *expr.Expr {
	if len(conditions) == 0 {
		return always
	}
	return expr.And(conditions...)
}

func coalesce(a, b *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCoalesce, Type: a.Type, Args: []*expr.Expr{a, b}}
}

func withArgs(e *expr.Expr, args ...*expr.Expr) *expr.Expr {
	clone := *e
	clone.Args = args
	return &clone
}

// call resolves a function that is known to take these arguments.
func call(name string, args ...*expr.Expr) *expr.Expr {
	resolved, err := function.Resolve(name, arguments(args))
	if err != nil {
		panic(err)
	}
	return &expr.Expr{Op: expr.OpCall, Type: resolved.Result, Call: resolved, Args: castEach(args, resolved.Params)}
}

// aggregateCall resolves an aggregate that is known to take these arguments.
func aggregateCall(name string, args ...*expr.Expr) plan.AggregateCall {
	resolved, err := aggregate.Resolve(name, arguments(args))
	if err != nil {
		panic(err)
	}
	return plan.AggregateCall{Column: &expr.Column{Name: name, Type: resolved.Result}, Call: resolved, Args: castEach(args, resolved.Params)}
}

func arguments(args []*expr.Expr) []function.Argument {
	return mapped(args, func(e *expr.Expr) function.Argument { return function.Argument{Type: e.Type} })
}

func castEach(args []*expr.Expr, to []types.Type) []*expr.Expr {
	cast := make([]*expr.Expr, len(args))
	for i, arg := range args {
		cast[i] = expr.Cast(arg, to[i])
	}
	return cast
}

// fresh is a new column like c.
func fresh(c *expr.Column) *expr.Column {
	return &expr.Column{Name: c.Name, Type: c.Type, Site: c.Site}
}

// define gives e a new column.
func define(e *expr.Expr) plan.Definition {
	if e.Op == expr.OpColumn {
		return plan.Definition{Column: fresh(e.Column), Expr: e}
	}
	return plan.Definition{Column: &expr.Column{Name: "key", Type: e.Type}, Expr: e}
}

func project(input plan.Node, definitions []plan.Definition) *plan.Project {
	return &plan.Project{Input: input, Definitions: definitions}
}

func filter(input plan.Node, conditions []*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Condition: expr.And(conditions...)}
}

func join(kind plan.JoinKind, left, right plan.Node, conditions ...*expr.Expr) *plan.Join {
	return &plan.Join{Kind: kind, Left: left, Right: right, Condition: expr.And(conditions...)}
}

// sameValues pairs two lists of columns, with NULL equal to NULL.
func sameValues(left, right []*expr.Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = expr.Test(expr.OpSame, expr.Ref(left[i]), expr.Ref(right[i]))
	}
	return conditions
}

func empty(columns []*expr.Column) plan.Node { return &plan.Values{Output: columns} }

func mapped[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

// partition splits a list into the items that pass a test and the rest.
func partition[T any](list []T, test func(T) bool) (pass, rest []T) {
	for _, item := range list {
		if test(item) {
			pass = append(pass, item)
		} else {
			rest = append(rest, item)
		}
	}
	return pass, rest
}

func every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}
