package dataset

import (
	"cmp"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/format/encoding"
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
	scratch encoding.TextScratch
	piece   vector.Batch
	account *memory.Account

	maxRows                    int
	maxBytes, bytes, heldBytes int64
}

// columnBuffer has one of its fields.
type columnBuffer struct {
	texts  *encoding.TextBuffer
	others *vector.Builder
}

func newChunkBuffer(schema types.Schema, o *WriteOptions) *chunkBuffer {
	c := &chunkBuffer{
		account:  o.Account,
		maxRows:  min(cmp.Or(o.ChunkRows, chunk.MaxRows), chunk.MaxRows),
		maxBytes: min(o.Account.Budget().Limit()/chunkShare, maxChunkBytes),
	}
	c.columns = make([]columnBuffer, len(schema))
	for i, f := range schema {
		if f.Type.Class() == types.Text {
			c.columns[i].texts = encoding.NewTextBuffer(f.Type, c.maxBytes/int64(len(schema)) >= 16<<10)
		} else {
			c.columns[i].others = vector.NewBuilder(f.Type)
		}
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
	if err := c.hold((c.bytes + bytes) * 5 / 4); err != nil {
		return 0, false, err
	}
	var textBytes, otherBytes int64
	for i, column := range c.columns {
		if v := c.piece.Columns[i]; column.texts != nil {
			column.texts.Append(v, &c.scratch)
			textBytes += int64(column.texts.Bytes())
		} else {
			if c.rows.Len >= vector.MaxRows && c.bytes/int64(c.rows.Len)*int64(c.maxRows) <= c.maxBytes/2 {
				column.others.Grow(c.maxRows - c.rows.Len) // at once, where memory is no matter
			}
			column.others.Append(v)
			otherBytes += int64(8 * column.others.Len)
		}
	}
	c.rows.Len, c.bytes = c.rows.Len+taken, c.bytes+bytes
	return taken, full || c.rows.Len == c.maxRows, c.hold(textBytes + otherBytes)
}

func (c *chunkBuffer) hold(bytes int64) error {
	if bytes > c.heldBytes {
		if err := c.account.Reserve(bytes - c.heldBytes); err != nil {
			return err
		}
		c.heldBytes = bytes
	}
	return nil
}

// batch gives the chunk's rows, which are valid until reset.
func (c *chunkBuffer) batch() *vector.Batch {
	for i, column := range c.columns {
		if column.texts != nil {
			c.rows.Columns[i] = column.texts.Vector()
		} else {
			c.rows.Columns[i] = &column.others.Vector
		}
	}
	return &c.rows
}

func (c *chunkBuffer) reset() {
	for _, column := range c.columns {
		if column.texts != nil {
			column.texts.Reset()
		} else {
			column.others.Reset()
		}
	}
	c.rows.Len, c.bytes = 0, 0
}

func (c *chunkBuffer) close() {
	c.account.Release(c.heldBytes)
	*c = chunkBuffer{}
}
