package vfs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAbandonedScratchIsRemoved(t *testing.T) {
	parent := t.TempDir()
	newOld := func() Scratch {
		s, err := NewScratch(parent)
		if err := errors.Join(err, os.Chtimes(filepath.Join(s.Path, ownerFile), time.Time{}, time.Now().Add(-time.Hour))); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return s
	}
	live, killed := newOld(), newOld()
	killed.lock.Close() // as the end of its process would
	newOld()
	if _, err := os.Stat(live.Path); err != nil {
		t.Errorf("the folder in use: %v", err)
	}
	if _, err := os.Stat(killed.Path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the abandoned folder: %v", err)
	}
}
