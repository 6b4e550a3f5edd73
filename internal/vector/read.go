package vector

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/kernels"
)

// Reader gives a vector of any form and width as one plain slice, copying only
// where it must. What it returns is read-only, and valid until its next call.
// The zero value is ready.
type Reader struct {
	flat  Vector
	ints  []int64
	wides []types.Int128
	valid Mask
}

// Flat gives v in flat form.
func (r *Reader) Flat(v *Vector) *Vector {
	if v.Form == Flat {
		return v
	}
	if r.flat.Type != v.Type {
		r.flat.Type, r.flat.own.children = v.Type, nil
	}
	r.flat.Flatten(v)
	return &r.flat
}

// Valid gives a bit for each row that is not NULL, or nil if none is.
func (r *Reader) Valid(v *Vector) Mask {
	if v.Form != Constant {
		return v.Valid
	}
	if !v.IsNull(0) {
		return nil
	}
	r.valid = r.valid.None(v.Len)
	return r.valid
}

// Ints gives the numbers of an exact vector. It keeps only the low halves of
// 16-byte lanes, so where the type IsWide, ask v.IsWide first.
func (r *Reader) Ints(v *Vector) []int64 {
	if v = r.Flat(v); v.Width == 8 {
		return Lanes[int64](v)
	}
	r.ints = Resize(r.ints, v.Len)
	ConvertLanes(r.ints, v, v.Base)
	return r.ints
}

// Wides gives the numbers of an exact vector.
func (r *Reader) Wides(v *Vector) []types.Int128 {
	if v = r.Flat(v); v.Width == 16 {
		return Lanes[types.Int128](v)
	}
	r.wides = Resize(r.wides, v.Len)
	for i, n := range r.Ints(v) {
		r.wides[i] = types.Wide(n)
	}
	return r.wides
}

// Floats gives the numbers of a float vector.
func (r *Reader) Floats(v *Vector) []float64 { return Lanes[float64](r.Flat(v)) }

// Strings gives the values of a text vector.
func (r *Reader) Strings(v *Vector) []string { return r.Flat(v).Strings }

// IsWide reports whether v's values, rather than its codes, have 16-byte lanes.
func (v *Vector) IsWide() bool {
	if v.Form == Coded {
		v = v.Dict.Values
	}
	return v.Width == 16
}

// ConvertLanes sets dst to v's lanes plus add, wrapping. It leaves out v.Base.
func ConvertLanes[T kernels.Lane](dst []T, v *Vector, add T) {
	switch v.Width {
	case 1:
		kernels.Convert(dst, Lanes[uint8](v), add)
	case 2:
		kernels.Convert(dst, Lanes[uint16](v), add)
	case 4:
		kernels.Convert(dst, Lanes[uint32](v), add)
	case 8:
		kernels.Convert(dst, Lanes[int64](v), add)
	default:
		for i, n := range Lanes[types.Int128](v) {
			dst[i] = T(n.Lo) + add
		}
	}
}

// InBitmap keeps in mask the rows for which bitmap has the bit at Base plus
// the lane plus offset. The lanes are at most 8 bytes wide.
func (v *Vector) InBitmap(mask Mask, offset int64, bitmap Mask) {
	offset += v.Base
	switch v.Width {
	case 1:
		kernels.InBitmap(mask, Lanes[uint8](v), offset, bitmap)
	case 2:
		kernels.InBitmap(mask, Lanes[uint16](v), offset, bitmap)
	case 4:
		kernels.InBitmap(mask, Lanes[uint32](v), offset, bitmap)
	default:
		kernels.InBitmap(mask, Lanes[int64](v), offset, bitmap)
	}
}

// InRange keeps in mask the rows where Base plus the lane is from lo to hi.
// The lanes are at most 8 bytes wide.
func (v *Vector) InRange(mask Mask, lo, hi int64) {
	if lo, hi = max(lo, v.Min), min(hi, v.Max); lo > hi {
		clear(mask)
		return
	}
	lo, hi = lo-v.Base, hi-v.Base
	switch v.Width {
	case 1:
		kernels.InRange(mask, Lanes[uint8](v), uint8(lo), uint8(hi))
	case 2:
		kernels.InRange(mask, Lanes[uint16](v), uint16(lo), uint16(hi))
	case 4:
		kernels.InRange(mask, Lanes[uint32](v), uint32(lo), uint32(hi))
	default:
		kernels.InRange(mask, Lanes[int64](v), lo, hi)
	}
}

// MinMax gives the least and greatest of Base plus the lane, over the rows in
// mask or, if it is nil, all rows. With no row, lo > hi. The lanes are at most
// 8 bytes wide.
func (v *Vector) MinMax(mask Mask) (lo, hi int64) {
	switch v.Width {
	case 1:
		return minMax[uint8](v, mask)
	case 2:
		return minMax[uint16](v, mask)
	case 4:
		return minMax[uint32](v, mask)
	}
	return minMax[int64](v, mask)
}

func minMax[T kernels.Lane](v *Vector, mask Mask) (lo, hi int64) {
	a, b := kernels.MinMax(Lanes[T](v), mask)
	if a > b {
		return 1, 0
	}
	return v.Base + int64(a), v.Base + int64(b)
}

// Tighten makes the bounds of exact lanes of up to 8 bytes tight.
func (v *Vector) Tighten() {
	if v.Width <= 8 && v.Len > 0 {
		v.Min, v.Max = v.MinMax(nil)
	}
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool {
	if v.Form == Constant {
		i = 0
	}
	return v.Valid != nil && !v.Valid.Has(i)
}

// Lane gives Base plus lane i, for lanes of up to 8 bytes.
func (v *Vector) Lane(i int) int64 {
	switch v.Width {
	case 1:
		return v.Base + int64(v.lanes[i])
	case 2:
		return v.Base + int64(Lanes[uint16](v)[i])
	case 4:
		return v.Base + int64(Lanes[uint32](v)[i])
	}
	return Lanes[int64](v)[i]
}
