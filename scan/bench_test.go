package scan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// BenchmarkRanges is for profiling: three ranges that no zone map answers, and
// two columns of the 2% of rows that pass.
func BenchmarkRanges(b *testing.B) {
	const chunks = 92
	var schema types.Schema
	rng, rows := rand.New(rand.NewPCG(1, 1)), &vector.Batch{Len: 1 << 16}
	for i, values := range []int64{2526, 11, 50, 10_000_000} {
		v := vector.New(types.Int64)
		lanes := vector.Make[int64](v, rows.Len)
		for row := range lanes {
			lanes[row] = rng.Int64N(values)
		}
		schema, rows.Columns = append(schema, types.Field{Name: "abcd"[i : i+1], Type: v.Type}), append(rows.Columns, v)
	}
	path, budget := tempDataset(b), newBudget(b, 1<<30)
	write(b, path, schema, dataset.WriteOptions{}, slices.Repeat([]*vector.Batch{rows}, chunks)...)
	table := open(b, path, budget)
	r := scan.Request{
		Columns: []int{1, 3}, Tests: []scan.Test{between(0, 730, 1094), between(1, 5, 7), between(2, 0, 22)},
		Account: budget.NewAccount("scan"),
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := run(b, table, r, func(int, *vector.Batch) {}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*chunks), "µs/chunk")
}
