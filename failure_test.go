package colpack_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/vfs"
)

const changedDataset = "t.colpack"

var exportedFiles = []string{"t.csv.gz", "t.parquet"}

// fileChange alters a folder. Doing it a second time changes nothing.
type fileChange struct {
	name string
	do   func(folder string) error
}

// fileChanges lists one of each kind, to be done in turn. The dataset starts with so many rows.
func fileChanges(t *testing.T, db *colpack.DB, rows int) []fileChange {
	ctx, source := t.Context(), filepath.Join(t.TempDir(), "source.csv")
	in := func(folder string) string { return filepath.Join(folder, changedDataset) }
	ids := func(first, end int) *colpack.Frame {
		return db.SQL("select id, id * id * 48271 % 2147483647 * 2147483647 as noise from range($1, $2) r(id)", first, end)
	}
	_, err := ids(0, rows).Write(ctx, source)
	succeed(t, err)
	write := func(f *colpack.Frame, o colpack.WriteOptions) func(string) error {
		return func(folder string) error {
			_, err := f.Write(ctx, in(folder), o)
			return err
		}
	}
	export := func(name string) func(string) error {
		return func(folder string) error {
			_, err := db.File(in(folder)).Write(ctx, filepath.Join(folder, name), colpack.WriteOptions{Overwrite: true})
			return err
		}
	}
	return []fileChange{
		{"convert", write(db.File(source), colpack.WriteOptions{Append: true})},
		{"append", write(ids(-10, 0), colpack.WriteOptions{Append: true, BatchKey: "key"})},
		{"export", export(exportedFiles[0])},
		{"delete", func(folder string) error { return db.Exec(ctx, "delete from '"+in(folder)+"' where noise % 3 = 0") }},
		{"replace", write(ids(9, 12), colpack.WriteOptions{ReplaceWhere: "id between 8 and 15"})},
		{"export again", export(exportedFiles[0])},
		{"compact", func(folder string) error {
			d, err := db.Dataset(in(folder))
			if err == nil {
				_, err = d.Compact(ctx)
			}
			return err
		}},
		{"overwrite", write(ids(5, 7), colpack.WriteOptions{Overwrite: true, SortBy: "noise"})},
		{"export Parquet", export(exportedFiles[1])},
	}
}

// contents sums up the rows of the dataset, which must be sound, and the exported files.
func contents(t *testing.T, db *colpack.DB, folder string) (summary string) {
	t.Helper()
	if d, err := db.Dataset(filepath.Join(folder, changedDataset)); !errors.Is(err, colpack.ErrUnknownDataset) {
		succeed(t, err)
		succeed(t, d.Verify(t.Context()), db.Register("t", d.Frame()))
		summary = rowsOf(t, db.SQL("select count(*), sum(noise - id) from t"))
	}
	for _, name := range exportedFiles {
		if path := filepath.Join(folder, name); len(filesIn(t, path)) > 0 {
			summary += fmt.Sprintf(", %s: %s", name, rowsOf(t, db.SQL("select count(*), sum(noise - id) from '"+path+"'")))
		}
	}
	return summary
}

