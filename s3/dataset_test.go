package s3_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack"
)

var (
	appending   = colpack.WriteOptions{Append: true}
	overwriting = colpack.WriteOptions{Overwrite: true}
)

func (f *fixture) compact() error {
	_, err := must(f.db.Dataset(f.at("@/t.colpack"))).Compact(f.Context())
	return err
}

func TestLifeOfADataset(t *testing.T) {
	f := newFixture(t)
	f.check(f.db.RegisterFolder(f.folder))
	f.check(f.exec("create table t as select range as id from range(5); insert into t values (7), (8); delete from t where id in (1, 7)"))
	f.wantError(f.write(0, 1, colpack.WriteOptions{}), colpack.ErrExists, "exists")
	f.check(f.write(3, 4, colpack.WriteOptions{ReplaceWhere: "id between 3 and 4"}))
	f.want("from t", "0 2 8 3")

	d := must(f.db.Dataset(f.at("@/t.colpack/")))
	snapshot := must(d.Snapshot(t.Context()))
	f.check(errors.Join(f.compact(), d.Verify(t.Context())))
	if info := must(d.Inspect(t.Context())); len(info.Files) != 1 || info.Rows != 4 {
		t.Errorf("after a compaction: %+v", info)
	}
	f.check(f.write(9, 10, overwriting))
	if got := f.answer(snapshot.Frame()); got != "0 2 8 3" {
		t.Errorf("the snapshot has %s", got)
	}

	f.db = f.open(colpack.Options{S3: f.client})
	f.check(f.db.RegisterFolder(f.folder + "/"))
	f.want("from t", "9")
}

func TestOnlyDatasetsAreReplaced(t *testing.T) {
	f := newFixture(t)
	f.put("@/t.colpack/notes.txt", "mine")
	f.wantError(f.write(0, 1, overwriting), colpack.ErrExists, "is not a dataset")
	f.wantObjects(".txt")
}

func TestConcurrentWritersLoseNoUpdate(t *testing.T) {
	f := newFixture(t)
	var writers errgroup.Group
	for writer := range 2 {
		writers.Go(func() error {
			for id := 10 * writer; id < 10*writer+6; id += 2 {
				if err := errors.Join(f.write(id, id+2, appending), f.exec(fmt.Sprint("delete from '@/t.colpack' where id = ", id))); err != nil {
					return err
				}
			}
			return f.compact()
		})
	}
	f.check(writers.Wait())
	f.want("from '@/t.colpack' order by id", "1 3 5 11 13 15")
}

// Each pair of changes gives what it would one after the other.
func TestOvertakenChanges(t *testing.T) {
	type change = func(*fixture) error
	add := func(first, end int, o colpack.WriteOptions) change {
		return func(f *fixture) error { return f.write(first, end, o) }
	}
	remove := func(id string) change {
		return func(f *fixture) error { return f.exec("delete from '@/t.colpack' where id = " + id) }
	}
	replace := add(7, 8, colpack.WriteOptions{ReplaceWhere: "id = 7"})
	once := add(7, 8, colpack.WriteOptions{Append: true, BatchKey: "k"})
	for name, c := range map[string]struct {
		winner, loser change
		rows          string
	}{
		"appends":               {add(5, 6, appending), add(6, 7, appending), "0 1 2 3 5 6"},
		"one batch":             {once, once, "0 1 2 3 7"},
		"deletes in one file":   {remove("0"), remove("1"), "2 3"},
		"delete and compaction": {remove("0"), (*fixture).compact, "1 2 3"},
		"compaction and delete": {(*fixture).compact, remove("0"), "1 2 3"},
		"append and compaction": {add(5, 6, appending), (*fixture).compact, "0 1 2 3 5"},
		"replacements":          {replace, replace, "0 1 2 3 7"},
		"overwrite and delete":  {add(1, 3, overwriting), remove("1"), "2"},
		"append and overwrite":  {add(5, 6, appending), add(9, 10, overwriting), "9"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.check(errors.Join(f.write(0, 3, appending), f.write(3, 4, appending)))
			f.beforeCommit(func() error { return c.winner(f) })
			f.check(c.loser(f))
			f.want("from '@/t.colpack'", c.rows)
		})
	}
}

