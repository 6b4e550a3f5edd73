package chunk

import (
	"sync"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vfs"
)

// output writes a file in whole, aligned buffers. The system caches such writes
// in large pages, which are much quicker to map. Its first error sticks.
type output struct {
	file   vfs.Writer
	buffer []byte
	offset int64
	err    error
}

func (o *output) create(fsys vfs.FS, path string, account *memory.Account) error {
	size := vfs.GranuleBytes
	if account.Budget().Limit() < 64*vfs.GranuleBytes {
		size /= 8
	}
	buffer, err := memory.Alloc[byte](account, size)
	if err != nil {
		return err
	}
	if o.file, err = fsys.Create(path); err != nil {
		memory.Free(account, buffer)
		return err
	}
	o.buffer = buffer[:0]
	return nil
}

// write adds data, and pads it to the alignment.
func (o *output) write(data []byte, checksum uint32) span {
	at := span{o.offset, uint32(len(data)), checksum}
	var padding [alignment]byte
	o.put(data)
	o.put(padding[:-len(data)&(alignment-1)])
	return at
}

func (o *output) put(data []byte) {
	o.offset += int64(len(data))
	for len(data) > 0 {
		n := min(len(data), cap(o.buffer)-len(o.buffer))
		if o.buffer, data = append(o.buffer, data[:n]...), data[n:]; len(o.buffer) == cap(o.buffer) {
			o.flush()
		}
	}
}

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.file.Write(o.buffer)
	}
	o.buffer = o.buffer[:0]
}

// finish hands over the file.
func (o *output) finish() (vfs.Writer, error) {
	if o.flush(); o.err != nil {
		return nil, o.err
	}
	file := o.file
	o.file = nil
	return file, nil
}

func (o *output) close(account *memory.Account) error {
	memory.Free(account, o.buffer)
	file := o.file
	if o.buffer, o.file = nil, nil; file == nil {
		return nil
	}
	return file.Close()
}

// arena keeps the blocks of a run outside the Go heap.
type arena struct {
	account   *memory.Account
	slabBytes int

	mu    sync.Mutex
	slabs [][]byte
	spare []byte // the rest of the newest slab
	bytes int64
}

// keep copies block. Many goroutines may call it at once.
func (a *arena) keep(block []byte) ([]byte, error) {
	kept, err := a.alloc(len(block))
	copy(kept, block)
	return kept, err
}

func (a *arena) alloc(n int) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n > len(a.spare) {
		slab, err := memory.Alloc[byte](a.account, max(n, a.slabBytes))
		if err != nil {
			return nil, err
		}
		a.slabs, a.bytes = append(a.slabs, slab), a.bytes+int64(len(slab))
		if len(slab)-n < len(a.spare) {
			return slab[:n], nil
		}
		a.spare = slab
	}
	kept := a.spare[:n]
	a.spare = a.spare[n:]
	return kept, nil
}

func (a *arena) free() {
	for _, slab := range a.slabs {
		memory.Free(a.account, slab)
	}
	a.slabs, a.spare, a.bytes = a.slabs[:0], nil, 0
}
