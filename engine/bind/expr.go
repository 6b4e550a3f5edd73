package bind

import (
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (s *block) expr(e sql.Expr) *expr.Expr {
	s.descend(e)
	defer s.ascend()
	switch e := e.(type) {
	case *sql.Literal:
		return expr.Constant(s.literal(e))
	case *sql.Constant:
		return expr.Constant(e.Value)
	case *sql.Param:
		return s.param(e)
	case *sql.Column:
		return s.column(e)
	case *sql.Star:
		return s.star(e)
	case *sql.Unary:
		return s.unary(e)
	case *sql.Binary:
		return s.binary(e)
	case *sql.Logic:
		conditions := make([]*expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			conditions[i] = s.boolean(arg)
		}
		return chain(e.Or, conditions)
	case *sql.IsNull:
		return notIf(e.Not, expr.Test(expr.OpIsNull, s.expr(e.X)))
	case *sql.Between:
		x := s.reusable(e, s.expr(e.X))
		return expr.And(s.compare(e, sql.Ge, x, s.expr(e.Low)), s.compare(e, sql.Le, x, s.expr(e.High)))
	case *sql.In:
		return s.in(e)
	case *sql.Member:
		return s.member(e)
	case *sql.Like:
		args := []*expr.Expr{s.expr(e.X), s.expr(e.Pattern)}
		if e.Escape != nil {
			args = append(args, s.expr(e.Escape))
		}
		return s.call(e, strings.ToLower(string(e.Op)), args...)
	case *sql.Quantified:
		return s.quantified(e)
	case *sql.Subquery:
		return s.subquery(e)
	case *sql.Case:
		return s.caseExpr(e)
	case *sql.Cast:
		return s.writtenCast(e)
	case *sql.Interval:
		return s.interval(e)
	case *sql.Call:
		return s.writtenCall(e)
	}
	return s.nested(e)
}

func (s *block) exprs(list []sql.Expr) (bound []*expr.Expr) {
	for _, e := range list {
		bound = append(bound, s.expr(e))
	}
	return bound
}

// boolean binds an expression that stands where a truth value must.
func (s *block) boolean(e sql.Expr) *expr.Expr {
	bound := s.expr(e)
	if bound.Type != types.Bool && bound.Type != types.Null && !s.isStringLiteral(bound) && (!bound.Type.IsNumber() || s.BareParams) {
		s.failf(e, fault.TypeMismatch, "expected a condition, but %s is %s", sql.Format(e), bound.Type)
	}
	return s.cast(e, bound, types.Bool)
}

// condition binds the expression of a clause, which may be nil. A COLUMNS(...) in it must hold
// for each column.
func (s *block) condition(e sql.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	var all []*expr.Expr
	s.eachStarColumn(e, s.boolean, func(bound *expr.Expr, _ string) { all = append(all, bound) })
	return expr.And(all...)
}

func (s *block) unary(e *sql.Unary) *expr.Expr {
	if e.Op == sql.Not {
		return not(s.boolean(e.X))
	}
	x := s.expr(e.X)
	if e.Op == sql.Add && x.Type.IsNumber() {
		return x
	}
	return s.call(e, string(e.Op), x)
}

func (s *block) binary(e *sql.Binary) *expr.Expr {
	if !e.Op.IsComparison() {
		return s.call(e, string(e.Op), s.expr(e.Left), s.expr(e.Right))
	}
	left, isRow := e.Left.(*sql.Row)
	if right, bothRows := e.Right.(*sql.Row); isRow && bothRows {
		return s.compareRows(e, e.Op, s.exprs(left.Items), right)
	}
	return s.compare(e, e.Op, s.expr(e.Left), s.expr(e.Right))
}

func (s *block) caseExpr(e *sql.Case) *expr.Expr {
	var operand *expr.Expr
	if e.Operand != nil {
		operand = s.expr(e.Operand)
	}
	var args []*expr.Expr
	for _, when := range e.Whens {
		if operand == nil {
			args = append(args, s.boolean(when.Cond))
		} else {
			operand = s.reusable(e, operand)
			args = append(args, s.compare(when.Cond, sql.Eq, operand, s.expr(when.Cond)))
		}
		args = append(args, s.expr(when.Then))
	}
	otherwise := null()
	if e.Else != nil {
		otherwise = s.expr(e.Else)
	}
	args = append(args, otherwise)
	results := []**expr.Expr{&args[len(args)-1]}
	for i := 1; i < len(args); i += 2 {
		results = append(results, &args[i])
	}
	s.unite(e, "CASE", results)
	return caseOf(args)
}

// caseOf takes conditions and results in turn, and then the result where none holds.
func caseOf(args []*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return &expr.Expr{Op: expr.OpCase, Type: args[len(args)-1].Type, Args: args}
}

func (s *block) coalesce(at sql.Node, args []*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	s.unite(at, "coalesce", pointersTo(args))
	return &expr.Expr{Op: expr.OpCoalesce, Type: args[0].Type, Args: args}
}

// interval binds INTERVAL n unit. As in DuckDB, only seconds and milliseconds keep a fraction.
func (s *block) interval(e *sql.Interval) *expr.Expr {
	count := s.expr(e.Count)
	if !count.Type.IsInteger() {
		count = s.cast(e, count, types.Float64)
		if e.Unit != "second" && e.Unit != "millisecond" {
			count = s.cast(e, s.call(e, "trunc", count), types.Int64)
		}
	}
	if count.Type.IsInteger() {
		count = s.cast(e, count, types.Int64)
	}
	switch e.Unit {
	case "century":
		return s.call(e, "to_centuries", count)
	case "millennium":
		return s.call(e, "to_millennia", count)
	}
	return s.call(e, "to_"+e.Unit+"s", count)
}

func null() *expr.Expr { return expr.Constant(types.Value{}) }

func text(s string) *expr.Expr { return expr.Constant(types.TextOf(types.String, s)) }

func not(e *expr.Expr) *expr.Expr { return expr.Test(expr.OpNot, e) }

func notIf(negate bool, e *expr.Expr) *expr.Expr {
	if negate {
		return not(e)
	}
	return e
}
