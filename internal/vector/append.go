package vector

import (
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/kernels"
)

// Builder joins vectors into one flat vector that owns its memory. Its exact
// lanes are 8 bytes wide, or 16 once a source's were.
type Builder struct {
	Vector
	reader   Reader
	children []*Builder
	elements Vector
	rows     []uint32
}

// NewBuilder makes an empty builder.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{Vector: Vector{Type: t}}
	for _, f := range t.Fields() {
		child := NewBuilder(f.Type)
		b.children, b.own.children = append(b.children, child), append(b.own.children, &child.Vector)
	}
	b.Reset()
	return b
}

// Reset empties b and keeps its memory.
func (b *Builder) Reset() {
	b.reset(0)
	b.own.text.Reset()
	b.Children = b.own.children
	for _, child := range b.children {
		child.Reset()
	}
}

// Append copies the rows of src to the end.
func (b *Builder) Append(src *Vector) {
	if src.Len == 0 {
		return
	}
	src = b.reader.Flat(src)
	switch b.Type.Class() {
	case types.Exact:
		b.appendExact(src)
	case types.Float:
		copy(extend[float64](b, src.Len), Lanes[float64](src))
	case types.Text:
		b.appendStrings(src.Strings)
	case types.Repeated:
		b.appendLists(src)
	case types.Record:
		for i, field := range src.Children {
			b.children[i].Append(field)
		}
	}
	if src.Valid != nil || b.Valid != nil {
		b.ownValid()
		b.own.valid = b.Valid.Append(b.Len, src.Valid, src.Len)
		b.Valid = b.own.valid
	}
	b.Len += src.Len
}

// Grow makes room for n more lanes.
func (b *Builder) Grow(n int) {
	used := (len(b.lanes) + 7) / 8
	b.own.lanes = slices.Grow(b.own.lanes[:used], ((b.Len+n)*b.Width+kernels.Padding+7)/8-used)
	b.lanes = Cast[byte](b.own.lanes)[:len(b.lanes)]
}

// extend adds n lanes and returns them.
func extend[T Element](b *Builder, n int) []T {
	b.Grow(n)
	b.lanes = b.lanes[:(b.Len+n)*b.Width]
	return Lanes[T](&b.Vector)[b.Len:]
}

func (b *Builder) appendExact(src *Vector) {
	if src.Width == 16 && b.Width == 8 {
		var widener Reader
		wides := widener.Wides(&b.Vector)
		b.allocate(16, b.Len)
		copy(Lanes[types.Int128](&b.Vector), wides)
	}
	if b.Width == 16 {
		copy(extend[types.Int128](b, src.Len), b.reader.Wides(src))
		return
	}
	ConvertLanes(extend[int64](b, src.Len), src, src.Base)
	if b.Len == 0 {
		b.Min, b.Max = src.Min, src.Max
	}
	b.Min, b.Max = min(b.Min, src.Min), max(b.Max, src.Max)
}

func (b *Builder) appendStrings(src []string) {
	total := 0
	for _, s := range src {
		total += len(s)
	}
	bytes := b.own.text.Alloc(total)
	b.own.strings = slices.Grow(b.own.strings[:b.Len], len(src))[:b.Len+len(src)]
	b.Strings = b.own.strings
	dst := b.Strings[b.Len:]
	for i, s := range src {
		n := copy(bytes, s)
		dst[i], bytes = AsString(bytes[:n]), bytes[n:]
	}
}

// appendLists copies only the elements that rows use, and in row order.
func (b *Builder) appendLists(src *Vector) {
	ranges, first := extend[int64](b, src.Len), b.children[0].Len
	b.rows = b.rows[:0]
	for i, lane := range Lanes[int64](src) {
		start := first + len(b.rows)
		for at, end := SplitRange(lane); at < end && !src.IsNull(i); at++ {
			b.rows = append(b.rows, uint32(at))
		}
		ranges[i] = Range(start, first+len(b.rows))
	}
	b.elements.Type = b.Type.Element()
	b.elements.Take(src.Children[0], b.rows)
	b.children[0].Append(&b.elements)
}

// Clone gives a flat copy of v that owns its memory.
func (v *Vector) Clone() *Vector {
	const maxSharedBytes = 256 << 10
	switch {
	case v.Form == Flat && v.Type.Class() == types.Exact && v.Width < 8:
		clone := New(v.Type)
		clone.like(v, v.Len)
		copy(clone.lanes, v.lanes)
		clone.KeepValid(v.Valid)
		return clone
	case v.Form == Coded && v.Type.Class() == types.Text && 2*v.Dict.Values.Len <= v.Len && v.Dict.Values.Bytes() <= maxSharedBytes:
		// Rows that share an entry can share its copy.
		coded, clone := New(v.Type), New(v.Type)
		coded.Alias(v)
		coded.Dict = &Dictionary{Values: v.Dict.Values.Clone()}
		coded.Valid = nil
		clone.Flatten(coded)
		clone.KeepValid(v.Valid)
		return clone
	}
	b := NewBuilder(v.Type)
	b.Append(v)
	clone := b.Vector // leaves behind the builder's scratch, which shows v
	return &clone
}

// Clone gives a copy of b that owns its memory.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		clone.Columns[i] = column.Clone()
	}
	return clone
}
