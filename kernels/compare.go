package kernels

import "math"

// Floats are totally ordered here, as in SQL: NaN equals NaN and is greater
// than every number, and -0 equals 0.

// Op is a comparison.
type Op uint8

// The comparisons.
const (
	Eq Op = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

// reduce restates a comparison as "equal" or "less", of operands that may be
// swapped, whose result is XORed with invert.
func reduce[T any](op Op, a, b []T) (less bool, left, right []T, invert uint64) {
	b = b[:len(a):len(b)]
	if op == Gt || op == Le {
		a, b = b, a
	}
	return op >= Lt, a, b, -bit(op == Ne || op == Le || op == Ge)
}

// InRange keeps in mask the rows with lo <= src[i] <= hi.
func InRange[T Lane](mask []uint64, src []T, lo, hi T) {
	n := len(src)
	mask = mask[:words(n):len(mask)]
	if lo > hi {
		clear(mask)
		return
	}
	span := uint64(hi - lo)
	if hi+1 == lo { // every value, whose count would not fit a lane
		return
	}
	done := inRangeSIMD(laneBytes[T](), n, start(mask, 0), start(src, n), uint64(lo), span+1)
	for w := done >> 6; w < len(mask); w++ {
		if mask[w] == 0 {
			continue
		}
		var pass uint64
		values := block(src, w)
		for i := len(values) - 1; i >= 0; i-- {
			pass = pass<<1 + bit(uint64(values[i]-lo) <= span)
		}
		mask[w] &= pass
	}
}

// FloatsInRange keeps in mask the rows with lo <= src[i] <= hi, where NaN is
// the greatest value and -0 equals 0.
func FloatsInRange(mask []uint64, src []float64, lo, hi float64) {
	n := len(src)
	mask = mask[:words(n):len(mask)]
	keepNaN := bit(math.IsNaN(hi))
	if keepNaN != 0 {
		hi = math.Inf(1)
	}
	done := floatsInRangeSIMD(n, start(mask, 0), start(src, n), math.Float64bits(lo), math.Float64bits(hi), keepNaN)
	for w := done >> 6; w < len(mask); w++ {
		if mask[w] == 0 {
			continue
		}
		var pass uint64
		values := block(src, w)
		for i := len(values) - 1; i >= 0; i-- {
			v := values[i]
			pass = pass<<1 + (bit(v >= lo)&bit(hi >= v) | bit(math.IsNaN(v))&keepNaN)
		}
		mask[w] &= pass
	}
}

// Compare keeps in mask the rows where a[i] op b[i] holds.
func Compare[T Lane](mask []uint64, op Op, a, b []T) {
	n := len(a)
	mask = mask[:words(n):len(mask)]
	less, a, b, invert := reduce(op, a, b)
	done := compareSIMD(laneBytes[T](), int(bit(less)), n, start(mask, 0), start(a, n), start(b, n), invert)
	for w := done >> 6; w < len(mask); w++ {
		if mask[w] == 0 {
			continue
		}
		var pass uint64
		left := block(a, w)
		right := block(b, w)[:len(left)]
		if less {
			for i := len(left) - 1; i >= 0; i-- {
				pass = pass<<1 + bit(left[i] < right[i])
			}
		} else {
			for i := len(left) - 1; i >= 0; i-- {
				pass = pass<<1 + bit(left[i] == right[i])
			}
		}
		mask[w] &= pass ^ invert
	}
}

// CompareFloats keeps in mask the rows where a[i] op b[i] holds, where NaN is
// the greatest value and -0 equals 0.
func CompareFloats(mask []uint64, op Op, a, b []float64) {
	n := len(a)
	mask = mask[:words(n):len(mask)]
	less, a, b, invert := reduce(op, a, b)
	done := compareFloatsSIMD(int(bit(less)), n, start(mask, 0), start(a, n), start(b, n), invert)
	for w := done >> 6; w < len(mask); w++ {
		if mask[w] == 0 {
			continue
		}
		var pass uint64
		left := block(a, w)
		right := block(b, w)[:len(left)]
		if less {
			for i := len(left) - 1; i >= 0; i-- {
				pass = pass<<1 + bit(!math.IsNaN(left[i]))&^bit(left[i] >= right[i])
			}
		} else {
			for i := len(left) - 1; i >= 0; i-- {
				pass = pass<<1 + (bit(left[i] == right[i]) | bit(math.IsNaN(left[i]))&bit(math.IsNaN(right[i])))
			}
		}
		mask[w] &= pass ^ invert
	}
}

// Changes adds to mask each row whose value differs from the row before.
// It leaves row 0 alone.
func Changes[T Lane](mask []uint64, src []T) {
	n := len(src)
	mask = mask[:words(n):len(mask)]
	if n == 0 {
		return
	}
	markChanges(mask[:1], src, src[0])
	if n > 64 { // the assembly looks one row back, so it starts at the second block
		done := 64 + changesSIMD(laneBytes[T](), n-64, start(mask[1:], 0), start(src[64:], 0))
		markChanges(mask[done>>6:], src[done:], src[done-1])
	}
}

func markChanges[T Lane](mask []uint64, src []T, previous T) {
	for w := range mask {
		var changed uint64
		for i, v := range block(src, w) {
			changed |= bit(v != previous) << (i & 63)
			previous = v
		}
		mask[w] |= changed
	}
}

// MatchBytes sets dst to the mask of the bytes that equal a, b, c or d.
func MatchBytes(dst []uint64, text []byte, a, b, c, d byte) {
	n := len(text)
	dst = dst[:words(n):len(dst)]
	done := matchBytesSIMD(n, start(dst, 0), start(text, n), uint64(a), uint64(b), uint64(c), uint64(d))
	if done == n {
		return
	}
	var wanted [256]uint8
	wanted[a], wanted[b], wanted[c], wanted[d] = 1, 1, 1, 1
	for w := done >> 6; w < len(dst); w++ {
		var found uint64
		bytes := block(text, w)
		for i := len(bytes) - 1; i >= 0; i-- {
			found = found<<1 + uint64(wanted[bytes[i]])
		}
		dst[w] = found
	}
}
