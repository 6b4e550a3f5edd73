package dataset

import (
	"cmp"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// A chunk's decoded values take at most this part of the budget, and this many
// bytes, unless one row is larger.
const (
	chunkShare    = 16
	maxChunkBytes = 128 << 20
)

// chunkBuffer gathers the rows of one chunk.
type chunkBuffer struct {
	rows    vector.Batch
	columns []columnBuffer
	piece   vector.Batch
	account *memory.Account

	maxRows                    int
	maxBytes, bytes, heldBytes int64
}

func newChunkBuffer(schema types.Schema, o *WriteOptions) *chunkBuffer {
	c := &chunkBuffer{
		account:  o.Account,
		maxRows:  min(cmp.Or(o.ChunkRows, chunk.MaxRows), chunk.MaxRows),
		maxBytes: min(o.Account.Budget().Limit()/chunkShare, maxChunkBytes),
	}
	for _, f := range schema {
		c.columns = append(c.columns, newColumnBuffer(f.Type, int(c.maxBytes)/4/len(schema)))
	}
	c.rows.Columns = make([]*vector.Vector, len(schema))
	return c
}

// add copies as many of b's rows from start on as fit, and reports whether the
// chunk is then full.
func (c *chunkBuffer) add(b *vector.Batch, start int) (taken int, full bool, err error) {
	taken = min(b.Len-start, c.maxRows-c.rows.Len)
	bytes := int64(c.piece.Slice(b, start, start+taken).Bytes())
	for c.bytes+bytes > c.maxBytes && (c.rows.Len > 0 || taken > 1) {
		// Cutting a batch gains little once the chunk is half full.
		if full = true; c.bytes > c.maxBytes/2 || taken == 1 {
			return 0, true, nil
		}
		taken /= 2
		bytes = int64(c.piece.Slice(b, start, start+taken).Bytes())
	}
	// Slices grow by a quarter at a time.
	if need := (c.bytes + bytes) * 5 / 4; need > c.heldBytes {
		if err := c.account.Reserve(need - c.heldBytes); err != nil {
			return 0, false, err
		}
		c.heldBytes = need
	}
	for i := range c.columns {
		c.columns[i].add(c.piece.Columns[i])
	}
	c.rows.Len, c.bytes = c.rows.Len+taken, c.bytes+bytes
	return taken, full || c.rows.Len == c.maxRows, nil
}

// batch gives the chunk's rows, which are valid until reset.
func (c *chunkBuffer) batch() *vector.Batch {
	for i := range c.columns {
		c.rows.Columns[i] = c.columns[i].vector()
	}
	return &c.rows
}

func (c *chunkBuffer) reset() {
	for i := range c.columns {
		c.columns[i].reset()
	}
	c.rows.Len, c.bytes = 0, 0
}

func (c *chunkBuffer) close() {
	c.account.Release(c.heldBytes)
	*c = chunkBuffer{}
}
