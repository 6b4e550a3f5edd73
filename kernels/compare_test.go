package kernels

import (
	"cmp"
	"slices"
	"testing"
)

func holds(op Op, order int) bool {
	return [...]bool{Eq: order == 0, Ne: order != 0, Lt: order < 0, Le: order <= 0, Gt: order > 0, Ge: order >= 0}[op]
}

func TestComparing(t *testing.T) {
	check(t, comparing[uint8], comparing[uint16], comparing[uint32], comparing[int64])
}

func comparing[T Lane](c *trial) {
	a, b, lo, hi := integers[T](c), integers[T](c), integer[T](c), integer[T](c)
	c.filters(func(mask []uint64) { InRange(mask, a, lo, hi) }, func(i int) bool { return lo <= a[i] && a[i] <= hi })
	greatest, least := MinMax([]T{}, nil)
	c.filters(func(mask []uint64) { InRange(mask, a, least, greatest) }, func(int) bool { return true })
	for op := range Ge + 1 {
		c.filters(func(mask []uint64) { Compare(mask, op, a, b) }, func(i int) bool { return holds(op, cmp.Compare(a[i], b[i])) })
	}
}

func TestComparingFloats(t *testing.T) {
	check(t, func(c *trial) {
		a, b, lo, hi := c.floats(), c.floats(), c.float(), c.float()
		c.filters(func(mask []uint64) { FloatsInRange(mask, a, lo, hi) },
			func(i int) bool { return compareFloats(lo, a[i]) <= 0 && compareFloats(a[i], hi) <= 0 })
		for op := range Ge + 1 {
			c.filters(func(mask []uint64) { CompareFloats(mask, op, a, b) }, func(i int) bool { return holds(op, compareFloats(a[i], b[i])) })
		}
	})
}

func TestChanges(t *testing.T) {
	check(t, changes[uint8], changes[uint16], changes[uint32], changes[int64])
}

func changes[T Lane](c *trial) {
	src, mask := integers[T](c), c.mask()
	for i := 1; i < c.n; i++ {
		src[i] = src[i-c.IntN(2)]
	}
	want := maskOf(c.n, func(i int) bool { return has(mask, i) || i > 0 && src[i] != src[i-1] })
	Changes(mask, src)
	same(c, mask, want)
}

func TestMatchBytes(t *testing.T) {
	check(t, func(c *trial) {
		text, mask := integers[uint8](c), c.mask()
		wanted := tabulate(4, func(int) byte { return integer[uint8](c) })
		MatchBytes(mask, text, wanted[0], wanted[1], wanted[2], wanted[3])
		same(c, mask, maskOf(c.n, func(i int) bool { return slices.Contains(wanted, text[i]) }))
	})
}
