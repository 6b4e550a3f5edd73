package encoding

import (
	"math/bits"
	"slices"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Patches are the few rows whose 8-byte values a scheme cannot hold:
//
//	| count | rows, ascending u32 | values, i64 |
//
// Patched integers keep their outliers that way, and pack the rest tightly:
//
//	| patches | packed values |
type patches struct {
	rows   []uint32
	values []int64
}

const patchBytes = 12

func (p *patches) reset() { p.rows, p.values = p.rows[:0], p.values[:0] }

func (p patches) bytes() int { return wordBytes + patchBytes*len(p.rows) }

func (p *patches) add(row int, value int64) {
	p.rows, p.values = append(p.rows, uint32(row)), append(p.values, value)
}

func (w *writer) patches(p patches) {
	w.word(uint64(len(p.rows)))
	writeArray(&w.output, p.rows)
	writeArray(&w.output, p.values)
}

func (n *node) patches() patches {
	count := n.count()
	return patches{vector.Cast[uint32](n.bytes(4 * count)), vector.Cast[int64](n.bytes(8 * count))}
}

func (p patches) check(rows int) (bounds, error) {
	for i, row := range p.rows {
		if int(row) >= rows || i > 0 && row <= p.rows[i-1] {
			return damaged("patches are out of order")
		}
	}
	lo, hi := kernels.MinMax(p.values, nil)
	return bounds{lo, hi}, nil
}

// within gives the patches in s's span.
func (p patches) within(s selection) patches {
	first, _ := slices.BinarySearch(p.rows, uint32(s.start))
	end, _ := slices.BinarySearch(p.rows, uint32(s.end))
	return patches{p.rows[first:end], p.values[first:end]}
}

// apply patches the lanes of the rows that s selects. p is within s.
func (p patches) apply(lanes []int64, s selection) {
	word, before := 0, 0 // how many rows are selected before that word
	for i, row := range p.rows {
		at := int(row) - s.start
		if s.mask != nil {
			if !s.mask.Has(at) {
				continue
			}
			for ; word < at/64; word++ {
				before += bits.OnesCount64(s.mask[word])
			}
			at = before + bits.OnesCount64(s.mask[word]&(1<<(at%64)-1))
		}
		lanes[at] = p.values[i]
	}
}

// splitOutliers fills w.inliers and w.outliers, and gives the frame of the
// former, if that is clearly smaller than packing values in f.
func (w *writer) splitOutliers(values []int64, f frame) (frame, bool) {
	const sampleRows, trimmed = 128, 2
	if len(values) < 4*sampleRows || f.bits < 8 {
		return f, false
	}
	var sample [sampleRows]int64
	for i := range sample {
		sample[i] = values[i*len(values)/sampleRows]
	}
	slices.Sort(sample[:])
	lo, hi := sample[trimmed], sample[sampleRows-1-trimmed]
	// Twice the span of the sample takes in most of what it missed.
	width := bits.Len64(uint64(hi-lo)/f.step) + 1
	if !w.clearlySmaller(width, f.bits) {
		return f, false
	}
	span := f.step<<width - 1
	lo -= int64(min(uint64(lo-f.base), (span-uint64(hi-lo))/2))
	w.outliers.reset()
	w.inliers = append(w.inliers[:0], values...)
	for row, value := range values {
		if uint64(value-lo) > span {
			w.outliers.add(row, value)
			w.inliers[row] = hi
		}
	}
	inner := frameOf(w.inliers)
	return inner, w.clearlySmaller(inner.nodeBytes(len(values))+w.outliers.bytes(), f.nodeBytes(len(values)))
}

// patchedInts writes values if they have outliers.
func (w *writer) patchedInts(values []int64, f frame) {
	inner, ok := w.splitOutliers(values, f)
	if !ok {
		return
	}
	body := w.begin(patchedScheme, 0)
	w.patches(w.outliers)
	w.packed(w.inliers, inner)
	w.end(body)
}

func checkPatched(r *Reader, n node) (bounds, error) {
	p := n.patches()
	inner, err := r.check(n.child(n.rows), 1<<packedScheme)
	if err != nil {
		return noBounds, err
	}
	outer, err := p.check(n.rows)
	return inner.union(outer), err
}

func decodePatched(r *Reader, n node, s selection) *vector.Vector {
	p := n.patches().within(s)
	v := r.decode(n.child(n.rows), s)
	if len(p.rows) == 0 {
		return v
	}
	v = r.copyInts(r.flat(v))
	p.apply(vector.Lanes[int64](v), s)
	lo, hi := kernels.MinMax(p.values, nil)
	v.SetRange(0, min(lo, v.Min), max(hi, v.Max))
	return v
}
