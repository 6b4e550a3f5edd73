package window

import (
	"slices"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// source is the sequence in hand. Any look at a row may have to read a block, and
// those looks are in the innermost loops, so their errors unwind to the Evaluator.
type source struct {
	*order.Sequence
	layout  *order.Layout
	account *memory.Account
	check   func() error
	maxRows float64
	store   *spill.Store
	// roomBytes is what one call may now plan to keep in memory.
	roomBytes func() int64
	// forget empties each cache of what was read from the sequence.
	forget []func()
}

func (s *source) use(rows *order.Sequence) {
	if s.Sequence != rows {
		s.Sequence = rows
		for _, forget := range s.forget {
			forget()
		}
	}
}

// columns reads some inputs. What it gives is valid until its next call.
type columns struct {
	source  *source
	inputs  []Input
	cursor  *order.Cursor
	decoder *order.Decoder
	vectors []*vector.Vector
	reads   bool // some input is not a constant
}

func (s *source) newColumns(inputs ...Input) *columns {
	c := &columns{source: s, inputs: inputs, cursor: s.layout.NewCursor(s.account), vectors: make([]*vector.Vector, len(inputs))}
	var places []int
	for i, in := range inputs {
		if in.Constant != nil {
			c.vectors[i] = vector.Of(in.Type, *in.Constant)
		} else {
			places = append(places, in.Place)
		}
	}
	c.decoder, c.reads = s.layout.NewDecoder(places), len(places) > 0
	return c
}

func (c *columns) rowsBetween(start, end int) []rows.Row {
	unwind.Raise(c.source.check())
	return unwind.Must(c.cursor.Range(c.source.Sequence, start, end))
}

func (c *columns) rowsAt(indexes []int) []rows.Row {
	unwind.Raise(c.source.check())
	return unwind.Must(c.cursor.At(c.source.Sequence, indexes))
}

func (c *columns) between(start, end int) []*vector.Vector {
	if !c.reads {
		return c.decode(nil, end-start)
	}
	return c.decode(c.rowsBetween(start, end), end-start)
}

func (c *columns) at(indexes []int) []*vector.Vector {
	return c.decode(c.rowsAt(indexes), len(indexes))
}

func (c *columns) decode(at []rows.Row, n int) []*vector.Vector {
	var decoded []*vector.Vector
	if c.reads {
		decoded = c.decoder.Decode(at)
	}
	for i, in := range c.inputs {
		if in.Constant != nil {
			c.vectors[i].Repeat(n)
		} else {
			c.vectors[i], decoded = decoded[0], decoded[1:]
		}
	}
	return c.vectors
}

// noRow is the index of a row that is not there.
const noRow = -1

// picker gives one input's values in some rows, and NULL for noRow.
type picker struct {
	*columns
	indexes []int
	found   vector.Mask
	reader  vector.Reader
	out     *vector.Vector
}

func (s *source) newPicker(in Input) *picker {
	return &picker{columns: s.newColumns(in), out: vector.New(in.Type)}
}

func (p *picker) pick(indexes []int) *vector.Vector {
	p.indexes, p.found = vector.Resize(p.indexes, len(indexes)), p.found.All(len(indexes))
	standIn, missing := noRow, 0
	for i := 0; i < len(indexes) && standIn == noRow; i++ {
		standIn = indexes[i]
	}
	if standIn == noRow {
		p.out.SetConstant(types.NullOf(p.out.Type), len(indexes))
		return p.out
	}
	for i, index := range indexes {
		if index == noRow {
			p.found.Clear(i)
			missing++
		} else {
			standIn = index
		}
		p.indexes[i] = standIn
	}
	if p.out.Alias(p.reader.Flat(p.at(p.indexes)[0])); missing > 0 {
		p.out.KeepValid(p.found)
	}
	return p.out
}

// arguments reads a call's arguments, and which rows it takes.
type arguments struct {
	*columns
	call *Call
	// skipsNulls says that a row is taken only if its first argument has a value.
	skipsNulls bool
	reader     vector.Reader

	// The rows last loaded.
	start, end int
	rows       []rows.Row
	values     []*vector.Vector
	taken      vector.Mask
}

func (s *source) newArguments(call *Call, skipsNulls bool, more ...Input) *arguments {
	inputs := slices.Concat(call.Args, more)
	if call.Filter != nil {
		inputs = append(inputs, *call.Filter)
	}
	a := &arguments{columns: s.newColumns(inputs...), call: call, skipsNulls: skipsNulls}
	s.forget = append(s.forget, func() { a.start, a.end = 0, 0 })
	return a
}

func (a *arguments) takesAll() bool {
	return a.call.Filter == nil && (!a.skipsNulls || a.call.Args[0].Bounds.NotNull)
}

func (a *arguments) load(start, end int) {
	a.start, a.end, a.rows = start, end, a.rowsBetween(start, end)
	a.values, a.taken = a.decode(a.rows, end-start), a.taken.All(end-start)
	if a.call.Filter != nil {
		passes := a.reader.Flat(a.values[len(a.values)-1])
		passes.InRange(a.taken, 1, 1)
		a.taken.And(passes.Valid)
	}
	if a.skipsNulls {
		a.taken.And(a.reader.Valid(a.values[0]))
	}
}

func (a *arguments) has(row int) bool { return a.start <= row && row < a.end }

// loadFrom loads as many rows as it may, from the given one on.
func (a *arguments) loadFrom(row int) { a.load(row, min(row+a.source.Step, a.source.Len)) }
