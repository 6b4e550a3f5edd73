package colpack_test

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"testing"

	. "github.com/colpack/colpack"
)

const everyKind = `select i, i % 3 = 0 as flag, nullif(i % 5, 0)::utinyint as small, i / 7 as ratio, (i::hugeint << 80) as huge, 7 as same,
	null as nothing, nullif(repeat('é', i % 9), 'é') as text, [i, null] as list, {'a': i, 'b': 'x'} as record, date '2026-01-01' + i::int as day,
	-9223372036854775807 * (i % 3 - 1) as far, interval (i) second as span from range($1) t(i)`

func TestATableGivesWayAndKeepsItsRows(t *testing.T) {
	folder := t.TempDir()
	db := openDB(t, Options{Memory: MinMemory, TempDir: folder})
	source := db.SQL(everyKind, 9000)
	table, want := must(source.Collect(t.Context())), rowsOf(t, source)
	if db.HeldBytes() == 0 {
		t.Error("the table does not count against the budget")
	}
	if err := db.ClaimWholeBudget(); err != nil || db.HeldBytes() != 0 {
		t.Errorf("taking the table's memory gave %v, and left %d bytes", err, db.HeldBytes())
	}
	totals := func(f *Frame) string {
		return rowsOf(t, f.Totals(Sum("i"), Max("text"), Min("far"), Count("small"), Count()))
	}
	if rowsOf(t, table.Frame()) != want || totals(table.Frame()) != totals(source) {
		t.Error("the rows changed on disk")
	}
	if left := must(os.ReadDir(folder)); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a killed process would leave %v", left)
	}
}

func TestATableMayExceedTheBudget(t *testing.T) {
	db := openDB(t, Options{Memory: MinMemory, Threads: 2})
	table := must(db.SQL("select range as a, range / 3 as b, -range as c from range(1000000)").Collect(t.Context()))
	if held := db.HeldBytes(); held > MinMemory/3 {
		t.Errorf("%d bytes are held", held)
	}
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if got := rowsOf(t, table.Frame().Totals(Count(), "sum(a + c)")); got != "1000000 | 0" {
				t.Errorf("got %q", got)
			}
		})
	}
	all.Wait()
}

func TestAReaderOutlivesItsTable(t *testing.T) {
	db := openDB(t, Options{Memory: MinMemory, Threads: 2})
	table, next := must(db.SQL("from range(200000) t(i)").Collect(t.Context())), 0
	for row, err := range Structs[struct{ I int }](t.Context(), table.Frame()) {
		if must(row, err).I != next {
			t.Fatalf("row %d is %d", next, row.I)
		}
		if next++; next == 1 { // a larger table pushes this one out, under the scan
			must(db.SQL("from range(600000)").Collect(t.Context())).Close()
			table.Close()
		}
	}
	if next != 200000 || db.HeldBytes() != 0 {
		t.Errorf("got %d rows, with %d bytes held", next, db.HeldBytes())
	}
}

func TestATableThatCannotSpillIsRefusedOrStaysWhole(t *testing.T) {
	db := openDB(t, Options{Memory: MinMemory, MaxSpill: 10 * KB})
	numbers := func(n int) *Frame { return db.SQL("select hash(i) as h from range($1) t(i)", n) }
	if _, err := numbers(2_000_000).Collect(t.Context()); !errors.Is(err, ErrSpillFailed) || db.HeldBytes() != 0 {
		t.Errorf("got %v, with %d bytes held", err, db.HeldBytes())
	}
	table := must(numbers(20000).Collect(t.Context()))
	if err := db.ClaimWholeBudget(); !errors.Is(err, ErrOutOfMemory) || rowsOf(t, table.Frame()) != rowsOf(t, numbers(20000)) {
		t.Errorf("got %v, or other rows", err)
	}
}
