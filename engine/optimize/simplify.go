package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// simplifyStep folds constants and normalizes the expressions of a step.
func (o *optimizer) simplifyStep(n plan.Node) plan.Node { return plan.MapExprs(n, simplify) }

// simplify gives an expression with the same value as e, NULL included.
func simplify(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if simpler := simplifyTop(e); simpler != e {
			return expr.Noted(simpler, e.Note)
		}
		return e
	})
}

// simplifyTop simplifies an expression whose arguments are simple.
func simplifyTop(e *expr.Expr) *expr.Expr {
	switch {
	case isLeaf(e), e.Op == expr.OpCall && e.Call.Volatile:
		return e
	case isStrict(e) && slices.ContainsFunc(e.Args, isNullConstant):
		return null(e.Type)
	case e.Op == expr.OpAnd, e.Op == expr.OpOr:
		return simplifyLogic(e.Op, e.Args)
	case every(e.Args, isConstant):
		// One that fails stays, because no row may need it.
		if v, err := eval.SmallConstant(e); err == nil {
			return expr.Constant(v)
		}
		return e
	case isComparison(e), e.Op == expr.OpSame:
		return simplifyComparison(e)
	}
	switch e.Op {
	case expr.OpNot:
		return negate(e.Args[0])
	case expr.OpIn:
		return simplifyIn(e)
	case expr.OpCase:
		return simplifyCase(e)
	case expr.OpCoalesce:
		return simplifyCoalesce(e)
	}
	return e
}

// opposites holds for floats too, because NaN has a place in their order.
var opposites = map[expr.Op]expr.Op{
	expr.OpEq: expr.OpNe, expr.OpNe: expr.OpEq, expr.OpLt: expr.OpGe, expr.OpGe: expr.OpLt,
	expr.OpGt: expr.OpLe, expr.OpLe: expr.OpGt, expr.OpAnd: expr.OpOr, expr.OpOr: expr.OpAnd,
}

// negate moves NOT inwards.
func negate(e *expr.Expr) *expr.Expr {
	switch {
	case isConstant(e):
		return simplifyTop(not(e))
	case e.Op == expr.OpNot:
		return e.Args[0]
	case isComparison(e):
		return expr.Test(opposites[e.Op], e.Args...)
	case e.Op == expr.OpAnd, e.Op == expr.OpOr:
		return simplifyLogic(opposites[e.Op], mapped(e.Args, negate))
	}
	return not(e)
}

func simplifyCase(e *expr.Expr) *expr.Expr {
	var arms []*expr.Expr
	rest := e.Args
	for ; len(rest) > 1; rest = rest[2:] {
		if isTrue(rest[0]) {
			rest = rest[1:]
			break
		}
		if !isConstant(rest[0]) {
			arms = append(arms, rest[0], rest[1])
		}
	}
	switch len(arms) + 1 {
	case 1:
		return rest[0]
	case len(e.Args):
		return e
	}
	return withArgs(e, append(arms, rest[0])...)
}

func simplifyCoalesce(e *expr.Expr) *expr.Expr {
	_, args := partition(e.Args, isNullConstant)
	if i := slices.IndexFunc(args, isConstant); i >= 0 {
		args = args[:i+1]
	}
	switch len(args) {
	case 1:
		return args[0]
	case len(e.Args):
		return e
	}
	return withArgs(e, args...)
}