func TestSecondCreatorIsRefused(t *testing.T) {
	f := newFixture(t)
	f.beforeCommit(func() error { return f.write(1, 2, colpack.WriteOptions{}) })
	f.wantError(f.write(2, 3, colpack.WriteOptions{}), colpack.ErrExists, "exists")
	f.want("from '@/t.colpack'", "1")
	f.wantObjects(".chunks.lock.manifest")
}

func TestCommitWhoseAnswerIsLost(t *testing.T) {
	f := newFixture(t)
	var lost atomic.Bool
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isCommit(r) && !lost.Swap(true) {
			store.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(w, r)
	})
	f.check(f.write(0, 2, appending))
	f.want("from '@/t.colpack'", "0 1")

	// If the writer cannot find out, it says so, and leaves the files that the commit needs.
	f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if isCommit(r) {
			store.ServeHTTP(httptest.NewRecorder(), r)
		}
		if isCommit(r) || r.Method == http.MethodHead && strings.HasSuffix(r.URL.Path, ".manifest") {
			refuse(w, http.StatusBadRequest, "InvalidRequest")
		} else {
			store.ServeHTTP(w, r)
		}
	})
	f.wantError(f.write(2, 3, appending), nil, "may or may not")
	f.want("from '@/t.colpack'", "0 1 2")
}

func TestStoreWithoutConditionsIsRefused(t *testing.T) {
	for _, ignores := range []bool{true, false} {
		f := fixtureOn(t, newMock())
		f.check(f.write(0, 1, appending))
		f.intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if r.Header.Get("If-None-Match") != "" && !ignores {
				refuse(w, http.StatusNotImplemented, "NotImplemented")
				return
			}
			r.Header.Del("If-None-Match")
			store.ServeHTTP(w, r)
		})
		f.wantError(f.write(1, 2, appending), colpack.ErrUnsupported, "conditional writes")
		f.want("from '@/t.colpack'", "0")
	}
}

func TestCleaningGoesByAge(t *testing.T) {
	const day = 24 * time.Hour
	store := newMock()
	f := fixtureOn(t, store)
	f.check(f.write(0, 1, overwriting))
	f.put("@/t.colpack/data/"+strings.Repeat("a", 26)+".deleted", "of a writer that may be alive")
	f.put("@/t.colpack/data/notes.txt", "not colpack's")
	snapshot := must(must(f.db.Dataset(f.at("@/t.colpack"))).Snapshot(t.Context()))
	for _, step := range []struct {
		after         time.Duration
		objects, rows string
	}{
		{2 * day, ".chunks.chunks.deleted.lock.manifest.manifest.txt", "0"},
		{day - time.Minute, ".chunks.chunks.chunks.deleted.lock.manifest.manifest.manifest.txt", "0"},
		{2 * time.Hour, ".chunks.chunks.chunks.deleted.lock.manifest.manifest.manifest.txt", "over a day ago"},
		{5 * day, ".chunks.chunks.lock.manifest.manifest.txt", "over a day ago"},
	} {
		store.wait(step.after)
		f.check(f.write(1, 2, overwriting))
		f.wantObjects(step.objects)
		if got := f.answer(snapshot.Frame()); !strings.HasSuffix(got, step.rows) {
			t.Errorf("after %v more, the snapshot gives %s", step.after, got)
		}
		f.want("from '@/t.colpack'", "1")
	}
	store.wait(day + time.Minute)
	f.check(f.compact()) // which has nothing to rewrite
	f.wantObjects(".chunks.lock.manifest.txt")
}

func TestAWriterReachesABucket(t *testing.T) {
	f := newFixture(t)
	w := must(f.db.NewWriter(t.Context(), f.at("@/t.colpack")))
	defer w.Close()
	f.check(w.Append([]struct{ ID int }{{1}, {2}}))
	must(w.Commit())
	f.want("from '@/t.colpack'", "1 2")
}
