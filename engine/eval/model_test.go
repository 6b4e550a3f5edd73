package eval_test

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
)

// model computes an expression for one row, as plainly as can be. It does
// exact arithmetic itself, and leaves other functions to their kernels.
type model map[*expr.Column]types.Value

var errModel = errors.New("overflow")

// holds is for a place where NULL is as good as false.
func (m model) holds(e *expr.Expr) (bool, error) {
	if e.Op != expr.OpAnd && e.Op != expr.OpOr {
		v, err := m.value(e)
		return v.IsTrue(), err
	}
	var failure error
	for _, arg := range e.Args {
		ok, err := m.holds(arg)
		if err == nil && ok == (e.Op == expr.OpOr) {
			return ok, nil
		}
		failure = cmp.Or(failure, err)
	}
	return e.Op == expr.OpAnd, failure
}

func (m model) value(e *expr.Expr) (types.Value, error) {
	switch e.Op {
	case expr.OpColumn:
		return m[e.Column], nil
	case expr.OpConstant:
		return e.Value, nil
	case expr.OpAnd, expr.OpOr:
		var failure error
		result := types.BoolOf(e.Op == expr.OpAnd)
		for _, arg := range e.Args {
			v, err := m.value(arg)
			if err == nil && v.Valid && v.IsTrue() == (e.Op == expr.OpOr) {
				return v, nil
			}
			failure, result.Valid = cmp.Or(failure, err), result.Valid && v.Valid
		}
		return result, failure
	case expr.OpCase:
		args := e.Args
		for ; len(args) > 1; args = args[2:] {
			if ok, err := m.holds(args[0]); err != nil {
				return types.Value{}, err
			} else if ok {
				return m.value(args[1])
			}
		}
		return m.value(args[0])
	case expr.OpCoalesce:
		for _, arg := range e.Args {
			if v, err := m.value(arg); err != nil || v.Valid {
				return v, err
			}
		}
		return types.NullOf(e.Type), nil
	}
	args := make([]types.Value, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = m.value(arg); err != nil {
			return types.Value{}, err
		}
	}
	return apply(e, args)
}

func apply(e *expr.Expr, args []types.Value) (types.Value, error) {
	switch {
	case e.Op == expr.OpIsNull:
		return types.BoolOf(!args[0].Valid), nil
	case e.Op == expr.OpSame:
		return types.BoolOf(order(args[0], args[1]) == 0), nil
	case e.Op == expr.OpCall && e.Call.SeesNulls:
		return e.Call.Apply(args...)
	case slices.ContainsFunc(args, func(v types.Value) bool { return !v.Valid }):
		return types.NullOf(e.Type), nil
	}
	switch e.Op {
	case expr.OpCall:
		exact := map[string]func(z, a, b *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}[e.Call.Name]
		if exact == nil || len(args) != 2 || !e.Type.IsNumber() || e.Type.Class() != types.Exact {
			return e.Call.Apply(args...)
		}
		n, ok := types.FromBig(exact(new(big.Int), args[0].Int.Big(), args[1].Int.Big()))
		if lo, hi := e.Type.Limits(); !ok || n.Less(lo) || hi.Less(n) {
			return types.Value{}, errModel
		}
		return types.WideOf(e.Type, n), nil
	case expr.OpCast:
		return function.Cast(args[0].Type, e.Type).Apply(args...)
	case expr.OpTryCast:
		v, _ := function.Cast(args[0].Type, e.Type).Apply(args...)
		return v, nil
	case expr.OpNot:
		return types.BoolOf(!args[0].IsTrue()), nil
	case expr.OpIn:
		result := types.BoolOf(false)
		for _, member := range e.Set {
			if types.Compare(args[0], member) == 0 {
				return types.BoolOf(true), nil
			}
			result.Valid = result.Valid && member.Valid
		}
		return result, nil
	}
	o := order(args[0], args[1])
	return types.BoolOf(map[expr.Op]bool{
		expr.OpEq: o == 0, expr.OpNe: o != 0, expr.OpLt: o < 0, expr.OpLe: o <= 0, expr.OpGt: o > 0, expr.OpGe: o >= 0,
	}[e.Op]), nil
}

func order(a, b types.Value) int {
	switch {
	case !a.Valid || !b.Valid || a.Type.Class() == b.Type.Class():
		return types.Compare(a, b)
	case a.Type.Class() == types.Float:
		return -order(b, a)
	case math.IsNaN(b.Float):
		return -1
	}
	return new(big.Float).SetInt(a.Int.Big()).Cmp(big.NewFloat(b.Float))
}
