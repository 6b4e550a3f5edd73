package colpack_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/vfs"
)

// contents gives the rows of a sound dataset, or says that there is none.
func contents(t *testing.T, db *colpack.DB, path string) string {
	t.Helper()
	d, err := db.Dataset(path)
	if errors.Is(err, colpack.ErrUnknownDataset) {
		return "no dataset"
	} else if err = errors.Join(err, d.Verify(t.Context())); err != nil {
		t.Fatal(err)
	}
	return rowsOf(t, d.Frame())
}

// entries counts the files and folders under a folder, but for locks.
func entries(t *testing.T, folder string) (n int) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, _ os.DirEntry, err error) error {
		if filepath.Ext(path) != ".lock" {
			n++
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// TestEachFileOperationMayFail fails the nth operation of each change, for every n. It also copies
// the folder at that moment, which is what a killed process would leave.
func TestEachFileOperationMayFail(t *testing.T) {
	db, ctx, errDisk := openDB(t, colpack.Options{TrustSQL: true}), t.Context(), errors.New("the disk failed")
	write := func(first, end int, o colpack.WriteOptions) func(string) error {
		return func(path string) error {
			_, err := db.SQL("from range($1, $2) r(id)", first, end).Write(ctx, path, o)
			return err
		}
	}
	compact := func(path string) error {
		d, err := db.Dataset(path)
		if err == nil {
			_, err = d.Compact(ctx)
		}
		return err
	}
	state := t.TempDir()
	in := func(folder string) string { return filepath.Join(folder, "t.colpack") }
	copyOf := func(folder string) string {
		to := t.TempDir()
		if err := os.CopyFS(to, os.DirFS(folder)); err != nil {
			t.Error(err)
		}
		return to
	}
	for _, change := range []struct {
		name string
		do   func(path string) error
	}{
		{"create", write(0, 10, colpack.WriteOptions{})},
		{"append", write(10, 20, colpack.WriteOptions{Append: true})},
		{"delete", func(path string) error { return db.Exec(ctx, "delete from '"+path+"' where id % 3 = 0") }},
		{"replace", write(9, 12, colpack.WriteOptions{ReplaceWhere: "id between 8 and 12"})},
		{"compact", compact},
		{"overwrite", write(5, 6, colpack.WriteOptions{Overwrite: true})},
	} {
		next := copyOf(state)
		if err := change.do(in(next)); err != nil {
			t.Fatal(err)
		}
		before, after := contents(t, db, in(state)), contents(t, db, in(next))
		for n := 1; ; n++ {
			var mu sync.Mutex
			folder, killed, operations := copyOf(state), "", 0
			restore := vfs.Intercept(func(c vfs.Change) error {
				if c.Op == vfs.OpRemove { // cleaning may fail unnoticed
					return nil
				}
				mu.Lock()
				defer mu.Unlock()
				if operations++; operations != n {
					return nil
				}
				killed = copyOf(folder)
				return errDisk
			})
			err := change.do(in(folder))
			if restore(); operations < n {
				if err != nil || n < 8 {
					t.Errorf("%s gave %v after %d operations", change.name, err, operations)
				}
				break
			}
			if !errors.Is(err, errDisk) {
				t.Fatalf("%s, operation %d: got %v", change.name, n, err)
			}
			want, like := before, state
			if strings.Contains(err.Error(), "is committed") {
				want, like = after, next
			}
			if contents(t, db, in(folder)) != want || contents(t, db, in(killed)) != want {
				t.Errorf("%s, operation %d: the rows are not those that %q implies", change.name, n, err)
			}
			if got, want := entries(t, folder), entries(t, like); got != want {
				t.Errorf("%s, operation %d: %d entries are left, want %d", change.name, n, got, want)
			}
			// The next writer removes what a killed one left: all but a manifest and a chunk file.
			if err := write(0, 1, colpack.WriteOptions{Overwrite: true})(in(killed)); err != nil || entries(t, killed) != 5 {
				t.Errorf("%s, killed at operation %d: an overwrite gave %v and %d entries", change.name, n, err, entries(t, killed))
			}
		}
		state = next
	}
}
