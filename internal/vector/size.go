package vector

import (
	"iter"
	"slices"

	"github.com/colpack/colpack/internal/types"
)

// Bytes is about the memory that a Clone of v takes. That can be far more than
// v does, whose rows may share their texts and lists.
func (v *Vector) Bytes() int { return v.RangeBytes(0, v.Len) }

// Bytes is about the memory that a Clone of b takes.
func (b *Batch) Bytes() int { return b.rangeBytes(0, b.Len) }

func (b *Batch) rangeBytes(start, end int) (bytes int) {
	for _, v := range b.Columns {
		bytes += v.RangeBytes(start, end)
	}
	return bytes
}

// Pieces gives the rows of src in slices that have one row, or whose Bytes are
// at most maxBytes. Each is b, unless it is all of src.
func (b *Batch) Pieces(src *Batch, maxBytes int) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for start, rows := 0, src.Len; start < src.Len; start, rows = start+rows, 2*rows {
			rows = min(rows, src.Len-start)
			for rows > 1 && src.rangeBytes(start, start+rows) > maxBytes {
				rows = (rows + 1) / 2
			}
			piece := src
			if rows < src.Len {
				piece = b.Slice(src, start, start+rows)
			}
			if !yield(piece) {
				return
			}
		}
	}
}

// RangeBytes is Bytes for the rows from start up to end.
func (v *Vector) RangeBytes(start, end int) int {
	const stringHeader = 16
	rows := end - start
	if rows == 0 {
		return 0
	}
	if v.Form == Constant {
		one := *v
		one.Form = Flat
		return rows * one.RangeBytes(0, 1)
	}
	bytes := 8 * rows
	switch class := v.Type.Class(); {
	case class == types.Text && v.Form == Coded:
		bytes += (stringHeader-8)*rows + codedBytes(v, start, end)
	case class == types.Text:
		for _, s := range v.Strings[start:end] {
			bytes += len(s)
		}
		bytes += (stringHeader - 8) * rows
	case class == types.Repeated:
		for _, lane := range Lanes[int64](v)[start:end] {
			first, last := SplitRange(lane)
			bytes += v.Children[0].RangeBytes(first, last)
		}
	case class == types.Record:
		for _, field := range v.Children {
			bytes += field.RangeBytes(start, end)
		}
	case v.IsWide():
		bytes *= 2
	}
	return bytes
}

// codedBytes is no less than the length of some coded texts, and not much more.
func codedBytes(v *Vector, start, end int) (bytes int) {
	const short = 32
	entries := v.Dict.Values.Strings
	if len(entries) == 0 {
		return 0
	}
	if len(entries) < end-start {
		if longest := len(slices.MaxFunc(entries, func(a, b string) int { return len(a) - len(b) })); longest <= short {
			return longest * (end - start)
		}
	}
	for row := start; row < end; row++ {
		bytes += len(entries[v.Lane(row)])
	}
	return bytes
}
