package colpack_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/tuning"
)

var soakQueries = flag.Int("soak", 48, "how many queries TestSoak runs")

// soaked reaches each operator and source. Each has one right answer, or is an error.
var soaked = []string{
	"select s, count(*), sum(k) from t group by s order by s",
	"select count(*), max(b.s) from t a join t b on a.k = b.k * 3 where a.s <> b.s",
	"from t order by s desc, k",
	"from t order by md5(s), k limit 5",
	"select k, sum(k) over (partition by s order by k rows 2 preceding) from t order by k limit 2000",
	"select k % 7, median(k), count(distinct s), len(list(s)) from t group by 1 order by 1",
	"with c as (select s, min(k) as k from t group by s) select count(*) from c a join c b on a.k = b.k + 1",
	"select count(*) from t where k not in (select k * 2 from t) and exists (from t u where u.s = t.s and u.k > t.k)",
	"select k, unnest(string_split(s, '1')) from t limit 3000 offset 9000",
	"select count(*), max(s) from (from text union from columnar)",
	"select count(*) from t a join (select 1 // (k - 9000) as k from t) b using (k)",
	"select missing from t",
}

// TestSoak runs queries at once on one DB, and ends them in every way.
func TestSoak(t *testing.T) {
	dir, spillDir := t.TempDir(), t.TempDir()
	db := openDB(t, colpack.Options{Memory: 128 * colpack.MB, Threads: 3, TempDir: spillDir})
	for name, file := range map[string]string{"t": "t.colpack", "text": "t.csv", "columnar": "t.parquet"} {
		path := filepath.Join(dir, file)
		_, err := db.SQL("select i as k, 'a text that is not short ' || i * 7919 % 3001 as s from range(20000) r(i)").Write(t.Context(), path)
		if err := errors.Join(err, db.Register(name, db.File(path))); err != nil {
			t.Fatal(err)
		}
	}
	answer := func(ctx context.Context, f *colpack.Frame) string {
		var csv strings.Builder
		if _, err := f.WriteTo(ctx, &csv); errors.Is(err, context.Canceled) {
			return ""
		} else if err != nil {
			return err.Error()
		}
		return csv.String()
	}
	want := map[string]string{}
	for _, query := range soaked {
		want[query] = answer(t.Context(), db.SQL(query))
	}
	before := resourcesOf(t, db, spillDir)

	const callers = 4
	var running sync.WaitGroup
	for caller := range uint64(callers) {
		running.Go(func() {
			random := rand.New(rand.NewPCG(caller, 0))
			for range *soakQueries / callers {
				query := soaked[random.IntN(len(soaked))]
				ctx, cancel := context.WithCancel(tuning.With(t.Context(), tuning.Settings{ForceSpill: random.IntN(3) == 0}))
				f, got := db.SQL(query), ""
				switch random.IntN(4) {
				case 0:
					got = answer(ctx, f)
				case 1:
					timer := time.AfterFunc(time.Duration(random.IntN(5000))*time.Microsecond, cancel)
					got = answer(ctx, f)
					timer.Stop()
				case 2:
					for _, err := range f.Rows(ctx) {
						if err != nil {
							got = err.Error()
						}
						break
					}
				case 3:
					if table, err := f.Collect(ctx); err == nil {
						got = answer(ctx, table.Frame())
						if err := table.Close(); err != nil {
							t.Error(err)
						}
					}
				}
				if cancel(); got != "" && got != want[query] {
					t.Errorf("%s: got %.200s, want %.200s", query, got, want[query])
				}
			}
		})
	}
	running.Wait()

	// A goroutine is still counted for a moment after it has said that it is done.
	for wait := time.Millisecond; runtime.NumGoroutine() > before.goroutines && wait < time.Minute; wait *= 2 {
		time.Sleep(wait)
	}
	after := resourcesOf(t, db, spillDir)
	t.Logf("before: %+v; after: %+v", before, after)
	if after.goroutines > before.goroutines || after.openFiles > before.openFiles || after.spillFiles > 0 || after.heapBytes > before.heapBytes+8*colpack.MB {
		t.Errorf("began with %+v, and ended with %+v", before, after)
	}
}

type resources struct {
	goroutines, openFiles, spillFiles int
	heapBytes                         int64
}

// resourcesOf also expects the whole budget to be free.
func resourcesOf(t *testing.T, db *colpack.DB, spillDir string) resources {
	t.Helper()
	if err := db.ClaimWholeBudget(); err != nil {
		t.Errorf("%d bytes of the budget are still held: %v", db.HeldBytes(), err)
	}
	open, _ := os.ReadDir("/proc/self/fd") // none, on a system without it
	spilled, _ := filepath.Glob(filepath.Join(spillDir, "*", "*.colpack"))
	runtime.GC() // a second one empties the pools
	return resources{runtime.NumGoroutine(), len(open), len(spilled), liveHeapBytes()}
}
