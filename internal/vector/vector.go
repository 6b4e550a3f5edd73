// Package vector holds a column of a few thousand rows in memory.
//
// A vector's logical type is apart from its physical form. An exact value is
// Base plus a lane of 1, 2 or 4 unsigned bytes, or else a whole int64 or
// Int128, whatever its type: a DECIMAL(38,2) from 0.00 to 0.10 travels as
// bytes. Code must take any width and any form for any type. The readers in
// read.go give one plain shape to code that does not care.
//
// A vector has buffers of its own, which each Make call reuses, but may as
// well show another vector's memory or a mapped file. It is valid until its
// producer's next call, and only its producer may change it. To keep one, Clone
// it or Append it to another.
package vector

import (
	"math"
	"unsafe"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/kernels"
)

// MaxRows is the most rows in a batch.
const MaxRows = 8192

// Form is how rows map to values.
type Form uint8

// The forms. Only scalar types are ever Coded.
const (
	Flat     Form = iota // row i is value i
	Constant             // every row is value 0
	Coded                // row i is Dict.Values at lane i
)

// Element is what a vector's lanes may hold.
type Element interface {
	kernels.Lane | float64 | types.Int128
}

// Vector is one column of a batch.
type Vector struct {
	Type types.Type
	Form Form
	Len  int

	// Valid has a bit set for each value that is not NULL, and is nil if
	// none is. A NULL still has a lane, within Min and Max, or a string.
	Valid Mask

	// Width is the bytes in a lane: 1, 2, 4, 8 or 16 for an exact type, 8
	// for floats and the Ranges of lists, and 1, 2 or 4 for codes.
	Width int
	// Base is added to exact lanes narrower than 8 bytes. Otherwise it is 0.
	Base int64
	// Min and Max bound Base plus the lane, for exact lanes of up to 8 bytes
	// and for codes. They need not be tight.
	Min, Max int64

	Strings  []string    // Text
	Dict     *Dictionary // Coded
	Children []*Vector   // a struct's fields, or the one vector of a list's elements

	lanes []byte
	own   buffers
}

// buffers is the memory that a vector reuses from batch to batch.
type buffers struct {
	lanes    []uint64
	valid    Mask
	strings  []string
	children []*Vector
	text     Heap
}

// Dictionary is the values that codes stand for. Its address is its identity:
// while a consumer sees the same one, what it worked out for each code still
// holds. So a producer never changes one, but makes another.
//
// Values may repeat or be unused, and a NULL among them is only the value of
// rows that are NULL themselves. It may be read only while a batch that shows
// it is valid.
type Dictionary struct {
	Values *Vector // flat, not empty, of any length
}

// Batch is some rows of a table. It may have rows but no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// New makes an empty vector.
func New(t types.Type) *Vector { return &Vector{Type: t, Width: 8} }

// NewBatch makes an empty batch.
func NewBatch(columns []types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columns))}
	for i, t := range columns {
		b.Columns[i] = New(t)
	}
	return b
}

// Lanes gives v's lanes, which must have the width of T.
func Lanes[T Element](v *Vector) []T { return Cast[T](v.lanes) }

// Cast shows the memory of s as another type that holds no pointers.
func Cast[To, From any](s []From) []To {
	from, to := unsafe.Sizeof(*new(From)), unsafe.Sizeof(*new(To))
	if uintptr(cap(s))*from < to {
		return nil
	}
	all := unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(cap(s))*from/to)
	return all[:uintptr(len(s))*from/to]
}

// Resize gives s the length n, with undefined contents.
func Resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, max(n, min(2*cap(s), MaxRows)))
	}
	return s[:n]
}

// reset makes v flat and n rows long, with no NULLs and no values yet.
func (v *Vector) reset(n int) {
	v.Form, v.Len, v.Valid = Flat, n, nil
	v.Width, v.Base, v.Min, v.Max = 8, 0, math.MinInt64, math.MaxInt64
	v.lanes, v.Strings, v.Dict, v.Children = nil, nil, nil, nil
}

// allocate points v at n lanes of its own, with kernels.Padding bytes of
// capacity to spare. It keeps the bytes that were there, if they fit.
func (v *Vector) allocate(width, n int) {
	v.own.lanes = Resize(v.own.lanes, (n*width+kernels.Padding+7)/8)
	v.Width, v.lanes = width, Cast[byte](v.own.lanes)[:n*width]
}

// Make makes v flat, with n lanes for the caller to fill and no NULLs. Its
// bounds are the widest that T allows; SetRange or Tighten narrows them.
func Make[T Element](v *Vector, n int) []T {
	v.reset(n)
	v.allocate(int(unsafe.Sizeof(*new(T))), n)
	v.boundByWidth()
	return Lanes[T](v)
}

