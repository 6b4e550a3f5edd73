package vfs

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	draftPrefix = ".colpack-"
	draftSuffix = ".tmp"
)

// Draft is a file that is written under a hidden name, and locked while its writer lives.
type Draft struct {
	*Output
	lock *Lock // or nil
}

// CreateDraft makes a file in a folder, and removes those there whose writers were killed.
func CreateDraft(folder string) (*Draft, error) {
	entries, _ := os.ReadDir(folder) // making the file reports what matters
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, draftPrefix) && strings.HasSuffix(name, draftSuffix) {
			removeIfAbandoned(filepath.Join(folder, name))
		}
	}
	file, err := CreateFile(filepath.Join(folder, draftPrefix+rand.Text()+draftSuffix))
	if err != nil {
		return nil, err
	}
	d := &Draft{Output: file}
	if !mustCloseFirst { // or else being open protects it
		d.lock, _ = TryAcquire(file.Name()) // where there are no locks, nobody removes it either
	}
	return d, nil
}

// Publish makes the file durable under a name in its folder.
func (d *Draft) Publish(path string) error {
	if err := cmp.Or(d.Sync(), d.Close()); err != nil {
		return err
	}
	if err := Rename(d.Name(), path); err != nil {
		return err
	}
	return SyncCommit(filepath.Dir(path))
}

// Discard removes the file, unless it was published.
func (d *Draft) Discard() {
	_, _ = d.Close(), RemoveAll(d.Name()) // what stays goes with a later draft
	if d.lock != nil {
		_ = d.lock.Close()
	}
}

// SyncCommit makes durable a rename in a folder that has already taken effect.
func SyncCommit(folder string) error {
	if err := SyncFolder(folder); err != nil {
		return fmt.Errorf("the change is committed, but a power cut may yet undo it: %w", err)
	}
	return nil
}
