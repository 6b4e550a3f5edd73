package colpack_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack"
)

// changing is a dataset, registered as t, whose rows are made from their ids.
type changing struct {
	*colpack.Dataset
	t    *testing.T
	db   *colpack.DB
	path string
}

func newChanging(t *testing.T, o colpack.Options, rows int) *changing {
	t.Helper()
	o.TrustSQL = true
	c := &changing{t: t, db: openDB(t, o), path: filepath.Join(t.TempDir(), "t.colpack")}
	_, err := c.ids(0, rows).Write(t.Context(), c.path)
	c.check(err)
	c.Dataset, err = c.db.Dataset(c.path)
	c.check(err)
	c.check(c.db.Register("t", c.Frame()))
	return c
}

func (c *changing) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *changing) ids(first, end int) *colpack.Frame {
	return c.db.SQL("select i as id, i // 100 as day, nullif(i % 5, 0) as n, 'row ' || i as name from range($1, $2) r(i)", first, end)
}

func (c *changing) write(f *colpack.Frame, o colpack.WriteOptions) (colpack.Written, error) {
	return f.Write(c.t.Context(), c.path, o)
}

func (c *changing) want(query, rows string) {
	c.t.Helper()
	if got := rowsOf(c.t, c.db.SQL(query)); got != rows {
		c.t.Errorf("%s gave\n%s\nwant\n%s", query, got, rows)
	}
}

func (c *changing) wantData(chunkFiles, bitmaps int) {
	c.t.Helper()
	chunks, _ := filepath.Glob(filepath.Join(c.path, "data", "*.chunks"))
	deleted, _ := filepath.Glob(filepath.Join(c.path, "data", "*.deleted"))
	if len(chunks) != chunkFiles || len(deleted) != bitmaps {
		c.t.Errorf("there are %d chunk files and %d bitmaps, want %d and %d", len(chunks), len(deleted), chunkFiles, bitmaps)
	}
}

// wantIDs holds the rows, their order, and the totals that statistics may answer against a model.
func (c *changing) wantIDs(ids []int) {
	c.t.Helper()
	var got []int
	for row, err := range c.db.SQL("select id from t").Rows(c.t.Context()) {
		c.check(err)
		got = append(got, int(row.Values()[0].(int64)))
	}
	if !slices.Equal(got, ids) {
		c.t.Fatalf("the %d rows are not the model's %d", len(got), len(ids))
	}
	if len(ids) == 0 {
		return
	}
	sum, values := 0, 0
	for _, id := range ids {
		sum, values = sum+id, values+min(id%5, 1)
	}
	for total, want := range map[string]int{"count(*)": len(ids), "count(n)": values, "sum(id)": sum, "min(id)": slices.Min(ids), "max(id)": slices.Max(ids)} {
		c.want("select "+total+" from t", fmt.Sprint(want))
	}
	c.want("select id from t order by id desc limit 1", fmt.Sprint(slices.Max(ids)))
	c.want("select count(*) from t where id >= 0", fmt.Sprint(len(ids)))
}

func span(first, end int) (ids []int) {
	for id := first; id < end; id++ {
		ids = append(ids, id)
	}
	return ids
}

func TestChangesFollowAModel(t *testing.T) {
	random, ctx, next := rand.New(rand.NewPCG(1, 2)), t.Context(), 70_000
	c, ids := newChanging(t, colpack.Options{Memory: 32 * colpack.MB}, next), span(0, next)
	remove := func(matches func(id int) bool) int64 {
		before := len(ids)
		ids = slices.DeleteFunc(ids, matches)
		return int64(before - len(ids))
	}
	for step := range 18 {
		var got, want int64
		var written colpack.Written
		var err error
		low, rest := random.IntN(next), random.IntN(7)
		switch step % 6 {
		case 0, 3:
			written, err = c.write(c.ids(next, next+300), colpack.WriteOptions{Append: true})
			got, want, ids, next = written.Rows, 300, append(ids, span(next, next+300)...), next+300
		case 1:
			got, err = c.Delete(ctx, "id > $1 and id % 7 = $2", low, rest)
			want = remove(func(id int) bool { return id > low && id%7 == rest })
		case 2:
			got, err = c.Delete(ctx, "id in (select i from range($1, $1 + 9000) r(i)) or id >= $2", low, next-400)
			want = remove(func(id int) bool { return low <= id && id < low+9000 || id >= next-400 })
		case 4:
			day := low / 100
			written, err = c.write(c.ids(100*day, 100*day+50), colpack.WriteOptions{ReplaceWhere: "day = $d", Params: colpack.Params{"d": day}})
			got, want = written.Deleted, remove(func(id int) bool { return id/100 == day })
			ids = append(ids, span(100*day, 100*day+50)...)
		case 5:
			var o colpack.CompactOptions
			if step == 11 {
				o.SortBy = "n, id"
				slices.SortFunc(ids, func(a, b int) int { return ((a+4)%5-(b+4)%5)*next + a - b })
			}
			_, err = c.Compact(ctx, o)
			c.wantData(1, 0)
		}
		if got != want || err != nil {
			t.Fatalf("step %d gave %d and %v, want %d", step, got, err, want)
		}
		c.wantIDs(ids)
		c.check(c.Verify(ctx))
	}
}

