package display

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/mattn/go-runewidth"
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

func TestTerminalKeepsACharacterSplitBetweenWrites(t *testing.T) {
	var out strings.Builder
	terminal := &Terminal{Out: &out}
	for _, b := range []byte("上\t\u009b\x1b\n") {
		if _, err := terminal.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "上\t\\u009b\\x1b\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// shown writes a table a row at a time. A text is NULL where it is empty.
func shown(t *testing.T, screen Screen, schema types.Schema, rows ...[]string) string {
	var out strings.Builder
	w := NewWriter(&Terminal{Out: &out, Screen: screen}, schema, false)
	for _, row := range rows {
		b := &vector.Batch{Len: 1}
		for i, text := range row {
			value := types.TextOf(types.String, text)
			value.Valid = text != ""
			if number, err := strconv.ParseInt(text, 10, 64); err == nil {
				value = types.Value{Type: types.Int64, Valid: true, Int: types.Wide(number)}
			}
			b.Columns = append(b.Columns, vector.Of(schema[i].Type, value))
		}
		if err := w.Write(b); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestATableIsCutInTheMiddle(t *testing.T) {
	schema := types.Schema{{Name: "city", Type: types.String}, {Name: "n", Type: types.Int64}}
	got := shown(t, Screen{Width: 24, MaxRows: 4}, schema,
		[]string{"東京都千代田区丸の内一丁目", "1"}, []string{"NULL", "22"}, []string{"unseen", "3"}, []string{"", "4"}, []string{"a\x1b", "5"})
	want := `city                   n
VARCHAR           BIGINT
────────────────  ──────
東京都千代田区…        1
"NULL"                22
⋮                      ⋮
NULL                   4
a\x1b                  5
(5 rows, 4 shown)
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEveryWidthHoldsTheTableAndCutsNoNumber(t *testing.T) {
	const number = "1234567890123456789"
	schema, row := types.Schema{{Name: "n", Type: types.Int64}}, []string{number}
	for i := range 9 {
		schema, row = append(schema, types.Field{Name: fmt.Sprint("c", i), Type: types.String}), append(row, strings.Repeat("上x", 2*i))
	}
	for width := 32; width < 260; width++ {
		table := shown(t, Screen{Width: width}, schema, row)
		for line := range strings.Lines(table) {
			if runewidth.StringWidth(line) > width || !strings.Contains(table, number) {
				t.Fatalf("at width %d:\n%s", width, table)
			}
		}
		if names, _, _ := strings.Cut(table, "\n"); strings.Count(names, "c") < 9 != strings.Contains(table, "10 columns") {
			t.Fatalf("at width %d, columns are left out without a word:\n%s", width, table)
		}
	}
}
