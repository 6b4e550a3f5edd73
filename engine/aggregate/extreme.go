package aggregate

import (
	"math"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// extreme is min or max of values that order as int64s. The state is the value
// XOR flip, which turns either into an unsigned maximum that starts from zero.
type extreme struct {
	flip    int64
	isFloat bool
	reader  vector.Reader
	keys    []int64
}

func startExtreme(greatest bool) func(Spec, limits) accumulator {
	return func(spec Spec, l limits) accumulator {
		t := spec.Call.Params[0]
		isFloat := t.Class() == types.Float
		if !isFloat && (t == types.Interval || !spec.Bounds[0].Within(t).Ranged) {
			return startPick(byLastArgument, greatest)(spec, l)
		}
		if greatest {
			return &extreme{flip: math.MinInt64, isFloat: isFloat}
		}
		return &extreme{flip: math.MaxInt64, isFloat: isFloat}
	}
}

func (*extreme) shape() rows.Shape { return rows.Shape{Words: 1} }
func (*extreme) needsCount() bool  { return false }

func raise(states []int64, groups []uint32, keys []int64, flip int64) {
	best, keys := vector.Cast[uint64](states), keys[:len(groups)]
	for i, g := range groups {
		best[g] = max(best[g], uint64(keys[i]^flip))
	}
}

func (a *extreme) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	if a.isFloat {
		a.keys = floatKeys(a.keys, a.reader.Floats(args[0]))
		raise(s.words[0], groups, a.keys, a.flip)
	} else {
		raise(s.words[0], groups, a.reader.Ints(args[0]), a.flip)
	}
	return nil
}

func floatKeys(dst []int64, floats []float64) []int64 {
	dst = vector.Resize(dst, len(floats))
	for i, f := range floats {
		dst[i] = types.FloatKey(f)
	}
	return dst
}

func (a *extreme) reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, _ int) bool {
	v := args[0]
	var lo, hi int64
	switch {
	case a.isFloat:
		least, most := kernels.MinMaxFloats(a.reader.Floats(v), mask)
		lo, hi = types.FloatKey(least), types.FloatKey(most)
	case v.IsWide():
		return false
	default:
		lo, hi = a.reader.Flat(v).MinMax(mask)
	}
	raise(s.words[0], []uint32{group, group}, []int64{lo, hi}, a.flip)
	return true
}

func (*extreme) merge(s state, groups []uint32, from state) error {
	raise(s.words[0], groups, from.words[0], 0)
	return nil
}

func (a *extreme) result(out *vector.Vector, s state, counts []int64, n int) error {
	if a.isFloat {
		floats := vector.Make[float64](out, n)
		for g := range floats {
			floats[g] = types.FloatOfKey(s.words[0][g] ^ a.flip)
		}
		return nil
	}
	values := vector.Make[int64](out, n)
	for g := range values {
		values[g] = s.words[0][g] ^ a.flip
	}
	for g, count := range counts {
		if count == 0 {
			values[g] = 0 // keeps the bounds narrow
		}
	}
	out.Tighten()
	return nil
}
