package aggregate

import (
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// count has no state but the count that the Set keeps for it.
type count struct{}

func startCount(Spec, limits) accumulator { return count{} }

func (count) shape() rows.Shape                                             { return rows.Shape{} }
func (count) needsCount() bool                                              { return true }
func (count) zeroWhenEmpty()                                                {}
func (count) update(state, []uint32, []*vector.Vector, int64) error         { return nil }
func (count) merge(state, []uint32, state) error                            { return nil }
func (count) reduce(state, uint32, []*vector.Vector, vector.Mask, int) bool { return true }

func (count) result(out *vector.Vector, _ state, counts []int64, _ int) error {
	vector.Show(out, counts)
	out.Tighten()
	return nil
}

func startSum(spec Spec, l limits) accumulator {
	if spec.Call.Params[0].Class() == types.Float {
		return &floatSum{}
	}
	b := spec.Bounds[0].Within(spec.Call.Params[0])
	if b.Ranged && sumFits(b.Min, b.Max, l.maxRows) {
		return &narrowSum{}
	}
	return &wideSum{}
}

// sumFits reports whether n numbers from lo to hi add up within an int64.
func sumFits(lo, hi int64, n float64) bool {
	return max(math.Abs(float64(lo)), math.Abs(float64(hi)))*n < 1<<62
}

// narrowSum is a sum that the bounds keep within one word.
type narrowSum struct{ reader vector.Reader }

func (*narrowSum) shape() rows.Shape { return rows.Shape{Words: 1} }
func (*narrowSum) needsCount() bool  { return false }

func (a *narrowSum) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	switch v := a.reader.Flat(args[0]); v.Width {
	case 1:
		addTo(s.words[0], groups, vector.Lanes[uint8](v), v.Base)
	case 2:
		addTo(s.words[0], groups, vector.Lanes[uint16](v), v.Base)
	case 4:
		addTo(s.words[0], groups, vector.Lanes[uint32](v), v.Base)
	default:
		addTo(s.words[0], groups, a.reader.Ints(v), 0)
	}
	return nil
}

func addTo[T kernels.Lane](sums []int64, groups []uint32, lanes []T, base int64) {
	lanes = lanes[:len(groups)]
	for i, g := range groups {
		sums[g] += base + int64(lanes[i])
	}
}

func (a *narrowSum) reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, count int) bool {
	v := args[0]
	if v.IsWide() {
		return false
	}
	s.words[0][group] += sumLanes(a.reader.Flat(v), mask, count)
	return true
}

// sumLanes adds up the count values of a flat vector that are in mask, wrapping.
func sumLanes(v *vector.Vector, mask vector.Mask, count int) int64 {
	base := v.Base * int64(count)
	switch v.Width {
	case 1:
		return base + kernels.Sum(vector.Lanes[uint8](v), mask)
	case 2:
		return base + kernels.Sum(vector.Lanes[uint16](v), mask)
	case 4:
		return base + kernels.Sum(vector.Lanes[uint32](v), mask)
	}
	return kernels.Sum(vector.Lanes[int64](v), mask)
}

func (*narrowSum) merge(s state, groups []uint32, from state) error {
	addTo(s.words[0], groups, from.words[0], 0)
	return nil
}

func (*narrowSum) result(out *vector.Vector, s state, _ []int64, n int) error {
	vector.Show(out, s.words[0][:n])
	out.Tighten()
	return nil
}

// wideSum holds low + carries·2^64, with low signed, so that adding an int64
// touches the second word only when the first overflows.
type wideSum struct{ reader vector.Reader }

var errSumOverflow = fault.New(fault.Overflow, "overflow: a sum has more than 38 digits")

func (*wideSum) shape() rows.Shape { return rows.Shape{Words: 2} }
func (*wideSum) needsCount() bool  { return false }

func addCarrying(low, carries []int64, g uint32, n int64) {
	before := low[g]
	after := before + n
	if low[g] = after; (before^after)&(n^after) < 0 {
		carries[g] += n>>63 | 1
	}
}

func wideAt(s state, g int) types.Int128 {
	return types.Int128{Hi: s.words[1][g]}.Add(types.Wide(s.words[0][g]))
}

func addWide(s state, g uint32, n types.Int128) error {
	sum, ok := wideAt(s, int(g)).CheckedAdd(n)
	if !ok {
		return errSumOverflow
	}
	s.words[0][g], s.words[1][g] = sum.Int64(), sum.Sub(types.Wide(sum.Int64())).Hi
	return nil
}

func (a *wideSum) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	if !args[0].IsWide() {
		low, carries := s.words[0], s.words[1]
		for i, n := range a.reader.Ints(args[0]) {
			addCarrying(low, carries, groups[i], n)
		}
		return nil
	}
	for i, n := range a.reader.Wides(args[0]) {
		if err := addWide(s, groups[i], n); err != nil {
			return err
		}
	}
	return nil
}

func (a *wideSum) reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, count int) bool {
	v := args[0]
	if v.IsWide() {
		return false
	}
	if v = a.reader.Flat(v); !sumFits(v.Min, v.Max, float64(count)) {
		return false
	}
	addCarrying(s.words[0], s.words[1], group, sumLanes(v, mask, count))
	return true
}

func (*wideSum) merge(s state, groups []uint32, from state) error {
	for i, g := range groups {
		if from.words[1][i] == 0 {
			addCarrying(s.words[0], s.words[1], g, from.words[0][i])
		} else if err := addWide(s, g, wideAt(from, i)); err != nil {
			return err
		}
	}
	return nil
}

func (*wideSum) result(out *vector.Vector, s state, _ []int64, n int) error {
	if least, most := kernels.MinMax(s.words[1][:n], nil); least == 0 && most == 0 {
		vector.Show(out, s.words[0][:n])
		out.Tighten()
		return nil
	}
	lo, hi := out.Type.Limits()
	sums := vector.Make[types.Int128](out, n)
	for g := range sums {
		if sums[g] = wideAt(s, g); sums[g].Less(lo) || hi.Less(sums[g]) {
			return errSumOverflow
		}
	}
	return nil
}

type floatSum struct{ reader vector.Reader }

func (*floatSum) shape() rows.Shape { return rows.Shape{Words: 1} }
func (*floatSum) needsCount() bool  { return false }

func floatsOf(words []int64) []float64 { return vector.Cast[float64](words) }

func addFloatsTo(sums []float64, groups []uint32, values []float64) {
	values = values[:len(groups)]
	for i, g := range groups {
		sums[g] += values[i]
	}
}

func (a *floatSum) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	addFloatsTo(floatsOf(s.words[0]), groups, a.reader.Floats(args[0]))
	return nil
}

func (a *floatSum) reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, _ int) bool {
	v := args[0]
	floatsOf(s.words[0])[group] += kernels.SumFloats(a.reader.Floats(v), mask)
	return true
}

func (*floatSum) merge(s state, groups []uint32, from state) error {
	addFloatsTo(floatsOf(s.words[0]), groups, floatsOf(from.words[0]))
	return nil
}

func (*floatSum) result(out *vector.Vector, s state, _ []int64, n int) error {
	vector.Show(out, floatsOf(s.words[0][:n]))
	return nil
}
