package predicate

import (
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// The scan's model test covers the kinds of test; this one, the forms of vector.
func TestApplyToEveryForm(t *testing.T) {
	text := func(s string) types.Value { return types.TextOf(types.String, s) }
	null := types.NullOf(types.String)
	coded := func(entries ...types.Value) *vector.Vector {
		v := vector.New(types.String)
		copy(vector.Make[uint8](v, 4), []uint8{0, 1, 2, 1})
		v.Encode(&vector.Dictionary{Values: vector.Of(types.String, entries...)})
		return v
	}
	constant := func(value types.Value) *vector.Vector {
		v := vector.New(types.String)
		v.SetConstant(value, 4)
		return v
	}
	test := &Test{Nulls: true, Low: text("a"), LowOpen: true}
	var scratch Scratch // shared, so that nothing it remembers may leak from case to case
	for i, c := range []struct {
		v    *vector.Vector
		want uint64
	}{
		{vector.Of(types.String, text("b"), text("a"), null, text("b")), 0b1100},
		{coded(text("a"), text("b"), null), 0b1110},
		{coded(text("b"), text("a"), text("c")), 0b0100},
		{coded(text("b"), text("b"), text("a"), text("more entries"), text("than rows")), 0b1010},
		{constant(text("a")), 0}, {constant(text("b")), 0b1110}, {constant(null), 0b1110},
	} {
		mask := vector.Mask{0b1110}
		if test.Apply(c.v, mask, &scratch); mask[0] != c.want {
			t.Errorf("case %d gave %04b, want %04b", i, mask[0], c.want)
		}
	}
}
