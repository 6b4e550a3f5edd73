package scan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/scan"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newBudget gives a budget that must be empty when the test ends.
func newBudget(t testing.TB, limit int64) *memory.Budget {
	budget := memory.NewBudget(limit)
	t.Cleanup(func() {
		if held := budget.Held(); held != 0 {
			t.Errorf("%d bytes are still held", held)
		}
		budget.Close()
	})
	return budget
}

func write(t testing.TB, path string, schema types.Schema, o dataset.WriteOptions, batches ...*vector.Batch) {
	t.Helper()
	o.Workers, o.Account = 2, newBudget(t, 1<<30).NewAccount("writer")
	w := must(dataset.Create(t.Context(), path, schema, o))
	defer w.Close()
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
}

func tempDataset(t testing.TB) string { return filepath.Join(t.TempDir(), "t.colpack") }

func open(t testing.TB, path string, budget *memory.Budget) scan.Table {
	store := dataset.NewStore(budget)
	snapshot := must(store.Open(vfs.FS{}, path))
	t.Cleanup(func() { _, _ = snapshot.Close(), store.Close() })
	return scan.Dataset(snapshot)
}

// run scans on r.Workers goroutines, and shows visit each batch with the number
// of its morsel.
func run(t testing.TB, table scan.Table, r scan.Request, visit func(morsel int, b *vector.Batch)) error {
	cursor, err := table.Open(t.Context(), r)
	if err != nil {
		return err
	}
	defer cursor.Close()
	var group errgroup.Group
	var mu sync.Mutex
	started := 0
	for worker := range max(r.Workers, 1) {
		group.Go(func() (err error) {
			debug.SetPanicOnFault(true)
			defer fault.Recover(&err)
			for err == nil {
				mu.Lock()
				morsel, nextErr := cursor.Next()
				number := started
				started++
				mu.Unlock()
				if morsel == nil {
					return nextErr
				}
				err = morsel(worker, func(b *vector.Batch) error {
					mu.Lock()
					defer mu.Unlock()
					visit(number, b)
					return nil
				})
			}
			return err
		})
	}
	return group.Wait()
}

// model is a table as plain values, a slice for each column.
type model struct {
	schema  types.Schema
	columns [][]types.Value
}

func (m model) batch() *vector.Batch {
	b := &vector.Batch{Len: len(m.columns[0])}
	for i, f := range m.schema {
		b.Columns = append(b.Columns, vector.Of(f.Type, m.columns[i]...))
	}
	return b
}

var longPrefix = strings.Repeat("x", 30)

// randomModel has a row number, then columns that are clustered enough for zone
// maps to matter, and full of awkward values.
func randomModel(rng *rand.Rand, rows int) model {
	floats := []float64{math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 0.25, 1e300, math.Inf(1), math.NaN()}
	wide, tags := types.Decimal(38, 2), types.List(types.String)
	drift := func(row, period, spread int) int { return row/period + rng.IntN(spread) }
	makers := []func(row int) types.Value{
		func(row int) types.Value { return types.IntOf(types.Int64, int64(row)) },
		func(row int) types.Value { return types.IntOf(types.Date, int64(drift(row, 900, 3))-5) },
		func(int) types.Value { return types.IntOf(types.Int64, int64(rng.Uint64())>>rng.IntN(64)) },
		func(row int) types.Value {
			return types.FloatOf(types.Float64, floats[drift(row, 2500, 2)%len(floats)])
		},
		func(row int) types.Value {
			return types.TextOf(types.String, fmt.Sprint(longPrefix, drift(row, 70, 4)))
		},
		func(row int) types.Value {
			return types.TextOf(types.String, strings.Repeat("\x00", drift(row, 5000, 2)))
		},
		func(row int) types.Value {
			return types.WideOf(wide, types.Pow10(row/6000*10).Mul(types.Wide(rng.Int64N(9)-4)))
		},
		func(row int) types.Value {
			return types.NestedOf(tags, slices.Repeat([]types.Value{types.TextOf(types.String, fmt.Sprint(row%7))}, row%3))
		},
	}
	var m model
	for i, maker := range makers {
		values := make([]types.Value, rows)
		for row := range values {
			values[row] = maker(row)
			// Each column has a stretch of NULLs, and one with a few.
			if stretch := (row/4100 + i) % 6; i > 0 && (stretch == 0 || stretch == 3 && rng.IntN(9) == 0) {
				values[row] = types.NullOf(values[row].Type)
			}
		}
		m.schema, m.columns = append(m.schema, types.Field{Name: fmt.Sprint("c", i), Type: values[0].Type}), append(m.columns, values)
	}
	return m
}

// randomTest makes a test from values that occur. With inexact, it may have a
// Bloom filter.
func randomTest(rng *rand.Rand, values []types.Value, inexact bool) *predicate.Test {
	pick := func() types.Value { return values[rng.IntN(len(values))] }
	var some []types.Value
	for range 1 + rng.IntN(40) {
		if v := pick(); v.Valid {
			some = append(some, v)
		}
	}
	slices.SortFunc(some, types.Compare)
	t := &predicate.Test{Nulls: rng.IntN(4) == 0, NoValues: rng.IntN(20) == 0}
	exact := len(some) > 0 && values[0].Type.Class() == types.Exact && some[0].Int.IsInt64()
	switch kind := rng.IntN(8); {
	case kind == 0:
		t.Set = some
	case kind == 1 && exact:
		t.Bitmap, t.BitmapBase = []uint64{rng.Uint64() | 1, 0, rng.Uint64()}, some[0].Int.Int64()
	case kind == 2 && exact && inexact:
		t.Bloom, t.BloomSeed = make([]uint64, 4), rng.Uint64()
		kernels.BloomAdd(t.Bloom, []uint64{kernels.HashOne(some[0].Int.Int64(), t.BloomSeed)})
	case kind == 3:
		t.Low = pick()
		t.High = t.Low
	case kind == 4:
		t.Low, t.LowOpen = pick(), rng.IntN(2) == 0
	case kind == 5:
		t.High, t.HighOpen = pick(), rng.IntN(2) == 0
	default:
		t.Low, t.LowOpen, t.High, t.HighOpen = pick(), rng.IntN(2) == 0, pick(), rng.IntN(2) == 0
	}
	return t
}

// passes is the specification of a test.
func passes(t *predicate.Test, v *types.Value) bool {
	if !v.Valid || t.NoValues {
		return !v.Valid && t.Nulls
	}
	if order := types.Compare(*v, t.Low); t.Low.Valid && (order < 0 || order == 0 && t.LowOpen) {
		return false
	}
	if order := types.Compare(*v, t.High); t.High.Valid && (order > 0 || order == 0 && t.HighOpen) {
		return false
	}
	if _, found := slices.BinarySearchFunc(t.Set, *v, types.Compare); t.Set != nil && !found {
		return false
	}
	if t.Bitmap != nil {
		bit := v.Int.Sub(types.Wide(t.BitmapBase))
		return bit.Hi == 0 && bit.Lo < uint64(64*len(t.Bitmap)) && vector.Mask(t.Bitmap).Has(int(bit.Lo))
	}
	if t.Bloom != nil {
		mask := []uint64{1}
		kernels.InBloom(mask, []uint64{kernels.HashOne(v.Int.Int64(), t.BloomSeed)}, t.Bloom)
		return v.Int.IsInt64() && mask[0] == 1
	}
	return true
}
