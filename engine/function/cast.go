package function

import (
	"cmp"
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const castName = "cast"

var errSpelling = fault.New(fault.BadValue, "it is not a value of that type")

// CanCast reports whether a value of one type can be cast to another.
func CanCast(from, to types.Type) bool { return Cast(from, to) != nil }

// Cast is the call that converts from one type to another, or nil if none does.
func Cast(from, to types.Type) *Call { return namedCast(from, to, false) }

// TryCast is Cast for a caller that takes a failed row as NULL. Where only an
// element or a field fails, only that is NULL.
func TryCast(from, to types.Type) *Call { return namedCast(from, to, true) }

func namedCast(from, to types.Type, lenient bool) *Call {
	c := castCall(from, to, lenient)
	if c == nil {
		return nil
	}
	if c.Name = castName; c.Bounds == nil {
		c.Bounds = func(args []types.Bounds) types.Bounds { return types.Bounds{NotNull: args[0].NotNull} }
	}
	return c.typed(to, from)
}

func castCall(from, to types.Type, lenient bool) *Call {
	numeric := func(t types.Type) bool { return t.IsNumber() || t == types.Bool }
	switch {
	case from.Equal(to):
		return relabel(from, to)
	case from == types.Null:
		return always(types.NullOf(to), from)
	case to == types.String:
		return castToString(from)
	case from == types.String:
		return castFromString(to, lenient)
	case from.Kind == types.KindCategorical && !to.IsNested():
		return chain(Cast(from, types.String), Cast(types.String, to))
	case numeric(from) && numeric(to):
		return castNumber(from, to)
	case from.IsNested() && to.IsNested():
		return castNested(from, to, lenient)
	case from == types.UUID && to == types.Binary:
		return each1(func(f *Frame, n types.Int128) string {
			b := types.UUIDBytes(n)
			return f.keep(append(f.text[:0], b[:]...))
		})
	case from == types.Binary && to == types.UUID:
		return each1(func(f *Frame, s string) (n types.Int128) {
			if f.failUnless(len(s) == 16, errSpelling) {
				n = types.UUIDOf(vector.AsBytes(s))
			}
			return n
		}).fallible()
	}
	return castTemporal(from, to)
}

// chain applies one call of one argument to the result of another. Either may be nil.
func chain(first, second *Call) *Call {
	if first == nil || second == nil {
		return nil
	}
	return &Call{
		Params: []types.Type{first.Params[0]}, Result: second.Result,
		Fallible: first.Fallible || second.Fallible, Costly: first.Costly || second.Costly,
		newKernel: func() kernel {
			inner, outer := NewFrame(first), NewFrame(second)
			return func(f *Frame) { f.out.Alias(f.through(outer, f.through(inner, f.args[0]))) }
		},
	}
}

// inner runs another frame of one argument on f's rows.
func (f *Frame) inner(other *Frame, arg *vector.Vector) (out *vector.Vector, failed vector.Mask) {
	other.only[0], other.meter = arg, f.meter
	return other.Run(other.only[:], f.n, f.rowMask())
}

// through is inner, and takes on the other's failures.
func (f *Frame) through(other *Frame, arg *vector.Vector) *vector.Vector {
	out, failed := f.inner(other, arg)
	for f.row = range failed.Ones() {
		f.fail(other.reason)
	}
	return out
}

func castNumber(from, to types.Type) *Call {
	switch isFloat := from.Class() == types.Float; {
	case to == types.Bool && isFloat:
		return pure1(func(x float64) bool { return x != 0 })
	case to == types.Bool:
		return pure1(func(n types.Int128) bool { return n != types.Int128{} })
	case isFloat && to == types.Float64:
		return relabel(from, to)
	case isFloat && to == types.Float32:
		return each1(func(f *Frame, x float64) float64 {
			f.failUnless(math.IsInf(x, 0) || !math.IsInf(float64(float32(x)), 0), errOverflow)
			return x
		}).fallible()
	case isFloat:
		return floatToExact(to)
	case to.Class() == types.Float:
		return exactToFloat(from)
	case to.Scale < from.Scale:
		c := rounded(types.Pow10(int(from.Scale-to.Scale)), halfAway, types.Wide(1)).typed(to, from)
		c.Fallible = to.IsInteger() || wholeDigits(to) <= wholeDigits(from)
		return c.rising(0)
	}
	factor, limits := types.Pow10(int(to.Scale-from.Scale)), extentOfType(from)
	lo, okLo := limits.lo.CheckedMul(factor)
	hi, okHi := limits.hi.CheckedMul(factor)
	c := scaled(from, to, factor)
	c.Fallible = !okLo || !okHi || !extentOfType(to).covers(extent{lo, hi})
	if !c.Fallible && to.Scale == from.Scale {
		return relabel(from, to)
	}
	return c.rising(0)
}

// ToFloats sets dst to the numbers of a flat exact vector, of lanes of up to 8
// bytes, divided by divisor.
func ToFloats(dst []float64, v *vector.Vector, divisor float64) {
	switch v.Width {
	case 1:
		kernels.ToFloats(dst, vector.Lanes[uint8](v), v.Base, divisor)
	case 2:
		kernels.ToFloats(dst, vector.Lanes[uint16](v), v.Base, divisor)
	case 4:
		kernels.ToFloats(dst, vector.Lanes[uint32](v), v.Base, divisor)
	default:
		kernels.ToFloats(dst, vector.Lanes[int64](v), 0, divisor)
	}
}

// exactInFloats is the integers that floats hold without a gap.
var exactInFloats = extentOf(-1<<53, 1<<53)

func exactToFloat(from types.Type) *Call {
	unit := types.Pow10(int(from.Scale))
	divisor := unit.Float64()
	large := pure1(func(n types.Int128) float64 {
		if exactInFloats.has(n) {
			return n.Float64() / divisor
		}
		whole, fraction := n.QuoRem(unit)
		return whole.Float64() + fraction.Float64()/divisor
	}).newKernel()
	return vectorised(func(f *Frame) {
		v := f.flat(0)
		if v.Width == 16 || from.Scale > 0 && !exactInFloats.covers(extentOf(v.Min, v.Max)) && !exactInFloats.covers(tightExtent(v)) {
			large(f)
			return
		}
		ToFloats(vector.Make[float64](f.out, f.n), v, divisor)
		f.finish()
	}, types.Float64, from)
}

func floatToExact(to types.Type) *Call {
	mode, factor := halfEven, types.Pow10(int(to.Scale)).Float64()
	if to.Kind == types.KindDecimal {
		mode = halfAway
	}
	return each1(func(f *Frame, x float64) types.Int128 {
		n, ok := WholeOf(floatRoundings[mode](x * factor))
		f.failUnless(ok, errOverflow)
		return n
	}).fallible().withShortcut(toExact(factor, mode))
}

// WholeOf converts a float that has no fraction, and reports whether it fits.
func WholeOf(x float64) (n types.Int128, ok bool) {
	size := math.Abs(x)
	if size < 1<<63 {
		return types.Wide(int64(x)), true
	}
	if !(size < 1<<127) && x != -(1<<127) {
		return n, false
	}
	high := math.Floor(size / (1 << 64))
	n = types.Int128{Lo: uint64(size - float64(high*(1<<64))), Hi: int64(uint64(high))}
	if x < 0 {
		n = n.Neg()
	}
	return n, true
}

func castTemporal(from, to types.Type) *Call {
	isStamp := func(t types.Type) bool { return t.Kind == types.KindTimestamp }
	switch {
	case isStamp(from) && isStamp(to) && from.Unit == to.Unit:
		return relabel(from, to)
	case from == types.Date && isStamp(to):
		return finely(from, to, secondsPerDay*to.Unit.PerSecond())
	case isStamp(from) && isStamp(to) && from.Unit < to.Unit:
		return finely(from, to, (to.Unit - from.Unit).PerSecond())
	case isStamp(from) && isStamp(to):
		per := (from.Unit - to.Unit).PerSecond()
		return pure1(func(n int64) int64 {
			if isInfinite(from, n) {
				return n
			}
			r := n % per
			return n/per + halfAway.step(cmp.Compare(r, 0), cmp.Compare(2*max(r, -r), per), 0)
		}).typed(to, from).rising(0)
	case isStamp(from) && to == types.Date:
		split := splitter(from)
		c := pure1(func(n int64) int64 {
			if isInfinite(from, n) {
				return infinity(to, n)
			}
			days, _ := split(n)
			return days
		}).typed(to, from).rising(0)
		c.Fallible, c.Step = from.Unit < types.Microseconds, secondsPerDay*from.Unit.PerSecond()
		return c
	case isStamp(from) && to == types.Time:
		split := splitter(from)
		return each1(func(f *Frame, n int64) int64 {
			f.failUnless(!isInfinite(from, n), errSpelling)
			_, nanos := split(n)
			return nanos / 1000
		}).fallible()
	}
	return nil
}

// finely converts a date or timestamp to a timestamp of a finer unit.
func finely(from, to types.Type, factor int64) *Call {
	return ifFinite(scaled(from, to, types.Wide(factor)), each1(func(f *Frame, n int64) int64 {
		if isInfinite(from, n) {
			return infinity(to, n)
		}
		product := types.Wide(n).Mul(types.Wide(factor))
		f.failUnless(product.IsInt64(), errOverflow)
		return product.Int64()
	})).rising(0)
}
