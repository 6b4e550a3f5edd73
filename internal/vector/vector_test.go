package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vector/vectortest"
)

func TestOperationsKeepValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, typ := range vectortest.Types {
		out, builder := vector.New(typ), vector.NewBuilder(typ)
		var appended []types.Value
		expect := func(operation string, v *vector.Vector, want []types.Value) {
			t.Helper()
			if row := vectortest.Mismatch(v, want); row >= 0 {
				t.Fatalf("%s of %s differs at row %d", operation, typ, row)
			}
		}
		for range 60 {
			n := 1 + r.IntN(200)
			v, values := vectortest.Vector(r, typ, n)

			var kept []types.Value
			mask := vector.Mask(nil).None(n)
			for i := range n {
				if r.IntN(2) == 0 {
					mask.Set(i)
					kept = append(kept, values[i])
				}
			}
			out.Filter(v, mask, len(kept))
			expect("Filter", out, kept)
			out.Take(v, mask.Indexes(nil))
			expect("Take", out, kept)

			start := r.IntN(n)
			out.Slice(v, start, n)
			expect("Slice", out, values[start:])
			out.Flatten(v)
			expect("Flatten", out, values)
			expect("Clone", v.Clone(), values)

			builder.Append(v)
			appended = append(appended, values...)
		}
		expect("Append", &builder.Vector, appended)
	}
}

func TestSetNullLeavesAShownMaskAlone(t *testing.T) {
	source := vector.Of(types.Int32, types.IntOf(types.Int32, 1), types.NullOf(types.Int32))
	view := vector.New(types.Int32)
	view.Alias(source)
	view.SetNull(0)
	if source.IsNull(0) || !slices.Equal(slices.Collect(view.Valid.Zeros(2)), []int{0, 1}) {
		t.Errorf("source has %b, view has %b", source.Valid, view.Valid)
	}
}
