package vector

import (
	"iter"
	"math/bits"

	"github.com/colpack/colpack/kernels"
)

// Mask has one bit for each row, row i at bit i%64 of word i/64. Bits past the
// last row are zero.
type Mask []uint64

// MaskWords is the length of a mask of n rows.
func MaskWords(n int) int { return (n + 63) / 64 }

// All reuses m as a mask of n set bits.
func (m Mask) All(n int) Mask {
	m = Resize(m, MaskWords(n))
	kernels.Fill(Cast[int64](m), -1)
	m.trim(n)
	return m
}

// None reuses m as a mask of n clear bits.
func (m Mask) None(n int) Mask {
	m = Resize(m, MaskWords(n))
	clear(m)
	return m
}

func (m Mask) trim(n int) {
	if n%64 != 0 {
		m[n/64] &= 1<<(n%64) - 1
	}
}

// Has reports whether bit i is set.
func (m Mask) Has(i int) bool { return m[i>>6]>>(i&63)&1 != 0 }

// Set sets bit i.
func (m Mask) Set(i int) { m[i>>6] |= 1 << (i & 63) }

// Clear clears bit i.
func (m Mask) Clear(i int) { m[i>>6] &^= 1 << (i & 63) }

// Count is the number of set bits.
func (m Mask) Count() int { return kernels.Count(m) }

// And keeps the bits that are set in other. A nil other, like a nil Valid,
// keeps them all.
func (m Mask) And(other Mask) {
	for i, w := range other {
		m[i] &= w
	}
}

// AndNot clears the bits that are set in other.
func (m Mask) AndNot(other Mask) {
	for i, w := range other {
		m[i] &^= w
	}
}

// Or sets the bits that are set in other.
func (m Mask) Or(other Mask) {
	for i, w := range other {
		m[i] |= w
	}
}

// Invert flips the first n bits, which are all of them.
func (m Mask) Invert(n int) {
	for i := range m {
		m[i] = ^m[i]
	}
	m.trim(n)
}

// Ones yields the set bits in order. The loop may clear them.
func (m Mask) Ones() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range m {
			for ; w != 0; w &= w - 1 {
				if !yield(i<<6 | bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// Zeros yields the clear bits among the first n, in order: none for a nil
// mask, so that it lists the NULLs of any Valid.
func (m Mask) Zeros(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range m {
			for w = ^w; w != 0; w &= w - 1 {
				if row := i<<6 | bits.TrailingZeros64(w); row >= n || !yield(row) {
					return
				}
			}
		}
	}
}

// Indexes reuses dst as the list of set bits.
func (m Mask) Indexes(dst []uint32) []uint32 {
	dst = Resize(dst, len(m)*64)
	return dst[:kernels.Indexes(dst, m, 0)]
}

// Slice reuses m as a copy of src's bits from start up to end.
func (m Mask) Slice(src Mask, start, end int) Mask {
	m = Resize(m, MaskWords(end-start))
	src, shift := src[start/64:], start%64
	for i := range m {
		m[i] = src[i] >> shift
		if i+1 < len(src) {
			m[i] |= src[i+1] << (64 - shift)
		}
	}
	m.trim(end - start)
	return m
}

// Append adds the first n bits of src, or n set bits if src is nil, to the
// have bits of m.
func (m Mask) Append(have int, src Mask, n int) Mask {
	shift := have % 64
	for i := range MaskWords(n) {
		w := ^uint64(0)
		if src != nil {
			w = src[i]
		}
		if shift != 0 {
			m[len(m)-1] |= w << shift
			w >>= 64 - shift
		}
		m = append(m, w)
	}
	m = m[:MaskWords(have+n)]
	m.trim(have + n)
	return m
}
