package vfs

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"
)

// Scheme starts the path of an object, as in s3://bucket/key.
const Scheme = "s3://"

// IsRemote reports whether path leads into object storage.
func IsRemote(path string) bool { return strings.HasPrefix(path, Scheme) }

// Clean is filepath.Clean. A key is taken as it is spelled, but for a final slash.
func Clean(path string) string {
	if key, ok := strings.CutPrefix(path, Scheme); ok {
		return Scheme + strings.TrimRight(key, "/")
	}
	return filepath.Clean(path)
}

// Join gives the path of what lies below a folder.
func Join(folder string, names ...string) string {
	parts := append([]string{Clean(folder)}, names...)
	if IsRemote(folder) {
		return strings.Join(parts, "/")
	}
	return filepath.Join(parts...)
}

// Entry describes a file or a folder.
type Entry struct {
	Name   string // within the folder that was listed
	Folder bool

	// Only objects have these. Modified is by the store's clock, and Tag changes
	// whenever the bytes do.
	Bytes    int64
	Modified time.Time
	Tag      string
}

// Objects is an object store. Paths start with Scheme, and errors match
// fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those apply. It retries
// what may pass, and is safe for many goroutines.
type Objects interface {
	// Stat describes an object.
	Stat(ctx context.Context, path string) (Entry, error)
	// List gives the objects whose paths start with prefix, named by the rest.
	// Unless deep, those with a further slash are given as folders.
	List(ctx context.Context, prefix string, deep bool) ([]Entry, error)
	// Read opens length bytes from offset, or all if length is negative. It fails
	// if tag is given and is no longer the object's.
	Read(ctx context.Context, path, tag string, offset, length int64) (io.ReadCloser, error)
	// Create starts an object, which appears whole with Sync or else never. Unless
	// replace is set, Sync fails if there is one by then. Parts wait in tempDir.
	Create(ctx context.Context, path string, replace bool, tempDir string) Writer
	// Remove deletes an object, if it exists.
	Remove(ctx context.Context, path string) error
}

// Writer is a file that is being written. Close must follow in any case.
type Writer interface {
	io.WriteCloser
	// Sync follows the last Write, and makes the file durable.
	Sync() error
}
