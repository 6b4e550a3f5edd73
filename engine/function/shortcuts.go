package function

import (
	"math"
	"math/bits"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// A shortcut computes a whole batch in a tight loop, where the arguments' bounds
// or constants show that no row needs the general function's care. Otherwise it
// declines, with false. Both ways give the same results.
type shortcut func(f *Frame) bool

func (c *Call) withShortcut(try shortcut) *Call {
	newGeneral := c.newKernel
	c.newKernel = func() kernel {
		general := newGeneral()
		return func(f *Frame) {
			if !try(f) {
				general(f)
			}
		}
	}
	return c
}

// constantInt gives argument i if it is one number for all rows.
func (f *Frame) constantInt(i int) (int64, bool) {
	if v := f.args[i]; v.Form == vector.Constant && v.Width <= 8 && !v.IsNull(0) {
		return v.Lane(0), true
	}
	return 0, false
}

// narrowInts gives argument i if it has lanes of up to 8 bytes, none of them an infinite date.
func (f *Frame) narrowInts(i int) ([]int64, bool) {
	if v := f.uncoded(i); v.Width > 8 || !allFinite(v.Type, v.Min, v.Max) {
		return nil, false
	}
	return f.readers[i].Ints(f.args[i]), true
}

// byConstant is the shortcut of a division.
func byConstant(remains bool) shortcut {
	return func(f *Frame) bool {
		divisor, ok := f.constantInt(1)
		return ok && f.quotients(0, divisor, remains)
	}
}

// quotients sets f.out to (x + offset) / divisor, or to the remainder, by a
// multiplication. It declines unless all of them lie from 0 up to 2^31.
func (f *Frame) quotients(offset, divisor int64, remains bool) bool {
	const limit = 1 << 31
	v := f.uncoded(0)
	if v.Form != vector.Flat || v.Width > 8 || v.Min < 0 || v.Max >= limit-offset || divisor <= 0 || divisor >= limit {
		return false
	}
	lo, hi := (v.Min+offset)/divisor, (v.Max+offset)/divisor
	if remains {
		lo, hi = 0, min(divisor-1, v.Max+offset)
	}
	if !extentOfType(f.out.Type).has(types.Wide(hi)) {
		return false
	}
	// The reciprocal is too great by less than 2^-31 / divisor, which no dividend makes up to a whole.
	shift := 31 + bits.Len64(uint64(divisor-1))
	reciprocal := (1<<shift + divisor - 1) / divisor
	f.scratch = vector.Resize(f.scratch, f.n)
	kernels.Affine(f.scratch, lanesPlus(f.scratch, v, v.Base+offset), reciprocal, 0)
	out := vector.Make[uint32](f.out, f.n)
	kernels.Extract(out, f.scratch, shift, 32)
	if remains {
		kernels.Affine(out, out, uint32(-divisor), 0)
		kernels.Add(out, out, lanesPlus(vector.Cast[uint32](f.scratch)[:f.n], v, uint32(v.Base+offset)))
	}
	f.out.SetRange(0, lo, hi)
	return true
}

// shiftedRight is the shortcut of >> by a constant, for numbers that are not negative.
func shiftedRight(f *Frame) bool {
	places, ok := f.constantInt(1)
	v := f.uncoded(0)
	if !ok || places < 0 || places > 63 || v.Width > 8 || v.Min < 0 {
		return false
	}
	kernels.Extract(vector.Make[int64](f.out, f.n), f.readers[0].Ints(f.args[0]), int(places), 63)
	f.out.SetRange(0, v.Min>>places, v.Max>>places)
	return true
}

// maskedByConstant is the shortcut of & with a constant that is not negative.
func maskedByConstant(f *Frame) bool {
	mask, ok := f.constantInt(1)
	values, narrow := f.narrowInts(0)
	if !ok || !narrow || mask < 0 {
		return false
	}
	out := vector.Make[int64](f.out, f.n)
	for i, n := range values[:len(out)] {
		out[i] = n & mask
	}
	f.out.SetRange(0, 0, mask)
	return true
}

// squared is the shortcut of the power 2.
func squared(f *Frame) bool {
	if exponent := read[float64](f, 1); exponent.stride != 0 || exponent.at(0) != 2 {
		return false
	}
	values := f.readers[0].Floats(f.args[0])
	kernels.MulFloats(vector.Make[float64](f.out, f.n), values, values)
	return true
}

// apply rounds floats to whole numbers. Each loop is a few instructions a row,
// which a call through a function value would not be.
func (r rounding) apply(dst, src []float64) {
	dst = dst[:len(src)]
	switch r {
	case halfAway:
		// The float just below a half carries only what is a half or more.
		const nearlyHalf = 0.5 - 0x1p-54
		for i, x := range src {
			dst[i] = math.Trunc(x + math.Copysign(nearlyHalf, x))
		}
	case halfEven:
		for i, x := range src {
			dst[i] = math.RoundToEven(x)
		}
	case down:
		for i, x := range src {
			dst[i] = math.Floor(x)
		}
	case up:
		for i, x := range src {
			dst[i] = math.Ceil(x)
		}
	case towardZero:
		for i, x := range src {
			dst[i] = math.Trunc(x)
		}
	}
}

// scaledWholes rounds argument 0 times factor. It declines for NaN, and where an int64 might not hold the result.
func (f *Frame) scaledWholes(dst []float64, factor float64, mode rounding) bool {
	values := f.readers[0].Floats(f.args[0])
	if lo, hi := kernels.MinMaxFloats(values, nil); !(max(-lo, hi)*factor < 1<<62) {
		return false
	}
	kernels.Fill(vector.Cast[int64](dst), int64(math.Float64bits(factor)))
	kernels.MulFloats(dst, dst, values)
	mode.apply(dst, dst)
	return true
}

// toPlaces is the shortcut of rounding floats to a few constant places.
func toPlaces(mode rounding) shortcut {
	return func(f *Frame) bool {
		places, ok := f.constantInt(1)
		if !ok || places < 0 || places > types.MaxPrecision {
			return false
		}
		out, unit := vector.Make[float64](f.out, f.n), math.Pow10(int(places))
		if !f.scaledWholes(out, unit, mode) {
			return false
		}
		f.scratch = vector.Resize(f.scratch, f.n)
		kernels.Fill(f.scratch, int64(math.Float64bits(unit)))
		kernels.DivFloats(out, out, vector.Cast[float64](f.scratch))
		f.finish()
		return true
	}
}

// toExact is the shortcut of a cast from floats, where every row fits.
func toExact(factor float64, mode rounding) shortcut {
	return func(f *Frame) bool {
		out := vector.Make[int64](f.out, f.n)
		wholes := vector.Cast[float64](out)
		if !f.scaledWholes(wholes, factor, mode) {
			return false
		}
		for i, x := range wholes {
			out[i] = int64(x)
		}
		f.out.Tighten()
		return extentOfType(f.out.Type).covers(extentOf(f.out.Min, f.out.Max))
	}
}

// secondsOfMicros is the shortcut of epoch for microseconds.
func secondsOfMicros(f *Frame) bool {
	micros, ok := f.narrowInts(0)
	if ok = ok && f.args[0].Type.Kind == types.KindTimestamp && f.args[0].Type.Unit == types.Microseconds; ok {
		kernels.ToFloats(vector.Make[float64](f.out, f.n), micros, 0, microsPerSecond)
	}
	return ok
}

// unitsApart is the shortcut of counting the starts of a unit that is so many of the arguments' own.
func unitsApart(length int64) shortcut {
	return func(f *Frame) bool {
		const far = 1 << 61 // no difference overflows, nor its microseconds
		isNear := func(v *vector.Vector) bool { return v.Width <= 8 && -far < v.Min && v.Max < far }
		from, okFrom := f.narrowInts(0)
		to, okTo := f.narrowInts(1)
		if !okFrom || !okTo || !isNear(f.uncoded(0)) || !isNear(f.uncoded(1)) {
			return false
		}
		out, origin := vector.Make[int64](f.out, f.n), -(far/length+1)*length
		for i := range out {
			out[i] = int64(uint64(to[i]-origin)/uint64(length) - uint64(from[i]-origin)/uint64(length))
		}
		f.out.Tighten()
		return true
	}
}
