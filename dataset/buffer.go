package dataset

import (
	"cmp"
	"slices"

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
	bytes := builtBytes(c.piece.Slice(b, start, start+taken))
	for c.bytes+bytes > c.maxBytes && (c.rows.Len > 0 || taken > 1) {
		// Cutting a batch gains little once the chunk is half full.
		if full = true; c.bytes > c.maxBytes/2 || taken == 1 {
			return 0, true, nil
		}
		taken /= 2
		bytes = builtBytes(c.piece.Slice(b, start, start+taken))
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

// builtBytes is the memory that b's rows take in builders.
func builtBytes(b *vector.Batch) (bytes int64) {
	for _, v := range b.Columns {
		bytes += rangeBytes(v, 0, v.Len)
	}
	return bytes
}

func rangeBytes(v *vector.Vector, start, end int) int64 {
	const stringHeader = 16
	rows := int64(end - start)
	if v.Form == vector.Constant && rows > 0 {
		one := *v
		one.Form = vector.Flat
		return rows * rangeBytes(&one, 0, 1)
	}
	bytes := 8 * rows
	switch class := v.Type.Class(); {
	case class == types.Text && v.Form == vector.Coded:
		bytes += (stringHeader-8)*rows + codedBytes(v, start, end)
	case class == types.Text:
		for _, s := range v.Strings[start:end] {
			bytes += int64(len(s))
		}
		bytes += (stringHeader - 8) * rows
	case class == types.Repeated:
		for _, lane := range vector.Lanes[int64](v)[start:end] {
			first, last := vector.SplitRange(lane)
			bytes += rangeBytes(v.Children[0], first, last)
		}
	case class == types.Record:
		for _, field := range v.Children {
			bytes += rangeBytes(field, start, end)
		}
	case v.IsWide():
		bytes *= 2
	}
	return bytes
}

// codedBytes is no less than the length of some coded texts, and not much more.
func codedBytes(v *vector.Vector, start, end int) (bytes int64) {
	const short = 32
	entries := v.Dict.Values.Strings
	if len(entries) < end-start {
		if longest := len(slices.MaxFunc(entries, func(a, b string) int { return len(a) - len(b) })); longest <= short {
			return int64(longest * (end - start))
		}
	}
	for row := start; row < end; row++ {
		bytes += int64(len(entries[v.Lane(row)]))
	}
	return bytes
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
