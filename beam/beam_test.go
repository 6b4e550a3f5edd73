package colpackbeam

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/fault"
)

// fixture is two datasets, for one machine and for a pipeline that runs every task twice.
type fixture struct {
	*testing.T
	dir   string
	local *colpack.DB
	db    *DB
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir()}
	var err error
	f.local, err = colpack.Open(colpack.Options{TrustSQL: true})
	f.check(err)
	f.db, err = Open(Options{Memory: 64 * colpack.MB, TaskRows: 500, BroadcastBytes: 1000, RunTwice: true})
	f.check(err)
	t.Cleanup(func() { f.check(errors.Join(f.db.Close(), f.local.Close())) })
	for part := range 4 { // a chunk each
		f.add("trips", "select i as id, i % 7 as zone, (i % 90 / 4)::decimal(6, 2) as fare, [i] as stops from range($1 * 500, $1 * 500 + 500) r(i)", part)
	}
	f.add("zones", "select i as zone, 'zone ' || i as name from range($1) r(i)", 5)
	f.check(errors.Join(f.local.RegisterFolder(f.dir), f.db.RegisterFolder(t.Context(), f.dir)))
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(table string) string { return filepath.Join(f.dir, table+".colpack") }

func (f *fixture) add(table, query string, param int) {
	_, err := f.local.SQL(query, param).Write(f.Context(), f.path(table), colpack.WriteOptions{Append: true})
	f.check(err)
}

// run runs a pipeline on Prism, and gives its counters.
func (f *fixture) run(build func(beam.Scope) (beam.PCollection, error)) (map[string]int64, error) {
	p, s := beam.NewPipelineWithRoot()
	if _, err := build(s); err != nil {
		return nil, err
	}
	result, err := prism.Execute(f.Context(), p)
	if err != nil {
		return nil, err
	}
	return Counters(result), nil
}

// expect compares the answers of two queries, the first of which reads the dataset out.
func (f *fixture) expect(got, want string) {
	f.Helper()
	f.check(f.local.RegisterFolder(f.dir))
	answer := func(query string) string {
		var text strings.Builder
		_, err := f.local.SQL(query).WriteTo(f.Context(), &text)
		f.check(err)
		return text.String()
	}
	if got, want := answer(got), answer(want); got != want {
		f.Errorf("got\n%.500s\ninstead of\n%.500s", got, want)
	}
}

func TestWriteSQL(t *testing.T) {
	for _, query := range []string{
		"select name, count(*) n, sum(fare) total from trips left join zones using (zone) group by 1 order by 1",
		"select a.id, b.stops, rank() over (partition by a.zone order by b.fare) r from trips a join trips b on a.id = b.id + 1 order by 1",
		"with z as materialized (select zone, max(id) id from trips group by 1) from z union all from z union all select 1, 2 order by all",
		"from trips where fare > 3",
	} {
		f := newFixture(t)
		counters, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
			return f.db.WriteSQL(t.Context(), s, query, nil, f.path("out"), WriteOptions{Append: true})
		})
		f.check(err)
		f.expect("from out", query)
		if shuffles := strings.Contains(query, "order by"); shuffles != (counters[ShuffledBytes] > 0) || counters[WrittenRows] == 0 {
			t.Errorf("%s counted %v", query, counters)
		}
	}
}

func TestReadAndWrite(t *testing.T) {
	for _, least := range []float64{7.5, 1000} {
		f := newFixture(t)
		_, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
			rows, err := f.db.Read(t.Context(), s, f.path("trips"), ReadOptions{
				Columns: []string{"stops", "fare"}, Where: "id >= 600 and fare > $least", Params: colpack.Params{"least": least},
			})
			f.check(err)
			f.add("trips", "select $1 as id, 9999 as fare", 700) // which the pipeline does not see
			rows.Batches = beam.Reshuffle(s, rows.Batches)
			return f.db.Write(t.Context(), s, rows, f.path("out"), WriteOptions{})
		})
		f.check(err)
		f.expect("select stops, fare::double fare from out order by stops[1]",
			fmt.Sprint("select stops, fare::double fare from trips where id >= 600 and fare < 9999 and fare > ", least))
	}
}

func TestSQLGivesBatches(t *testing.T) {
	f := newFixture(t)
	const query = "select zone, avg(fare) fare from trips group by zone"
	_, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
		rows, err := f.db.SQL(t.Context(), s, query, nil)
		f.check(err)
		return f.db.Write(t.Context(), s, rows, f.path("out"), WriteOptions{})
	})
	f.check(err)
	f.expect("from out order by zone", query+" order by zone")
}

func TestConvert(t *testing.T) {
	f := newFixture(t)
	for name, text := range map[string]string{"1.csv": "n,day\n1,01/02/2026\n", "2.csv": "n,note\n2.5,late\n"} {
		f.check(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o666))
	}
	o := ConvertOptions{WriteOptions: WriteOptions{Append: true}, Settings: [][2]string{{"date-order", "dmy"}}}
	for range 2 {
		_, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
			return f.db.Convert(t.Context(), s, []string{filepath.Join(f.dir, "*.csv")}, f.path("out"), o)
		})
		f.check(err)
	}
	f.expect("from out", "from (values (1.0, date '2026-02-01', null), (2.5, null, 'late')) v(n, day, note)")
}

func TestFailureCommitsNothing(t *testing.T) {
	f := newFixture(t)
	write := func(query, table string) error {
		_, err := f.run(func(s beam.Scope) (beam.PCollection, error) {
			return f.db.WriteSQL(t.Context(), s, query, nil, f.path(table), WriteOptions{})
		})
		return err
	}
	if err := write("select case when id = 1999 then error('the last row') else id end from trips", "out"); err == nil || !strings.Contains(err.Error(), "the last row") {
		t.Errorf("a task that fails gave %v", err)
	}
	if _, err := f.local.Dataset(f.path("out")); !errors.Is(err, fault.UnknownDataset) {
		t.Errorf("opening the target gave %v", err)
	}
	if err := write("from trips", "zones"); !errors.Is(err, fault.Exists) {
		t.Errorf("a target that exists gave %v", err)
	}
	if _, err := f.db.Read(t.Context(), beam.NewPipeline().Root(), f.path("trips"), ReadOptions{Where: "true union all from dataset"}); !errors.Is(err, fault.Syntax) {
		t.Errorf("a Where that is no expression gave %v", err)
	}
}
