package scan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/scan"
)

// Whatever is skipped, mapped, merged or split, a scan gives the rows that pass,
// in order.
func TestScanAgreesWithModel(t *testing.T) {
	m := randomModel(rand.New(rand.NewPCG(1, 1)), 20_011)
	oneChunk, smallChunks := tempDataset(t), tempDataset(t)
	write(t, oneChunk, m.schema, dataset.WriteOptions{}, m.batch())
	write(t, smallChunks, m.schema, dataset.WriteOptions{ChunkRows: 1000, FileChunks: 3}, m.batch())
	roomy, tight := newBudget(t, 1<<30), newBudget(t, 3<<20)
	tables := []struct {
		scan.Table
		budget *memory.Budget
	}{
		{open(t, oneChunk, roomy), roomy}, {open(t, oneChunk, tight), tight},
		{open(t, smallChunks, roomy), roomy}, {scan.Memory(m.schema, m.batch()), roomy},
	}
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 2))
		r, want, optional := randomRequest(rng, m)
		for i, table := range tables {
			r.Account = table.budget.NewAccount("scan")
			got := map[int][]int{}
			err := run(t, table, r, func(morsel int, b *vector.Batch) {
				if limit := r.Settings.BatchRows; b.Len == 0 || b.Len > vector.MaxRows || limit > 0 && b.Len > limit {
					t.Errorf("seed %d, table %d: a batch has %d rows", seed, i, b.Len)
				}
				for at := range b.Len {
					row := int(b.Columns[0].Value(at).Int.Int64())
					got[morsel] = append(got[morsel], row)
					for c, column := range r.Columns[1:] {
						if v := b.Columns[c+1].Value(at); types.Compare(v, m.columns[column][row]) != 0 {
							t.Errorf("seed %d, table %d: row %d of column %d is %v, want %v", seed, i, row, column, v, m.columns[column][row])
							return
						}
					}
				}
			})
			var rows []int
			for morsel := range 32 {
				rows = append(rows, got[morsel]...)
			}
			rows = slices.DeleteFunc(rows, func(row int) bool { return optional[row] })
			if err != nil || t.Failed() || !slices.Equal(rows, want) {
				t.Fatalf("seed %d, table %d: got %d rows and %v, want %d rows", seed, i, len(rows), err, len(want))
			}
		}
	}
}

// randomRequest gives a request, the rows that it must give, and those that it
// may give because only a Live test rejects them.
func randomRequest(rng *rand.Rand, m model) (r scan.Request, want []int, optional []bool) {
	r = scan.Request{Columns: []int{0}, Workers: 1 + rng.IntN(2)}
	r.Settings = tuning.Settings{NoPruning: rng.IntN(6) == 0, BatchRows: []int{0, 0, 7, 100, 3000}[rng.IntN(5)]}
	for range rng.IntN(3) {
		r.Columns = append(r.Columns, rng.IntN(len(m.schema)))
	}
	rejected, optional := make([]bool, len(m.columns[0])), make([]bool, len(m.columns[0]))
	for range rng.IntN(4) {
		column, kind := rng.IntN(len(m.schema)-1), rng.IntN(5)
		test, fails := randomTest(rng, m.columns[column], true), rejected
		switch kind {
		case 0:
			live := new(predicate.Live)
			live.Store(test)
			r.Live, fails = append(r.Live, scan.Live{Column: column, Test: live}), optional
		case 1, 2:
			scratch := make([]predicate.Scratch, r.Workers)
			r.Filters = append(r.Filters, scan.Filter{Columns: []int{column}, Select: func(worker int, b *vector.Batch, mask vector.Mask) error {
				test.Apply(b.Columns[0], mask, &scratch[worker])
				return nil
			}})
		default:
			r.Tests = append(r.Tests, scan.Test{Column: column, Test: test})
		}
		for row := range fails {
			fails[row] = fails[row] || !passes(test, &m.columns[column][row])
		}
	}
	for row := range rejected {
		if optional[row] = optional[row] && !rejected[row]; !rejected[row] && !optional[row] {
			want = append(want, row)
		}
	}
	return r, want, optional
}

// numbers gives a batch of the row numbers, and of noise that does not compress.
func numbers(rows int) (types.Schema, *vector.Batch) {
	b := vector.NewBatch([]types.Type{types.Int64, types.Int64})
	b.Len = rows
	rng := rand.New(rand.NewPCG(3, 3))
	ids, noise := vector.Make[int64](b.Columns[0], rows), vector.Make[int64](b.Columns[1], rows)
	for i := range ids {
		ids[i], noise[i] = int64(i), rng.Int64()
	}
	return types.Schema{{Name: "id", Type: types.Int64}, {Name: "noise", Type: types.Int64}}, b
}

func between(column int, lo, hi int64) scan.Test {
	return scan.Test{Column: column, Test: &predicate.Test{Low: types.IntOf(types.Int64, lo), High: types.IntOf(types.Int64, hi)}}
}

