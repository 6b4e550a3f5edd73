package aggregate

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Spec is one use of an aggregate that is not holistic.
type Spec struct {
	Call     *Call
	Bounds   []types.Bounds // of the arguments
	Filtered bool
}

// Options is what holds for all the aggregates of a Set.
type Options struct {
	MaxRows     float64 // certain, for any one group; may be +Inf
	EmptyGroups bool    // a group may have no rows at all
	CountRows   bool    // keep RowCounts even if no aggregate needs them
}

// Input is a batch's rows for one aggregate.
type Input struct {
	Args   []*vector.Vector
	Filter vector.Mask // nil for all rows
}

// Set computes some aggregates for many groups. It is for one goroutine.
//
// A group's state is a packed row of the set's Shape, all zero while the group
// is empty, and two states merge into one. So states are kept, partitioned and
// spilled like any other rows.
type Set struct {
	Shape   rows.Shape
	members []member
	// rowCount is the word that counts all of a group's rows, or -1.
	rowCount int
	results  []*vector.Vector

	reader vector.Reader
	mask   vector.Mask
	groups []uint32
}

// member is an aggregate and its place in the state.
type member struct {
	accumulator
	carriesNulls int
	start        rows.Shape
	// count is the word that counts the rows it took, or -1 where it takes
	// them all and does not need their number.
	count     int
	keptBatch vector.Batch
}

// accumulator is the state of one aggregate. The Set keeps from it the rows
// that are filtered out or NULL.
type accumulator interface {
	shape() rows.Shape
	// needsCount says that result reads its counts.
	needsCount() bool
	// update adds row i to groups[i]. position numbers the first row.
	update(s state, groups []uint32, args []*vector.Vector, position int64) error
	// merge adds state i of from to groups[i].
	merge(s state, groups []uint32, from state) error
	// result gives n states' values. Those of empty groups are ignored.
	result(out *vector.Vector, s state, counts []int64, n int) error
}

// reducer is an accumulator that can add the masked rows of a batch to one
// group, in SIMD. A nil mask is all rows, and count is their number, above 0.
// It may decline.
type reducer interface {
	reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, count int) bool
}

// state is an accumulator's columns of a table of states.
type state struct {
	words [][]int64
	texts [][]string
	arena *memory.Arena
}

func (m *member) stateIn(p *rows.Packed, arena *memory.Arena) state {
	return state{p.Words[m.start.Words:], p.Texts[m.start.Texts:], arena}
}

// limits is what an accumulator may rely on.
type limits struct{ maxRows float64 }

// NewSet lays out the states. Equal arguments give equal layouts.
func NewSet(specs []Spec, o Options) *Set {
	s := &Set{rowCount: -1, members: make([]member, len(specs))}
	addWord := func() int {
		s.Shape.Words++
		return s.Shape.Words - 1
	}
	sharedCount := func() int {
		if s.rowCount < 0 {
			s.rowCount = addWord()
		}
		return s.rowCount
	}
	if o.CountRows {
		sharedCount()
	}
	for i, spec := range specs {
		d := registry[spec.Call.Name]
		m := member{accumulator: d.start(spec, limits{o.MaxRows}), carriesNulls: d.carriesNulls, start: s.Shape, count: -1}
		s.Shape = s.Shape.Plus(m.shape())
		skipsRows := spec.Filtered
		for _, b := range spec.Bounds[d.carriesNulls:] {
			skipsRows = skipsRows || !b.NotNull
		}
		switch {
		case skipsRows:
			m.count = addWord()
		case o.EmptyGroups || m.needsCount():
			m.count = sharedCount()
		}
		s.members[i], s.results = m, append(s.results, vector.New(spec.Call.Result))
	}
	return s
}

// RowCounts is the number of rows in each group, given Options.CountRows.
func (s *Set) RowCounts(states *rows.Packed) []int64 { return states.Words[s.rowCount] }

// hasOwnCount reports whether m counts its rows apart from the others.
func (s *Set) hasOwnCount(m *member) bool { return m.count >= 0 && m.count != s.rowCount }

