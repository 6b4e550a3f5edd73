package dataset

import (
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// maxBufferedEntries keeps a chunk's dictionary well below a zone's rows.
const maxBufferedEntries = 4096

// columnBuffer gathers one column of a chunk. Texts that all come with small
// dictionaries stay coded, so that statistics and encoders can work on entries
// instead of rows.
type columnBuffer struct {
	flat *vector.Builder

	// While flat is empty, the rows are codes into entries, which holds each
	// source dictionary in turn. The last of those starts at firstCode.
	codes         []uint16
	valid         vector.Mask
	entries       *vector.Builder
	source        *vector.Dictionary
	firstCode     int
	maxEntryBytes int
	coded         vector.Vector
}

func newColumnBuffer(t types.Type, maxEntryBytes int) columnBuffer {
	return columnBuffer{flat: vector.NewBuilder(t), entries: vector.NewBuilder(t), maxEntryBytes: maxEntryBytes, coded: vector.Vector{Type: t}}
}

func (c *columnBuffer) add(v *vector.Vector) {
	if c.flat.Len > 0 || !c.takeDictionary(v) {
		if len(c.codes) > 0 {
			c.flat.Append(c.vector())
			c.codes = c.codes[:0]
		}
		c.flat.Append(v)
		return
	}
	have := len(c.codes)
	c.codes = slices.Grow(c.codes, v.Len)[:have+v.Len]
	vector.ConvertLanes(c.codes[have:], v, uint16(c.firstCode))
	c.valid = c.valid.Append(have, v.Valid, v.Len)
}

// takeDictionary reports whether v can stay coded, and then has its entries.
func (c *columnBuffer) takeDictionary(v *vector.Vector) bool {
	if v.Form != vector.Coded || v.Type.Class() != types.Text {
		return false
	}
	if v.Dict != c.source {
		values := v.Dict.Values
		if c.entries.Len+values.Len > maxBufferedEntries || c.entries.Bytes()+values.Bytes() > c.maxEntryBytes {
			return false
		}
		c.source, c.firstCode = v.Dict, c.entries.Len
		c.entries.Append(values)
	}
	return true
}

func (c *columnBuffer) vector() *vector.Vector {
	if len(c.codes) == 0 {
		return &c.flat.Vector
	}
	vector.Show(&c.coded, c.codes)
	if c.valid.Count() < len(c.codes) {
		c.coded.KeepValid(c.valid)
	}
	c.coded.Encode(&vector.Dictionary{Values: &c.entries.Vector})
	return &c.coded
}

func (c *columnBuffer) reset() {
	c.flat.Reset()
	c.entries.Reset()
	c.codes, c.valid, c.source = c.codes[:0], c.valid[:0], nil
}
