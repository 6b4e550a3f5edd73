package optimize

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// readings passes for a billion rows: a group g, and values n and x that hardly repeat.
// The range that it gives for x is too narrow, as a guess may be.
type readings struct{ scan.Table }

func (readings) Rows() (int64, bool) { return 1e9, false }

func (r readings) Stats(column int) scan.Stats {
	s := r.Table.Stats(column)
	if s.Distinct = []float64{5, 1e9, 1e9}[column]; column == 2 {
		s.Min, s.Max = types.FloatOf(types.Float64, -1), types.FloatOf(types.Float64, 900)
	}
	return s
}

func newReadings(r *rand.Rand, rows int) catalog {
	schema := types.Schema{{Name: "g", Type: types.Int64}, {Name: "n", Type: types.Int64}, {Name: "x", Type: types.Float64}}
	values := make([][]types.Value, len(schema))
	for range rows {
		group, x := r.Int64N(5), 1000*math.Pow(r.Float64(), 4)-2
		row := []types.Value{types.IntOf(types.Int64, group), types.IntOf(types.Int64, int64(x)*1e7), types.FloatOf(types.Float64, x)}
		if r.IntN(20) == 0 {
			row[2].Float = []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0}[r.IntN(4)]
		}
		for c := range row {
			if r.IntN(10) == 0 || c > 0 && group == 4 {
				row[c] = types.NullOf(row[c].Type)
			}
			values[c] = append(values[c], row[c])
		}
	}
	batch := &vector.Batch{Len: rows}
	for c, field := range schema {
		batch.Columns = append(batch.Columns, vector.Of(field.Type, values[c]...))
	}
	return catalog{"t": readings{scan.Memory(schema, batch)}}
}

func TestQuantilesOfBandsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, rows := range []int{20, 100, 3000} {
		tables := newReadings(r, rows)
		for _, text := range []string{
			"select median(%s) from t",
			"select median(%s) from t where g > n + 1e12::bigint",
			"select g, quantile_cont(%[1]s, [0, 0.001, 0.37, 1]), quantile_disc(%[1]s, -0.2) from t group by g",
			"select g, quantile_disc(%s, 0.99), count(*), arg_min(g, n) from t group by g",
		} {
			for _, column := range []string{"n", "x"} {
				text := fmt.Sprintf(text, column)
				root := optimized(t, tables, text, tuning.Settings{})
				got, want := run(t, root), run(t, optimized(t, tables, text, tuning.Settings{NoOptimizer: true}))
				if shown := plan.Explain(root, nil); !slices.Equal(got, want) || !strings.Contains(shown, "band(") {
					t.Errorf("%s: got %v, want %v, from\n%s", text, got, want, shown)
				}
			}
		}
	}
}

func TestLimitedGroupsAreWhole(t *testing.T) {
	tables := newReadings(rand.New(rand.NewPCG(2, 2)), 3000)
	for _, text := range []string{"select n, g, count(*), min(x) from t group by n, g", "select distinct n + 1 from t"} {
		all := run(t, optimized(t, tables, text, tuning.Settings{}))
		for _, limit := range []int{1, 40, 4000} {
			root := optimized(t, tables, fmt.Sprintf("%s limit %d offset 3", text, limit), tuning.Settings{})
			got, shown := run(t, root), plan.Explain(root, nil)
			strays := slices.DeleteFunc(slices.Clone(got), func(row string) bool { return slices.Contains(all, row) })
			if len(slices.Compact(got)) != min(limit, len(all)-3) || len(strays) > 0 || !strings.Contains(shown, "until") {
				t.Errorf("%s: %d rows for a limit of %d, with the strays %v, from\n%s", text, len(got), limit, strays, shown)
			}
		}
	}
}

func TestLimitedGroupsKeepTheOrderOfTheirRows(t *testing.T) {
	tables := newReadings(rand.New(rand.NewPCG(3, 3)), 10)
	if shown := plan.Explain(optimized(t, tables, "select n, first(x) from t group by n limit 9", tuning.Settings{}), nil); strings.Contains(shown, "join") {
		t.Errorf("first reads a join in\n%s", shown)
	}
}
