package function

import (
	"unsafe"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Exact sums and products are computed modulo the narrowest lane that holds
// the result. The operands' bounds prove what that is, so nothing is checked,
// and an operand may as well wrap on its way into the lane.

// ringOp is an operation that wrapping does not disturb.
type ringOp uint8

const (
	add ringOp = iota
	subtract
	multiply
)

func (op ringOp) extent(a, b extent) extent {
	switch op {
	case add:
		return a.plus(b)
	case subtract:
		return a.minus(b)
	}
	return a.times(b)
}

func (op ringOp) checked(a, b types.Int128) (types.Int128, bool) {
	switch op {
	case add:
		return a.CheckedAdd(b)
	case subtract:
		return a.CheckedSub(b)
	}
	return a.CheckedMul(b)
}

// unchecked sets f.out to a op b if it can prove that no row overflows, and
// reports whether it did. Neither operand is coded.
func (f *Frame) unchecked(op ringOp, a, b *vector.Vector) bool {
	if a.Width == 16 || b.Width == 16 || a.Form == vector.Constant && b.Form == vector.Constant {
		return false
	}
	limits := extentOfType(f.out.Type).clip(int64s)
	e := op.extent(extentOf(a.Min, a.Max), extentOf(b.Min, b.Max))
	if !limits.covers(e) {
		if e = op.extent(tightExtent(a), tightExtent(b)); !limits.covers(e) {
			return false
		}
	}
	lo, hi := e.lo.Int64(), e.hi.Int64()
	switch {
	case a.Form == vector.Constant && op == subtract:
		f.affine(b, -1, a.Lane(0), lo, hi)
	case a.Form == vector.Constant:
		f.withConstant(op, b, a.Lane(0), lo, hi)
	case b.Form == vector.Constant:
		f.withConstant(op, a, b.Lane(0), lo, hi)
	default:
		width, base := Layout(lo, hi)
		combiners[width](f, op, a, b, base)
		f.out.SetRange(base, lo, hi)
	}
	return true
}

// Layout gives the narrowest lanes for the values from lo to hi. The base is
// zero where that costs no width, since a product of such lanes needs no fixing.
func Layout(lo, hi int64) (width int, base int64) {
	width = vector.WidthFor(lo, hi)
	if width == 8 || lo >= 0 && vector.WidthFor(0, hi) == width {
		return width, 0
	}
	return width, lo
}

// Narrow makes out the flat exact vector src in lanes of the given width and
// base, which must hold its values.
func Narrow(out, src *vector.Vector, width int, base int64) {
	scalers[width](out, src, 1, -base)
	out.SetRange(base, src.Min, src.Max)
	out.Valid = src.Valid
}

func (f *Frame) withConstant(op ringOp, v *vector.Vector, c, lo, hi int64) {
	switch op {
	case add:
		f.affine(v, 1, c, lo, hi)
	case subtract:
		f.affine(v, 1, -c, lo, hi)
	case multiply:
		f.affine(v, c, 0, lo, hi)
	}
}

// affine sets f.out to v*factor + offset, which lies from lo to hi.
func (f *Frame) affine(v *vector.Vector, factor, offset, lo, hi int64) {
	// Moving the base is enough, unless the base itself would wrap.
	if base := v.Base + offset; factor == 1 && (v.Width < 8 || offset == 0) && (base <= lo || v.Width == 8) {
		f.out.Alias(v)
		f.out.SetRange(base, lo, hi)
		return
	}
	width, base := Layout(lo, hi)
	scalers[width](f.out, v, factor, offset-base)
	f.out.SetRange(base, lo, hi)
}

// The loops for each width of lane.
var (
	scalers = [...]func(out, v *vector.Vector, factor, offset int64){
		1: scale[uint8], 2: scale[uint16], 4: scale[uint32], 8: scale[int64],
	}
	combiners = [...]func(f *Frame, op ringOp, a, b *vector.Vector, base int64){
		1: combine[uint8], 2: combine[uint16], 4: combine[uint32], 8: combine[int64],
	}
)

func scale[T kernels.Lane](out, v *vector.Vector, factor, offset int64) {
	dst := vector.Make[T](out, v.Len)
	if factor == 1 {
		vector.ConvertLanes(dst, v, T(v.Base+offset))
		return
	}
	kernels.Affine(dst, lanesPlus(dst, v, 0), T(factor), T(v.Base*factor+offset))
}

func combine[T kernels.Lane](f *Frame, op ringOp, a, b *vector.Vector, base int64) {
	f.scratch = vector.Resize(f.scratch, f.n)
	dst, spare := vector.Make[T](f.out, f.n), vector.Cast[T](f.scratch)[:f.n]
	switch op {
	case add:
		kernels.Add(dst, lanesPlus(dst, a, T(a.Base+b.Base-base)), lanesPlus(spare, b, 0))
	case subtract:
		kernels.Sub(dst, lanesPlus(dst, a, T(a.Base-b.Base-base)), lanesPlus(spare, b, 0))
	case multiply:
		kernels.Mul(dst, lanesPlus(dst, a, T(a.Base)), lanesPlus(spare, b, T(b.Base)))
		if base != 0 {
			kernels.Convert(dst, dst, T(-base))
		}
	}
}

// lanesPlus gives v's lanes plus offset as Ts, in buffer unless they are that already.
func lanesPlus[T kernels.Lane](buffer []T, v *vector.Vector, offset T) []T {
	if offset == 0 && v.Width == int(unsafe.Sizeof(offset)) {
		return vector.Lanes[T](v)
	}
	vector.ConvertLanes(buffer, v, offset)
	return buffer
}
