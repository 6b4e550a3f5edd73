package rows

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vector/vectortest"
)

func randomColumns(r *rand.Rand, n int) (columns []Column, vectors []*vector.Vector, values [][]types.Value) {
	for range 1 + r.IntN(6) {
		c := Column{Type: vectortest.Types[r.IntN(len(vectortest.Types))]}
		v, list := vectortest.Vector(r, c.Type, n)
		if r.IntN(3) > 0 {
			c.Bounds = types.BoundsOf(list[0])
			for _, value := range list {
				c.Bounds = c.Bounds.Union(types.BoundsOf(value))
			}
			c.Intern = c.Bounds.Distinct > 0 && r.IntN(2) == 0
		}
		columns, vectors, values = append(columns, c), append(vectors, v), append(values, list)
	}
	return columns, vectors, values
}

func TestRowsSurviveAPage(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 500 {
		n := 1 + r.IntN(150)
		columns, vectors, values := randomColumns(r, n)
		format := newFormat(columns, round%2 == 0)
		packed := format.NewPacker().Pack(vectors, n)

		page := make([]byte, 1+n*format.Shape.FixedBytes()+packed.TextBytes())
		at, offset := make([]Row, n), 0
		for i, size := range packed.Sizes(nil) {
			at[i], offset = RowAt(page, offset), offset+size
		}
		packed.Store(at)
		clear(at)
		format.Shape.Walk(at, RowAt(page, 0))
		var loaded Packed
		loaded.Load(format.Shape, at)

		for i, v := range format.NewUnpacker().Unpack(&loaded) {
			if row := vectortest.Mismatch(v, values[i]); row >= 0 {
				t.Fatalf("round %d: %+v differs at row %d", round, columns[i], row)
			}
		}
		runtime.KeepAlive(page)
	}
}

func TestKeysPackAlikeExactlyWhenEqual(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for round := range 200 {
		const n = 40
		columns, vectors, values := randomColumns(r, n)
		packed := NewKeyFormat(columns).NewPacker().Pack(vectors, n)
		hashes := packed.Hash(nil, 7)
		for i := range n {
			for j := range i {
				same := true
				for _, column := range values {
					same = same && types.Compare(column[i], column[j]) == 0
				}
				if packed.Equal(i, packed, j) != same || same != (hashes[i] == hashes[j]) {
					t.Fatalf("round %d: rows %d and %d, equal: %v", round, i, j, same)
				}
			}
		}
	}
}

func TestNegativeZeroIsKeptUnlessAKey(t *testing.T) {
	columns := []Column{{Type: types.Float64}}
	zeros := []*vector.Vector{vector.Of(types.Float64, types.FloatOf(types.Float64, 0), types.FloatOf(types.Float64, math.Copysign(0, -1)))}
	if p := NewKeyFormat(columns).NewPacker().Pack(zeros, 2); !p.Equal(0, p, 1) {
		t.Error("as keys, 0 and -0 differ")
	}
	if p := NewFormat(columns).NewPacker().Pack(zeros, 2); p.Equal(0, p, 1) {
		t.Error("a carried -0 lost its sign")
	}
}

func TestPackedEntriesAreBoundedOverAllColumns(t *testing.T) {
	const entries, fields = vector.MaxRows, 2 * maxPackedEntries / vector.MaxRows
	texts := vector.New(types.String)
	texts.MakeStrings(entries)[7] = "seven"
	v := vector.New(types.String)
	codes := vector.Make[uint16](v, entries)
	for i := range codes {
		codes[i] = uint16(i)
	}
	v.Encode(&vector.Dictionary{Values: texts})
	format := NewFormat(slices.Repeat([]Column{{Type: types.String, Bounds: types.Bounds{MaxBytes: 5}}}, fields))
	packer, held := format.NewPacker(), 0
	for i, column := range format.NewUnpacker().Unpack(packer.Pack(slices.Repeat([]*vector.Vector{v}, fields), entries)) {
		if held += len(packer.entries[i].low); column.Value(7).Text != "seven" {
			t.Errorf("column %d has %s", i, column.Value(7))
		}
	}
	if held == 0 || held > maxPackedEntries {
		t.Errorf("the packer holds %d entries", held)
	}
}
