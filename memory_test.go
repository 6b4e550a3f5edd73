package colpack_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colpack/colpack"
)

// openSmallDB opens a DB that must hold nothing, but caches, when the test ends.
func openSmallDB(t *testing.T, o colpack.Options) *colpack.DB {
	t.Helper()
	o.Memory, o.Threads, o.TempDir = colpack.MinMemory, 2, t.TempDir()
	db := openDB(t, o)
	t.Cleanup(func() {
		if err := db.ClaimWholeBudget(); err != nil {
			t.Errorf("the budget is not empty: %v", err)
		}
	})
	return db
}

func failureOf(ctx context.Context, f *colpack.Frame) error {
	for _, err := range f.Rows(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}

// wide has more bytes than the least budget. Its k is a shuffle of its i.
const wide = "(select i, i * 7919 % 50000 k, lpad(i::varchar, 400, 'x') s from range(50000) t(i))"

var spillingQueries = []struct{ sql, want string }{
	{"select k, length(s) from " + wide + " order by k, s offset 49999", "49999 | 400"},
	{"select count(*), sum(a.i + b.k) from " + wide + " a join " + wide + " b on a.s = b.s", "50000 | 2499950000"},
	{"select count(*), max(n) from (select s, count(*) n from " + wide + " group by s)", "50000 | 1"},
	{"select sum(n - k), max(length(p)) from (select k, row_number() over w n, lag(s) over w p from " + wide + " window w as (order by k))", "50000 | 400"},
}

func TestSpillingQueriesShareASmallBudget(t *testing.T) {
	db := openSmallDB(t, colpack.Options{})
	var all sync.WaitGroup
	for range 3 {
		for _, q := range spillingQueries {
			all.Go(func() {
				if got := rowsOf(t, db.SQL(q.sql)); got != q.want {
					t.Errorf("%s gave %q, want %q", q.sql, got, q.want)
				}
			})
		}
	}
	all.Wait()
}

func TestAQueryRunsInsideAnothersLoop(t *testing.T) {
	db := openSmallDB(t, colpack.Options{})
	var next int64
	for row, err := range db.SQL("select k, s from " + wide + " order by k").Rows(t.Context()) {
		if err != nil || row.Value(0) != next {
			t.Fatalf("row %d is %v, %v", next, row.Value(0), err)
		}
		if next%12500 == 0 {
			q := spillingQueries[next/12500]
			if got := rowsOf(t, db.SQL(q.sql)); got != q.want {
				t.Errorf("%s gave %q, want %q", q.sql, got, q.want)
			}
		}
		next++
	}
	if next != 50000 {
		t.Errorf("got %d rows", next)
	}
}

func TestMaxSpillEndsAQuery(t *testing.T) {
	db := openSmallDB(t, colpack.Options{MaxSpill: 10 * colpack.KB})
	for _, q := range spillingQueries {
		if err := failureOf(t.Context(), db.SQL(q.sql)); !errors.Is(err, colpack.ErrSpillFailed) || !strings.Contains(err.Error(), "10 kB") {
			t.Errorf("%s gave %v", q.sql, err)
		}
	}
}

func TestCancellingEndsEveryOperator(t *testing.T) {
	const endless = "(select i, hash(i) h from range(1000000000000) t(i))"
	db := openSmallDB(t, colpack.Options{})
	check := func(name string, run func(context.Context) error) {
		const delay = 60 * time.Millisecond
		allowed := time.Minute // a busy or emulated machine cannot be held to the promised second
		if *exhaustive {
			allowed = time.Second
		}
		ctx, cancel := context.WithTimeout(t.Context(), delay)
		defer cancel()
		start := time.Now()
		if err, late := run(ctx), time.Since(start)-delay; !errors.Is(err, context.DeadlineExceeded) || late > allowed {
			t.Errorf("%s gave %v, %v late", name, err, late)
		}
	}
	for _, text := range []string{
		"from " + endless + " order by h",
		"select count(*) from " + endless + " a join " + endless + " b using (h)",
		"select max(a.i + b.i) from range(1000000) a(i), range(100000) b(i)",
		"select count(*) from range(1000000) a(i) join range(100000) b(i) on (a.i + b.i)::varchar = 'x'",
		"select h, count(*) from " + endless + " group by h",
		"select median(h) from " + endless,
		"select sum(i) over (order by h) from " + endless,
		"select count(*) from range(100000) t(i) where md5(repeat(i::varchar, 100000)) = ''",
		"select max(md5(repeat(i::varchar, 100000))) from range(100000) t(i)",
	} {
		check(text, func(ctx context.Context) error { return failureOf(ctx, db.SQL(text)) })
	}
	for _, name := range []string{"t.colpack", "t.parquet", "t.csv"} {
		check("writing "+name, func(ctx context.Context) error {
			_, err := db.SQL("from "+endless).Write(ctx, filepath.Join(t.TempDir(), name))
			return err
		})
	}
}

func TestCancellingEndsAMerge(t *testing.T) {
	db := openSmallDB(t, colpack.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	rows := 0
	for _, last = range db.SQL("from " + wide + " order by k").Rows(ctx) {
		cancel()
		rows++
	}
	if !errors.Is(last, context.Canceled) || rows > 25000 {
		t.Errorf("got %v after %d rows", last, rows)
	}
}

// A batch of each of these is several times the budget.
func TestComputedValuesComeInSlices(t *testing.T) {
	const from = " from range(8000) t(i)"
	const fanOut = from + " join (select j, repeat(j::varchar, 8000) s from range(3) u(j)) on i % 3 = j"
	db := openSmallDB(t, colpack.Options{})
	for text, want := range map[string]string{
		"select sum(length(repeat((i % 10)::varchar || 'x', 4000)))" + from:                         "64000000",
		"select sum(length(lpad(i::varchar, if(i between 5000 and 5009, 1000000, 4), '-')))" + from: "10031960",
		"select count(*), sum(i)" + from + " where rpad(i::varchar, 8000, 'ab') like '%7ab%'":       "800 | 3201600",
		"select sum(len(range(i // 4)))" + from:                                                     "7996000",
		"select sum(length(s || lpad(i::varchar, 4, '0')))" + fanOut:                                "64032000",
	} {
		if got := rowsOf(t, db.SQL(text)); got != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"select s" + fanOut, "select repeat('x', 8000)" + from, "select repeat(i::varchar, 2000)" + from} {
		before := liveHeapBytes()
		for row, err := range db.SQL(text).Rows(t.Context()) {
			if grown := liveHeapBytes() - before; err != nil || grown > colpack.MinMemory {
				t.Errorf("%s gave %v, and holds %d bytes", text, err, grown)
			}
			runtime.KeepAlive(row)
			break
		}
	}
}

func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAValueTooLargeForTheBudgetIsRefused(t *testing.T) {
	db := openSmallDB(t, colpack.Options{})
	for _, value := range []string{"repeat('x', %s)", "lpad('x', %s, 'y')", "range(%s // 8)", "list_sort(range(%s // 100))",
		"split(repeat(',', %s // 20), ',')", "replace(repeat('x', 1000), 'x', repeat('y', %s // 1000))"} {
		for _, size := range []string{"30000000", "(30000000 + i)"} {
			text := "select " + fmt.Sprintf(value, size) + " from range(3) t(i)"
			if err := failureOf(t.Context(), db.SQL(text)); !errors.Is(err, colpack.ErrOutOfMemory) || !strings.Contains(err.Error(), "a computed value needs") {
				t.Errorf("%s gave %v", text, err)
			}
		}
	}
}

func TestPausedQueriesLeaveRoomForOthers(t *testing.T) {
	db := openSmallDB(t, colpack.Options{})
	// The tables of these joins add up to more than the budget, and would stay while the rows stream.
	f := db.SQL("select range * 1000003 as key from range(30000)")
	right := db.SQL("select range * 1000003 as k, repeat(range::varchar, 12) as s from range(12000)")
	for n := range 12 {
		f = f.JoinWith(right, colpack.JoinOptions{Kind: colpack.Left, On: []string{"key"}, RightOn: []string{"k"}, Prefix: fmt.Sprint(n)})
	}
	for _, err := range f.Unordered().Rows(t.Context()) {
		for _, q := range spillingQueries[2:] {
			if got := rowsOf(t, db.SQL(q.sql)); got != q.want || err != nil {
				t.Errorf("%s gave %q, inside %v", q.sql, got, err)
			}
		}
		break
	}
}

func TestManyLoopsNestWithManyThreads(t *testing.T) {
	db := openDB(t, colpack.Options{Memory: 256 * colpack.MB, Threads: 8})
	var nest func(depth int)
	nest = func(depth int) {
		for _, err := range db.SQL("from range(20000)").Rows(t.Context()) {
			if err != nil {
				t.Fatalf("at depth %d: %v", depth, err)
			}
			if depth < 12 {
				nest(depth + 1)
			}
			break
		}
	}
	nest(1)
}