// filesIn lists a folder's files and folders at any depth, but for locks.
func filesIn(t *testing.T, folder string) (paths []string) {
	t.Helper()
	succeed(t, filepath.WalkDir(folder, func(path string, _ os.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) != ".lock" {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

func copyOf(t *testing.T, folder string) string {
	to := t.TempDir()
	succeed(t, os.CopyFS(to, os.DirFS(folder)))
	return to
}

// wantNoLeavings checks that the next writers remove whatever earlier ones left in a folder.
func wantNoLeavings(t *testing.T, db *colpack.DB, folder string) {
	t.Helper()
	for _, path := range filesIn(t, folder) {
		succeed(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	for _, name := range append(exportedFiles, changedDataset) {
		_, err := db.SQL("select 1 as id").Write(t.Context(), filepath.Join(folder, name), colpack.WriteOptions{Overwrite: true})
		succeed(t, err)
	}
	if left := filesIn(t, folder); len(left) != 5+len(exportedFiles) { // three folders, a manifest and a chunk file
		t.Fatalf("too much is left:\n%s", strings.Join(left, "\n"))
	}
}

// wantNothingHeld checks that a DB holds no memory, and the process nothing in a folder and no more
// than so many goroutines.
func wantNothingHeld(t *testing.T, db *colpack.DB, folder string, goroutines int) {
	t.Helper()
	succeed(t, db.ClaimWholeBudget())
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left of %d", runtime.NumGoroutine(), goroutines)
		}
	}
	if runtime.GOOS != "linux" {
		return
	}
	held := strings.Split(string(readFile(t, "/proc/self/maps")), "\n")
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		held = append(held, target)
	}
	if at := slices.IndexFunc(held, func(s string) bool { return strings.Contains(s, folder) }); at >= 0 {
		t.Fatalf("%s is still open or mapped", held[at])
	}
}

// diskFault is a way in which file operations fail.
type diskFault struct {
	err     error
	short   bool // a write gets half way, and other operations work
	lasting bool // all later operations fail too
}

func diskFaults() []diskFault {
	faults := []diskFault{{err: syscall.EIO}, {err: syscall.ENOSPC, short: true}}
	if *exhaustive {
		faults = append(faults, diskFault{err: syscall.ENOSPC}, diskFault{err: syscall.EIO, lasting: true})
	}
	return faults
}

// strike fails the nth file operation of do. It gives that one, unless there were fewer.
func (f diskFault) strike(t *testing.T, n int, do func() error) (struck vfs.Change, err error) {
	var mu sync.Mutex
	restore := vfs.Intercept(func(c vfs.Change) error {
		mu.Lock()
		defer mu.Unlock()
		if f.short && c.Op != vfs.OpWrite {
			return nil
		}
		if n--; n > 0 || n < 0 && !f.lasting {
			return nil
		} else if n == 0 {
			struck = vfs.Change{Op: c.Op, Path: c.Path}
		}
		if file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_APPEND, 0); err == nil { // a spill file has no name
			if _, err := file.Write(c.Data[:len(c.Data)/2]); errors.Join(err, file.Close()) != nil {
				t.Error("cannot write to", c.Path)
			}
		}
		return &os.PathError{Op: string(c.Op), Path: c.Path, Err: f.err}
	})
	err = do()
	restore()
	return struck, err
}

// TestEachFileOperationMayFail fails the nth operation of each change, for every n. The change is
// made if it gives no error, or one that says so, and otherwise leaves no trace.
func TestEachFileOperationMayFail(t *testing.T) {
	if testing.Short() {
		t.Skip("is slow")
	}
	db, state, rows := openDB(t, colpack.Options{Memory: 256 * colpack.MB, Threads: 2, TrustSQL: true}), t.TempDir(), 100
	if *exhaustive {
		rows = 300_000 // several chunks and writes, and mapped
	}
	changes, goroutines := fileChanges(t, db, rows), runtime.NumGoroutine()
	for _, change := range changes {
		next, trials := copyOf(t, state), 0
		succeed(t, change.do(next))
		before, after := contents(t, db, state), contents(t, db, next)
		for _, fault := range diskFaults() {
			for n := 1; ; n++ {
				folder := copyOf(t, state)
				struck, err := fault.strike(t, n, func() error { return change.do(folder) })
				if struck.Op == "" {
					if succeed(t, err); n == 1 {
						t.Errorf("%s has no operation for %+v", change.name, fault)
					}
					break
				}
				trials++
				wantNothingHeld(t, db, folder, goroutines)
				if err == nil && struck.Op != vfs.OpRead && struck.Op != vfs.OpRemove { // cleaning is a best effort
					t.Errorf("%s overlooked that %v failed", change.name, struck)
				}
				made, want := err == nil || strings.Contains(err.Error(), "is committed"), before
				if made {
					want = after
				}
				if got := contents(t, db, folder); got != want || err != nil && !errors.Is(err, fault.err) || errors.Is(err, colpack.ErrCorrupt) {
					t.Errorf("%s with %+v at %v gave %v and %q, want %q", change.name, fault, struck, err, got, want)
				}
				if left := filesIn(t, folder); !made && !fault.lasting && len(left) != len(filesIn(t, state)) {
					t.Errorf("%s with %+v at %v left\n%s", change.name, fault, struck, strings.Join(left, "\n"))
				} else if len(left) != len(filesIn(t, next)) && (made || fault.lasting) {
					wantNoLeavings(t, db, folder)
				}
				succeed(t, os.RemoveAll(folder))
			}
		}
		t.Logf("%s: %d faults", change.name, trials)
		state = next
	}
}

// TestEachSpillOperationMayFail fails the nth creation, write or read of a spill file.
func TestEachSpillOperationMayFail(t *testing.T) {
	folder := t.TempDir()
	db, goroutines := openDB(t, colpack.Options{Memory: colpack.MinMemory, Threads: 2, TempDir: folder}), runtime.NumGoroutine()
	db.Tune(tuning.Settings{ForceSpill: true})
	for _, q := range spillingQueries {
		query := strings.ReplaceAll(q.sql, "range(50000)", "range(500)")
		want, trials := rowsOf(t, db.SQL(query)), 0
		for n := 1; ; n++ {
			if !*exhaustive {
				n += n / 3
			}
			var got string
			struck, err := diskFault{err: syscall.ENOSPC}.strike(t, n, func() (err error) {
				got, err = answerOf(t, db.SQL(query))
				return err
			})
			if err == nil && strings.TrimSpace(got) != want || err != nil && (!errors.Is(err, colpack.ErrSpillFailed) || !errors.Is(err, syscall.ENOSPC)) {
				t.Fatalf("%s with a fault at %v gave %v and %q", query, struck, err, got)
			}
			if wantNothingHeld(t, db, folder, goroutines); struck.Op == "" {
				break
			}
			trials++
		}
		if t.Logf("%d faults", trials); trials < 3 || len(filesIn(t, folder)) > 1 {
			t.Errorf("%s had %d faults, and left %v", query, trials, filesIn(t, folder))
		}
	}
}