// Show is Make for lanes that lie elsewhere, such as in a mapped file.
func Show[T Element](v *Vector, lanes []T) {
	v.reset(len(lanes))
	v.Width, v.lanes = int(unsafe.Sizeof(*new(T))), Cast[byte](lanes[:len(lanes):len(lanes)])
	v.boundByWidth()
}

func (v *Vector) boundByWidth() {
	if v.Width < 8 {
		v.Min, v.Max = 0, 1<<(8*v.Width)-1
	}
}

// SetRange sets the base and the bounds of exact lanes.
func (v *Vector) SetRange(base, lo, hi int64) { v.Base, v.Min, v.Max = base, lo, hi }

// WidthFor is the narrowest lane that holds every value from lo to hi, given
// the base lo.
func WidthFor(lo, hi int64) int {
	switch span := uint64(hi - lo); {
	case span <= math.MaxUint8:
		return 1
	case span <= math.MaxUint16:
		return 2
	case span <= math.MaxUint32:
		return 4
	}
	return 8
}

// MakeStrings is Make for text. It also empties the vector's Heap.
func (v *Vector) MakeStrings(n int) []string {
	v.reset(n)
	v.own.text.Reset()
	v.own.strings = Resize(v.own.strings, n)
	v.Strings = v.own.strings
	return v.Strings
}

// Heap is where v's producer puts the bytes of strings that it computes.
func (v *Vector) Heap() *Heap { return &v.own.text }

// MakeBools makes v the n booleans in mask.
func (v *Vector) MakeBools(mask Mask, n int) {
	kernels.MaskToBytes(Make[uint8](v, n), mask)
	v.Max = 1
}

// MakeStruct is Make for a struct: the caller gives each child n rows.
func (v *Vector) MakeStruct(n int) []*Vector {
	v.reset(n)
	v.Children = v.ownChildren()
	return v.Children
}

// MakeList is Make for a list or map: the caller fills the elements, and a
// Range of them for each row. Ranges may overlap and leave gaps.
func (v *Vector) MakeList(n int) (ranges []int64, elements *Vector) {
	ranges = Make[int64](v, n)
	v.Children = v.ownChildren()
	return ranges, v.Children[0]
}

func (v *Vector) ownChildren() []*Vector {
	if v.own.children == nil {
		for _, f := range v.Type.Fields() {
			v.own.children = append(v.own.children, New(f.Type))
		}
	}
	return v.own.children
}

// Range is the lane of a list that holds the elements from start up to end.
func Range(start, end int) int64 { return int64(start)<<32 | int64(end) }

// SplitRange undoes Range.
func SplitRange(lane int64) (start, end int) { return int(lane >> 32), int(uint32(lane)) }

// MakeValid gives v a mask of its own with every bit set, and returns it.
func (v *Vector) MakeValid() Mask {
	v.own.valid = v.own.valid.All(v.values())
	v.Valid = v.own.valid
	return v.Valid
}

// SetNull makes value i NULL. It copies a mask that v only shows.
func (v *Vector) SetNull(i int) {
	v.ownValid()
	v.Valid.Clear(i)
}

// KeepValid makes NULL each value whose bit in valid is clear. A nil mask
// changes nothing.
func (v *Vector) KeepValid(valid Mask) {
	if valid != nil {
		v.ownValid()
		v.Valid.And(valid)
	}
}

func (v *Vector) ownValid() {
	switch {
	case v.Valid == nil:
		v.MakeValid()
	case unsafe.SliceData(v.Valid) != unsafe.SliceData(v.own.valid):
		v.own.valid = append(v.own.valid[:0], v.Valid...)
		v.Valid = v.own.valid
	}
}

// values is the number of lanes.
func (v *Vector) values() int {
	if v.Form == Constant {
		return 1
	}
	return v.Len
}

// Repeat turns a flat vector of one row into a constant of n.
func (v *Vector) Repeat(n int) { v.Form, v.Len = Constant, n }

// Encode turns v's lanes, which have no base and lie within dict, into codes.
// Rows whose code stands for a NULL become NULL.
func (v *Vector) Encode(dict *Dictionary) {
	v.Form, v.Dict = Coded, dict
	v.Max = min(v.Max, int64(dict.Values.Len-1))
	if valid := dict.Values.Valid; valid != nil {
		v.ownValid()
		v.InBitmap(v.Valid, 0, valid)
	}
}

// Alias makes v show src's rows, under v's own type. v keeps its buffers.
func (v *Vector) Alias(src *Vector) {
	t, own := v.Type, v.own
	*v = *src
	v.Type, v.own = t, own
}
