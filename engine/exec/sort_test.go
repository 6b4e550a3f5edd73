package exec_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// sample is the table t, as rows for a model and as a catalog for the engine.
type sample struct {
	schema types.Schema
	rows   [][]types.Value
	table  scan.Table
}

func (s *sample) Names() []string                      { return []string{"t"} }
func (s *sample) Table(string) (bind.Source, error)    { return bind.Source{Table: s.table}, nil }
func (s *sample) Files(bind.Files) (scan.Table, error) { return nil, errors.ErrUnsupported }

func (s *sample) column(name string) int {
	return slices.IndexFunc(s.schema, func(f types.Field) bool { return f.Name == name })
}

func bigint(n int) types.Value { return types.IntOf(types.Int64, int64(n)) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// newSample has a column for each way in which a key is packed.
func newSample(r *rand.Rand, n int) *sample {
	text := func(longest int) types.Value {
		var b strings.Builder
		for range r.IntN(longest + 1) {
			b.WriteString(oneOf(r, "a", "a", "a", "a", "b", "\x00", "\x7f"))
		}
		return types.TextOf(types.String, b.String())
	}
	orNull := func(v types.Value) types.Value { return oneOf(r, v, v, v, v, v, types.NullOf(v.Type)) }
	list, pair := types.List(types.String), types.Struct(types.Field{Name: "n", Type: types.Int64}, types.Field{Name: "s", Type: types.String})
	s := &sample{}
	for id := range n {
		row := map[string]types.Value{
			"id": bigint(id), "flag": bigint(r.IntN(2)), "few": orNull(bigint(r.IntN(5) - 2)), "many": orNull(bigint(r.IntN(n/4 + 1))),
			"whole": orNull(bigint(oneOf(r, math.MinInt64, math.MaxInt64, 0, -1, int(r.Uint64())))),
			"wide":  orNull(types.WideOf(types.HugeInt, types.Int128{Hi: r.Int64N(3) - 1, Lo: oneOf(r, 0, r.Uint64())})),
			"real":  orNull(types.FloatOf(types.Float64, oneOf(r, math.NaN(), math.Inf(-1), 0, math.Copysign(0, -1), r.NormFloat64(), r.Float64()))),
			"span":  orNull(types.WideOf(types.Interval, types.Span{Months: r.Int32N(3) - 1, Days: 15 * r.Int32N(4), Micros: r.Int64N(2)}.Pack())),
			"short": orNull(text(3)), "medium": orNull(text(19)), "long": orNull(oneOf(r, text(2), text(40))),
			"items": orNull(types.NestedOf(list, []types.Value{orNull(text(1)), text(1)}[:r.IntN(3)])),
			"pair":  orNull(types.NestedOf(pair, []types.Value{orNull(bigint(r.IntN(3) - 1)), orNull(text(1))})),
		}
		s.rows = append(s.rows, nil)
		for _, name := range append([]string{"id"}, keyColumns...) {
			if s.rows[id] = append(s.rows[id], row[name]); id == 0 {
				s.schema = append(s.schema, types.Field{Name: name, Type: row[name].Type})
			}
		}
	}
	var batches []*vector.Batch
	for part := range slices.Chunk(s.rows, 1+n/7) {
		b := &vector.Batch{Len: len(part)}
		for c, field := range s.schema {
			b.Columns = append(b.Columns, vector.Of(field.Type, valuesOf(part, c)...))
		}
		batches = append(batches, b)
	}
	s.table = scan.Memory(s.schema, batches...)
	return s
}

var keyColumns = []string{"flag", "few", "many", "whole", "wide", "real", "span", "short", "medium", "long", "items", "pair"}

func valuesOf(rows [][]types.Value, column int) (values []types.Value) {
	for _, row := range rows {
		values = append(values, row[column])
	}
	return values
}

func (s *sample) stream(t *testing.T, text string, o exec.Options, emit func(*vector.Batch)) error {
	t.Helper()
	parsed, err := sql.ParseQuery(text)
	if err != nil {
		t.Fatal(text, err)
	}
	bound, err := bind.Query(parsed, bind.Env{Catalog: s})
	if err != nil {
		t.Fatal(text, err)
	}
	root, err := optimize.Plan(bound.Plan, o.Settings)
	if err != nil {
		t.Fatal(text, err)
	}
	defer o.Budget.Close()
	o.SpillFolder = t.TempDir()
	err = exec.Run(t.Context(), root, o, func(b *vector.Batch) error { emit(b); return nil })
	if held := o.Budget.Held(); held != 0 {
		t.Errorf("%s left %d bytes held", text, held)
	}
	return err
}

// query runs text with random settings.
func (s *sample) query(t *testing.T, r *rand.Rand, text string) [][]types.Value {
	t.Helper()
	o := exec.Options{Budget: memory.NewBudget(1 << 30), Workers: 1 + r.IntN(3), Settings: tuning.Settings{ForceSpill: r.IntN(2) == 0}}
	return s.collect(t, text, o)
}

func (s *sample) collect(t *testing.T, text string, o exec.Options) (rows [][]types.Value) {
	t.Helper()
	err := s.stream(t, text, o, func(b *vector.Batch) {
		for i := range b.Len {
			var row []types.Value
			for _, column := range b.Columns {
				row = append(row, column.Value(i))
			}
			rows = append(rows, row)
		}
	})
	if err != nil {
		t.Fatalf("%s with %+v: %v", text, o.Settings, err)
	}
	return rows
}

func sameRows(t *testing.T, text string, got, want [][]types.Value) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", text, len(got), len(want))
	}
	for i := range want {
		if slices.CompareFunc(got[i], want[i], types.Compare) != 0 {
			t.Fatalf("%s: row %d of %d is %q, want %q", text, i, len(want), got[i], want[i])
		}
	}
}

