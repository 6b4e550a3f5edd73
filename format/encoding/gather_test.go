package encoding

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func TestTextBufferKeepsRowsOfEveryForm(t *testing.T) {
	rng, b := rand.New(rand.NewPCG(1, 2)), NewTextBuffer(types.String, true)
	var scratch TextScratch
	forms := map[vector.Form]bool{}
	for block := range 40 {
		var want []string
		distinct := []int{3, 1 << 30}[block/10%2]
		for range 4 {
			values := make([]types.Value, 1+rng.IntN(600))
			for i := range values {
				if values[i] = types.TextOf(types.String, fmt.Sprint(rng.IntN(distinct))); rng.IntN(20) == 0 {
					values[i] = types.NullOf(types.String)
				}
			}
			v := vector.Of(types.String, values...)
			switch rng.IntN(8) {
			case 0:
				v.SetConstant(values[0], 9)
			case 1, 2:
				entries := &vector.Dictionary{Values: v}
				v = vector.New(types.String)
				for i := range vector.Make[uint16](v, 100) {
					vector.Lanes[uint16](v)[i] = uint16(rng.IntN(len(values)))
				}
				v.Encode(entries)
			}
			for range 1 + rng.IntN(10)/9 {
				b.Append(v, &scratch)
				for row := range v.Len {
					want = append(want, v.Value(row).String())
				}
			}
		}
		got := b.Vector()
		if forms[got.Form] = true; got.Len != len(want) {
			t.Fatalf("block %d has %d rows, want %d", block, got.Len, len(want))
		}
		for row, text := range want {
			if got.Value(row).String() != text {
				t.Fatalf("block %d row %d is %v, want %s", block, row, got.Value(row), text)
			}
		}
		b.Reset()
	}
	if !forms[vector.Flat] || !forms[vector.Coded] {
		t.Errorf("the forms were only %v", forms)
	}
}

func TestSpellingGivesEachRowBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	words := []string{"quick ", "deposits ", "\x00\x00", "\xff\xff\xff", "https://example.org/", "é", "7"}
	var rows texts
	for range 3000 {
		var row strings.Builder
		for range []int{0, 3, 9, 9, 9, 300}[rng.IntN(6)] {
			row.WriteString(words[rng.IntN(len(words))])
		}
		rows.add(row.String())
	}
	rows.add(strings.Repeat("long ", groupBytes))
	rows.add("")
	var w writer
	m := w.train(&rows, len(rows.bytes), defaultSharedBytes)
	if w.spell(&rows, m); 8*len(w.codes) > len(rows.bytes) {
		t.Errorf("%d bytes took %d codes", len(rows.bytes), len(w.codes))
	}
	start := int64(0)
	for row, end := range w.numbers {
		var text []byte
		for _, code := range w.codes[start:end] {
			var token [maxTokenBytes]byte
			text = append(text, token[:m.put(token[:], code)]...)
		}
		if start = end; string(text) != rows.at(row) {
			t.Fatalf("row %d is %q, want %q", row, text, rows.at(row))
		}
	}
}
