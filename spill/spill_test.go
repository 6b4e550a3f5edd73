package spill

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
)

const (
	testFanOut  = 4
	testBatches = 60
	batchRows   = 1000
)

func newStore(t *testing.T, o Options) *Store {
	budget := memory.NewBudget(2 << 20)
	account, pool := budget.NewAccount("a test"), NewPool(budget, o)
	store := pool.NewStore(account)
	t.Cleanup(func() {
		store.Close()
		account.Close()
		if err := pool.Close(); err != nil || budget.Held() != 0 {
			t.Errorf("error %v, with %d bytes held", err, budget.Held())
		}
		budget.Close()
	})
	return store
}

// writeNumbers deals each number n, with its spelling, to run n%testFanOut.
func writeNumbers(store *Store) ([]Run, error) {
	shape := rows.Shape{Words: 1, Texts: 1}
	w, parts := store.NewWriter(shape, testFanOut, 0), make([]uint8, batchRows)
	var p rows.Packed
	p.Resize(shape, batchRows)
	for batch := range testBatches {
		for i := range batchRows {
			n := batch*batchRows + i
			p.Words[0][i], p.Texts[0][i], parts[i] = int64(n), strconv.Itoa(n), uint8(n%testFanOut)
		}
		if err := w.Append(&p, parts); err != nil {
			return nil, err
		}
	}
	return w.Finish()
}

func checkNumbers(runs []Run) error {
	var reader Reader
	for part, run := range runs {
		next := part
		err := reader.Each(run, true, func(p *rows.Packed) error {
			for i, n := range p.Words[0] {
				if n != int64(next) || p.Texts[0][i] != strconv.Itoa(next) {
					return errors.New("wrong row in place of " + strconv.Itoa(next))
				}
				next += testFanOut
			}
			return nil
		})
		if err != nil {
			return err
		}
		if next != testBatches*batchRows+part {
			return errors.New("rows are missing")
		}
	}
	return nil
}

func TestWritersRevokeEachOthersPages(t *testing.T) {
	folder := t.TempDir()
	store := newStore(t, Options{Folder: folder})
	// Nobody reads until all have written, so the rows exceed the budget however they are scheduled.
	var writers, readers errgroup.Group
	var written [3][]Run
	for i := range written {
		writers.Go(func() (err error) {
			written[i], err = writeNumbers(store)
			return err
		})
	}
	if err := writers.Wait(); err != nil || store.SpilledBytes() == 0 {
		t.Fatalf("error %v, with %d bytes spilled", err, store.SpilledBytes())
	}
	for _, runs := range written {
		readers.Go(func() error { return checkNumbers(runs) })
	}
	if err := readers.Wait(); err != nil {
		t.Fatal(err)
	}
	if names, _ := os.ReadDir(folder); len(names) > 0 && os.PathSeparator == '/' {
		t.Errorf("the spill file has a name: %v", names)
	}
}

func TestFailuresAreErrors(t *testing.T) {
	for name, o := range map[string]Options{
		"over the limit": {Folder: t.TempDir(), MaxBytes: 100_000, Always: true},
		"no such folder": {Folder: t.TempDir() + "/missing", Always: true},
	} {
		if _, err := writeNumbers(newStore(t, o)); !errors.Is(err, fault.SpillFailed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	store := newStore(t, Options{Folder: t.TempDir(), Always: true})
	runs, err := writeNumbers(store)
	if err == nil {
		_, err = store.pool.file.stripes[0].handle.WriteAt([]byte("damage"), 100)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := checkNumbers(runs); !errors.Is(err, fault.SpillFailed) {
		t.Errorf("got %v", err)
	}
}

func TestShelvesKeepFewEntriesInMemory(t *testing.T) {
	store, shape := newStore(t, Options{Folder: t.TempDir()}), rows.Shape{Words: 1}
	const batches = 3000 // twelve times the budget
	write := func() Run {
		w := store.NewWriter(shape, 1, 0)
		w.Shelves = true
		var p rows.Packed
		p.Resize(shape, batchRows)
		for n := range batches * batchRows {
			if p.Words[0][n%batchRows] = int64(n); (n+1)%batchRows == 0 && w.Append(&p, nil) != nil {
				t.Fatal("cannot write")
			}
		}
		runs, err := w.Finish()
		if pages := runs[0].Bytes / MinPageBytes; err != nil || store.pageCount.Load() > pages/2 {
			t.Fatalf("error %v, with %d entries for %d pages", err, store.pageCount.Load(), pages)
		}
		return runs[0]
	}
	read := func(consume bool, parts ...Run) {
		var reader Reader
		var next int64
		for _, part := range parts {
			end := next + part.Rows
			err := reader.Each(part, consume, func(p *rows.Packed) error {
				if p.Words[0][0] != next {
					return errors.New("a page is out of place")
				}
				next += int64(p.Len)
				return nil
			})
			if err != nil || next != end {
				t.Fatalf("error %v, at row %d of %d", err, next, end)
			}
		}
		if next != batches*batchRows {
			t.Fatalf("read %d rows", next)
		}
	}
	read(true, write().Split(MaxPageBytes)...)
	write().Free()
	run := write()
	if err := run.Unshelve(); err != nil {
		t.Fatal(err)
	}
	read(false, run)
	if read(true, run); store.pageCount.Load() != 0 || store.pool.file.bytes > 2*run.Bytes {
		t.Errorf("%d entries are left, and the file has %d bytes", store.pageCount.Load(), store.pool.file.bytes)
	}
}
