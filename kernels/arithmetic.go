package kernels

import "math"

// Integer arithmetic wraps. The inputs give the row count, and dst may be an
// input of its own type.

// Convert sets dst[i] to D(src[i]) + add, widening or truncating.
func Convert[D, S Lane](dst []D, src []S, add D) {
	n := len(src)
	done := convertSIMD(laneBytes[D](), laneBytes[S](), n, start(dst, n), start(src, n), uint64(add))
	dst = dst[done:n]
	for i, v := range src[done:n] {
		dst[i] = D(v) + add
	}
}

// Affine sets dst[i] to src[i]*mul + add.
func Affine[T Lane](dst, src []T, mul, add T) {
	n := len(src)
	done := affineSIMD(laneBytes[T](), n, start(dst, n), start(src, n), uint64(mul), uint64(add))
	dst = dst[done:n]
	for i, v := range src[done:n] {
		dst[i] = v*mul + add
	}
}

// MulAdd adds src[i]*mul to dst[i].
func MulAdd[T Lane](dst, src []T, mul T) {
	n := len(src)
	done := mulAddSIMD(laneBytes[T](), n, start(dst, n), start(src, n), uint64(mul))
	dst = dst[done:n]
	for i, v := range src[done:n] {
		dst[i] += v * mul
	}
}

// Add sets dst[i] to a[i] + b[i].
func Add[T Lane](dst, a, b []T) {
	n := len(a)
	done := addSIMD(laneBytes[T](), n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v + b[i]
	}
}

// Sub sets dst[i] to a[i] - b[i].
func Sub[T Lane](dst, a, b []T) {
	n := len(a)
	done := subSIMD(laneBytes[T](), n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v - b[i]
	}
}

// Mul sets dst[i] to a[i] * b[i].
func Mul[T Lane](dst, a, b []T) {
	n := len(a)
	done := mulSIMD(laneBytes[T](), n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v * b[i]
	}
}

// PrefixSum replaces dst[i] with first plus the sum of dst[j]+step over all
// j <= i. It returns the last sum, or first when dst is empty.
func PrefixSum[T Lane](dst []T, step, first T) T {
	sum := first
	done := prefixSumSIMD(laneBytes[T](), len(dst), start(dst, 0), uint64(step), uint64(first))
	if done > 0 {
		sum, dst = dst[done-1], dst[done:]
	}
	for i, v := range dst {
		sum += v + step
		dst[i] = sum
	}
	return sum
}

// AddFloats sets dst[i] to a[i] + b[i].
func AddFloats(dst, a, b []float64) {
	n := len(a)
	done := addFloatsSIMD(n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v + b[i]
	}
}

// SubFloats sets dst[i] to a[i] - b[i].
func SubFloats(dst, a, b []float64) {
	n := len(a)
	done := subFloatsSIMD(n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v - b[i]
	}
}

// MulFloats sets dst[i] to a[i] * b[i].
func MulFloats(dst, a, b []float64) {
	n := len(a)
	done := mulFloatsSIMD(n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v * b[i]
	}
}

// DivFloats sets dst[i] to a[i] / b[i].
func DivFloats(dst, a, b []float64) {
	n := len(a)
	done := divFloatsSIMD(n, start(dst, n), start(a, n), start(b, n))
	dst, b = dst[done:n], b[done:n]
	for i, v := range a[done:n] {
		dst[i] = v / b[i]
	}
}

// ToFloats sets dst[i] to float64(base+int64(src[i])) / divisor. It divides,
// since multiplying by the reciprocal would round twice.
func ToFloats[T Lane](dst []float64, src []T, base int64, divisor float64) {
	n := len(src)
	done := toFloatsSIMD(laneBytes[T](), int(bit(divisor != 1)), n, start(dst, n), start(src, n), uint64(base), math.Float64bits(divisor))
	dst, src = dst[done:n], src[done:n]
	if divisor == 1 {
		for i, v := range src {
			dst[i] = float64(base + int64(v))
		}
		return
	}
	for i, v := range src {
		dst[i] = float64(base+int64(v)) / divisor
	}
}
