package function

import (
	"cmp"
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// rounding says which way a quotient goes.
type rounding uint8

const (
	halfAway rounding = iota
	halfEven
	down
	up
	towardZero
)

// step is what to add to a truncated quotient, given the sign of the remainder,
// how twice its size compares with the divisor, and the quotient's low bits.
func (r rounding) step(sign, half int, quotient int64) int64 {
	switch {
	case r == halfAway && half >= 0, r == halfEven && (half > 0 || half == 0 && quotient&1 != 0),
		r == down && sign < 0, r == up && sign > 0:
		return int64(sign)
	}
	return 0
}

func (r rounding) divide(f *Frame, n, divisor, factor types.Int128) types.Int128 {
	q, rest := n.QuoRem(divisor)
	q = q.Add(types.Wide(r.step(rest.Sign(), rest.Abs().Cmp(divisor.Sub(rest.Abs())), q.Int64())))
	q, ok := q.CheckedMul(factor)
	f.failUnless(ok, errOverflow)
	return q
}

// rounded divides an exact number by a positive divisor, and multiplies the
// rounded quotient by factor, which is no greater.
func rounded(divisor types.Int128, mode rounding, factor types.Int128) *Call {
	wide := each1(func(f *Frame, n types.Int128) types.Int128 { return mode.divide(f, n, divisor, factor) })
	if !divisor.IsInt64() || factor != types.Wide(1) {
		return wide
	}
	d := divisor.Int64()
	offset := map[rounding]int64{halfAway: d / 2, up: d - 1}[mode]
	return byWidth(pure1(func(n int64) int64 {
		q, r := n/d, n%d
		size := max(r, -r)
		return q + mode.step(cmp.Compare(r, 0), cmp.Compare(size, d-size), q)
	}), wide).withShortcut(func(f *Frame) bool { return mode != halfEven && f.quotients(offset, d, false) })
}

var floatRoundings = [...]func(float64) float64{
	halfAway: math.Round, halfEven: math.RoundToEven, down: math.Floor, up: math.Ceil, towardZero: math.Trunc,
}

// roundTo resolves a function that rounds to a whole number or to some places.
func roundTo(mode rounding) resolver {
	whole := mode == down || mode == up
	return func(args []Argument) (*Call, error) {
		if len(args) == 0 || len(args) > 1 && (whole || !fits(args[1:], types.Int64)) {
			return nil, nil
		}
		t, params := args[0].Type, []types.Type{args[0].Type, types.Int64}[:len(args)]
		if lo, _ := t.Limits(); t.IsInteger() && lo.Sign() == 0 && mode == halfAway {
			t, _ = supertype(t, types.Int64) // as in DuckDB, which leaves room to round up
			params[0] = t
		}
		places, constant := int64(0), true
		if len(args) == 2 && !args[1].isNull() {
			places, constant = args[1].integer()
		}
		switch {
		case t.Kind == types.KindDecimal && !constant:
			return nil, fault.New(fault.TypeMismatch, "the places to which a DECIMAL is rounded must be a constant")
		case t.Kind == types.KindDecimal, t.IsInteger() && !whole && constant:
			c := roundExact(t, mode, places)
			c.Params = params
			return c, nil
		case t.IsInteger() && !whole:
			return each2(func(f *Frame, n types.Int128, places int64) types.Int128 {
				if places < -types.MaxPrecision {
					return types.Int128{}
				}
				unit := types.Pow10(int(max(-places, 0)))
				return mode.divide(f, n, unit, unit)
			}).typed(t, t).fallible(), nil
		case !fits(args[:1], types.Float64):
			return nil, nil
		}
		if t = floatFor(t); len(args) == 1 {
			return vectorised(func(f *Frame) { mode.apply(vector.Make[float64](f.out, f.n), f.readers[0].Floats(f.args[0])) }, t, t), nil
		}
		round := floatRoundings[mode]
		return pure2(func(x float64, places int64) float64 { return roundFloat(x, places, round) }).typed(t, t).withShortcut(toPlaces(mode)), nil
	}
}

func roundExact(t types.Type, mode rounding, places int64) *Call {
	result, scale := t, int64(t.Scale)
	if places >= scale {
		return relabel(t, t)
	}
	if t.Kind == types.KindDecimal {
		result = types.Decimal(int(t.Precision), int(max(places, 0)))
	}
	if places < scale-types.MaxPrecision {
		return always(types.IntOf(result, 0), t)
	}
	c := rounded(types.Pow10(int(scale-places)), mode, types.Pow10(int(max(-places, 0)))).typed(result, t)
	c.Fallible = places < 0
	return c
}

func roundFloat(x float64, places int64, round func(float64) float64) float64 {
	const beyondFloats = 400
	places = min(max(places, -beyondFloats), beyondFloats)
	unit := math.Pow10(int(max(places, -places)))
	result, otherwise := round(x*unit)/unit, x
	if places < 0 {
		result, otherwise = round(x/unit)*unit, 0
	}
	if isFinite(result) || !isFinite(x) {
		return result
	}
	return otherwise
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
