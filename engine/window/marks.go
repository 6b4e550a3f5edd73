package window

import (
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// tileRows is how many rows share one entry in a summary of the sequence.
const tileRows = order.MaxStep

// marks is a set of rows, such as those that start a partition or have a value.
// It counts them and finds them by number. It holds one tile's worth at a time,
// and the counts of the tiles that it has passed.
type marks struct {
	source *source
	// find appends the marked rows from start up to end. Nil marks every row.
	find func(dst []int, start, end int) []int

	before []int // the marks before each tile, as far as is known
	tile   int
	first  int // the number of rows[0]
	rows   []int
	mask   vector.Mask // empty until count needs it
	counts []int       // the marks before each word of mask
}

func (s *source) newMarks(find func(dst []int, start, end int) []int) *marks {
	m := &marks{source: s, find: find}
	s.forget = append(s.forget, func() { m.before, m.tile, m.rows = append(m.before[:0], 0), -1, m.rows[:0] })
	return m
}

// newStarts marks the first row of each group, or of each set of peers.
func (s *source) newStarts(ofPeers bool) *marks {
	reader := s.newColumns()
	return s.newMarks(func(dst []int, start, end int) []int {
		if start == 0 {
			dst, start = append(dst, 0), 1
		}
		if !ofPeers && !s.layout.HasGroups() {
			return dst
		}
		if ends := reader.rowsAt([]int{start - 1, end - 1}); appendStarts(nil, s.layout, ends, 0, ofPeers) == nil {
			return dst
		}
		return appendStarts(dst, s.layout, reader.rowsBetween(start-1, end), start, ofPeers)
	})
}

// appendStarts takes the row before the one whose index is given, too.
func appendStarts(dst []int, layout *order.Layout, at []rows.Row, index int, ofPeers bool) []int {
	for i, r := range at[1:] {
		if ofPeers && !layout.Peers(at[i], r) || !ofPeers && !layout.SameGroup(at[i], r) {
			dst = append(dst, index+i)
		}
	}
	return dst
}

// newTaken marks the rows that a call takes.
func (s *source) newTaken(call *Call, skipsNulls bool) *marks {
	args := s.newArguments(call, skipsNulls)
	if args.takesAll() {
		return s.newMarks(nil)
	}
	return s.newMarks(func(dst []int, start, end int) []int {
		args.load(start, end)
		for row := range args.taken.Ones() {
			dst = append(dst, start+row)
		}
		return dst
	})
}

// load reads a tile that is no later than the first unknown one.
func (m *marks) load(tile int) {
	m.tile, m.first, m.rows, m.mask = tile, m.before[tile], m.rows[:0], m.mask[:0]
	for start, end := tile*tileRows, min((tile+1)*tileRows, m.source.Len); start < end; start += m.source.Step {
		m.rows = m.find(m.rows, start, min(start+m.source.Step, end))
	}
	if tile+1 == len(m.before) {
		m.before = append(m.before, m.first+len(m.rows))
	}
}

// count is the number of marks before a row, which may be the sequence's length.
func (m *marks) count(row int) int {
	if m.find == nil {
		return row
	}
	tile, offset := row/tileRows, row%tileRows
	for tile != m.tile {
		m.load(min(tile, len(m.before)-1))
	}
	if len(m.mask) == 0 {
		m.mask, m.counts = m.mask.None(tileRows), m.counts[:0]
		for _, marked := range m.rows {
			m.mask.Set(marked % tileRows)
		}
		n := m.first
		for _, word := range m.mask {
			m.counts = append(m.counts, n)
			n += bits.OnesCount64(word)
		}
	}
	return m.counts[offset/64] + bits.OnesCount64(m.mask[offset/64]&(1<<(offset%64)-1))
}

// row is the marked row that has n marks before it, or the sequence's length.
func (m *marks) row(n int) int {
	if at := n - m.first; uint(at) < uint(len(m.rows)) {
		return m.rows[at]
	}
	return m.distantRow(n)
}

func (m *marks) distantRow(n int) int {
	if m.find == nil {
		return min(n, m.source.Len)
	}
	for m.before[len(m.before)-1] <= n {
		if (len(m.before)-1)*tileRows >= m.source.Len {
			return m.source.Len
		}
		m.load(len(m.before) - 1)
	}
	if after, _ := slices.BinarySearch(m.before, n+1); after-1 != m.tile {
		m.load(after - 1)
	}
	return m.rows[n-m.first]
}

// stretches are the runs of rows that begin at marks: partitions, or peers.
type stretches struct {
	marks *marks
	// The stretch last sought, and its number.
	start, end, number int
	// For each row of a chunk, the same.
	starts, ends, numbers []int
}

func (s *source) newStretches(ofPeers bool) *stretches {
	r := &stretches{marks: s.newStarts(ofPeers)}
	s.forget = append(s.forget, func() { r.start, r.end, r.number = 0, 0, -1 })
	return r
}

// seek finds the stretch that has a row.
func (r *stretches) seek(row int) {
	switch {
	case row == r.end:
		r.start, r.number = row, r.number+1
	case row >= r.start && row < r.end:
		return
	default:
		r.number = r.marks.count(row+1) - 1
		r.start = r.marks.row(r.number)
	}
	r.end = r.marks.row(r.number + 1)
}

func (r *stretches) fill(first, n int) {
	r.starts, r.ends, r.numbers = vector.Resize(r.starts, n), vector.Resize(r.ends, n), vector.Resize(r.numbers, n)
	r.seek(first)
	starts, ends, numbers := r.starts[:n], r.ends[:n], r.numbers[:n]
	start, end, number := r.start, r.end, r.number
	for i := range starts {
		if first+i == end {
			start, end, number = end, r.marks.row(number+2), number+1
		}
		starts[i], ends[i], numbers[i] = start, end, number
	}
	r.start, r.end, r.number = start, end, number
}

// chunk is the rows whose values are being computed.
type chunk struct {
	start, len              int
	groups, peers           *stretches
	knowsGroups, knowsPeers bool
}

func (s *source) newChunk() *chunk {
	return &chunk{groups: s.newStretches(false), peers: s.newStretches(true)}
}

func (c *chunk) moveTo(start, end int) {
	c.start, c.len, c.knowsGroups, c.knowsPeers = start, end-start, false, false
}

// partitions gives the start and end of each row's partition.
func (c *chunk) partitions() (starts, ends []int) {
	if !c.knowsGroups {
		c.groups.fill(c.start, c.len)
		c.knowsGroups = true
	}
	return c.groups.starts[:c.len], c.groups.ends[:c.len]
}

// peerSets gives the start, end and number of each row's set of peers.
func (c *chunk) peerSets() (starts, ends, numbers []int) {
	if !c.knowsPeers {
		c.peers.fill(c.start, c.len)
		c.knowsPeers = true
	}
	return c.peers.starts[:c.len], c.peers.ends[:c.len], c.peers.numbers[:c.len]
}