// Update adds row i of the inputs, one for each aggregate, to the group
// groups[i]. Rows are numbered from position on, for first and last.
func (s *Set) Update(states *rows.Table, groups []uint32, inputs []Input, position int64) error {
	if s.rowCount >= 0 {
		countRows(states.Words[s.rowCount], groups)
	}
	for i := range s.members {
		m := &s.members[i]
		if err := s.updateMember(m, states, groups, inputs[i].Args, s.taken(m, inputs[i], nil, len(groups)), position); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) updateMember(m *member, states *rows.Table, groups []uint32, args []*vector.Vector, mask vector.Mask, position int64) error {
	if mask != nil {
		args = m.keptBatch.Filter(&vector.Batch{Len: len(groups), Columns: args}, mask).Columns
		s.groups = vector.Resize(s.groups, len(groups))
		groups = s.groups[:kernels.Compress(s.groups, groups, mask)]
	}
	if s.hasOwnCount(m) {
		countRows(states.Words[m.count], groups)
	}
	if len(groups) == 0 {
		return nil
	}
	return m.update(m.stateIn(&states.Packed, &states.Arena), groups, args, position)
}

func countRows(counts []int64, groups []uint32) {
	for _, g := range groups {
		counts[g]++
	}
}

// taken narrows mask to the rows that m takes. nil stands for all n.
func (s *Set) taken(m *member, in Input, mask vector.Mask, n int) vector.Mask {
	narrow := func(keep vector.Mask) {
		if keep == nil {
			return
		}
		if mask == nil {
			s.mask = s.mask.All(n)
		} else {
			s.mask = append(s.mask[:0], mask...)
		}
		mask = s.mask
		mask.And(keep)
	}
	narrow(in.Filter)
	for _, arg := range in.Args[m.carriesNulls:] {
		narrow(s.reader.Valid(arg))
	}
	return mask
}

// Reduces reports whether Reduce runs in SIMD for every aggregate, and so beats
// Update for a handful of groups.
func (s *Set) Reduces() bool {
	for i := range s.members {
		if _, ok := s.members[i].accumulator.(reducer); !ok {
			return false
		}
	}
	return true
}

// Reduce adds the rows in mask, or all n rows if it is nil, to one group.
func (s *Set) Reduce(states *rows.Table, group uint32, mask vector.Mask, n int, inputs []Input, position int64) error {
	countIn := func(mask vector.Mask) int {
		if mask == nil {
			return n
		}
		return mask.Count()
	}
	if s.rowCount >= 0 {
		states.Words[s.rowCount][group] += int64(countIn(mask))
	}
	for i := range s.members {
		m, args := &s.members[i], inputs[i].Args
		taken := s.taken(m, inputs[i], mask, n)
		count := countIn(taken)
		r, ok := m.accumulator.(reducer)
		if count == 0 || len(args) == 0 || ok && r.reduce(m.stateIn(&states.Packed, nil), group, args, taken, count) {
			if s.hasOwnCount(m) {
				states.Words[m.count][group] += int64(count)
			}
			continue
		}
		s.groups = vector.Resize(s.groups, n)
		kernels.Fill(s.groups, group)
		if err := s.updateMember(m, states, s.groups, args, taken, position); err != nil {
			return err
		}
	}
	return nil
}

// Merge adds state i of from to the group groups[i]. Each aggregate takes the
// states one at a time and in order, so from may show the same table.
func (s *Set) Merge(states *rows.Table, groups []uint32, from *rows.Packed) error {
	if s.rowCount >= 0 {
		addTo(states.Words[s.rowCount], groups, from.Words[s.rowCount], 0)
	}
	for i := range s.members {
		m := &s.members[i]
		if s.hasOwnCount(m) {
			addTo(states.Words[m.count], groups, from.Words[m.count], 0)
		}
		if err := m.merge(m.stateIn(&states.Packed, &states.Arena), groups, m.stateIn(from, nil)); err != nil {
			return err
		}
	}
	return nil
}

// Results gives a vector for each aggregate, with a row for each state. They
// are valid until the next call, and no longer than the states are.
func (s *Set) Results(states *rows.Packed) ([]*vector.Vector, error) {
	for i, out := range s.results {
		m := &s.members[i]
		var counts []int64
		if m.count >= 0 {
			counts = states.Words[m.count][:states.Len]
		}
		if err := m.result(out, m.stateIn(states, nil), counts, states.Len); err != nil {
			return nil, err
		}
		if _, counting := m.accumulator.(interface{ zeroWhenEmpty() }); counting {
			continue
		}
		if least, _ := kernels.MinMax(counts, nil); least == 0 {
			s.mask = s.mask.All(states.Len)
			kernels.InRange(s.mask, counts, 1, 1<<63-1)
			out.KeepValid(s.mask)
		}
	}
	return s.results, nil
}
