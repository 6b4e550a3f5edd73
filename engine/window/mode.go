package window

import "github.com/colpack/colpack/internal/vector"

// mode finds the most frequent value in whole groups that are in order of value.
// Of values that tie, it takes the least.
type mode struct {
	taken   *marks
	peers   *stretches
	value   *picker
	indexes []int
	// The last frame, which may be a whole partition and asked for again.
	start, end, row int
}

func (s *source) newMode(call *Call) *mode {
	m := &mode{taken: s.newTaken(call, true), peers: s.newStretches(true), value: s.newPicker(call.Args[0])}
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
	best, most := noRow, 0
	for row := start; row < end; row = m.peers.end {
		if m.peers.seek(row); m.peers.end-row <= most {
			continue
		}
		before := m.taken.count(row)
		if n := m.taken.count(m.peers.end) - before; n > most {
			best, most = m.taken.row(before), n
		}
	}
	return best
}
