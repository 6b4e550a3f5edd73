// Package vfs is how colpack meets storage, local or remote: paths, durable
// writes, locks, and files that are read through a mapping which the memory
// budget counts.
package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/colpack/colpack/internal/fault"
)

// FS is the storage that one job can reach. The zero value has the local disk alone.
type FS struct {
	Context context.Context // ends the requests to Objects
	Objects Objects
	TempDir string // where the parts of an upload wait
}

// reach fails if path is remote and there is no client for it.
func (f FS) reach(path string) error {
	if IsRemote(path) && f.Objects == nil {
		return fault.New(fault.InvalidArgument, "an s3:// path needs Options.S3, a client from the package colpack/s3")
	}
	return nil
}

// ErrNoObjects is the fs.ErrNotExist of a folder in a bucket that does exist.
var ErrNoObjects = fmt.Errorf("no object is there: %w", fs.ErrNotExist)

// List gives what a folder holds. In object storage an empty one does not exist.
func (f FS) List(folder string) ([]Entry, error) {
	if IsRemote(folder) {
		entries, err := f.ListObjects(Clean(folder)+"/", false)
		if err == nil && len(entries) == 0 {
			err = &fs.PathError{Op: "list", Path: folder, Err: ErrNoObjects}
		}
		return entries, err
	}
	if err := announceRead(folder); err != nil {
		return nil, err
	}
	found, err := os.ReadDir(folder)
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = Entry{Name: e.Name(), Folder: e.IsDir()}
	}
	return entries, err
}

// ListObjects is Objects.List.
func (f FS) ListObjects(prefix string, deep bool) ([]Entry, error) {
	if err := f.reach(prefix); err != nil {
		return nil, err
	}
	return f.Objects.List(f.Context, prefix, deep)
}

// StatObject is Objects.Stat.
func (f FS) StatObject(path string) (Entry, error) {
	if err := f.reach(path); err != nil {
		return Entry{}, err
	}
	return f.Objects.Stat(f.Context, path)
}

// Open reads a file from its start.
func (f FS) Open(path string) (io.ReadCloser, error) {
	if !IsRemote(path) {
		if err := announceRead(path); err != nil {
			return nil, err
		}
		return os.Open(path)
	}
	if err := f.reach(path); err != nil {
		return nil, err
	}
	return f.Objects.Read(f.Context, path, "", 0, -1)
}

// ReadFile gives all of a file.
func (f FS) ReadFile(path string) ([]byte, error) {
	if !IsRemote(path) {
		if err := announceRead(path); err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	}
	body, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// ReadObjectAt fills dst from an object in one request, or gives io.EOF if it is too short.
func (f FS) ReadObjectAt(path, tag string, dst []byte, offset int64) error {
	body, err := f.Objects.Read(f.Context, path, tag, offset, int64(len(dst)))
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err = io.ReadFull(body, dst); err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is a broken connection
		return io.EOF
	}
	return err
}

// Create makes a file that must not exist yet.
func (f FS) Create(path string) (Writer, error) {
	if IsRemote(path) {
		return f.CreateObject(path, false)
	}
	file, err := CreateFile(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// CreateObject is Objects.Create.
func (f FS) CreateObject(path string, replace bool) (Writer, error) {
	if err := f.reach(path); err != nil {
		return nil, err
	}
	return f.Objects.Create(f.Context, path, replace, f.TempDir), nil
}

// WriteFile makes a new file, and returns once its bytes are durable.
func (f FS) WriteFile(path string, data []byte) error {
	file, err := f.Create(path)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Remove deletes a file.
func (f FS) Remove(path string) error {
	if !IsRemote(path) {
		return Remove(path)
	}
	if err := f.reach(path); err != nil {
		return err
	}
	return f.Objects.Remove(f.Context, path)
}
