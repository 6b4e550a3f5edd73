package vfs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/colpack/colpack/internal/memory"
)

func TestOnlyUnpinnedPagesAreReclaimed(t *testing.T) {
	if !canDropPages {
		t.Skip("files are not mapped here")
	}
	path, data := filepath.Join(t.TempDir(), "file"), make([]byte, 6*GranuleBytes)
	data[GranuleBytes] = 7
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	budget := memory.NewBudget(6 * GranuleBytes)
	pages := NewPages(budget)
	defer pages.Close()
	f, err := pages.Open(FS{}, path, 0)
	if err != nil {
		t.Fatal(err)
	}
	wantHeld := func(granules int64) {
		t.Helper()
		if held := budget.Held(); held != granules*GranuleBytes {
			t.Errorf("%d bytes are held, want %d granules", held, granules)
		}
	}
	pinned := f.Pin(GranuleBytes-1, GranuleBytes+1)
	wantHeld(2)
	if f.Pin(3*GranuleBytes, 5*GranuleBytes) != nil {
		t.Error("pins went past the allowance")
	}
	if freed, _ := pages.Reclaim(); !freed || pinned[1] != 7 {
		t.Error("the failed pin's granule was not freed, or the pinned bytes changed")
	}
	wantHeld(2)
	f.Unpin(GranuleBytes-1, GranuleBytes+1)
	if f.Pin(3*GranuleBytes, 5*GranuleBytes) == nil {
		t.Fatal("unpinned granules did not make way")
	}
	f.Unpin(3*GranuleBytes, 5*GranuleBytes)
	if err := f.Close(); err != nil {
		t.Error(err)
	}
	wantHeld(0)
}
