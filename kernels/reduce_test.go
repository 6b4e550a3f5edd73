package kernels

import (
	"math"
	"slices"
	"testing"
)

func TestReducing(t *testing.T) {
	check(t, reducing[uint8], reducing[uint16], reducing[uint32], reducing[int64])
}

func reducing[T Lane](c *trial) {
	src := integers[T](c)
	for _, mask := range [][]uint64{nil, c.mask()} {
		var sum int64
		kept := selected(src, mask)
		for _, v := range kept {
			sum += int64(v)
		}
		same(c, []int64{Sum(src, mask)}, []int64{sum})
		if lo, hi := MinMax(src, mask); len(kept) > 0 {
			same(c, []T{lo, hi}, []T{slices.Min(kept), slices.Max(kept)})
		} else if lo <= hi {
			c.Fatalf("no rows span %d to %d", lo, hi)
		}
	}
}

func TestReducingFloats(t *testing.T) {
	check(t, func(c *trial) {
		finite := guarded(c, tabulate(c.n, func(int) float64 { return c.NormFloat64() }))
		for _, src := range [][]float64{c.floats(), finite} {
			for _, mask := range [][]uint64{nil, c.mask()} {
				reducingFloats(c, src, mask)
			}
		}
	})
}

func reducingFloats(c *trial, src []float64, mask []uint64) {
	sum, least, greatest := 0.0, math.NaN(), math.Inf(-1)
	for _, v := range selected(src, mask) {
		sum += v
		least = slices.MinFunc([]float64{least, v}, compareFloats)
		greatest = slices.MaxFunc([]float64{greatest, v}, compareFloats)
	}
	lo, hi := MinMaxFloats(src, mask)
	if compareFloats(lo, least) != 0 || compareFloats(hi, greatest) != 0 {
		c.Fatalf("%d rows span %v to %v, want %v to %v", c.n, lo, hi, least, greatest)
	}
	got := SumFloats(src, mask)
	if compareFloats(got, sum) != 0 && !(math.Abs(got-sum) < 1e-9) {
		c.Fatalf("%d rows sum to %v, want %v", c.n, got, sum)
	}

	defer func(before int) { level = before }(level)
	level = levelNone
	sameFloats(c, []float64{got}, []float64{SumFloats(src, mask)})
}
