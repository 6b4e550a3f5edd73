package encoding

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/guardtest"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/kernels"
)

// FuzzBlock takes any bytes for a block. They are refused, or else every way to decode and filter
// them agrees, stays before a guard page, and allocates about what the headers announce.
func FuzzBlock(f *testing.F) {
	// Values of these types serve as indexes.
	level := types.Categorical([]string{"low", "mid", "high"})
	seeds := append(slices.Clip(columns),
		column{t: types.Bool, value: func(rng *rand.Rand, _ int) types.Value { return types.BoolOf(rng.IntN(2) == 0) }},
		column{t: level, value: func(rng *rand.Rand, _ int) types.Value { return types.IntOf(level, rng.Int64N(3)) }})
	seeded := map[string]bool{}
	for i, c := range seeds {
		for _, seed := range []file{c.encode(Options{}, 0, 900), c.encode(Options{SharedBytes: 100}, 9, 70)} {
			f.Add(uint8(i), uint16(len(seed.rows[0])-1), seed.blocks[0], seed.shared)
			b := seed.mustOpen(f, 0)
			seeded[codecs[b.root.scheme].name], seeded[b.Encoding()] = true, true
		}
	}
	for _, name := range SchemeNames() {
		if !seeded[name] {
			f.Errorf("no seed is encoded as %s", name)
		}
	}
	pages := guardtest.New(f, 2)
	guarded := func(data []byte) []byte {
		length := min(len(data)&^(wordBytes-1), guardtest.RegionBytes-kernels.Padding)
		room := pages.Take(length + kernels.Padding)
		kernels.Fill(room, 0xff)
		return room[:copy(room[:length], data)]
	}
	f.Fuzz(func(t *testing.T, seed uint8, lastRow uint16, block, shared []byte) {
		pages.Reset()
		fuzzBlock(t, seeds[int(seed)%len(seeds)].t, int(lastRow)+1, guarded(block), guarded(shared))
	})
}

func fuzzBlock(t *testing.T, of types.Type, rows int, data, sharedData []byte) {
	const budgetBytes, slackBytes = 1 << 20, 8 << 20
	refused := func(err error) bool {
		if err != nil && !errors.Is(err, fault.Corrupt) {
			t.Fatalf("got %v, want a corrupt block", err)
		}
		return err != nil
	}
	shared, err := OpenShared(of, sharedData)
	if refused(err) {
		return
	}
	b := Open(of, data, rows, shared)
	for _, announced := range []int{shared.DecodedBytes(), b.ScratchBytes(), rows * b.RowBytes()} {
		if announced < 0 {
			t.Fatalf("the headers announce %d bytes", announced)
		} else if announced > budgetBytes {
			return
		}
	}
	before, r := guardtest.AllocatedBytes(), NewReader(of)
	if refused(shared.Validate()) || refused(b.Validate()) {
		return
	}
	r.Reset(b)
	whole := r.Decode(0, rows, nil)
	if allocated := guardtest.AllocatedBytes() - before; allocated > 3*budgetBytes+slackBytes {
		t.Fatalf("decoding allocated %d bytes", allocated)
	}
	values := make([]types.Value, rows)
	for row := range values {
		values[row] = whole.Value(row)
	}
	if of.Kind == types.KindCategorical {
		for _, v := range values {
			_ = v.String() // looks up the label
		}
	}
	fresh, _ := OpenShared(of, sharedData) // whose dictionary is not decoded yet
	r.Reset(Open(of, data, rows, fresh))
	checkBlock(t, r, values)
}

func TestMeasuringAForgedBlockEnds(t *testing.T) {
	var w writer
	coded := func(param int, entries func()) {
		body := w.begin(dictionaryScheme, param)
		w.end(w.begin(packedScheme, 0))
		entries()
		w.end(body)
	}
	// The shared entries are codes into themselves, and so are the block's own, many times over.
	w.word(0)
	w.word(1)
	coded(0, func() {})
	shared, err := OpenShared(types.String, slices.Clone(w.out))
	if err != nil {
		t.Fatal(err)
	}
	var nest func(depth int)
	nest = func(depth int) {
		coded(min(depth, ownEntries), func() {
			if w.word(1); depth > 0 {
				nest(depth - 1)
			}
		})
	}
	w.out = nil
	nest(100)
	b := Open(types.String, w.out, 1, shared)
	if bytes := shared.DecodedBytes() + b.ScratchBytes() + b.RowBytes(); bytes > 1000 || !errors.Is(b.Validate(), fault.Corrupt) {
		t.Errorf("the headers announce %d bytes, and validation gives %v", bytes, b.Validate())
	}
}
