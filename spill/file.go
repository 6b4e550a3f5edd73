package spill

import (
	"errors"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/minio/minlz"
	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// file is a query's temporary file, made on first use.
type file struct {
	folder   string
	maxBytes int64
	// plainPages is how many more pages go as they are before one is compressed.
	plainPages atomic.Int64

	mu      sync.Mutex
	stripes [maxStripes]stripe
	made    int   // of stripes
	bytes   int64 // of them all
}

// stripe is a part of the file that is a file of the system's. Those take one
// write at a time, so a writer that finds every stripe busy makes another.
type stripe struct {
	handle  *os.File
	writers int
	end     int64
	// unused holds the offsets of released extents by their number of
	// granules, so that the file grows with what is live, not with the passes.
	unused map[int][]int64
}

// extent is where a page lies in the file.
// It is compressed if it is shorter than the page.
type extent struct {
	offset   int64 // within its stripe, plus the stripe's number: granules leave those bits free
	bytes    uint32
	checksum uint32
}

func (e extent) exists() bool { return e.bytes > 0 }

const (
	granuleBytes = 4 << 10
	maxStripes   = 16
	// A larger page holds one huge row, and compressing it would take a
	// second buffer that the budget does not know of.
	maxCompressedBytes = 1 << 20
	// Compressing takes several times as long as writing. Unless space is
	// limited, it goes on only while pages shrink to a third.
	paidRatio         = 3
	pagesBetweenTries = 63
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	buffers    = sync.Pool{New: func() any { return new([]byte) }}
)

func (e extent) granules() int { return (int(e.bytes) + granuleBytes - 1) / granuleBytes }

func (f *file) write(data []byte, compress bool) (extent, error) {
	if compress && len(data) <= maxCompressedBytes && f.plainPages.Add(-1) < 0 {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		packed, err := minlz.Encode((*buffer)[:cap(*buffer)], data, minlz.LevelFastest)
		if err != nil {
			return extent{}, f.failure(err)
		}
		if len(packed)*paidRatio > len(data) && f.maxBytes == 0 {
			f.plainPages.Store(pagesBetweenTries)
		}
		if *buffer = packed; len(packed) < len(data)*7/8 {
			data = packed
		}
	}
	e := extent{bytes: uint32(len(data)), checksum: crc32.Checksum(data, castagnoli)}
	if err := f.place(&e); err != nil {
		return extent{}, err
	}
	s, offset := f.locate(e)
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		s.writers--
	}()
	if err := f.announce(vfs.OpWrite); err != nil {
		return extent{}, err
	}
	if _, err := s.handle.WriteAt(data, offset); err != nil {
		return extent{}, f.failure(err)
	}
	return e, nil
}

func (f *file) locate(e extent) (_ *stripe, offset int64) {
	return &f.stripes[e.offset%granuleBytes], e.offset &^ (granuleBytes - 1)
}

// place finds room for e, and counts the caller among its stripe's writers.
func (f *file) place(e *extent) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	size := e.granules()
	number, err := f.choose(size)
	if err != nil {
		return err
	}
	s := &f.stripes[number]
	if offsets := s.unused[size]; len(offsets) > 0 {
		e.offset, s.unused[size] = offsets[len(offsets)-1], offsets[:len(offsets)-1]
	} else {
		bytes := int64(size) * granuleBytes
		if f.maxBytes > 0 && f.bytes+bytes > f.maxBytes {
			return fault.New(fault.SpillFailed, "the query needs to spill more than its limit of %s; raise the spill limit or the memory limit", humanize.Bytes(uint64(f.maxBytes)))
		}
		e.offset, s.end, f.bytes = s.end+int64(number), s.end+bytes, f.bytes+bytes
	}
	s.writers++
	return nil
}

// choose prefers a stripe with room to reuse, and then one with few writers.
func (f *file) choose(granules int) (best int, err error) {
	cost := func(number int) int {
		if s := &f.stripes[number]; len(s.unused[granules]) == 0 {
			return maxStripes + s.writers
		}
		return min(f.stripes[number].writers, maxStripes-1)
	}
	for number := range f.made {
		if cost(number) < cost(best) {
			best = number
		}
	}
	if f.made > 0 && (cost(best) <= maxStripes || f.made == maxStripes) {
		return best, nil
	}
	if err := f.announce(vfs.OpCreate); err != nil {
		return 0, err
	}
	handle, err := createUnnamed(f.folder)
	if err != nil {
		return 0, f.failure(err)
	}
	f.stripes[f.made] = stripe{handle: handle, unused: map[int][]int64{}}
	f.made++
	return f.made - 1, nil
}

func (f *file) release(e extent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, _ := f.locate(e)
	s.unused[e.granules()] = append(s.unused[e.granules()], e.offset)
}

// read fills page from e.
func (f *file) read(page []byte, e extent) error {
	if err := f.announce(vfs.OpRead); err != nil {
		return err
	}
	stored, compressed := page, int(e.bytes) < len(page)
	if compressed {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		if cap(*buffer) < int(e.bytes) {
			*buffer = make([]byte, len(page))
		}
		stored = (*buffer)[:e.bytes]
	}
	s, offset := f.locate(e)
	_, err := s.handle.ReadAt(stored, offset)
	switch {
	case err != nil:
	case crc32.Checksum(stored, castagnoli) != e.checksum:
		err = errors.New("a page read back with the wrong checksum")
	case compressed:
		_, err = minlz.Decode(page, stored)
	}
	if err != nil {
		return f.failure(err)
	}
	return nil
}

// announce lets a test fail an operation on the file.
func (f *file) announce(op vfs.Op) error {
	if err := (vfs.Change{Op: op, Path: f.folder}).Announce(); err != nil {
		return f.failure(err)
	}
	return nil
}

func (f *file) failure(err error) error {
	return fault.New(fault.SpillFailed, "cannot spill to %s: %w", f.folder, err)
}

// close takes the stripes at once, for the system is slow to drop gigabytes.
func (f *file) close() error {
	var closing errgroup.Group
	for i := range f.made {
		closing.Go(f.stripes[i].handle.Close)
	}
	return closing.Wait()
}
