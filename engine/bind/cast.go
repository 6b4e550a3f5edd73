package bind

import (
	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (s *block) writtenCast(e *sql.Cast) *expr.Expr {
	x, t := s.expr(e.X), s.typeOf(e.Type, 0)
	switch {
	case x.Op == expr.OpConstant && x.Type.Equal(t):
		return s.typed(x.Value)
	case !e.Try || x.Type.Equal(t):
		return s.cast(e, x, t)
	case !function.CanCast(x.Type, t):
		return s.typed(types.NullOf(t))
	}
	return s.fold(&expr.Expr{Op: expr.OpTryCast, Type: t, Args: []*expr.Expr{x}})
}

func (b *binder) cast(at sql.Node, e *expr.Expr, t types.Type) *expr.Expr {
	switch {
	case e.Type.Equal(t):
		return e
	case e.Op == expr.OpConstant && e.Type == types.Null:
		return b.typed(types.NullOf(t))
	case !function.CanCast(e.Type, t):
		b.failf(at, fault.TypeMismatch, "%s cannot be cast to %s", e.Type, t)
	}
	cast := expr.Cast(e, t)
	cast.Site = b.siteOf(at)
	return b.fold(cast)
}

func (b *binder) castEach(at sql.Node, args []*expr.Expr, params []types.Type) []*expr.Expr {
	cast := make([]*expr.Expr, len(args))
	for i, arg := range args {
		cast[i] = b.cast(at, arg, params[i])
	}
	return cast
}

// fold computes a call or cast of constants, because functions resolve by the values of some
// arguments. One that fails stays as it is: it must fail only if a row needs it.
// So does a large one, which must count against the budget.
func (b *binder) fold(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCall && e.Call.Volatile {
		return e
	}
	for _, arg := range e.Args {
		if arg.Op != expr.OpConstant {
			return e
		}
	}
	v, err := eval.SmallConstant(e)
	if err != nil {
		return e
	}
	return b.typed(v)
}

// typed is a constant that is not a literal.
func (b *binder) typed(v types.Value) *expr.Expr {
	e := expr.Constant(v)
	if v.Type.IsInteger() || v.Type == types.String { // no other literal adapts
		b.computed[e] = true
	}
	return e
}

// constant is the value of an expression that must have one before the query runs.
func (b *binder) constant(e sql.Expr, place string) types.Value {
	return b.valueOf(e, b.newBlock(newScope(nil), nil).expr(e), place)
}

func (b *binder) valueOf(at sql.Node, e *expr.Expr, place string) types.Value {
	if e.Op == expr.OpConstant {
		return e.Value
	}
	if len(expr.Columns(e)) > 0 {
		b.unsupported(at, "anything but a constant as "+place)
	}
	v, err := eval.Constant(e)
	b.check(at, err)
	return v
}

func (b *binder) isLiteral(e *expr.Expr) bool { return e.Op == expr.OpConstant && !b.computed[e] }

func (b *binder) isStringLiteral(e *expr.Expr) bool { return e.Type == types.String && b.isLiteral(e) }

func (b *binder) arguments(args []*expr.Expr) []function.Argument {
	arguments := make([]function.Argument, len(args))
	for i, arg := range args {
		arguments[i] = function.Argument{Type: arg.Type, Literal: b.isLiteral(arg)}
		if arg.Op == expr.OpConstant {
			arguments[i].Constant = &arg.Value
		}
	}
	return arguments
}

// commonType is the type that all the values fit.
func (b *binder) commonType(at sql.Node, place string, values []*expr.Expr) types.Type {
	arguments := b.arguments(values)
	t, ok := function.Common(arguments...)
	if ok {
		return t
	}
	for i, first := range arguments {
		if first.Type == types.Null || b.isStringLiteral(values[i]) {
			continue
		}
		for _, other := range arguments {
			if _, ok := function.Common(first, other); !ok {
				b.failf(at, fault.TypeMismatch, "%s cannot mix %s and %s without a cast", place, first.Type, other.Type)
			}
		}
		break
	}
	b.failf(at, fault.TypeMismatch, "%s has values of no common type; cast them to one", place)
	return t
}

// unite casts each of the values to the type that all of them fit.
func (b *binder) unite(at sql.Node, place string, values []**expr.Expr) {
	list := make([]*expr.Expr, len(values))
	for i, value := range values {
		list[i] = *value
	}
	t := b.commonType(at, place, list)
	for _, value := range values {
		*value = b.cast(at, *value, t)
	}
}
