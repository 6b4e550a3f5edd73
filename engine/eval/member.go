package eval

import (
	"math"
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// membership decides IN.
type membership struct {
	*node
	hasNull bool
	keep    func(mask vector.Mask, v *vector.Vector)
	codes   codeSet
}

const (
	maxBitmapSpan = 1 << 20 // of a set of integers: 128 KiB
	maxScannedSet = 8       // strings that are quicker to compare than to hash
)

func newMembership(n *node) *membership {
	set := slices.DeleteFunc(slices.Clone(n.Set), func(v types.Value) bool { return !v.Valid })
	m := &membership{node: n, hasNull: len(set) < len(n.Set)}
	switch n.args[0].Type.Class() {
	case types.Exact:
		m.keep = amongExact(set)
	case types.Float:
		keys := setOf(set, func(v types.Value) int64 { return types.FloatKey(v.Float) })
		m.keep = func(mask vector.Mask, v *vector.Vector) {
			values := vector.Lanes[float64](v)
			keepWhere(mask, func(row int) bool { return keys[types.FloatKey(values[row])] })
		}
	case types.Text:
		m.keep = amongTexts(set)
	default:
		slices.SortFunc(set, types.Compare)
		m.keep = func(mask vector.Mask, v *vector.Vector) {
			keepWhere(mask, func(row int) bool {
				_, found := slices.BinarySearchFunc(set, v.Value(row), types.Compare)
				return found
			})
		}
	}
	return m
}

func (m *membership) decide(mask vector.Mask, nulls nullRule) {
	v := m.args[0].value(mask)
	if m.verdict.setAside(mask, nulls, m.args[0]) {
		tested := m.scratch(0, mask)
		m.codes.keep(mask, v, m.keep)
		if m.hasNull && nulls == nullIsUnknown {
			m.verdict.unknown.addMissing(tested, mask)
		}
	}
	m.verdict.restore(mask)
}

func setOf[K comparable](values []types.Value, key func(types.Value) K) map[K]bool {
	set := make(map[K]bool, len(values))
	for _, v := range values {
		set[key(v)] = true
	}
	return set
}

func amongExact(set []types.Value) func(vector.Mask, *vector.Vector) {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	narrow := slices.DeleteFunc(slices.Clone(set), func(v types.Value) bool { return !v.Int.IsInt64() })
	for _, v := range narrow {
		lo, hi = min(lo, v.Int.Int64()), max(hi, v.Int.Int64())
	}
	// A sparse set shares bits among values, and then the map has the last word.
	dense := uint64(hi-lo) < maxBitmapSpan
	bits := maxBitmapSpan
	if dense {
		bits = int(hi-lo) + 1
	}
	bitmap := vector.Mask(nil).None(bits)
	for _, v := range narrow {
		bitmap.Set(int(v.Int.Int64()-lo) & (maxBitmapSpan - 1))
	}
	members := setOf(set, func(v types.Value) types.Int128 { return v.Int })
	var reader vector.Reader
	return func(mask vector.Mask, v *vector.Vector) {
		switch {
		case v.Width == 16:
			values := vector.Lanes[types.Int128](v)
			keepWhere(mask, func(row int) bool { return members[values[row]] })
		case dense:
			v.InBitmap(mask, -lo, bitmap)
		default:
			values := reader.Ints(v)
			keepWhere(mask, func(row int) bool {
				return bitmap.Has(int(values[row]-lo)&(maxBitmapSpan-1)) && members[types.Wide(values[row])]
			})
		}
	}
}

func amongTexts(set []types.Value) func(vector.Mask, *vector.Vector) {
	if len(set) > maxScannedSet {
		members := setOf(set, func(v types.Value) string { return v.Text })
		return func(mask vector.Mask, v *vector.Vector) {
			keepWhere(mask, func(row int) bool { return members[v.Strings[row]] })
		}
	}
	// A bit for the ends and the length of each member rules out most rows at once.
	hint := func(s string) int {
		if s == "" {
			return 0
		}
		return int(s[0]) | int(s[len(s)-1]+byte(len(s)))&15<<8
	}
	hints, texts := vector.Mask(nil).None(1<<12), make([]string, len(set))
	for i, v := range set {
		texts[i] = v.Text
		hints.Set(hint(v.Text))
	}
	return func(mask vector.Mask, v *vector.Vector) {
		keepWhere(mask, func(row int) bool {
			s := v.Strings[row]
			return hints.Has(hint(s)) && slices.Contains(texts, s)
		})
	}
}