func TestCountersAndStats(t *testing.T) {
	path, budget := tempDataset(t), newBudget(t, 1<<30)
	schema, b := numbers(10_000)
	write(t, path, schema, dataset.WriteOptions{ChunkRows: 100, FileChunks: 30}, b)
	table := open(t, path, budget)

	var counters scan.Counters
	rows := 0
	r := scan.Request{Tests: []scan.Test{between(0, 2950, 3049)}, Account: budget.NewAccount("scan"), Counters: &counters}
	if err := run(t, table, r, func(_ int, b *vector.Batch) { rows += b.Len }); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rows, counters.Chunks.Load(), counters.Skipped.Load(), counters.Finished.Load()); got != "100 100 98 100" {
		t.Errorf("rows, chunks, skipped and finished are %s", got)
	}
	id, noise := table.Stats(0), table.Stats(1)
	if id.Bounds != (types.Bounds{NotNull: true, Ranged: true, Max: 9999, Ascending: true}) || !id.Unique || !id.Exact || id.Sum != types.Wide(49_995_000) {
		t.Errorf("id has %+v", id)
	}
	if noise.Bounds.Ascending || noise.Unique || noise.Distinct < 9300 {
		t.Errorf("noise has %+v", noise)
	}

	write(t, path, schema, dataset.WriteOptions{Mode: dataset.Append}, b)
	if id := open(t, path, budget).Stats(0); id.Bounds.Ascending || id.Unique || id.Distinct > 10_000 {
		t.Errorf("appended to itself, id has %+v", id)
	}
}

func TestOldFilesReadInWidenedTypes(t *testing.T) {
	path, budget := tempDataset(t), newBudget(t, 1<<30)
	appendRows := func(schema types.Schema, rows ...string) {
		m := model{schema, make([][]types.Value, len(schema))}
		for _, row := range rows {
			for i, text := range strings.Split(row, ",") {
				v, _ := types.Parse(schema[i].Type, text)
				if text == "" {
					v = types.NullOf(schema[i].Type)
				}
				m.columns[i] = append(m.columns[i], v)
			}
		}
		write(t, path, schema, dataset.WriteOptions{Mode: dataset.Append}, m.batch())
	}
	field := func(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }
	appendRows(types.Schema{field("n", types.Int8), field("price", types.Int64), field("note", types.Null)}, "1,5,", "2,,", "3,-7,")
	appendRows(types.Schema{field("NOTE", types.String), field("price", types.Decimal(4, 2)), field("n", types.Uint8), field("day", types.Date)}, "hi,5.25,200,2026-03-01")
	appendRows(types.Schema{field("n", types.Int8)}, "4")

	table := open(t, path, budget)
	if got, want := fmt.Sprint(table.Schema()), "[{n SMALLINT} {price DECIMAL(21,2)} {note VARCHAR} {day DATE}]"; got != want {
		t.Fatalf("the schema is %s, want %s", got, want)
	}
	if price := table.Stats(1); fmt.Sprint(price.Min, price.Max, price.Sum, price.Nulls) != "-7.00 5.25 325 2" {
		t.Errorf("price has %+v", price)
	}
	for want, tests := range map[string][]scan.Test{
		"[1 5.00 NULL NULL][2 NULL NULL NULL][3 -7.00 NULL NULL][200 5.25 hi 2026-03-01][4 NULL NULL NULL]": nil,
		"[1 5.00 NULL NULL][200 5.25 hi 2026-03-01]":                                                        {between(1, 500, 525)},
		"[3 -7.00 NULL NULL][4 NULL NULL NULL]":                                                             {between(0, 3, 300), {Column: 3, Test: &predicate.Test{Nulls: true, NoValues: true}}},
	} {
		for _, noPruning := range []bool{false, true} {
			got := ""
			r := scan.Request{Columns: []int{0, 1, 2, 3}, Tests: tests, Account: budget.NewAccount("scan"), Settings: tuning.Settings{NoPruning: noPruning}}
			err := run(t, table, r, func(_ int, b *vector.Batch) {
				for row := range b.Len {
					got += fmt.Sprint([]types.Value{b.Columns[0].Value(row), b.Columns[1].Value(row), b.Columns[2].Value(row), b.Columns[3].Value(row)})
				}
			})
			if got != want || err != nil {
				t.Errorf("got %s and %v, want %s", got, err, want)
			}
		}
	}
}

