// Package vfs is how datasets meet the file system: durable writes, locks, and
// files that are read through a mapping which the memory budget counts.
package vfs

import (
	"errors"
	"os"
	"runtime"
	"sync/atomic"
)

var interceptor atomic.Pointer[func() error]

// Intercept is for tests. Until restore, it has before called ahead of each change
// to the file system, which an error then takes the place of.
func Intercept(before func() error) (restore func()) {
	interceptor.Store(&before)
	return func() { interceptor.Store(nil) }
}

func beforeChange() error {
	if before := interceptor.Load(); before != nil {
		return (*before)()
	}
	return nil
}

// Output is a file that is being written.
type Output struct{ *os.File }

// CreateFile makes a file that must not exist yet.
func CreateFile(path string) (*Output, error) {
	if err := beforeChange(); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &Output{f}, nil
}

func (o *Output) Write(data []byte) (int, error) {
	if err := beforeChange(); err != nil {
		return 0, err
	}
	return o.File.Write(data)
}

// Sync makes what was written durable.
func (o *Output) Sync() error {
	if err := beforeChange(); err != nil {
		return err
	}
	return o.File.Sync()
}

// WriteFile makes a new file, and returns once its bytes are durable.
func WriteFile(path string, data []byte) error {
	f, err := CreateFile(path)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// MakeFolder makes a folder that must not exist yet.
func MakeFolder(path string) error {
	if err := beforeChange(); err != nil {
		return err
	}
	return os.Mkdir(path, 0o777)
}

// Rename moves a file or a folder in one step.
func Rename(from, to string) error {
	if err := beforeChange(); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if err := beforeChange(); err != nil || runtime.GOOS == "windows" { // which has no such call
		return err
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
