package optimize

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/types"
)

// simplifyComparison puts a constant on the right, and in the type that the
// left side has before any cast, so that zone maps and encodings can answer.
func simplifyComparison(e *expr.Expr) *expr.Expr {
	if isConstant(e.Args[0]) {
		e = expr.Test(e.Op.Flip(), e.Args[1], e.Args[0])
	}
	x, c := e.Args[0], e.Args[1]
	if e.Op == expr.OpSame && isNullConstant(c) {
		return isNull(x)
	}
	factor, ok := widening(x)
	if !ok || !isConstant(c) || !c.Type.Equal(x.Type) {
		return e
	}
	op := e.Op
	floor, exact := floorDivide(c.Value.Int, factor)
	if !exact {
		switch op {
		case expr.OpLt, expr.OpLe:
			op = expr.OpLe
		case expr.OpGt, expr.OpGe:
			op = expr.OpGt
		default:
			return e
		}
	}
	inner := x.Args[0]
	if !fits(floor, inner.Type) || isInfinite(c.Value) {
		return e
	}
	return simplifyComparison(expr.Test(op, inner, expr.Constant(types.WideOf(inner.Type, floor))))
}

func simplifyIn(e *expr.Expr) *expr.Expr {
	x := e.Args[0]
	if len(e.Set) == 1 {
		return simplifyTop(expr.Test(expr.OpEq, x, expr.Constant(e.Set[0])))
	}
	factor, ok := widening(x)
	if !ok {
		return e
	}
	inner := x.Args[0]
	set := make([]types.Value, len(e.Set))
	for i, v := range e.Set {
		n, exact := floorDivide(v.Int, factor)
		if !v.Valid || !exact || !fits(n, inner.Type) {
			return e
		}
		set[i] = types.WideOf(inner.Type, n)
	}
	return simplifyIn(in(inner, set))
}

// widening reports whether e is a cast that only multiplies, and by what.
func widening(e *expr.Expr) (factor types.Int128, ok bool) {
	if e.Op != expr.OpCast {
		return factor, false
	}
	from := e.Args[0].Type
	if factor, ok = scaling(from, e.Type); !ok || !from.IsNumber() {
		return factor, ok
	}
	lo, hi := from.Limits()
	return factor, fitsScaled(lo, factor, e.Type) && fitsScaled(hi, factor, e.Type)
}

// scaling reports whether a cast between the types multiplies the number that
// stands for a value, where it succeeds, and by what.
func scaling(from, to types.Type) (factor types.Int128, ok bool) {
	isExactNumber := func(t types.Type) bool { return t.IsNumber() && t.Class() == types.Exact }
	switch {
	case isExactNumber(from) && isExactNumber(to) && from.Scale <= to.Scale:
		return types.Pow10(int(to.Scale - from.Scale)), true
	case from.Kind == types.KindTimestamp && to.Kind == types.KindTimestamp && from.Unit <= to.Unit:
		return types.Pow10(int(to.Unit - from.Unit)), true
	case from == types.Date && to.Kind == types.KindTimestamp:
		return types.Wide(secondsPerDay * to.Unit.PerSecond()), true
	}
	return factor, false
}

const secondsPerDay = 24 * 60 * 60

func isInfinite(v types.Value) bool {
	return v.Type.Kind == types.KindTimestamp && !v.Int.Abs().Less(types.Wide(types.InfiniteTimestamp))
}

func fits(n types.Int128, t types.Type) bool {
	lo, hi := t.Limits()
	return !n.Less(lo) && !hi.Less(n)
}

func fitsScaled(n, factor types.Int128, t types.Type) bool {
	scaled, ok := n.CheckedMul(factor)
	return ok && fits(scaled, t)
}

func floorDivide(n, by types.Int128) (floor types.Int128, exact bool) {
	q, r := n.QuoRem(by)
	if r.Sign() < 0 {
		q = q.Sub(types.Wide(1))
	}
	return q, r.Sign() == 0
}
