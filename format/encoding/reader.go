package encoding

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Reader decodes and filters the blocks of one column, for one worker.
type Reader struct {
	t        types.Type
	root     node
	children []*Reader

	// What holds until the next block.
	dictionary *vector.Dictionary // the block's own
	pickedRows int                // read without a dictionary that is not yet decoded
	entries    *Reader            // owns the memory of that dictionary
	inflated   inflated

	// What holds until the next call.
	temps  []*vector.Vector
	used   int           // of temps
	typed  vector.Vector // has the column's type, and so its children
	rows   []uint32
	picked vector.Mask // of elements or entries
	text   tokenScratch

	tests         []*testScratch
	passed, nulls vector.Mask
}

// NewReader makes a reader for blocks of type t.
func NewReader(t types.Type) *Reader {
	r := &Reader{t: t, typed: vector.Vector{Type: t}}
	for _, f := range t.Fields() {
		r.children = append(r.children, NewReader(f.Type))
	}
	return r
}

// Reset turns r to a block that has passed Validate.
func (r *Reader) Reset(b Block) {
	r.root = b.root
	r.forgetBlock()
}

func (r *Reader) forgetBlock() {
	r.dictionary, r.pickedRows, r.inflated.ready = nil, 0, false
	for _, child := range r.children {
		child.forgetBlock()
	}
}

// Decode gives those of the rows from start up to end that are set in mask, or
// all of them if it is nil. start is a multiple of 64, and is bit 0 of mask.
// The vector may show the block's bytes, and is valid until r's next call.
func (r *Reader) Decode(start, end int, mask vector.Mask) *vector.Vector {
	return r.decodeColumn(r.root, selectRows(start, end, mask))
}

func (r *Reader) decodeColumn(n node, s selection) *vector.Vector {
	r.used = 0
	if s.count == 0 {
		r.typed.SetValues(nil)
		return &r.typed
	}
	v := r.decode(n, s)
	v.Type = r.t
	return v
}

func (r *Reader) checkColumn(n node) (bounds, error) {
	if r.t.IsNested() { // zstd would hide the number of elements from summarize
		return r.checkTyped(n, columnSchemes(r.t))
	}
	return r.checkTyped(n, columnSchemes(r.t)|1<<zstdScheme)
}

// temp lends a vector for scalars until r's next call.
func (r *Reader) temp(t types.Type) *vector.Vector {
	if r.used == len(r.temps) {
		r.temps = append(r.temps, vector.New(t))
	}
	v := r.temps[r.used]
	v.Type = t
	r.used++
	return v
}

// tempLanes lends n lanes until r's next call.
func tempLanes[T vector.Element](r *Reader, n int) []T { return vector.Make[T](r.temp(types.Int64), n) }

// flat gives a scalar vector in flat form.
func (r *Reader) flat(v *vector.Vector) *vector.Vector {
	if v.Form == vector.Flat {
		return v
	}
	flat := r.temp(v.Type)
	flat.Flatten(v)
	return flat
}

// widen gives the integers of v in a vector of whole int64s, which only
// shows v's lanes if they are that already.
func (r *Reader) widen(v *vector.Vector) *vector.Vector {
	if v = r.flat(v); v.Width == 8 {
		return v
	}
	return r.copyInts(v)
}

func (r *Reader) copyInts(flat *vector.Vector) *vector.Vector {
	wide := r.temp(types.Int64)
	vector.ConvertLanes(vector.Make[int64](wide, flat.Len), flat, flat.Base)
	wide.SetRange(0, flat.Min, flat.Max)
	return wide
}

// selection is some of the rows from start, a multiple of 64, up to end.
type selection struct {
	start, end int
	mask       vector.Mask // nil selects them all
	count      int
}

func selectRows(start, end int, mask vector.Mask) selection {
	s := selection{start: start, end: end, count: end - start}
	if mask != nil {
		mask = mask[:vector.MaskWords(end-start)]
		if count := mask.Count(); count < s.count {
			s.mask, s.count = mask, count
		}
	}
	return s
}

func (s selection) span() int { return s.end - s.start }

// sparserThan reports whether under one row in every n is selected.
func (s selection) sparserThan(n int) bool { return s.count*n < s.span() }

// indexes lists the rows of s.mask, counted from s.start, until its next call.
func (r *Reader) indexes(s selection) []uint32 {
	r.rows = vector.Resize(r.rows, s.count+64)
	return r.rows[:kernels.Indexes(r.rows, s.mask, 0)]
}

// sliceMask lends a copy of the bits of s's span until r's next call.
func (r *Reader) sliceMask(all vector.Mask, s selection) vector.Mask {
	words := tempLanes[int64](r, vector.MaskWords(s.span()))
	return vector.Mask(vector.Cast[uint64](words)).Slice(all, s.start, s.end)
}
