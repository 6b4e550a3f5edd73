package kernels

import "testing"

func TestArithmetic(t *testing.T) {
	check(t, arithmetic[uint8], arithmetic[uint16], arithmetic[uint32], arithmetic[int64])
}

func arithmetic[T Lane](c *trial) {
	a, b, mul, add := integers[T](c), integers[T](c), integer[T](c), integer[T](c)
	dst := [][]T{a, b, integers[T](c)}[c.IntN(3)]
	writes := func(kernel func(), value func(i int) T) {
		c.Helper()
		want := tabulate(c.n, value)
		kernel()
		same(c, dst, want)
	}
	writes(func() { Mul(dst, a, b) }, func(i int) T { return a[i] * b[i] })
	writes(func() { Add(dst, a, b) }, func(i int) T { return a[i] + b[i] })
	writes(func() { Sub(dst, a, b) }, func(i int) T { return a[i] - b[i] })
	writes(func() { MulAdd(dst, a, mul) }, func(i int) T { return dst[i] + a[i]*mul })
	writes(func() { Affine(dst, a, mul, add) }, func(i int) T { return a[i]*mul + add })
	sum, last := add, add
	writes(func() { last = PrefixSum(dst, mul, add) }, func(i int) T { sum += dst[i] + mul; return sum })
	same(c, []T{last}, []T{sum})
}

func TestConverting(t *testing.T) {
	check(t, converting[uint8], converting[uint16], converting[uint32], converting[int64])
}

func converting[S Lane](c *trial) {
	src := integers[S](c)
	convertingTo[uint8](c, src)
	convertingTo[uint16](c, src)
	convertingTo[uint32](c, src)
	convertingTo[int64](c, src)

	dst, base, divisor := c.floats(), integer[int64](c), []float64{1, 10, 1e15}[c.IntN(3)]
	ToFloats(dst, src, base, divisor)
	sameFloats(c, dst, tabulate(c.n, func(i int) float64 { return float64(base+int64(src[i])) / divisor }))
}

func convertingTo[D, S Lane](c *trial, src []S) {
	dst, add := integers[D](c), integer[D](c)
	Convert(dst, src, add)
	same(c, dst, tabulate(c.n, func(i int) D { return D(src[i]) + add }))
}

func TestFloatArithmetic(t *testing.T) {
	check(t, func(c *trial) {
		dst, a, b := c.floats(), c.floats(), c.floats()
		for op, kernel := range []func(dst, a, b []float64){AddFloats, SubFloats, MulFloats, DivFloats} {
			kernel(dst, a, b)
			sameFloats(c, dst, tabulate(c.n, func(i int) float64 {
				return [...]float64{a[i] + b[i], a[i] - b[i], a[i] * b[i], a[i] / b[i]}[op]
			}))
		}
	})
}

func TestExtracting(t *testing.T) {
	check(t, extracting[uint8], extracting[uint16], extracting[uint32], extracting[int64])
}

func extracting[T Lane](c *trial) {
	dst, src, shift := integers[T](c), integers[int64](c), c.IntN(64)
	bits := 1 + c.IntN(64-shift)
	Extract(dst, src, shift, bits)
	same(c, dst, tabulate(c.n, func(i int) T { return T(uint64(src[i]) << (64 - shift - bits) >> (64 - bits)) }))
}