func TestDeleteInSQL(t *testing.T) {
	c := newChanging(t, colpack.Options{}, 10)
	c.check(c.db.Exec(t.Context(), `delete from t where n = 1; delete from t x where x.id = (select max(id) from t);
		delete from t where exists (select 1 from t u where u.id = t.id + 1 and u.n is null)`))
	c.wantIDs([]int{0, 2, 3, 5, 7, 8})
	c.want("select sum(12 // (id - 1)) from t where id > 0", "24") // a deleted row fails nothing
	for script, want := range map[string]error{
		"delete from t where position = 0":                  colpack.ErrUnknownColumn,
		"delete from t where name":                          colpack.ErrTypeMismatch,
		"delete from t where sum(id) > 0":                   colpack.ErrInvalidQuery,
		"delete from t where id = 0 or name::integer > 0":   colpack.ErrBadValue,
		"delete from nothing":                               colpack.ErrUnknownDataset,
		"create or replace view v as from t; delete from v": colpack.ErrInvalidQuery,
	} {
		if err := c.db.Exec(t.Context(), script); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", script, err, want)
		}
	}
	c.wantIDs([]int{0, 2, 3, 5, 7, 8})
	c.wantData(1, 1)
	c.check(c.db.Exec(t.Context(), "delete from t"))
	c.wantData(0, 0)
	c.want("select count(*) from t where name is not null", "0")
}

func TestReplaceRefuses(t *testing.T) {
	c := newChanging(t, colpack.Options{}, 300)
	o := colpack.WriteOptions{ReplaceWhere: "day = 1"}
	for want, rows := range map[string]*colpack.Frame{
		"1 of the 101 new rows": c.ids(100, 201),
		"1 of the 1 new rows":   c.db.SQL("select 5 as id"), // its day is NULL
		"no new rows":           c.ids(0, 0),
	} {
		if _, err := c.write(rows, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c.wantIDs(span(0, 300))
	o.AllowEmpty = true
	_, err := c.write(c.ids(0, 0), o)
	c.check(err)
	c.wantIDs(append(span(0, 100), span(200, 300)...))
}

func TestBatchKeysSurviveCompaction(t *testing.T) {
	c, o := newChanging(t, colpack.Options{}, 10), colpack.WriteOptions{Append: true, BatchKey: "monday"}
	_, err := c.write(c.ids(10, 20), o)
	c.check(err)
	_, err = c.Compact(t.Context())
	c.check(err)
	if written, err := c.write(c.ids(10, 20), o); !written.Repeated || err != nil {
		t.Errorf("the same rows gave %+v and %v", written, err)
	}
	if _, err := c.write(c.ids(10, 21), o); !errors.Is(err, colpack.ErrConflict) {
		t.Errorf("other rows gave %v", err)
	}
	c.wantIDs(span(0, 20))
}

func TestSnapshotKeepsItsVersion(t *testing.T) {
	c, ctx := newChanging(t, colpack.Options{}, 10), t.Context()
	c.check(c.db.Exec(ctx, "delete from t where id = 0"))
	pinned, err := c.Snapshot(ctx)
	c.check(err)
	c.check(c.db.Register("old", pinned.Frame()))
	c.check(c.db.Exec(ctx, "delete from t where id > 4"))
	_, err = c.Compact(ctx)
	c.check(err)
	c.want("select sum(id) from (from old except from t)", "35")
	c.wantData(2, 1)
	c.check(errors.Join(pinned.Close(), pinned.Close()))
	if _, err := pinned.Frame().Count(ctx); !errors.Is(err, colpack.ErrUnknownDataset) {
		t.Errorf("a closed snapshot gave %v", err)
	}
	_, err = c.Compact(ctx)
	c.check(err)
	c.wantData(1, 0)
	_, err = c.Snapshot(ctx) // closed with the DB
	c.check(err)
}

func TestConcurrentChangesAllLand(t *testing.T) {
	const rounds = 8
	c, ctx := newChanging(t, colpack.Options{}, 1000), t.Context()
	replace := func(int) error {
		_, err := c.write(c.ids(5000, 5010), colpack.WriteOptions{ReplaceWhere: "day = 50"})
		return err
	}
	var group errgroup.Group
	for _, change := range []func(round int) error{
		replace, replace,
		func(i int) error { return c.db.Exec(ctx, "delete from t where day = ?", i) },
		func(i int) error {
			_, err := c.write(c.ids(1000+10*i, 1010+10*i), colpack.WriteOptions{Append: true})
			return err
		},
		func(int) error {
			_, err := c.Compact(ctx)
			return errors.Join(err, c.Verify(ctx))
		},
	} {
		group.Go(func() (err error) {
			for round := 0; round < rounds && err == nil; round++ {
				err = change(round)
			}
			return err
		})
	}
	c.check(group.Wait())
	_, err := c.Compact(ctx, colpack.CompactOptions{SortBy: "id"})
	c.check(err)
	c.wantIDs(append(span(100*rounds, 1000+10*rounds), span(5000, 5010)...))
}

func TestDamagedBitmapIsAnError(t *testing.T) {
	c := newChanging(t, colpack.Options{}, 10)
	c.check(c.db.Exec(t.Context(), "delete from t where id = 3"))
	bitmaps, _ := filepath.Glob(filepath.Join(c.path, "data", "*.deleted"))
	c.check(os.Truncate(bitmaps[0], 9))
	for _, err := range []error{c.Verify(t.Context()), c.db.Exec(t.Context(), "from t")} {
		if !errors.Is(err, colpack.ErrCorrupt) {
			t.Errorf("got %v, want corrupt", err)
		}
	}
}
