package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
)

// Op is a kind of operation on the local file system.
type Op string

// The operations.
const (
	OpCreate     Op = "create"
	OpWrite      Op = "write"
	OpSync       Op = "sync"
	OpMakeFolder Op = "make folder"
	OpRename     Op = "rename"
	OpLink       Op = "link"
	OpRemove     Op = "remove" // with all that is below Path
	OpSyncFolder Op = "sync folder"
	OpRead       Op = "read" // of a file or a folder, and the only one that changes nothing
)

// Change is one operation on the local file system.
type Change struct {
	Op   Op
	Path string
	To   string // of a rename or a link
	Data []byte // of a write, at the file's end
}

var interceptor atomic.Pointer[func(Change) error]

// Intercept is for tests. Until restore, it has before called ahead of each change
// but the making of an empty lock file. An error takes the change's place.
func Intercept(before func(Change) error) (restore func()) {
	interceptor.Store(&before)
	return func() { interceptor.Store(nil) }
}

// Announce precedes c, and gives the error with which a test has it fail.
func (c Change) Announce() error {
	if before := interceptor.Load(); before != nil {
		return (*before)(c)
	}
	return nil
}

func announceRead(path string) error { return Change{Op: OpRead, Path: path}.Announce() }

// Output is a local file that is being written.
type Output struct{ *os.File }

// CreateFile makes a file that must not exist yet.
func CreateFile(path string) (*Output, error) {
	if err := (Change{Op: OpCreate, Path: path}).Announce(); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &Output{f}, nil
}

func (o *Output) Write(data []byte) (int, error) {
	if err := (Change{Op: OpWrite, Path: o.Name(), Data: data}).Announce(); err != nil {
		return 0, err
	}
	if len(data) >= GranuleBytes {
		defer o.startWriteBack()
	}
	return o.File.Write(data)
}

// Sync makes what was written durable.
func (o *Output) Sync() error {
	if err := (Change{Op: OpSync, Path: o.Name()}).Announce(); err != nil {
		return err
	}
	return o.File.Sync()
}

// MakeFolder makes a folder that must not exist yet.
func MakeFolder(path string) error {
	if err := (Change{Op: OpMakeFolder, Path: path}).Announce(); err != nil {
		return err
	}
	return os.Mkdir(path, 0o777)
}

// EnsureFolder makes a folder and those above it, durably, as far as they are missing.
func EnsureFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := EnsureFolder(parent); err != nil {
		return err
	}
	if err := MakeFolder(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// Rename moves a file or a folder in one step.
func Rename(from, to string) error {
	if err := (Change{Op: OpRename, Path: from, To: to}).Announce(); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Link gives a file a second name.
func Link(from, to string) error {
	if err := (Change{Op: OpLink, Path: from, To: to}).Announce(); err != nil {
		return err
	}
	return os.Link(from, to)
}

// Remove deletes a file or an empty folder.
func Remove(path string) error {
	if err := (Change{Op: OpRemove, Path: path}).Announce(); err != nil {
		return err
	}
	return os.Remove(path)
}

// RemoveAll deletes a folder with all that it holds, if it exists.
func RemoveAll(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := (Change{Op: OpRemove, Path: path}).Announce(); err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if err := (Change{Op: OpSyncFolder, Path: path}).Announce(); err != nil || runtime.GOOS == "windows" { // which has no such call
		return err
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
