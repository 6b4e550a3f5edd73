package scan

import (
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// spilledColumn is one column of one batch in a file, as rows of one value. The
// columns lie apart so that a scan reads only those that it needs.
type spilledColumn struct {
	file    *spill.Blobs
	blob    spill.Blob
	rows    int
	lo, hi  int64 // if it is narrow
	narrow  bool
	notNull bool
}

func (c *spilledColumn) format(t types.Type) *rows.Format {
	return rows.NewFormat([]rows.Column{{Type: t, Bounds: types.Bounds{NotNull: c.notNull, Ranged: c.narrow, Min: c.lo, Max: c.hi}}})
}

func spillColumn(file *spill.Blobs, v *vector.Vector) (c spilledColumn, err error) {
	c = spilledColumn{file: file, rows: v.Len, notNull: v.Form == vector.Flat && v.Valid == nil}
	if v.Form == vector.Flat && v.Type.Class() == types.Exact && !v.IsWide() {
		c.narrow, c.lo, c.hi = true, v.Min, v.Max
	}
	packed := c.format(v.Type).NewPacker().Pack([]*vector.Vector{v}, v.Len)
	at, bytes := make([]rows.Row, v.Len), 0
	for i, size := range packed.Sizes(nil) {
		at[i] = rows.Row(bytes)
		bytes += size
	}
	page := make([]byte, bytes+1) // never empty
	for i := range at {
		at[i] += rows.RowAt(page, 0)
	}
	packed.Store(at)
	c.blob, err = file.Write(page)
	return c, err
}

// spilledReader keeps its buffers from batch to batch.
type spilledReader struct {
	page   []byte
	at     []rows.Row
	packed rows.Packed
}

// read gives a vector that is valid until the next call.
func (r *spilledReader) read(t types.Type, c *spilledColumn) (_ *vector.Vector, err error) {
	if r.page, err = c.file.Read(r.page, c.blob); err != nil {
		return nil, err
	}
	format := c.format(t)
	r.at = vector.Resize(r.at, c.rows)
	format.Shape.Walk(r.at, rows.RowAt(r.page, 0))
	r.packed.Load(format.Shape, r.at)
	return format.NewUnpacker().Unpack(&r.packed)[0], nil
}
