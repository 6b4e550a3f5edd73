package kernels

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/colpack/colpack/internal/guardtest"
)

// trial is one seeded case. Its slices end against an unreadable page.
type trial struct {
	*testing.T
	*rand.Rand
	n     int
	pages *guardtest.Pages
}

// atEachLevel runs a test at each level that this CPU and build have.
func atEachLevel(t *testing.T, test func(t *testing.T)) {
	defer func(before int) { level = before }(level)
	for level = range supportedLevel() + 1 {
		t.Run(Level(), test)
	}
}

// check runs properties on row counts around every vector and block size.
func check(t *testing.T, properties ...func(*trial)) {
	pages := guardtest.New(t, 16)
	atEachLevel(t, func(t *testing.T) {
		edges := []int{0, 1, 7, 8, 31, 32, 33, 63, 64, 65, 127, 128, 129, 192, 1024, 8192}
		for seed := range 300 {
			c := &trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), pages: pages}
			if c.n = c.IntN(600); seed < 3*len(edges) {
				c.n = edges[seed%len(edges)]
			}
			for _, property := range properties {
				pages.Reset()
				property(c)
			}
		}
	})
}

func guarded[T any](c *trial, values []T) []T {
	var element T
	if len(values) == 0 {
		return []T{}
	}
	memory := c.pages.Take(len(values) * int(unsafe.Sizeof(element)))
	result := unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(values))
	copy(result, values)
	return result
}

func tabulate[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// integer favours small values and the edges of every lane.
func integer[T Lane](c *trial) T {
	switch c.IntN(4) {
	case 0:
		return T(c.IntN(8) - 4)
	case 1:
		return T(uint64(1)<<(8<<c.IntN(4)-1) + c.Uint64N(3) - 1)
	}
	return T(c.Uint64())
}

func integers[T Lane](c *trial) []T {
	return guarded(c, tabulate(c.n, func(int) T { return integer[T](c) }))
}

func (c *trial) float() float64 {
	awkward := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1}
	if c.IntN(3) == 0 {
		return awkward[c.IntN(len(awkward))]
	}
	return c.NormFloat64()
}

func (c *trial) floats() []float64 {
	return guarded(c, tabulate(c.n, func(int) float64 { return c.float() }))
}

// compareFloats is the total order. Go's puts NaN first, so negate and swap.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

func maskOf(n int, set func(i int) bool) []uint64 {
	mask := make([]uint64, words(n))
	for i := range n {
		mask[i/64] |= bit(set(i)) << (i % 64)
	}
	return mask
}

func has(mask []uint64, i int) bool { return mask[i/64]>>(i%64)&1 != 0 }

// mask has a random density, and some empty and full words.
func (c *trial) mask() []uint64 {
	density := []float64{0, 0.02, 0.3, 0.5, 0.95, 1}[c.IntN(6)]
	densities := tabulate(words(c.n), func(int) float64 { return []float64{0, 1, density, density, density, density}[c.IntN(6)] })
	return guarded(c, maskOf(c.n, func(i int) bool { return c.Float64() < densities[i/64] }))
}

func selected[T any](values []T, mask []uint64) (kept []T) {
	for i, v := range values {
		if mask == nil || has(mask, i) {
			kept = append(kept, v)
		}
	}
	return kept
}

func same[T comparable](c *trial, got, want []T) {
	c.Helper()
	if len(got) != len(want) {
		c.Fatalf("%T of %d rows: got length %d, want %d", got, c.n, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			c.Fatalf("%T of %d rows: element %d is %v, want %v", got, c.n, i, got[i], want[i])
		}
	}
}

// sameFloats tells -0 from 0, but not one NaN from another.
func sameFloats(c *trial, got, want []float64) {
	c.Helper()
	keys := func(values []float64) []int64 {
		return tabulate(len(values), func(i int) int64 { return floatKey(values[i]) })
	}
	same(c, keys(got), keys(want))
}

// filters checks that a kernel keeps just the selected rows that pass.
func (c *trial) filters(kernel func(mask []uint64), passes func(i int) bool) {
	c.Helper()
	mask := c.mask()
	before := slices.Clone(mask)
	kernel(mask)
	same(c, mask, maskOf(c.n, func(i int) bool { return has(before, i) && passes(i) }))
}
