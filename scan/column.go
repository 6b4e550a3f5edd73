package scan

import (
	"context"
	"sync"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/zonemap"
)

// storedColumn is a column of the dataset as one file has it. The workers of a
// scan share it.
type storedColumn struct {
	scanned int // the columns that the scan reads, with this one
	file    *chunk.File
	index   *chunk.Column // nil if the file lacks the column
	// widened says that the file has a narrower type, and scaled that its
	// numbers must also be multiplied by factor.
	widened, scaled bool
	factor          types.Int128

	once   sync.Once
	lease  chunk.Lease
	shared *encoding.Shared
	err    error
}

func (c *storedColumn) bind(ctx context.Context, s *dataset.Snapshot, index int, file *chunk.File, column int) (err error) {
	c.file = file
	at, ok := s.Position(index, column)
	if !ok {
		return nil
	}
	if c.index, err = file.Column(ctx, at); err != nil {
		return err
	}
	t := s.Columns[column].Type
	c.widened, c.factor = !c.index.Type.Equal(t), dataset.Factor(c.index.Type, t)
	c.scaled = c.factor != types.Wide(1)
	return nil
}

func (c *storedColumn) chunkExtent(chunk int) zonemap.Extent {
	if c.index == nil {
		rows := int64(c.file.Rows(chunk))
		return zonemap.Extent{Rows: rows, Nulls: rows}
	}
	return c.widen(c.index.Chunk(chunk))
}

func (c *storedColumn) widen(e zonemap.Extent) zonemap.Extent {
	if c.scaled {
		e.Scale(c.factor)
	}
	return e
}

var errSharedFault = fault.New(fault.Corrupt, "a mapped file was cut short or became unreadable")

// openShared gives what the column's blocks share, on its first block's use.
func (c *storedColumn) openShared() (*encoding.Shared, error) {
	c.once.Do(func() {
		c.err = errSharedFault // stays if the mapping faults
		c.shared, c.err = c.lease.Shared(c.index, c.scanned)
	})
	return c.shared, c.err
}

// columnReader is one worker's reader of one column, at one chunk.
type columnReader struct {
	stored *storedColumn
	loaded bool
	lease  chunk.Lease

	decoder     *encoding.Reader
	decoderType types.Type
	rowBytes    int // decoded
	heldBytes   int // reserved for the decoder's scratch

	// window has the column's values for the rows of the window that survive
	// so far, or is nil. Filters narrow it into the two spares by turns.
	window *vector.Vector
	spares [2]vector.Vector

	converted vector.Vector // in the dataset's type
	reader    vector.Reader
}

// load readies the block of a chunk, unless it is ready.
func (c *columnReader) load(chunk int) error {
	if c.loaded || c.stored.index == nil {
		return nil
	}
	shared, err := c.stored.openShared()
	if err != nil {
		return err
	}
	block, err := c.lease.Block(c.stored.index, chunk, shared)
	if err != nil {
		return err
	}
	if more := block.ScratchBytes() - c.heldBytes; more > 0 {
		if err := c.lease.Account.Reserve(int64(more)); err != nil {
			return err
		}
		c.heldBytes += more
	}
	if t := c.stored.index.Type; c.decoder == nil || !c.decoderType.Equal(t) {
		c.decoder, c.decoderType = encoding.NewReader(t), t
	}
	c.decoder.Reset(block)
	c.loaded, c.rowBytes = true, block.RowBytes()
	return nil
}

// decode gives the count rows from start up to end that are in mask, or all of
// them if it is nil.
func (c *columnReader) decode(start, end int, mask vector.Mask, count int) *vector.Vector {
	out := &c.converted
	if c.stored.index == nil {
		if out.Form != vector.Constant || !out.IsNull(0) {
			out.SetConstant(types.NullOf(out.Type), count)
		}
		out.Len = count
		return out
	}
	v := c.decoder.Decode(start, end, mask)
	switch {
	case !c.stored.widened:
		return v
	case !c.stored.scaled:
		out.Alias(c.reader.Flat(v))
	default:
		lanes := vector.Make[types.Int128](out, count)
		for i, n := range c.reader.Wides(v) {
			lanes[i] = n.Mul(c.stored.factor)
		}
		valid := c.reader.Valid(v)
		for row := range valid.Zeros(count) {
			lanes[row] = types.Int128{}
		}
		out.Shrink()
		out.KeepValid(valid)
	}
	return out
}

// test clears the bits of the rows from start up to end that fail.
func (c *columnReader) test(t *predicate.Test, scratch *predicate.Scratch, start, end int, mask vector.Mask) {
	if c.stored.index != nil && !c.stored.scaled {
		c.decoder.Filter(t, start, end, mask)
		return
	}
	for at := start; at < end; at += vector.MaxRows {
		rows := min(end-at, vector.MaxRows)
		t.Apply(c.decode(at, at+rows, nil, rows), mask[(at-start)/64:][:vector.MaskWords(rows)], scratch)
	}
}

// narrow keeps those count rows of the window that are in mask.
func (c *columnReader) narrow(mask vector.Mask, count int) {
	spare := &c.spares[0]
	if c.window == spare {
		spare = &c.spares[1]
	}
	spare.Filter(c.window, mask, count)
	c.window = spare
}

func (c *columnReader) close() {
	c.lease.Close()
	c.lease.Account.Release(int64(c.heldBytes))
}
