package window

import (
	"slices"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

// moving computes an aggregate that needs each frame's rows in an order of its
// own, or without repeats, where frames overlap.
//
// It sorts a span of rows about twice as long as a frame, and then tracks which
// of those are in the frame as it moves. So a quantile, a mode, a count, a first
// or a last takes logarithmic time for each row. Any other aggregate is shown
// each frame's rows in turn.
//
// A span that does not fit in memory is sorted on disk. Neighbouring frames
// have most of their rows in common, so one pass over it serves as many frames
// as there is memory to track the rows in which they differ.
type moving struct {
	source  *source
	call    *Call
	slides  bool // frames drop rows
	args    *arguments
	encoder *order.Encoder
	buffer  *order.Buffer
	storage *order.Storage
	cursor  *order.Cursor
	writer  runWriter

	span       span
	view       view
	start, end int // the frame
	members    members

	// inner reads sorted rows.
	inner  *source
	add    func() (full bool)
	finish func() *vector.Vector
}

func (s *source) newMoving(call *Call) *moving {
	inner := Call{Aggregate: call.Aggregate, Result: call.Result, Args: slices.Clone(call.Args)}
	var payload []rows.Column
	for i := range inner.Args {
		inner.Args[i].Place, payload = i, append(payload, inner.Args[i].Column)
	}
	var terms []order.Term
	var keys []Input
	for _, k := range call.Order {
		terms, keys = append(terms, order.Term{Column: k.Column, Descending: k.Descending, NullsFirst: k.NullsFirst, Carried: order.NotCarried}), append(keys, k.Input)
	}
	layout := order.NewLayout(terms, 0, payload)
	m := &moving{
		source: s, call: call, slides: call.Start.Kind != plan.UnboundedPreceding,
		encoder: layout.NewEncoder(), buffer: layout.NewBuffer(s.account), cursor: layout.NewCursor(s.account),
		storage: &order.Storage{Layout: layout, Account: s.account, Store: s.store},
		members: members{account: s.account, distinct: call.Distinct},
		inner:   &source{layout: layout, account: s.account, check: s.check, maxRows: s.maxRows},
	}
	m.writer.storage = m.storage
	skipsNulls := true
	switch name := call.Aggregate.Name; name {
	case "median", "quantile_cont", "quantile_disc":
		q := m.inner.newQuantiles(&inner)
		m.add, m.finish = func() bool { q.add(m.members.count, m.members.nth); return q.isFull() }, q.finish
	case "mode":
		row := m.members.mode
		if m.members.tracksMode = !call.Distinct; call.Distinct { // all values tie
			row = m.firstMember
		}
		m.answerWith(row, m.inner.newPicker(inner.Args[0]).pick)
	case "first", "any_value":
		skipsNulls = name == "any_value"
		m.answerWith(m.firstMember, m.inner.newPicker(inner.Args[0]).pick)
	case "last":
		skipsNulls = false
		m.answerWith(func() int { return m.member(m.members.count - 1) }, m.inner.newPicker(inner.Args[0]).pick)
	case "count":
		out := vector.New(call.Result)
		m.answerWith(func() int { return m.members.count }, func(counts []int) *vector.Vector {
			vector.Show(out, vector.Cast[int64](counts))
			out.Tighten()
			return out
		})
	default:
		skipsNulls = false
		m.answerFromRows(m.inner.newReducer(&inner))
	}
	m.args = s.newArguments(call, skipsNulls, keys...)
	s.forget = append(s.forget, func() { m.span.start, m.span.end, m.view.lo, m.view.hi = noRow, noRow, noRow, noRow })
	return m
}

// member is the row of the frame that has k before it, or noRow if the frame is empty.
func (m *moving) member(k int) int {
	if m.members.count == 0 {
		return noRow
	}
	return m.members.nth(k)
}

func (m *moving) firstMember() int { return m.member(0) }

// answerWith is for results that follow from one number for each frame.
func (m *moving) answerWith(number func() int, results func([]int) *vector.Vector) {
	var numbers []int
	m.add = func() bool { numbers = append(numbers, number()); return false }
	m.finish = func() *vector.Vector {
		defer func() { numbers = numbers[:0] }()
		return results(numbers)
	}
}

// answerFromRows lays the frames' rows end to end for a reducer: as addresses,
// or as copies that can spill if the span has.
func (m *moving) answerFromRows(reduce reducer) {
	var at []rows.Row
	var copies order.Run
	var indexes, starts, ends []int
	laid := 0
	m.add = func() bool {
		sorted, count := m.view.sorted, m.members.count
		for first := 0; first < count; first += sorted.Step {
			unwind.Raise(m.source.check())
			indexes = vector.Resize(indexes, min(sorted.Step, count-first))
			for i := range indexes {
				indexes[i] = m.members.nth(first + i)
			}
			found := unwind.Must(m.cursor.At(sorted, indexes))
			if m.span.spilled == nil {
				at = append(at, found...)
				continue
			}
			for _, r := range found {
				m.writer.add(r)
			}
		}
		starts, ends, laid = append(starts, laid), append(ends, laid+count), laid+count
		return laid >= vector.MaxRows
	}
	m.finish = func() *vector.Vector {
		defer func() { at, starts, ends, laid = at[:0], starts[:0], ends[:0], 0 }()
		m.storage.Free(copies)
		copies = m.writer.finish()
		frames := copies.Sequence()
		if m.span.spilled == nil {
			frames = order.SequenceOf(at, 0)
			frames.Step = m.view.sorted.Step
		}
		m.inner.use(frames)
		return reduce(starts, ends)
	}
}

func (m *moving) reduce(starts, ends []int) *vector.Vector {
	for i, start := range starts {
		end := ends[i]
		if !m.view.serves(start, end) {
			if i > 0 {
				break // the frames so far point into this view
			}
			if start < m.span.start || end > m.span.end {
				m.sortSpan(start, min(end+max(end-start, m.source.Step), m.source.Len))
			}
			if m.span.spilled != nil {
				m.viewAround(start, end)
			}
		}
		if m.moveTo(start, end); m.add() {
			break
		}
	}
	m.inner.use(m.view.sorted)
	return m.finish()
}

func (m *moving) moveTo(start, end int) {
	m.change(start, min(end, m.start), 1)
	m.change(max(start, m.end), end, 1)
	m.change(m.start, min(m.end, start), -1)
	m.change(max(m.start, end), m.end, -1)
	m.start, m.end = start, end
}

func (m *moving) change(start, end int, by int64) {
	for row := start; row < end; row++ {
		if row%tileRows == 0 {
			unwind.Raise(m.source.check())
		}
		if slot := *m.view.slotOf(row); slot != noRow {
			m.members.change(int(slot), by)
		}
	}
}
