package colpack_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colpack/colpack"
)

// openDB opens a DB that must hold nothing once it is closed.
func openDB(t *testing.T, o colpack.Options) *colpack.DB {
	t.Helper()
	db, err := colpack.Open(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil || db.HeldBytes() != 0 {
			t.Errorf("Close gave %v, and left %d bytes held", err, db.HeldBytes())
		}
	})
	return db
}

// rowsOf gives the rows of f, a line each.
func rowsOf(t *testing.T, f *colpack.Frame) string {
	t.Helper()
	var lines []string
	for row, err := range f.Rows(t.Context()) {
		if err != nil {
			t.Error(err)
		}
		lines = append(lines, row.String())
	}
	return strings.Join(lines, "\n")
}

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	db := openDB(t, colpack.Options{})
	for _, value := range []any{
		nil, true, int64(-1 << 63), uint64(1<<64 - 1), float32(0.1), 0.1, "'; drop table t --", []byte{0, 255},
		new(big.Int).Lsh(big.NewInt(1), 100), colpack.Decimal{Unscaled: big.NewInt(-5), Scale: 3},
		time.Date(1601, 2, 3, 4, 5, 6, 7000, time.UTC), colpack.Interval{Months: 1, Days: -2, Micros: 3},
		[]any{nil, "a"},
	} {
		var got []any
		for row, err := range db.SQL("select ?", value).Rows(t.Context()) {
			got = append(row.Values(), err)
		}
		if !reflect.DeepEqual(got, []any{value, nil}) {
			t.Errorf("sent %#v, got %#v", value, got)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	db, closed := openDB(t, colpack.Options{}), openDB(t, colpack.Options{})
	closed.Close()
	if err := db.Register("loop", db.SQL("from loop").Limit(1)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		frame *colpack.Frame
		want  error
	}{
		"nil frame":       {nil, colpack.ErrInvalidArgument},
		"zero frame":      {&colpack.Frame{}, colpack.ErrInvalidArgument},
		"nil DB":          {(*colpack.DB)(nil).SQL("select 1"), colpack.ErrInvalidArgument},
		"nil dataset":     {(*colpack.Dataset)(nil).Frame(), colpack.ErrInvalidArgument},
		"closed DB":       {closed.SQL("select 1"), colpack.ErrUnknownDataset},
		"no path":         {db.File(), colpack.ErrInvalidArgument},
		"no dataset":      {db.File("none.colpack"), colpack.ErrUnknownDataset},
		"two statements":  {db.SQL("select 1; select 2"), colpack.ErrInvalidArgument},
		"spare argument":  {db.SQL("select $1", 1, 2), colpack.ErrInvalidArgument},
		"absent argument": {db.SQL("select $2, $1", 1), colpack.ErrInvalidArgument},
		"odd argument":    {db.SQL("select $1", struct{}{}), colpack.ErrInvalidArgument},
		"negative limit":  {db.SQL("select 1").Limit(-1), colpack.ErrInvalidArgument},
		"circular table":  {db.SQL("from loop"), colpack.ErrInvalidQuery},
		"file in SQL":     {db.SQL("from 'go.mod'"), colpack.ErrDenied},
		"reader in SQL":   {db.SQL("describe from read_csv('go.mod')"), colpack.ErrDenied},
	} {
		if _, err := c.frame.Count(t.Context()); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestUntrustedSQLCannotWrite(t *testing.T) {
	t.Chdir(t.TempDir())
	db := openDB(t, colpack.Options{})
	for _, statement := range []string{"copy (select 1) to 'a.csv'", "create table 'a.colpack' as select 1", "create view v as select 1", "drop table t"} {
		if err := db.Exec(t.Context(), statement); !errors.Is(err, colpack.ErrDenied) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
}

const endless = "from range(1000000000000)"

func TestAStreamEnds(t *testing.T) {
	for name, c := range map[string]struct {
		stop func(*colpack.DB, context.CancelFunc) (leave bool)
		want error
	}{
		"on break":  {func(*colpack.DB, context.CancelFunc) bool { return true }, nil},
		"on cancel": {func(_ *colpack.DB, cancel context.CancelFunc) bool { cancel(); return false }, context.Canceled},
		"on Close":  {func(db *colpack.DB, _ context.CancelFunc) bool { db.Close(); return false }, colpack.ErrUnknownDataset},
	} {
		db := openDB(t, colpack.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		var last error
		for _, last = range db.SQL(endless).Rows(ctx) {
			if c.stop(db, cancel) {
				break
			}
		}
		cancel()
		if !errors.Is(last, c.want) || db.HeldBytes() != 0 {
			t.Errorf("%s: ended with %v, holding %d bytes", name, last, db.HeldBytes())
		}
	}
}

func TestQueriesRunTogetherAndSeeEachCommit(t *testing.T) {
	db, path := openDB(t, colpack.Options{Memory: 64 * colpack.MB}), filepath.Join(t.TempDir(), "t.colpack")
	if err := db.Register("t", db.File(path)); err != nil {
		t.Fatal(err)
	}
	for appends := 1; appends <= 2; appends++ {
		if _, err := db.SQL("from range(10000) t(n)").Write(t.Context(), path, colpack.WriteOptions{Append: true}); err != nil {
			t.Fatal(err)
		}
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				if got, want := rowsOf(t, db.SQL("select count(*) from t where n % 2 = 0")), fmt.Sprint(5000*appends); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			})
		}
		readers.Wait()
	}
}

// The last value of the file makes its column text, whether or not a query would get that far.
func TestALateValueDecidesTheTypeForEveryPlan(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("late.csv", []byte("code,n\n"+strings.Repeat("10,1\n9,1\n", 400_000)+"x,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	db := openDB(t, colpack.Options{TrustSQL: true})
	for query, want := range map[string]string{
		"select code < '9' from 'late.csv' limit 1":              "true",
		"select min(code) from 'late.csv'":                       "10",
		"select max(code) from (from 'late.csv' limit 2)":        "9",
		"select count(*) from 'late.csv' where length(code) = 2": "400000",
		"select code from 'late.csv' where code > '9'":           "x",
		"describe select code from 'late.csv'":                   "code | VARCHAR",
	} {
		if got := rowsOf(t, db.SQL(query)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	for _, target := range []string{"out.colpack", "out.parquet", "out.csv"} {
		written, err := db.File("late.csv").Write(t.Context(), target)
		if n, _ := db.File(target).Count(t.Context()); err != nil || n != 800_001 || written.Rows != n {
			t.Errorf("%s: wrote %d rows, read %d, error %v", target, written.Rows, n, err)
		}
	}
}

func TestABatchKeyAddsItsRowsOnce(t *testing.T) {
	db, path := openDB(t, colpack.Options{}), filepath.Join(t.TempDir(), "t.colpack")
	o := colpack.WriteOptions{Append: true, BatchKey: "monday"}
	for _, repeated := range []bool{false, true} {
		if written, err := db.SQL("from range(3)").Write(t.Context(), path, o); err != nil || written.Repeated != repeated {
			t.Fatalf("got %+v, %v", written, err)
		}
	}
	if _, err := db.SQL("from range(4)").Write(t.Context(), path, o); err == nil {
		t.Error("other rows were taken under a known key")
	}
	if got := rowsOf(t, db.File(path)); got != "0\n1\n2" {
		t.Errorf("the dataset holds %q", got)
	}
}

func TestAClosedDBTakesNoNames(t *testing.T) {
	db := openDB(t, colpack.Options{})
	db.Close()
	for _, err := range []error{
		db.Register("t", db.SQL("select 1")), db.RegisterFolder("."), db.RegisterFunc("f", func(_, _ []int) error { return nil }),
	} {
		if !errors.Is(err, colpack.ErrUnknownDataset) {
			t.Errorf("got %v", err)
		}
	}
}

func TestATemporaryTableFreesItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	db := openDB(t, colpack.Options{TrustSQL: true, TempDir: "."}) // a path that cleaning changes
	const create = "create temp table t as select 1;"
	if err := db.Exec(t.Context(), create+"drop table t;"+create+"create or replace view t as select 2; drop view t;"+create); err != nil {
		t.Error(err)
	}
}

func TestAFileThatAppearsDuringAWriteIsKept(t *testing.T) {
	db, path := openDB(t, colpack.Options{}), filepath.Join(t.TempDir(), "a.csv")
	if err := db.RegisterFunc("rival", func(_, _ []int64) error { return os.WriteFile(path, []byte("theirs"), 0o600) }); err != nil {
		t.Fatal(err)
	}
	_, err := db.SQL("select rival(range) from range(1)").Write(t.Context(), path)
	if text, _ := os.ReadFile(path); !errors.Is(err, colpack.ErrExists) || string(text) != "theirs" {
		t.Errorf("got %v, and the file holds %q", err, text)
	}
}

// Each level holds memory until the next ends, so the budget runs out at some depth.
func TestAFunctionThatQueriesItsOwnDBDoesNotWaitForItself(t *testing.T) {
	db := openDB(t, colpack.Options{Memory: colpack.MinMemory})
	var deepest error
	deeper := func(_, _ []int64) error {
		if deepest == nil {
			_, err := db.SQL("from range(1) where deeper(range) = 0").Count(t.Context())
			deepest = cmp.Or(deepest, err)
		}
		return nil
	}
	if err := cmp.Or(db.RegisterFunc("deeper", deeper), deeper(nil, nil)); err != nil || !errors.Is(deepest, colpack.ErrOutOfMemory) {
		t.Errorf("got %v, and at the deepest level %v", err, deepest)
	}
}
