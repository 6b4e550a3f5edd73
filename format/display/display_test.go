package display

import (
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"crème 上三":          "crème 上三",
		"a\x1b[2J\r\n":      `a\x1b[2J\r\n`,
		"\u009b\u202eright": `\u009b\u202eright`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestALongTableStreamsAndCutsNothing(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, types.Schema{{Name: "text", Type: types.String}}, false)
	wide := strings.Repeat("x", measuredBytes)
	for _, text := range []string{wide, "last"} {
		b := &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Of(types.String, types.TextOf(types.String, text))}}
		if err := w.Write(b); err != nil || !strings.HasSuffix(out.String(), "\n"+text+"\n") {
			t.Fatalf("a row of %d bytes was held back or cut: %v", len(text), err)
		}
	}
	if err := w.Commit(); err != nil || !strings.HasSuffix(out.String(), "(2 rows)\n") {
		t.Errorf("the table has no count: %v", err)
	}
}
