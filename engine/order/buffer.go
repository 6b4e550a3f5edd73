package order

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// SortBytes is the memory that sorting takes for each row, beside the row.
const SortBytes = 24

const (
	firstChunkBytes = 2 << 10
	lastChunkBytes  = 256 << 10
)

// Buffer holds rows in memory and sorts them. It is for one goroutine.
type Buffer struct {
	layout  *Layout
	account *memory.Account
	sorter  radixSorter

	chunks     []chunk
	free       []byte // the end of the last chunk
	rows       int
	chunkBytes int
	sorted     []rows.Row

	sizes []int
	at    []rows.Row
}

// chunk is rows that lie end to end: in the buffer's memory, or in a block that
// it has taken over.
type chunk struct {
	data  []byte
	rows  int
	block spill.Block
}

// NewBuffer makes an empty buffer.
func (l *Layout) NewBuffer(account *memory.Account) *Buffer {
	return &Buffer{layout: l, account: account, sorter: radixSorter{layout: l}}
}

// Len is the number of rows.
func (b *Buffer) Len() int { return b.rows }

// Bytes is the memory that b will hold while it sorts.
func (b *Buffer) Bytes() int64 { return int64(b.chunkBytes + SortBytes*b.rows) }

// room finds space for n rows of so many bytes in all.
func (b *Buffer) room(n, bytes int) ([]byte, error) {
	if bytes > len(b.free) {
		data, err := memory.Alloc[byte](b.account, max(bytes, min(firstChunkBytes<<min(len(b.chunks), 10), lastChunkBytes)))
		if err != nil {
			return nil, err
		}
		b.chunks, b.free = append(b.chunks, chunk{data: data}), data
		b.chunkBytes += len(data)
	}
	space := b.free[:bytes]
	b.free = b.free[bytes:]
	b.chunks[len(b.chunks)-1].rows += n
	b.rows += n
	return space, nil
}

// Add copies rows from an Encoder.
func (b *Buffer) Add(p *rows.Packed) error {
	b.sizes, b.at = p.Sizes(b.sizes), vector.Resize(b.at, p.Len)
	for i := 0; i < p.Len; {
		first, err := b.room(1, b.sizes[i])
		if err != nil {
			return err
		}
		b.at[i] = rows.RowAt(first, 0)
		start, next, used := i+1, b.at[i]+rows.Row(len(first)), 0
		for i++; i < p.Len && used+b.sizes[i] <= len(b.free); i++ {
			b.at[i] = next + rows.Row(used)
			used += b.sizes[i]
		}
		if _, err := b.room(i-start, used); err != nil {
			return err
		}
	}
	p.Store(b.at)
	return nil
}

// addRows copies the rows at the given addresses.
func (b *Buffer) addRows(at []rows.Row) error {
	return b.addParts(at, func(space []byte, part []rows.Row) { b.layout.Shape.Copy(space, part) })
}

// addAdjacent is addRows for rows that lie end to end.
func (b *Buffer) addAdjacent(at []rows.Row) error {
	return b.addParts(at, func(space []byte, part []rows.Row) { copy(space, part[0].Bytes(len(space))) })
}

func (b *Buffer) addParts(at []rows.Row, fill func(space []byte, part []rows.Row)) error {
	for len(at) > 0 {
		n, bytes := b.layout.Shape.Fit(at, len(b.free))
		space, err := b.room(n, bytes)
		if err != nil {
			return err
		}
		fill(space, at[:n])
		at = at[n:]
	}
	return nil
}

// Adopt takes over the rows of a block, without copying them.
func (b *Buffer) Adopt(block spill.Block) {
	b.chunks, b.free = append(b.chunks, chunk{rows: block.Rows(), block: block}), nil
	b.rows += block.Rows()
	b.chunkBytes += block.Bytes()
}

// Absorb moves the rows of other, which has the same account, into b.
func (b *Buffer) Absorb(other *Buffer) {
	b.chunks, b.free = append(b.chunks, other.chunks...), other.free
	b.rows += other.rows
	b.chunkBytes += other.chunkBytes
	other.chunks = nil
	other.Reset()
}

// Sort gives the addresses of the rows in order. They hold until Reset.
func (b *Buffer) Sort() (_ []rows.Row, err error) {
	memory.Free(b.account, b.sorted)
	if b.sorted, err = memory.Alloc[rows.Row](b.account, b.rows); err != nil || b.rows == 0 {
		return nil, err
	}
	rest := b.sorted
	for _, c := range b.chunks {
		first := rows.RowAt(c.data, 0)
		if c.data == nil {
			if first, err = c.block.Pin(); err != nil {
				return nil, err
			}
		}
		b.layout.Shape.Walk(rest[:c.rows], first)
		rest = rest[c.rows:]
	}
	entries, err := memory.Alloc[uint64](b.account, 2*b.rows)
	if err != nil {
		return nil, err
	}
	defer memory.Free(b.account, entries)
	b.sorter.sort(b.sorted, entries[:b.rows], entries[b.rows:], 0)
	return b.sorted, nil
}

// Keep drops all rows but those at the given addresses, which it moves.
func (b *Buffer) Keep(at []rows.Row) error {
	kept := b.layout.NewBuffer(b.account)
	if err := kept.addRows(at); err != nil {
		return err
	}
	b.Reset()
	b.Absorb(kept)
	return nil
}

// Reset frees every row.
func (b *Buffer) Reset() {
	for _, c := range b.chunks {
		if c.data != nil {
			memory.Free(b.account, c.data)
		} else {
			c.block.Free()
		}
	}
	memory.Free(b.account, b.sorted)
	b.chunks, b.free, b.sorted, b.rows, b.chunkBytes = b.chunks[:0], nil, nil, 0, 0
}
