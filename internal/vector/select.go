package vector

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/kernels"
)

// The methods here make v some of src's rows. They keep the form and width,
// and go on showing src's dictionary, strings and elements. v is not src.

// like gives v n rows of src's shape, with lanes or strings to fill, and
// reports whether there is anything to fill.
func (v *Vector) like(src *Vector, n int) bool {
	v.Alias(src)
	v.Len = n
	if src.Form == Constant {
		return false
	}
	v.Valid = nil
	switch {
	case src.hasStrings():
		v.own.strings = Resize(v.own.strings, n)
		v.Strings = v.own.strings
	case src.Type.Class() == types.Record:
		v.Children = v.ownChildren()
	default:
		v.allocate(src.Width, n)
	}
	return true
}

func (v *Vector) hasStrings() bool { return v.Form != Coded && v.Type.Class() == types.Text }

// Take makes row i of v row rows[i] of src.
func (v *Vector) Take(src *Vector, rows []uint32) { take(v, src, rows) }

func take[I kernels.Index](v, src *Vector, rows []I) {
	if !v.like(src, len(rows)) {
		return
	}
	switch {
	case src.hasStrings():
		gather(v.Strings, src.Strings, rows)
	case src.Type.Class() == types.Record:
		for i, field := range src.Children {
			take(v.Children[i], field, rows)
		}
	case src.Width == 1:
		kernels.Gather(Lanes[uint8](v), Lanes[uint8](src), rows)
	case src.Width == 2:
		kernels.Gather(Lanes[uint16](v), Lanes[uint16](src), rows)
	case src.Width == 4:
		kernels.Gather(Lanes[uint32](v), Lanes[uint32](src), rows)
	case src.Width == 8:
		kernels.Gather(Lanes[int64](v), Lanes[int64](src), rows)
	default:
		gather(Lanes[types.Int128](v), Lanes[types.Int128](src), rows)
	}
	if src.Valid != nil {
		kernels.InBitmap(v.MakeValid(), rows, 0, src.Valid)
	}
}

func gather[T any, I kernels.Index](dst, src []T, rows []I) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Filter makes v the n rows of src that are set in mask.
func (v *Vector) Filter(src *Vector, mask Mask, n int) {
	if !v.like(src, n) {
		return
	}
	switch {
	case src.hasStrings():
		compress(v.Strings, src.Strings, mask)
	case src.Type.Class() == types.Record:
		for i, field := range src.Children {
			v.Children[i].Filter(field, mask, n)
		}
	case src.Width == 1:
		kernels.Compress(Lanes[uint8](v), Lanes[uint8](src), mask)
	case src.Width == 2:
		kernels.Compress(Lanes[uint16](v), Lanes[uint16](src), mask)
	case src.Width == 4:
		kernels.Compress(Lanes[uint32](v), Lanes[uint32](src), mask)
	case src.Width == 8:
		kernels.Compress(Lanes[int64](v), Lanes[int64](src), mask)
	default:
		compress(Lanes[types.Int128](v), Lanes[types.Int128](src), mask)
	}
	if src.Valid != nil {
		v.own.valid = v.own.valid.None(n)
		v.Valid = v.own.valid
		kernels.CompressBits(v.Valid, src.Valid, mask)
	}
}

func compress[T any](dst, src []T, mask Mask) {
	n := 0
	for row := range mask.Ones() {
		dst[n] = src[row]
		n++
	}
}

// Slice makes v show src's rows from start up to end.
func (v *Vector) Slice(src *Vector, start, end int) {
	v.Alias(src)
	v.Len = end - start
	if src.Form == Constant {
		return
	}
	switch {
	case src.hasStrings():
		v.Strings = src.Strings[start:end]
	case src.Type.Class() == types.Record:
		v.Children = v.ownChildren()
		for i, field := range src.Children {
			v.Children[i].Slice(field, start, end)
		}
	default:
		v.lanes = src.lanes[start*src.Width : end*src.Width]
	}
	if src.Valid != nil {
		v.own.valid = v.own.valid.Slice(src.Valid, start, end)
		v.Valid = v.own.valid
	}
}

// firstRows is a list of rows that are all row 0.
var firstRows [MaxRows]uint8

// Flatten makes v the rows of src in flat form.
func (v *Vector) Flatten(src *Vector) {
	switch src.Form {
	case Flat:
		v.Alias(src)
	case Constant:
		one := *src
		one.Form, one.Len = Flat, 1
		if src.Len <= MaxRows {
			take(v, &one, firstRows[:src.Len])
		} else {
			take(v, &one, make([]uint8, src.Len))
		}
	case Coded:
		values := *src.Dict.Values
		values.Valid = nil
		switch src.Width {
		case 1:
			take(v, &values, Lanes[uint8](src))
		case 2:
			take(v, &values, Lanes[uint16](src))
		default:
			take(v, &values, Lanes[uint32](src))
		}
		v.Valid = src.Valid
	}
}

// shape gives b vectors for n rows of src's columns.
func (b *Batch) shape(src *Batch, n int) {
	for _, column := range src.Columns[len(b.Columns):] {
		b.Columns = append(b.Columns, New(column.Type))
	}
	b.Len = n
}

// Filter gives the rows of src that are set in mask: src itself if they all
// are, or else b. An empty b takes on the types of its first src.
func (b *Batch) Filter(src *Batch, mask Mask) *Batch {
	n := mask.Count()
	if n == src.Len {
		return src
	}
	b.shape(src, n)
	for i, column := range src.Columns {
		b.Columns[i].Filter(column, mask, n)
	}
	return b
}

// Take makes b the given rows of src, and returns it.
func (b *Batch) Take(src *Batch, rows []uint32) *Batch {
	b.shape(src, len(rows))
	for i, column := range src.Columns {
		b.Columns[i].Take(column, rows)
	}
	return b
}

// Slice makes b show src's rows from start up to end, and returns it.
func (b *Batch) Slice(src *Batch, start, end int) *Batch {
	b.shape(src, end-start)
	for i, column := range src.Columns {
		b.Columns[i].Slice(column, start, end)
	}
	return b
}

// EveryRow lists the rows of the largest batch, in order. It is read-only.
var EveryRow = func() (rows [MaxRows]uint32) {
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}()
