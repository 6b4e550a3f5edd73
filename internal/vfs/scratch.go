package vfs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	scratchPrefix = "colpack-tables-"
	ownerFile     = "owner.lock"
	// By this age a file's owner has surely taken its lock.
	settledAge = time.Minute
)

// Scratch is a private folder for files that need names but should not outlast
// their process. The zero value has no folder.
type Scratch struct {
	Path string
	lock *Lock
}

// NewScratch makes a folder in parent, and removes those there whose processes
// were killed.
func NewScratch(parent string) (Scratch, error) {
	entries, _ := os.ReadDir(parent) // making the folder reports what matters
	for _, entry := range entries {
		folder := filepath.Join(parent, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) && removeIfAbandoned(filepath.Join(folder, ownerFile)) {
			_ = os.RemoveAll(folder) // it is not ours to fail over
		}
	}
	path, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return Scratch{}, err
	}
	lock, err := Acquire(context.Background(), filepath.Join(path, ownerFile))
	if err != nil {
		return Scratch{}, errors.Join(err, os.RemoveAll(path))
	}
	return Scratch{filepath.Clean(path), lock}, nil
}

// removeIfAbandoned removes a file that its owner would have locked, and reports whether it did.
func removeIfAbandoned(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > settledAge && RemoveUnlocked(path)
}

// Close removes the folder.
func (s Scratch) Close() error {
	if s.lock == nil {
		return nil
	}
	return errors.Join(s.lock.Close(), os.RemoveAll(s.Path))
}
