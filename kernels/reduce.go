package kernels

import (
	"math"
	"math/bits"
)

// A reduction takes a nil mask to mean every row.

// optional returns the address of a mask of n rows, or nil for a nil mask.
func optional(mask []uint64, n int) *byte {
	if mask == nil {
		return nil
	}
	return start(mask, words(n))
}

// Sum returns the wrapping sum of the selected rows.
func Sum[T Lane](src []T, mask []uint64) int64 {
	n := len(src)
	done, total := sumSIMD(laneBytes[T](), int(bit(mask != nil)), n, optional(mask, n), start(src, n))
	sum := int64(total)
	if mask == nil {
		for _, v := range src[done:] {
			sum += int64(v)
		}
		return sum
	}
	for w := done >> 6; w < words(n); w++ {
		values := block(src, w)
		for word := mask[w]; word != 0; word &= word - 1 {
			sum += int64(values[bits.TrailingZeros64(word)])
		}
	}
	return sum
}

// SumFloats returns the sum of the selected rows. Row i goes to partial sum
// i%32 at every level, so that rounding does not depend on the CPU.
func SumFloats(src []float64, mask []uint64) float64 {
	n := len(src)
	var partial [32]float64
	done := sumFloatsSIMD(int(bit(mask != nil)), n, optional(mask, n), start(src, n), start(partial[:], 0))
	if mask == nil {
		for i, v := range src[done:] {
			partial[i&31] += v
		}
	} else {
		for w := done >> 6; w < words(n); w++ {
			values := block(src, w)
			for word := mask[w]; word != 0; word &= word - 1 {
				i := bits.TrailingZeros64(word)
				partial[i&31] += values[i]
			}
		}
	}
	var sum float64
	for i := range 8 {
		sum += (partial[i] + partial[i+8]) + (partial[i+16] + partial[i+24])
	}
	return sum
}

// MinMax returns the least and the greatest of the selected rows. With no
// row, they are the greatest and the least T, so that lo > hi.
func MinMax[T Lane](src []T, mask []uint64) (lo, hi T) {
	n := len(src)
	greatest := int64(math.MaxInt64) // truncates to all ones in an unsigned lane
	lo, hi = T(greatest), ^T(greatest)
	done, low, high := minMaxSIMD(laneBytes[T](), int(bit(mask != nil)), n, optional(mask, n), start(src, n), uint64(lo), uint64(hi))
	if done > 0 {
		lo, hi = T(low), T(high)
	}
	if mask == nil {
		for _, v := range src[done:] {
			lo, hi = min(lo, v), max(hi, v)
		}
		return lo, hi
	}
	for w := done >> 6; w < words(n); w++ {
		values := block(src, w)
		for word := mask[w]; word != 0; word &= word - 1 {
			v := values[bits.TrailingZeros64(word)]
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	return lo, hi
}

// MinMaxFloats returns the least and the greatest of the selected rows, where
// NaN is the greatest value and -0 is less than 0. With no row, it returns
// NaN and -Inf.
func MinMaxFloats(src []float64, mask []uint64) (lo, hi float64) {
	n := len(src)
	least, greatest := floatKey(math.NaN()), floatKey(math.Inf(-1))
	done, low, high := minMaxFloatsSIMD(int(bit(mask != nil)), n, optional(mask, n), start(src, n), uint64(least), uint64(greatest))
	if done > 0 {
		least, greatest = int64(low), int64(high)
	}
	for w := done >> 6; w < words(n); w++ {
		values := block(src, w)
		word := lowBits(len(values))
		if mask != nil {
			word = mask[w]
		}
		for ; word != 0; word &= word - 1 {
			key := floatKey(values[bits.TrailingZeros64(word)])
			least, greatest = min(least, key), max(greatest, key)
		}
	}
	return keyFloat(least), keyFloat(greatest)
}

// floatKey maps floats to integers of the same order. Every NaN has one key.
func floatKey(v float64) int64 {
	if math.IsNaN(v) {
		v = math.NaN()
	}
	return flipNegative(int64(math.Float64bits(v)))
}

func keyFloat(key int64) float64 { return math.Float64frombits(uint64(flipNegative(key))) }

func flipNegative(v int64) int64 { return v ^ int64(uint64(v>>63)>>1) }