// randomOrder gives some keys as SQL, and as a comparison of rows.
func (s *sample) randomOrder(r *rand.Rand, names ...string) (string, func(a, b []types.Value) int) {
	var terms []string
	var tests []func(a, b []types.Value) int
	for _, name := range names {
		c, descending, nullsFirst := s.column(name), r.IntN(2), r.IntN(2)
		terms = append(terms, name+[]string{"", " desc"}[descending]+[]string{"", " nulls first"}[nullsFirst])
		tests = append(tests, func(a, b []types.Value) int {
			if a[c].Valid && b[c].Valid {
				return types.Compare(a[c], b[c]) * (1 - 2*descending)
			}
			return types.Compare(a[c], b[c]) * (1 - 2*nullsFirst)
		})
	}
	return strings.Join(terms, ", "), func(a, b []types.Value) int {
		for _, test := range tests {
			if order := test(a, b); order != 0 {
				return order
			}
		}
		return 0
	}
}

func someKeys(r *rand.Rand, n int) (names []string) {
	for _, i := range r.Perm(len(keyColumns))[:n] {
		names = append(names, keyColumns[i])
	}
	return names
}

func TestSortAndTopMatchAStableSort(t *testing.T) {
	for seed, size := range []int{1, 40, 700, 3000} {
		r := rand.New(rand.NewPCG(1, uint64(seed)))
		s := newSample(r, size)
		for range 25 {
			keys, compare := s.randomOrder(r, someKeys(r, 1+r.IntN(4))...)
			text, want := "select * from t order by "+keys, slices.Clone(s.rows)
			slices.SortStableFunc(want, compare)
			if top := oneOf(r, 0, 1, 10, size/2); top > 0 {
				text, want = fmt.Sprint(text, " limit ", top), want[:min(top, size)]
			}
			sameRows(t, text, s.query(t, r, text), want)
		}
	}
}

// counted is a table of n rows whose column k is a permutation of id.
func counted(n int) *sample {
	ids, keys := vector.New(types.Int64), vector.New(types.Int64)
	id, k := vector.Make[int64](ids, n), vector.Make[int64](keys, n)
	for i, key := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		id[i], k[i] = int64(i), int64(key)
	}
	schema := types.Schema{{Name: "id", Type: types.Int64}, {Name: "k", Type: types.Int64}}
	return &sample{table: scan.Memory(schema, &vector.Batch{Len: n, Columns: []*vector.Vector{ids, keys}})}
}

func TestOrderedStepsFinishInLessMemoryThanTheirRows(t *testing.T) {
	const n = 600_000
	s := counted(n)
	for text, want := range map[string]func(row int64) int64{
		"select k, id from t order by k":                                                                       func(row int64) int64 { return row },
		"select k from t order by k desc limit 5 offset 500000":                                                func(row int64) int64 { return n - 500001 - row },
		"select id, repeat('x', 20000 + id) s from t where id < 600 order by s":                                func(row int64) int64 { return row },
		"select sum(r - k) from (select k, rank() over (order by k) r from t)":                                 func(int64) int64 { return n },
		"select max(w) from (select count(id) over (order by k rows 99999 preceding) w from t)":                func(int64) int64 { return 100000 },
		"select min(w) from (select count(distinct id) over (partition by k % 2) w from t)":                    func(int64) int64 { return n / 2 },
		"select quantile_disc(k, 0.5) from t group by k % 3 order by 1":                                        func(row int64) int64 { return n/2 - 3 + row },
		"select count(*) from (from t qualify row_number() over (partition by k % 5000 order by id desc) < 3)": func(int64) int64 { return 10000 },
	} {
		var row int64
		err := s.stream(t, text, exec.Options{Budget: memory.NewBudget(8 << 20), Workers: 2}, func(b *vector.Batch) {
			for _, got := range new(vector.Reader).Ints(b.Columns[0]) {
				if got != want(row) && !t.Failed() {
					t.Errorf("%s: row %d is %d, want %d", text, row, got, want(row))
				}
				row++
			}
		})
		if err != nil || row == 0 {
			t.Errorf("%s: %d rows, %v", text, row, err)
		}
	}
}

func TestOrderedStepsRefuseWhatTheyCannotGive(t *testing.T) {
	s := counted(100)
	for text, want := range map[string]fault.Code{
		"select string_agg(k::varchar, repeat('x', 1000000)) from t": fault.OverLimit,
		"select list(repeat('x', 1000000)) from t":                   fault.OverLimit,
		"select quantile_cont(k, 1.5) from t where k < 0":            fault.InvalidQuery,
		"select ntile(k) over () from t":                             fault.BadValue,
	} {
		if err := s.stream(t, text, exec.Options{Budget: memory.NewBudget(1 << 30), Workers: 1}, func(*vector.Batch) {}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
