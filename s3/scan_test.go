package s3_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/colpack/colpack"
)

// traffic counts what the store answers. It does so before the client can see the answer.
type traffic struct{ requests, bytes atomic.Int64 }

func (f *fixture) measure() *traffic {
	t := new(traffic)
	f.tamper(func(_ *http.Request, body []byte) []byte {
		t.requests.Add(1)
		t.bytes.Add(int64(len(body)))
		return body
	})
	return t
}

// tamper passes each answer's body through change.
func (f *fixture) tamper(change func(r *http.Request, body []byte) []byte) {
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		answer := httptest.NewRecorder()
		store.ServeHTTP(answer, r)
		body := change(r, answer.Body.Bytes())
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body) // the client may have gone
	})
}

// copyFolder puts local files in the bucket as they are, and gives their size.
func (f *fixture) copyFolder(local string) (bytes int64) {
	f.check(fs.WalkDir(os.DirFS(local), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			data := must(os.ReadFile(filepath.Join(local, name)))
			f.put("@/"+name, string(data))
			bytes += int64(len(data))
		}
		return err
	}))
	return bytes
}

func TestScanFetchesOnlyWhatItNeeds(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs millions of rows")
	}
	const chunkRows, chunks = 1 << 16, 80
	f, local := newFixture(t), t.TempDir()
	must(f.db.SQL(fmt.Sprintf("select date '2026-01-01' + (range // 16384)::int as day, range * range * 7919 %% 4093 as a, range * range * 4099 %% 4091 as b from range(%d)", chunks*chunkRows)).
		Write(t.Context(), filepath.Join(local, "t.colpack"), colpack.WriteOptions{}))
	all := f.copyFolder(local)
	for _, c := range []struct {
		query             string
		threads           int
		memory            int64
		percent, requests int64 // the most
	}{
		{"select count(*), sum(a), sum(b) from t where day = '2026-03-01'", 1, colpack.GB, 2, 15},
		{"select sum(a * a) from t", 1, colpack.GB, 55, 40},
		{"select sum(a * b), max(day - a::int) from t", 2, colpack.MinMemory, 105, 3*chunks + 30},
		{"select a from t limit 3", 1, colpack.GB, 30, 30}, // last, since its requests may outlast it
	} {
		here, there := f.open(colpack.Options{}), f.open(colpack.Options{S3: f.client, Memory: c.memory, Threads: c.threads})
		f.check(here.RegisterFolder(local))
		f.check(there.RegisterFolder(f.folder))
		used := f.measure()
		if got, want := f.answer(there.SQL(c.query)), f.answer(here.SQL(c.query)); got != want || strings.Trim(want, "0123456789-, ") != "" {
			t.Errorf("%s gave %s, want %s", c.query, got, want)
		}
		bytes, requests := used.bytes.Load(), used.requests.Load()
		if t.Logf("%s: %d of %d bytes in %d requests", c.query, bytes, all, requests); bytes*100 >= c.percent*all || requests > c.requests {
			t.Errorf("want under %d%% in at most %d requests", c.percent, c.requests)
		}
	}
}

func TestManyFilesWithDictionaries(t *testing.T) {
	f, local := newFixture(t), t.TempDir()
	for i := range 20 {
		must(f.db.SQL(fmt.Sprintf("select range as id, 'name ' || range %% 3 as name from range(%d, %d)", 100*i, 100*i+100)).
			Write(t.Context(), filepath.Join(local, "t.colpack"), appending))
	}
	f.copyFolder(local)
	f.want("select name, count(*), sum(id) from '@/t.colpack' where id between 50 and 1849 group by 1 order by 1", "name 0,600,569700 name 1,600,570300 name 2,600,569100")
	f.want("select id, name from '@/t.colpack' order by id desc limit 1", "1999,name 1")
	f.want("select count(*) from '@/t.colpack' a join (values (5), (1905)) b(id) using (id) where name < 'z'", "2")
}

func TestBlocksAreCheckedEachTime(t *testing.T) {
	f := newFixture(t)
	f.check(f.write(0, 100, appending))
	f.want("select sum(id * id) from '@/t.colpack'", "328350")
	f.tamper(func(r *http.Request, body []byte) []byte {
		if strings.HasSuffix(r.URL.Path, ".chunks") && len(body) > 0 {
			body[len(body)/2] ^= 1
		}
		return body
	})
	f.wantError(f.exec("select sum(id * id) from '@/t.colpack'"), colpack.ErrCorrupt, "checksum")
}
