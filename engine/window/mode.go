package window

import "github.com/colpack/colpack/internal/vector"

// mode finds the most frequent value in frames whose rows are in order of value.
// Of values that tie, it takes the one that came first in the input.
type mode struct {
	source  *source
	args    *arguments
	peers   *stretches
	value   *picker
	indexes []int
	// The last frame, which may be a whole partition and asked for again.
	start, end, row int
}

func (s *source) newMode(call *Call) *mode {
	m := &mode{source: s, args: s.newArguments(call, true), peers: s.newStretches(true), value: s.newPicker(call.Args[0])}
	s.forget = append(s.forget, func() { m.start, m.end, m.row = 0, 0, noRow })
	return m
}

func (m *mode) reduce(starts, ends []int) *vector.Vector {
	m.indexes = m.indexes[:0]
	for i, start := range starts {
		if start != m.start || ends[i] != m.end {
			m.start, m.end, m.row = start, ends[i], m.find(start, ends[i])
		}
		m.indexes = append(m.indexes, m.row)
	}
	return m.value.pick(m.indexes)
}

func (m *mode) find(start, end int) int {
	type candidate struct {
		row, count int
		position   int64
	}
	best, a := candidate{row: noRow}, m.args
	for row := start; row < end; {
		m.peers.seek(row)
		var c candidate
		for last := min(m.peers.end, end); row < last; row++ {
			if !a.has(row) {
				a.loadFrom(row)
			}
			if !a.taken.Has(row - a.start) {
				continue
			}
			if c.count++; c.count == 1 {
				c.row, c.position = row, m.source.layout.Position(a.rows[row-a.start])
			}
		}
		if c.count > best.count || c.count == best.count && c.position < best.position {
			best = c
		}
	}
	return best.row
}
