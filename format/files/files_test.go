package files

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// table is what a pass gave.
type table struct {
	schema  types.Schema
	rows    [][]types.Value
	retyped int
	summary []string
}

// String spells the schema and the rows, a line each.
func (t table) String() string {
	var names []string
	for _, f := range t.schema {
		names = append(names, f.Name+" "+f.Type.String())
	}
	lines := []string{strings.Join(names, "|")}
	for _, row := range t.rows {
		var cells []string
		for _, v := range row {
			cells = append(cells, v.String())
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n")
}

// save writes files, given as a name and then contents, into the current folder.
func save(t *testing.T, namesAndContents ...string) (paths []string) {
	t.Helper()
	for file := range slices.Chunk(namesAndContents, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file[0]), 0o755), os.WriteFile(file[0], []byte(file[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, file[0])
	}
	return paths
}

// load reads every column as a job does: with three workers, and again when
// the types widen. The budget is small, and so are the blocks.
func load(t *testing.T, paths []string, o format.Options, tests ...format.Test) (got table, err error) {
	t.Helper()
	o.Budget = memory.NewBudget(24 << 20)
	defer o.Budget.Close()
	s, err := Open(t.Context(), paths, o)
	if err != nil {
		return got, err
	}
	defer s.Close()
	for err = format.ErrRetyped; errors.Is(err, format.ErrRetyped); got.retyped++ {
		got.schema = s.Schema()
		r := format.Request{Workers: 3, Account: o.Budget.NewAccount("test"), Tests: tests}
		for i := range got.schema {
			r.Columns = append(r.Columns, i)
		}
		var c format.Cursor
		if c, err = s.Open(t.Context(), r); err == nil {
			ordered := &inOrder{Cursor: c}
			err = format.Drain(t.Context(), ordered, r.Workers, nil)
			got.rows = nil
			for _, rows := range ordered.morsels {
				got.rows = append(got.rows, *rows...)
			}
		}
		if held := o.Budget.Held(); held != 0 {
			t.Errorf("%d bytes are still held after a pass", held)
		}
	}
	got.retyped, got.summary = got.retyped-1, s.Summary()
	return got, err
}

// inOrder keeps the rows of each morsel apart.
type inOrder struct {
	format.Cursor
	mu      sync.Mutex
	morsels []*[][]types.Value
}

func (c *inOrder) Next() (format.Morsel, error) {
	morsel, err := c.Cursor.Next()
	if morsel == nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := new([][]types.Value)
	c.morsels = append(c.morsels, rows)
	return func(worker int, _ func(*vector.Batch) error) error {
		return morsel(worker, func(b *vector.Batch) error {
			for i := range b.Len {
				row := make([]types.Value, len(b.Columns))
				for column, v := range b.Columns {
					row[column] = v.Value(i)
				}
				*rows = append(*rows, row)
			}
			return nil
		})
	}, nil
}

// write spells a table in a format.
func write(t *testing.T, from table, o format.WriteOptions) string {
	t.Helper()
	var out bytes.Buffer
	o.Workers, o.Account = 2, memory.NewBudget(24<<20).NewAccount("test")
	w, err := NewWriter(&out, from.schema, o)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for rows := range slices.Chunk(from.rows, 1000) {
		b := &vector.Batch{Len: len(rows)}
		for column, f := range from.schema {
			var values []types.Value
			for _, row := range rows {
				values = append(values, row[column])
			}
			b.Columns = append(b.Columns, vector.Of(f.Type, values...))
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

// options sets each name=value.
func options(t *testing.T, settings string) (o format.Options) {
	t.Helper()
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		if err := o.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

// check compares what was read with want, which after "error: " is part of a message.
func check(t *testing.T, got table, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "error: "); fails {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("got %v and\n%.300s\nwant %s", err, got, want)
		}
	} else if err != nil || got.String() != want {
		t.Errorf("got %v and\n%.600s\nwant\n%.600s", err, got, want)
	}
}

func TestFilesUniteByName(t *testing.T) {
	t.Chdir(t.TempDir())
	stored := table{schema: types.Schema{{Name: "id", Type: types.Int32}, {Name: "price", Type: types.Decimal(4, 1)}},
		rows: [][]types.Value{{types.IntOf(types.Int32, 4), types.IntOf(types.Decimal(4, 1), 15)}}}
	save(t, "sales/year=2024/a.csv", "id,code,price\n1,7,2.25\n", "sales/year=2025/b.csv", "Code;ID;price\nx;2;1,5\n",
		"sales/year=2025/c.jsonl", `{"id":3,"new":true}`, "sales/year=2026/d.parquet", write(t, stored, format.WriteOptions{Format: "parquet"}),
		"sales/_SUCCESS", "", "sales/.hidden.csv", "junk")
	got, err := load(t, []string{"sales", "sales/**/a.csv"}, format.Options{})
	check(t, got, err, "id BIGINT|code VARCHAR|price DECIMAL(18,2)|new BOOLEAN|year BIGINT\n"+
		"1|7|2.25|NULL|2024\n2|x|1.50|NULL|2025\n3|NULL|NULL|true|2025\n4|NULL|1.50|NULL|2026")

	got, err = load(t, []string{"sales/*/a.*"}, format.Options{Filename: true, NoPartitions: true})
	check(t, got, err, "id BIGINT|code BIGINT|price DECIMAL(18,2)|filename VARCHAR\n1|7|2.25|"+filepath.FromSlash("sales/year=2024/a.csv"))
	got, err = load(t, []string{"sales/*.tsv"}, format.Options{})
	check(t, got, err, "error: matches no file")
}

func TestPipesAndCompression(t *testing.T) {
	t.Chdir(t.TempDir())
	want := table{schema: types.Schema{{Name: "n", Type: types.Int64}, {Name: "s", Type: types.String}}}
	for i := range 40_000 {
		want.rows = append(want.rows, []types.Value{types.IntOf(types.Int64, int64(i)), types.TextOf(types.String, "x")})
	}
	for _, o := range []format.WriteOptions{{Format: "csv"}, {Format: "tsv", Compression: "gzip"}, {Format: "jsonl", Compression: "zstd"},
		{Format: "parquet", Compression: "zstd"}, {Format: "arrow"}} {
		text := write(t, want, o)
		got, err := load(t, []string{"-"}, format.Options{Stdin: strings.NewReader(text), TempDir: "."})
		if check(t, got, err, want.String()); o.Format != "csv" {
			got, err = load(t, save(t, "cut", text[:len(text)-9]), format.Options{})
			check(t, got, err, "error: cut: ")
		}
	}
}
