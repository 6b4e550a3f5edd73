package encoding

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Packed integers are a frame of reference and a common factor. The value of
// a row is base + step*lane, and param is the bits in a lane:
//
//	| base | step | greatest lane | lanes, as kernels.Pack lays them out |
//
// So 100, 200 ... 5000 take 6 bits. With 0 bits the rows are constant. With 64
// the step is 1 and the lanes are the values themselves, to be shown in place.
type packed struct {
	frame
	lanes []byte
}

type frame struct {
	base      int64
	step, top uint64
	bits      int
}

// maxPackedBits is the most that are worth unpacking rather than storing whole.
const maxPackedBits = 56

func frameOf(values []int64) frame {
	lo, hi := kernels.MinMax(values, nil)
	if lo >= hi {
		return frame{base: lo, step: 1}
	}
	f := frame{base: lo, step: commonFactor(values, lo, uint64(hi-lo))}
	f.top = uint64(hi-lo) / f.step
	if f.bits = bits.Len64(f.top); f.bits > maxPackedBits {
		f.step, f.top, f.bits = 1, uint64(hi-lo), 64
	}
	return f
}

func commonFactor(values []int64, base int64, factor uint64) uint64 {
	for i := 0; i < len(values) && factor > 1; i++ {
		for rest := uint64(values[i]-base) % factor; rest != 0; {
			factor, rest = rest, factor%rest
		}
	}
	return factor
}

func (f frame) bounds() bounds { return bounds{f.base, f.base + int64(f.step*f.top)} }

// origin is the value of the lane 0.
func (f frame) origin() int64 {
	if f.bits == 64 {
		return 0
	}
	return f.base
}

// nodeBytes is the size of a node of so many rows.
func (f frame) nodeBytes(rows int) int { return 4*wordBytes + padded((rows*f.bits+7)/8) }

func (w *writer) packed(values []int64, f frame) {
	body := w.begin(packedScheme, f.bits)
	w.word(uint64(f.base))
	w.word(f.step)
	w.word(f.top)
	switch dst := w.array((len(values)*f.bits + 7) / 8); f.bits {
	case 0:
	case 64:
		copy(dst, vector.Cast[byte](values))
	default:
		w.lanes = vector.Resize(w.lanes, len(values))
		kernels.Convert(w.lanes, values, -f.base)
		if f.step > 1 {
			for i, lane := range w.lanes {
				w.lanes[i] = int64(uint64(lane) / f.step)
			}
		}
		kernels.Pack(dst, w.lanes, f.bits)
	}
	w.end(body)
}

func (n *node) packed() packed {
	f := frame{base: int64(n.word()), step: n.word(), top: n.word(), bits: n.param}
	return packed{f, n.bytes((n.rows*f.bits + 7) / 8)}
}

// from gives the lanes from a row that is a multiple of 8.
func (p packed) from(row int) []byte { return p.lanes[row/8*p.bits:] }

// at gives the value of one row.
func (p packed) at(row int) int64 {
	var lane [1]int64
	kernels.UnpackAt(lane[:], p.lanes, p.bits, []uint32{uint32(row)})
	return p.origin() + int64(p.step)*lane[0]
}

// unpackLanes fills dst with the lanes from a row that is a multiple of 8.
func unpackLanes[T kernels.Lane](dst []T, p packed, row int) []T {
	kernels.Unpack(dst, p.from(row), p.bits)
	return dst
}

func checkPacked(r *Reader, n node) (bounds, error) {
	p := n.packed()
	carry, span := bits.Mul64(p.step, p.top)
	switch {
	case n.cut:
		return damaged(cutShort)
	case p.step == 0 || carry != 0 || span > uint64(math.MaxInt64-p.base),
		p.bits == 64 && p.step != 1,
		p.bits != 64 && (p.bits > maxPackedBits || p.bits != bits.Len64(p.top)):
		return damaged("a frame of reference is impossible")
	case !p.lanesWithinTop(n.rows):
		return damaged("a value lies outside its frame of reference")
	}
	return p.bounds(), nil
}

func (p packed) lanesWithinTop(rows int) bool {
	if p.bits == 64 {
		lo, hi := kernels.MinMax(vector.Cast[int64](p.lanes), nil)
		return bounds{lo, hi}.within(p.base, p.bounds().hi)
	}
	if p.top == 1<<p.bits-1 {
		return true
	}
	var words [vector.MaxRows / 64]uint64
	for start := 0; start < rows; start += vector.MaxRows {
		count := min(rows-start, vector.MaxRows)
		mask := vector.Mask(words[:]).All(count)
		if kernels.PackedInRange(mask, p.from(start), p.bits, count, 0, p.top); mask.Count() != count {
			return false
		}
	}
	return true
}

func decodePacked(r *Reader, n node, s selection) *vector.Vector {
	p, v := n.packed(), r.temp(types.Int64)
	b := p.bounds()
	switch width := vector.WidthFor(b.lo, b.hi); {
	case p.bits == 0:
		setConstant(v, p.base, s.count)
	case width == 8 || p.bits == 64:
		unpack(r, v, p, s, p.origin())
		v.SetRange(0, b.lo, b.hi)
	default:
		switch width {
		case 1:
			unpack[uint8](r, v, p, s, 0)
		case 2:
			unpack[uint16](r, v, p, s, 0)
		default:
			unpack[uint32](r, v, p, s, 0)
		}
		v.SetRange(p.base, b.lo, b.hi)
	}
	return v
}

func setConstant(v *vector.Vector, value int64, rows int) {
	vector.Make[uint8](v, 1)[0] = 0
	v.SetRange(value, value, value)
	v.Repeat(rows)
}

// pointAccessRatio is how many rows unpack in bulk for the cost of one alone.
const pointAccessRatio = 48

// unpack sets v's lanes to origin + step*lane.
func unpack[T kernels.Lane](r *Reader, v *vector.Vector, p packed, s selection, origin T) {
	from, asStored := p.from(s.start), p.step == 1 && origin == 0
	if s.mask == nil && asStored && p.bits == 8*int(unsafe.Sizeof(origin)) {
		vector.Show(v, vector.Cast[T](from)[:s.count])
		return
	}
	lanes := vector.Make[T](v, s.count+64)[:s.count] // room for whole vectors
	switch {
	case s.mask == nil:
		kernels.Unpack(lanes, from, p.bits)
	case s.sparserThan(pointAccessRatio):
		kernels.UnpackAt(lanes, from, p.bits, r.indexes(s))
	default:
		kernels.UnpackWhere(lanes, from, p.bits, s.span(), s.mask)
	}
	if !asStored {
		kernels.Affine(lanes, lanes, T(p.step), origin)
	}
	vector.Make[T](v, s.count) // keeps the lanes
}

func filterPacked(_ *Reader, n node, test *predicate.Test, s selection) bool {
	p := n.packed()
	if !test.IsRange() || p.bits == 64 {
		return false
	}
	lo, hi := test.IntRange()
	b := p.bounds()
	switch lo, hi = max(lo, b.lo), min(hi, b.hi); {
	case lo > hi:
		clear(s.mask)
	case lo > b.lo || hi < b.hi:
		first, last := uint64(lo-p.base)/p.step, uint64(hi-p.base)/p.step
		if first*p.step != uint64(lo-p.base) {
			first++
		}
		kernels.PackedInRange(s.mask, p.from(s.start), p.bits, s.span(), first, last)
	}
	return true
}
