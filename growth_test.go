package colpack_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/colpack/colpack"
)

var growth = flag.Int("growth", 1, "multiplies the sizes in TestWorkGrowsInProportion")

// spelled joins n copies of a text, in which # is the copy's number and @ the number before.
func spelled(n int, text, separator string) string {
	copies := make([]string, n)
	for i := range copies {
		copies[i] = strings.ReplaceAll(strings.ReplaceAll(text, "#", strconv.Itoa(i+1)), "@", strconv.Itoa(i))
	}
	return strings.Join(copies, separator)
}

// growing is a query that gets longer with n. Its %s stands for n copies of a part.
type growing struct {
	name                   string
	usual, most            int // most is the limit on n, where there is one
	query, part, separator string
}

var growingQueries = []growing{
	{"columns", 100, 20_000, "select %s from t", "k + # as c#", ", "},
	{"aliases", 100, 20_000, "select k as c0, %s from t", "c0 + # as c#", ", "},
	{"columns through steps", 100, 20_000, "from (from (select k, %s from t) where k > 0 order by k limit 5) a join t using (k)", "k + # as c#", ", "},
	{"group keys", 50, 20_000, "select %s, count(*) from t group by all", "k + #", ", "},
	{"sort keys", 50, 20_000, "from t order by %s", "k + #", ", "},
	{"aggregates", 100, 20_000, "select s, %s from t group by s", "sum(k + #)", ", "},
	{"filtered aggregates", 100, 20_000, "select s, %s from t group by s", "count(*) filter (where k = #)", ", "},
	{"distinct aggregates", 5, 1000, "select s, %s from t group by s", "count(distinct k + #)", ", "},
	{"window calls", 30, 20_000, "select %s from t", "sum(k + #) over (order by k)", ", "},
	{"windows", 5, 1000, "select %s from t", "rank() over (order by k + #)", ", "},
	{"chained joins", 4, 990, "select count(*) from t t0 %s", "join t t# on t#.k = t@.k", " "},
	{"star joins", 6, 990, "select count(*) from t t0 %s", "left join t t# on t#.k = t0.k + #", " "},
	{"subqueries", 6, 990, "select %s from t", "(select max(u.s) from t u where u.k = t.k + #)", ", "},
	{"CASE arms", 100, 0, "select case %s end from t", "when k = # then 'v#'", " "},
	{"CASE ranges", 100, 0, "select case %s end from t", "when k * 2 < # and s <> 'x#' then k + #", " "},
	{"UNION ALL branches", 30, 0, "select sum(k) from (%s)", "select k + # as k from t", " union all "},
	{"UNION branches", 30, 0, "%s", "select k + # from t", " union "},
	{"IN items", 1000, 0, "from t where k in (%s)", "#", ", "},
	{"IN texts", 1000, 0, "from t where s not in (%s)", "'v#'", ", "},
	{"IN rows", 100, 0, "from t where (k, s) in (%s)", "(#, 'v#')", ", "},
	{"OR terms", 100, 0, "from t where %s", "(k = # and s = 'v#')", " or "},
	{"AND terms", 100, 0, "from t a join t b using (k) where %s", "a.k + b.k <> #000", " and "},
	{"VALUES rows", 500, 0, "values %s", "(#, 'v#')", ", "},
	{"list items", 500, 0, "select unnest([%s])", "#", ", "},
	{"struct fields", 50, 10_000, "select {%s} from t", "f#: k + #", ", "},
	{"sums", 20, 990, "select %s from t", "k", " + "},
	{"CTE chain", 6, 300, "with c0 as (from t), %s select count(*) from last", "c# as (select k + 1 as k, s from c@ where k <> #)", ", "},
	{"CTE chain of groups", 10, 300, "with c0 as (from t), %s from last", "c# as (select k, max(s) as s from c@ group by k)", ", "},
	{"CTE chain read twice", 4, 300, "with c0 as (from t), %s from last", "c# as (select a.k, b.s from c@ a join c@ b using (k))", ", "},
	{"value length", 10_000, 0, "select length(replace(upper(v), 'A', 'bb')), v like '%%a%%c', count(*) from (select '%s' || s as v from t) group by v order by v", "a", ""},
}

// squared names the queries in which each step passes on the columns or conditions of the others.
var squared = []string{"windows", "chained joins", "star joins", "subqueries", "distinct aggregates", "CTE chain", "frame steps"}

func (g growing) at(n int) string {
	return strings.Replace(fmt.Sprintf(g.query, spelled(n, g.part, g.separator)), "from last", "from c"+strconv.Itoa(n), 1)
}

// TestWorkGrowsInProportion counts the bytes that are allocated, which do not depend on the
// machine's load. With -v it also prints the times.
func TestWorkGrowsInProportion(t *testing.T) {
	db := openDB(t, colpack.Options{Threads: 1, Memory: colpack.GB})
	dir := t.TempDir()
	stored := filepath.Join(dir, "t.colpack")
	if _, err := db.SQL("select i as k, 'v' || i as s from range(10) r(i)").Write(t.Context(), stored); err != nil {
		t.Fatal(err)
	}
	if err := db.RegisterFolder(dir); err != nil {
		t.Fatal(err)
	}
	check := func(name string, usual, most int, prepare func(t *testing.T, n int) *colpack.Frame) {
		t.Run(name, func(t *testing.T) {
			n := usual * *growth
			if most > 0 {
				n = min(n, most/10-1)
			}
			small, smallTime := allocatedBy(t, prepare(t, n))
			large, largeTime := allocatedBy(t, prepare(t, 10*n))
			t.Logf("%d: %d kB in %v; ten times that: %d kB in %v", n, small/1000, smallTime, large/1000, largeTime)
			allowed := uint64(25) // slices that double take up to twice their share
			if slices.Contains(squared, name) {
				allowed *= 10
			}
			if large > allowed*small {
				t.Errorf("%d take %d bytes, but ten times as many take %d", n, small, large)
			}
		})
	}
	for _, g := range growingQueries {
		check(g.name, g.usual, g.most, func(_ *testing.T, n int) *colpack.Frame { return db.SQL(g.at(n)) })
	}
	check("files", 10, 0, func(t *testing.T, n int) *colpack.Frame {
		dir := t.TempDir()
		for i := range n {
			writeText(t, filepath.Join(dir, fmt.Sprint(i, ".csv")), fmt.Sprintf("k,s\n%d,v\n", i))
		}
		return db.File(filepath.Join(dir, "*.csv"))
	})
	check("stored columns", 50, 20_000, func(t *testing.T, n int) *colpack.Frame {
		path := filepath.Join(t.TempDir(), "wide.csv")
		writeText(t, path, spelled(n, "c#", ",")+"\n"+spelled(n, "#", ",")+"\n")
		if _, err := db.File(path).Write(t.Context(), path+".colpack"); err != nil {
			t.Fatal(err)
		}
		dataset, err := db.Dataset(path + ".colpack")
		if err != nil {
			t.Fatal(err)
		}
		return dataset.Frame()
	})
	check("frame steps", 10, 0, func(_ *testing.T, n int) *colpack.Frame {
		f := db.Table("t")
		for i := range n {
			f = f.Derive(fmt.Sprint("c", i), colpack.Col("k").Add(i)).Where(colpack.Col("k").Ne(100 + i))
		}
		return f
	})
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func allocatedBy(t *testing.T, f *colpack.Frame) (bytes uint64, took time.Duration) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	if _, err := f.WriteTo(t.Context(), io.Discard); err != nil {
		t.Fatalf("%.300v", err)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, time.Since(start).Round(100 * time.Microsecond)
}
