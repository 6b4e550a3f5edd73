package encoding

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func columnNamed(name string) column {
	return columns[slices.IndexFunc(columns, func(c column) bool { return c.name == name })]
}

func TestSizes(t *testing.T) {
	const rows = 20_000
	for name, mostBits := range map[string]float64{
		"constant": 0.02, "hundreds": 6.02, "keys": 3.4, "cycles": 2.4, "coupons": 5.1, "days": 0.1, "outliers": 7.5,
		"singles": 32.1, "prices": 24.5, "labels": 3.1, "sentences": 64,
	} {
		f := columnNamed(name).encode(Options{}, 0, rows)
		if bits := 8 * float64(len(f.blocks[0])+len(f.shared)) / rows; bits > mostBits {
			t.Errorf("%s takes %.2f bits a row, want at most %v", name, bits, mostBits)
		}
	}
}

func TestLayoutOfPackedIntegers(t *testing.T) {
	v := vector.New(types.Int32)
	copy(vector.Make[int64](v, 3), []int64{100, 600, 300})
	want := []byte{
		1, 3, 0, 0, 32, 0, 0, 0, // packed, 3 bits, 32 bytes
		100, 0, 0, 0, 0, 0, 0, 0, // base
		100, 0, 0, 0, 0, 0, 0, 0, // step
		5, 0, 0, 0, 0, 0, 0, 0, // greatest lane
		0b10_101_000, 0, 0, 0, 0, 0, 0, 0,
	}
	if got := NewEncoder(v.Type, Options{}).Append(nil, v, &Scratch{}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBlocksShareOneDictionary(t *testing.T) {
	f := columnNamed("labels").encode(Options{}, 0, 100, 100)
	shared := f.mustOpen(t, 0).root.shared
	var seen []*vector.Dictionary
	for _, block := range f.blocks {
		r := NewReader(f.t)
		r.Reset(Open(f.t, block, 100, shared))
		seen = append(seen, r.Decode(0, 100, nil).Dict)
	}
	if seen[0] == nil || seen[0] != seen[1] {
		t.Errorf("the dictionaries are %v", seen)
	}
}

func TestDictionaryKeepsToItsCap(t *testing.T) {
	const capBytes = 30_000
	f := columnNamed("drifting labels").encode(Options{SharedBytes: capBytes}, 0, 1000, 1000, 1000, 1000)
	if got := f.mustOpen(t, 0).root.shared.DecodedBytes(); got == 0 || got > 2*capBytes {
		t.Errorf("the dictionary takes %d bytes", got)
	}
	if f.mustOpen(t, 0).ScratchBytes() != 0 || f.mustOpen(t, 3).ScratchBytes() == 0 {
		t.Error("want the first block to share entries, and the last to have its own")
	}
}

// Integers are stretches of steps with some noise, at any scale, and wrap.
func TestAnyIntegers(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		var values []int64
		for range rapid.IntRange(1, 3).Draw(rt, "stretches") {
			at, step := rapid.Int64().Draw(rt, "start"), rapid.Int64().Draw(rt, "step")
			noise, run := rapid.Int64Min(1).Draw(rt, "noise"), rapid.IntRange(1, 90).Draw(rt, "run")
			for i := range rapid.IntRange(1, 1500).Draw(rt, "rows") {
				values = append(values, at+int64(i/run)*step+rng.Int64N(noise))
			}
		}
		c := intColumn("", "", func(_ *rand.Rand, row int64) int64 { return values[row] })
		f, r := c.encode(Options{Max: rapid.Bool().Draw(rt, "max")}, 0, len(values)), NewReader(c.t)
		r.Reset(f.mustOpen(t, 0))
		checkBlock(t, r, f.rows[0])
	})
}