func TestMappedPagesCountAndYield(t *testing.T) {
	path := tempDataset(t)
	schema, b := numbers(1 << 20)
	write(t, path, schema, dataset.WriteOptions{}, b)
	for limit, wantMapped := range map[int64]bool{64 << 20: true, 8 << 20: false} {
		budget := newBudget(t, limit)
		table, account := open(t, path, budget), budget.NewAccount("scan")
		for range 2 {
			if err := run(t, table, scan.Request{Columns: []int{1}, Workers: 2, Account: account}, func(int, *vector.Batch) {}); err != nil {
				t.Fatal(err)
			}
			if held := budget.Held(); (held >= 4*vfs.GranuleBytes) != wantMapped {
				t.Errorf("with a limit of %d, %d bytes are held after the scan", limit, held)
			}
			if err := account.Reserve(limit); err != nil {
				t.Errorf("what is cached does not yield: %v", err)
			}
			account.Close()
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	schema, b := numbers(100_000)
	for name, damage := range map[string]func(file *os.File) error{
		`chunk 0, column "noise"`: func(file *os.File) error { _, err := file.WriteAt([]byte("damage"), 300_000); return err },
		"cut short":               func(file *os.File) error { return file.Truncate(4096) },
	} {
		for _, limit := range []int64{1 << 30, 3 << 20} {
			path, budget := tempDataset(t), newBudget(t, limit)
			write(t, path, schema, dataset.WriteOptions{}, b)
			table := open(t, path, budget)
			r := scan.Request{Columns: []int{0}, Tests: []scan.Test{between(1, 0, 1<<62)}, Account: budget.NewAccount("scan")}
			_ = must(table.Open(t.Context(), r)).Close() // leaves the file open, with no block verified
			file := must(os.OpenFile(must(filepath.Glob(filepath.Join(path, "data", "*")))[0], os.O_RDWR, 0))
			if err := errors.Join(damage(file), file.Close()); err != nil {
				t.Fatal(err)
			}
			if err := run(t, table, r, func(int, *vector.Batch) {}); !errors.Is(err, fault.Corrupt) || !strings.Contains(err.Error(), name) {
				t.Errorf("with a limit of %d, got %v, want %s", limit, err, name)
			}
		}
	}
}

func TestWarmMorselsDoNotAllocate(t *testing.T) {
	path, budget := tempDataset(t), newBudget(t, 1<<30)
	schema, b := numbers(1 << 19)
	write(t, path, schema, dataset.WriteOptions{ChunkRows: 1 << 14}, b)
	r := scan.Request{Columns: []int{0, 1}, Tests: []scan.Test{between(1, 0, 1<<62)}, Account: budget.NewAccount("scan")}
	table := open(t, path, budget)
	if err := run(t, table, r, func(int, *vector.Batch) {}); err != nil {
		t.Fatal(err)
	}
	cursor := must(table.Open(t.Context(), r))
	defer cursor.Close()
	allocations := testing.AllocsPerRun(30, func() {
		if err := must(cursor.Next())(0, func(*vector.Batch) error { return nil }); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 1 {
		t.Errorf("a chunk takes %v allocations, want only that of its morsel", allocations)
	}
}

func TestCutoff(t *testing.T) {
	path, budget := tempDataset(t), newBudget(t, 1<<30)
	schema, b := numbers(10_000)
	write(t, path, schema, dataset.WriteOptions{ChunkRows: 100}, b)
	table := open(t, path, budget)
	for _, c := range []struct {
		column     int
		descending bool
		k          int64
		tests      []scan.Test
		want       string
	}{
		{0, true, 3, nil, "9997"}, {0, true, 4, nil, "9960"}, {0, false, 100, nil, "624"}, {0, true, 1000, nil, "NULL"},
		{0, true, 3, []scan.Test{between(0, 0, 9900)}, "9375"}, {1, true, 100, nil, "NULL"},
	} {
		r := scan.Request{Tests: c.tests, Account: budget.NewAccount("scan")}
		if got := scan.Cutoff(t.Context(), table, r, c.column, c.descending, c.k); got.String() != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

// A writer keeps texts coded for as long as they come so, whatever dictionaries
// they come with.
func TestCodedTextsAreWritten(t *testing.T) {
	rng, schema := rand.New(rand.NewPCG(4, 4)), types.Schema{{Name: "text", Type: types.String}}
	var batches []*vector.Batch
	var dict *vector.Dictionary
	var want, got []string
	for i := range 200 {
		if i%3 == 0 {
			dict = &vector.Dictionary{Values: vector.Of(types.String, types.TextOf(types.String, fmt.Sprint(i)), types.TextOf(types.String, ""), types.NullOf(types.String))}
		}
		v := vector.New(types.String)
		for row := range vector.Make[uint8](v, 1+rng.IntN(100)) {
			vector.Lanes[uint8](v)[row] = uint8(rng.IntN(2 + i/100))
		}
		if v.Encode(dict); rng.IntN(9) == 0 {
			v.SetNull(0)
		}
		if rng.IntN(12) == 0 {
			v = v.Clone()
		}
		for row := range v.Len {
			want = append(want, v.Value(row).String())
		}
		batches = append(batches, &vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
	}
	path, budget := tempDataset(t), newBudget(t, 1<<30)
	write(t, path, schema, dataset.WriteOptions{ChunkRows: 300}, batches...)
	err := run(t, open(t, path, budget), scan.Request{Columns: []int{0}, Account: budget.NewAccount("scan")}, func(_ int, b *vector.Batch) {
		for row := range b.Len {
			got = append(got, b.Columns[0].Value(row).String())
		}
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got other rows than were written, and %v", err)
	}
}
