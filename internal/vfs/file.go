package vfs

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
)

// A granule's state is absent, or else resident plus its number of pins.
const (
	absent   = 0
	resident = 1
)

// File is an open file that no longer changes. It is safe for many goroutines.
type File struct {
	file    *os.File // nil for an object
	objects Objects
	path    string
	size    int64
	pages   *Pages
	used    atomic.Int64

	mu       sync.Mutex // orders a granule's changes to and from absent
	mapping  mmap.MMap  // made on the first Pin
	granules []atomic.Int32
}

// Open opens a file for reading. An object is taken to have the expected length,
// which saves a request.
func (p *Pages) Open(fsys FS, path string, expectedBytes int64) (*File, error) {
	if IsRemote(path) {
		return &File{objects: fsys.Objects, path: path, size: expectedBytes, pages: p}, fsys.reach(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f := &File{file: file, size: info.Size(), pages: p, granules: make([]atomic.Int32, info.Size()/GranuleBytes+1)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.files[f] = struct{}{}
	return f, nil
}

// Size is the file's length in bytes.
func (f *File) Size() int64 { return f.size }

// IsRemote reports whether the file is an object, which cannot be pinned.
func (f *File) IsRemote() bool { return f.file == nil }

// ReadAt fills dst from the file.
func (f *File) ReadAt(ctx context.Context, dst []byte, offset int64) error {
	if f.IsRemote() {
		return FS{Context: ctx, Objects: f.objects}.ReadObjectAt(f.path, "", dst, offset)
	}
	if err := announceRead(f.file.Name()); err != nil {
		return err
	}
	_, err := f.file.ReadAt(dst, offset)
	return err
}

// WasCut reports whether a local file has become shorter than Size.
func (f *File) WasCut() bool {
	if f.IsRemote() {
		return false
	}
	end, err := f.file.Seek(0, io.SeekEnd) // unlike Stat, this allocates nothing
	return err == nil && end < f.size
}

// Touch marks the file as the last whose pages should go.
func (f *File) Touch() { f.used.Store(f.pages.clock.Add(1)) }

// Pin gives the mapped bytes from start up to end, which stay counted until
// Unpin. It gives nil where mapping does not suit the budget or the system.
func (f *File) Pin(start, end int64) []byte {
	for g := start / GranuleBytes; g*GranuleBytes < end; g++ {
		if !f.pinResident(g) && !f.pinAbsent(g) {
			f.Unpin(start, g*GranuleBytes)
			return nil
		}
	}
	return f.mapping[start:end:end]
}

// Unpin undoes a Pin that succeeded.
func (f *File) Unpin(start, end int64) {
	for g := start / GranuleBytes; g*GranuleBytes < end; g++ {
		f.granules[g].Add(-1)
	}
}

func (f *File) pinResident(g int64) bool {
	for state := &f.granules[g]; ; {
		if n := state.Load(); n == absent || state.CompareAndSwap(n, n+1) {
			return n != absent
		}
	}
}

func (f *File) pinAbsent(g int64) bool {
	if !f.pages.admit() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.mapping == nil {
		mapping, err := mmap.MapRegion(f.file, int(f.size), mmap.RDONLY, 0, 0)
		if err != nil {
			f.pages.release(1)
			return false
		}
		f.mapping = mapping
	}
	if !f.granules[g].CompareAndSwap(absent, resident+1) {
		f.granules[g].Add(1) // another worker came first
		f.pages.release(1)
	}
	return true
}

// dropUnpinned gives back the granules that nobody reads, if there are any.
func (f *File) dropUnpinned() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	var dropped int64
	for g := range f.granules {
		if f.granules[g].CompareAndSwap(resident, absent) {
			start := int64(g) * GranuleBytes
			dropPages(f.mapping[start:min(start+GranuleBytes, f.size)])
			dropped++
		}
	}
	f.pages.release(dropped)
	return dropped > 0
}

// Close follows the last Unpin.
func (f *File) Close() error {
	if f.IsRemote() {
		return nil
	}
	f.pages.mu.Lock()
	delete(f.pages.files, f)
	f.pages.mu.Unlock()

	f.mu.Lock()
	defer f.mu.Unlock()
	var err error
	if f.mapping != nil {
		err = f.mapping.Unmap()
	}
	for g := range f.granules {
		if f.granules[g].Swap(absent) != absent {
			f.pages.release(1)
		}
	}
	return errors.Join(err, f.file.Close())
}
