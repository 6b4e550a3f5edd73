package chunk

import (
	"context"

	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/kernels"
)

// Lease holds the bytes of one block, or of what a column's blocks share. They
// are valid until its next call. It serves one goroutine.
type Lease struct {
	Context context.Context // ends a request for an object
	Account *memory.Account
	// Mapped asks for the file's mapping. Without it, or where the budget
	// has no room for that, bytes are read into a buffer that is reused.
	Mapped bool
	// Fetch, unless nil, may be bringing the bytes already.
	Fetch *Fetch

	pinned       *vfs.File
	at           span
	buffer       []uint64
	decodedBytes int64 // reserved for Shared
}

// Shared opens what the blocks of c share, for one query that reads so many columns.
func (l *Lease) Shared(c *Column, columns int) (*encoding.Shared, error) {
	place := len(c.file.rows)
	data, sound, err := l.fetch(c, place, c.shared)
	if err != nil {
		return nil, err
	}
	shared, err := encoding.OpenShared(c.Type, data)
	if err != nil {
		return nil, c.damaged(place, err)
	}
	const share, fewColumns = 3, 4 // leave most of the budget to the rest of the query
	shared.LimitDecoding(int(l.Account.Budget().Limit() / share / int64(max(columns, fewColumns))))
	decodedBytes := int64(shared.DecodedBytes())
	if err := l.Account.Reserve(decodedBytes); err != nil {
		return nil, err
	}
	if l.decodedBytes = decodedBytes; !sound {
		if err := shared.Validate(); err != nil {
			return nil, c.damaged(place, err)
		}
		c.sound[place].Store(true)
	}
	return shared, nil
}

// Block opens a block. Its first use while the file is open verifies it.
func (l *Lease) Block(c *Column, chunk int, shared *encoding.Shared) (block encoding.Block, err error) {
	data, sound, err := l.fetch(c, chunk, c.span(chunk))
	if err != nil {
		return block, err
	}
	block = encoding.Open(c.Type, data, c.file.rows[chunk], shared)
	if !sound {
		scratchBytes := int64(block.ScratchBytes())
		if err := l.Account.Reserve(scratchBytes); err != nil {
			return block, err
		}
		defer l.Account.Release(scratchBytes)
		if err := block.Validate(); err != nil {
			return block, c.damaged(chunk, err)
		}
		c.sound[chunk].Store(true)
	}
	return block, nil
}

// fetch gives the bytes at s, and whether they are known to be sound. If they
// are not, or have crossed a network, it has checked their checksum.
func (l *Lease) fetch(c *Column, place int, s span) (data []byte, sound bool, err error) {
	l.Release()
	if !c.file.holds(s) {
		return nil, false, c.damaged(place, errLayout)
	}
	if data, err = l.Fetch.wait(s); err != nil {
		return nil, false, err
	}
	if l.Mapped && s.length > 0 {
		if data = c.file.file.Pin(s.offset, s.paddedEnd()); data != nil {
			data, l.pinned, l.at = data[:s.length], c.file.file, s
		}
	}
	if data == nil && s.length > 0 {
		if data, err = l.read(c.file, s); err != nil {
			return nil, false, err
		}
	}
	if sound = c.sound[place].Load(); (!sound || c.file.file.IsRemote()) && checksum(data) != s.checksum {
		return nil, false, c.damaged(place, errChecksum)
	}
	return data, sound, nil
}

func (l *Lease) read(f *File, s span) (data []byte, err error) {
	if words := (int(s.length) + kernels.Padding + 7) / 8; words > len(l.buffer) {
		memory.Free(l.Account, l.buffer)
		// A column's next block is often a little longer.
		if l.buffer, err = memory.Alloc[uint64](l.Account, words+words/16); err != nil {
			return nil, err
		}
	}
	data = vector.Cast[byte](l.buffer)[:s.length]
	return data, f.read(l.Context, data, s.offset)
}

// Release gives up the bytes, and keeps the buffer.
func (l *Lease) Release() {
	if l.pinned != nil {
		l.pinned.Unpin(l.at.offset, l.at.paddedEnd())
		l.pinned = nil
	}
	if l.decodedBytes != 0 {
		l.Account.Release(l.decodedBytes)
		l.decodedBytes = 0
	}
}

// Close gives up the bytes and the buffer.
func (l *Lease) Close() {
	l.Release()
	if l.buffer != nil {
		memory.Free(l.Account, l.buffer)
		l.buffer = nil
	}
}
