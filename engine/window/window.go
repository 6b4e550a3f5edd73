// Package window computes functions over sorted rows: window functions, and the
// aggregates that need their group's rows in order.
//
// The rows are an order.Sequence of whole partitions, which may be larger than
// memory. Everything here works on a chunk of rows at a time, across as many
// partitions as it spans, and reaches other rows by their index. What is kept
// between chunks is only a cache, so any stretch of rows can be computed alone.
package window

import (
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// Input is a column of the rows' payload, or a constant.
type Input struct {
	rows.Column
	Place    int
	Constant *types.Value
}

// Key is one term of an order.
type Key struct {
	Input
	Descending, NullsFirst bool
}

// Call is a plan.WindowCall or plan.AggregateCall, over the payload.
type Call struct {
	Function    string
	Aggregate   *aggregate.Call
	Result      types.Type
	Args        []Input
	Filter      *Input
	IgnoreNulls bool
	Distinct    bool
	// Order is the order in which the call needs the rows of a frame, where
	// that is not the order of the sequence.
	Order []Key

	Unit       plan.FrameUnit
	Start, End Edge
	RangeKey   Key // what an edge's Offset is compared with
}

// Edge is a plan.Edge.
type Edge struct {
	Kind   plan.EdgeKind
	Offset Input
}

// Step is what to compute. It is immutable.
type Step struct {
	Layout *order.Layout
	// Carried is the first columns of the output, and the calls are the rest.
	Carried []Input
	Calls   []Call
	MaxRows float64
}

// Evaluator computes a Step. It is for one goroutine.
type Evaluator struct {
	source   *source
	chunk    *chunk
	carried  *columns
	outputs  []output
	keys     []int
	ends     []int
	computed vector.Batch
	batch    vector.Batch
}

// output is a call and its column.
type output struct {
	column int
	// A window function has only values. An aggregate has both.
	values  function
	reducer reducer
}

// function gives a call's values for the rows of a chunk or, where they would
// be too large, for its first few. They are valid until its next call.
type function func(c *chunk) *vector.Vector

// reducer is function for the frames from starts[i] up to ends[i].
type reducer func(starts, ends []int) *vector.Vector

// Resources is what an Evaluator may use.
type Resources struct {
	Account *memory.Account
	Store   *spill.Store
	// RoomBytes is the memory that it may now plan to keep.
	RoomBytes func() int64
	// Check is called as it reads rows, and says whether to go on.
	Check func() error
}

// NewEvaluator makes an evaluator.
func (s *Step) NewEvaluator(r Resources) *Evaluator {
	sorting := int64(0)
	for _, call := range s.Calls {
		if call.Order != nil {
			sorting++
		}
	}
	src := &source{layout: s.Layout, account: r.Account, store: r.Store, check: r.Check, maxRows: s.MaxRows}
	src.roomBytes = func() int64 { return r.RoomBytes() / sorting }
	e := &Evaluator{source: src, chunk: src.newChunk(), carried: src.newColumns(s.Carried...)}
	for i := range s.Calls {
		call, out := &s.Calls[i], output{column: len(s.Carried) + i}
		if call.Aggregate == nil {
			out.values = src.newFunction(call)
		} else {
			frames := src.newFrames(call)
			out.reducer = src.newReducer(call)
			out.values = func(c *chunk) *vector.Vector { return out.reducer(frames.of(c)) }
		}
		if call.Order != nil || call.Aggregate != nil && call.Aggregate.Holistic {
			e.outputs = slices.Insert(e.outputs, 0, out) // it may cut a chunk short for the others
		} else {
			e.outputs = append(e.outputs, out)
		}
	}
	e.computed.Columns = make([]*vector.Vector, len(s.Carried)+len(s.Calls))
	return e
}

// Rows gives emit the output for the rows from start up to end.
func (e *Evaluator) Rows(rows *order.Sequence, start, end int, emit func(*vector.Batch) error) (err error) {
	defer unwind.Catch(&err)
	e.source.use(rows)
	for start < end {
		e.chunk.moveTo(start, min(end, start+rows.Step))
		for _, out := range e.outputs {
			v := out.values(e.chunk)
			e.computed.Columns[out.column], e.chunk.len = v, v.Len
		}
		n := e.chunk.len
		copy(e.computed.Columns, e.carried.between(start, start+n))
		if err := emit(e.firstRows(n)); err != nil {
			return err
		}
		start += n
	}
	return nil
}

// Groups gives emit one row for each group that starts from start up to end.
// The calls are aggregates, and their frame is the group.
func (e *Evaluator) Groups(rows *order.Sequence, start, end int, emit func(*vector.Batch) error) (err error) {
	defer unwind.Catch(&err)
	e.source.use(rows)
	groups := e.chunk.groups
	if groups.seek(start); groups.start < start {
		start = groups.end
	}
	for start < end {
		e.keys, e.ends = e.keys[:0], e.ends[:0]
		for ; start < end && len(e.keys) < rows.Step; start = groups.end {
			groups.seek(start)
			e.keys, e.ends = append(e.keys, start), append(e.ends, groups.end)
		}
		for starts, ends := e.keys, e.ends; len(starts) > 0; {
			n := e.reduce(starts, ends)
			copy(e.computed.Columns, e.carried.at(starts[:n]))
			if err := emit(e.firstRows(n)); err != nil {
				return err
			}
			starts, ends = starts[n:], ends[n:]
		}
	}
	return nil
}

// EmptyGroup gives emit the aggregates of no rows. The step carries nothing.
func (e *Evaluator) EmptyGroup(emit func(*vector.Batch) error) (err error) {
	defer unwind.Catch(&err)
	e.source.use(order.SequenceOf(nil, 0))
	return emit(e.firstRows(e.reduce([]int{0}, []int{0})))
}

func (e *Evaluator) reduce(starts, ends []int) (n int) {
	n = len(starts)
	for _, out := range e.outputs {
		v := out.reducer(starts[:n], ends[:n])
		e.computed.Columns[out.column], n = v, v.Len
	}
	return n
}

func (e *Evaluator) firstRows(n int) *vector.Batch { return e.batch.Slice(&e.computed, 0, n) }

func (s *source) newReducer(call *Call) reducer {
	if call.Order != nil {
		return s.newMoving(call).reduce
	}
	switch call.Aggregate.Name {
	case "median", "quantile_cont", "quantile_disc":
		return s.newSortedQuantile(call)
	case "mode":
		return s.newMode(call).reduce
	case "string_agg":
		return s.newJoiner(call).reduce
	case "list":
		return s.newLister(call).reduce
	}
	return s.newFolder(call).reduce
}
