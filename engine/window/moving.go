package window

import (
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// moving computes an aggregate that needs each frame's rows in an order of its
// own, or without repeats, where frames overlap.
//
// It sorts a span of rows about twice as long as a frame, in memory, and then
// tracks which ranks of that order are in the frame as it moves. So a quantile,
// a mode or a count takes logarithmic time for each row. Any other aggregate is
// shown each frame's rows in turn.
type moving struct {
	source  *source
	call    *Call
	args    *arguments
	encoder *order.Encoder
	buffer  *order.Buffer

	spanStart, spanEnd int
	sorted             *order.Sequence
	rows               []rows.Row
	tables             []int32
	ranks              []int32 // of each row of the span, or noRow if it is not taken
	values             []int32 // for each rank, the first with the same value
	start, end         int     // the frame
	members            members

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
		source: s, call: call, encoder: layout.NewEncoder(), buffer: layout.NewBuffer(s.account),
		inner: &source{layout: layout, account: s.account, check: s.check, maxRows: s.maxRows},
	}
	skipsNulls := true
	switch call.Aggregate.Name {
	case "median", "quantile_cont", "quantile_disc":
		q := m.inner.newQuantiles(&inner)
		m.add, m.finish = func() bool { q.add(m.members.count, m.members.nth); return q.isFull() }, q.finish
	case "mode":
		m.members.tracksMode = true
		m.answerWith(m.members.mode, m.inner.newPicker(inner.Args[0]).pick)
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
	m.args, m.members.distinct = s.newArguments(call, skipsNulls, keys...), call.Distinct
	s.forget = append(s.forget, func() { m.spanStart, m.spanEnd = noRow, noRow })
	return m
}

// answerWith is for results that follow from one number for each frame.
func (m *moving) answerWith(number func() int, results func([]int) *vector.Vector) {
	var numbers []int
	m.add = func() bool { numbers = append(numbers, number()); return false }
	m.finish = func() *vector.Vector {
		defer func() { numbers = numbers[:0] }()
		return results(numbers)
	}
}

// answerFromRows lays the frames' rows end to end for a reducer.
func (m *moving) answerFromRows(reduce reducer) {
	var at []rows.Row
	var starts, ends []int
	m.add = func() bool {
		starts = append(starts, len(at))
		for k := range m.members.count {
			at = append(at, m.rows[m.members.nth(k)])
		}
		ends = append(ends, len(at))
		return len(at) >= vector.MaxRows
	}
	m.finish = func() *vector.Vector {
		defer func() { at, starts, ends = at[:0], starts[:0], ends[:0] }()
		frames := order.SequenceOf(at, 0)
		frames.Step = m.sorted.Step
		m.inner.use(frames)
		return reduce(starts, ends)
	}
}

func (m *moving) reduce(starts, ends []int) *vector.Vector {
	for i, start := range starts {
		if start < m.spanStart || ends[i] > m.spanEnd {
			if i > 0 {
				break // the frames so far point into this span
			}
			m.sortSpan(start, min(ends[i]+max(ends[i]-start, m.source.Step), m.source.Len))
		}
		if m.moveTo(start, ends[i]); m.add() {
			break
		}
	}
	m.inner.use(m.sorted)
	return m.finish()
}

func (m *moving) sortSpan(start, end int) {
	account, n, a := m.source.account, end-start, m.args
	m.buffer.Reset()
	memory.Free(account, m.tables)
	m.tables = nil
	m.tables = must(memory.AllocZero[int32](account, 2*n+membersSize(n)))
	m.ranks, m.values = m.tables[:n], m.tables[n:2*n]
	m.members.reset(m.tables[2*n:], n)
	for row := start; row < end; row = a.end {
		a.load(row, min(row+m.source.Step, end))
		raise(m.buffer.Add(m.encoder.Encode(a.values[len(m.call.Args):], a.values, a.end-row, int64(row-start))))
		for i := range a.taken.Zeros(a.end - row) {
			m.ranks[row-start+i] = noRow
		}
	}
	m.rows = must(m.buffer.Sort())
	for rank, r := range m.rows {
		if row := m.inner.layout.Position(r); m.ranks[row] != noRow {
			m.ranks[row] = int32(rank)
		}
		if m.values[rank] = int32(rank); rank > 0 && m.inner.layout.Peers(m.rows[rank-1], r) {
			m.values[rank] = m.values[rank-1]
		}
	}
	m.sorted = order.SequenceOf(m.rows, m.buffer.Bytes())
	m.spanStart, m.spanEnd, m.start, m.end = start, end, start, start
}

func (m *moving) moveTo(start, end int) {
	m.change(start, min(end, m.start), 1)
	m.change(max(start, m.end), end, 1)
	m.change(m.start, min(m.end, start), -1)
	m.change(max(m.start, end), m.end, -1)
	m.start, m.end = start, end
}

func (m *moving) change(start, end int, by int32) {
	for row := start; row < end; row++ {
		if rank := m.ranks[row-m.spanStart]; rank != noRow {
			m.members.change(int(rank), int(m.values[rank]), by)
		}
	}
}

// members is a set of ranks.
type members struct {
	distinct   bool // each value is a member once, under its first rank
	tracksMode bool
	count      int
	sums       []int32 // a Fenwick tree of the members
	// repeats is a tree of maxima, whose leaves count each value's rows.
	repeats []int32
	leaves  int
}

func leavesFor(n int) int { return 1 << bits.Len(uint(n)) }

func membersSize(n int) int { return 3 * leavesFor(n) }

// reset takes zeroed space for n ranks.
func (s *members) reset(space []int32, n int) {
	s.leaves = leavesFor(n)
	s.count, s.sums, s.repeats = 0, space[:s.leaves], space[s.leaves:]
}

func (s *members) change(rank, value int, by int32) {
	node := s.leaves + value
	before := s.repeats[node]
	s.repeats[node] += by
	if s.distinct {
		if rank = value; before > 0 && before+by > 0 {
			return
		}
	}
	s.count += int(by)
	for node /= 2; s.tracksMode && node > 0; node /= 2 {
		s.repeats[node] = max(s.repeats[2*node], s.repeats[2*node+1])
	}
	for at := rank + 1; at < len(s.sums); at += at & -at {
		s.sums[at] += by
	}
}

// nth is the member that has k below it.
func (s *members) nth(k int) int {
	rank, left := 0, int32(k)
	for step := s.leaves / 2; step > 0; step /= 2 {
		below := s.sums[rank+step]
		passes := (below - left - 1) >> 31 // all ones if below <= left
		rank, left = rank+step&int(passes), left-below&passes
	}
	return rank
}

// mode is the least of the most frequent values, or noRow.
func (s *members) mode() int {
	if s.count == 0 {
		return noRow
	}
	node := 1
	for node < s.leaves {
		if node *= 2; s.repeats[node] < s.repeats[node+1] {
			node++
		}
	}
	return node - s.leaves
}
