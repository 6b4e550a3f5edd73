package window

import (
	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// folder computes an aggregate whose states merge, over any frames, and never
// takes a value back out of a state.
//
// Each frame is cut at a pivot into a head and a tail, and a pivot serves for as
// many frames as reach it. Tails that share a pivot only grow, so each is the one
// before it and some more rows; heads do the same backwards. So a row is added
// twice however wide the frames are, and once if they never drop rows.
type folder struct {
	source *source
	set    *aggregate.Set
	// slides says that frames drop rows, so that a pivot is best placed at the
	// end of one. Otherwise pivots are at the starts, and there are no heads.
	slides bool

	heads, tails, tiles *states
	pivots              []int
	// The tail of the last frame, for the next call to go on from.
	carried            *rows.Table
	lastPivot, lastEnd int
	// The totals of tiles are kept for long heads, from firstTile to endTile.
	firstTile, endTile int

	slots []uint32
	view  rows.Packed
}

func (s *source) newFolder(call *Call) *folder {
	spec := aggregate.Spec{Call: call.Aggregate, Filtered: call.Filter != nil}
	for _, arg := range call.Args {
		spec.Bounds = append(spec.Bounds, arg.Bounds)
	}
	f := &folder{source: s, slides: call.Start.Kind != plan.UnboundedPreceding}
	f.set = aggregate.NewSet([]aggregate.Spec{spec}, aggregate.Options{MaxRows: s.maxRows, EmptyGroups: true})
	f.heads, f.tails, f.tiles = s.newStates(call, f.set), s.newStates(call, f.set), s.newStates(call, f.set)
	f.carried = rows.NewTable(s.account, f.set.Shape)
	s.forget = append(s.forget, func() { f.lastPivot, f.lastEnd, f.firstTile, f.endTile = noRow, noRow, 0, 0 })
	return f
}

func (f *folder) reduce(starts, ends []int) *vector.Vector {
	n := len(starts)
	f.pivots = vector.Resize(f.pivots, n)
	f.foldTails(starts, ends)
	if f.slides {
		f.foldHeads(starts)
		f.slots = vector.Resize(f.slots, n)
		for slot := range f.slots {
			f.slots[slot] = uint32(n - slot)
		}
		unwind.Raise(f.set.Merge(f.tails.Table, f.slots, f.view.Slice(&f.heads.Packed, 0, n)))
	}
	return unwind.Must(f.set.Results(f.view.Slice(&f.tails.Packed, 1, n+1)))[0]
}

// foldTails picks the pivots, and leaves the tail of frame i in slot i+1.
func (f *folder) foldTails(starts, ends []int) {
	n, t := len(starts), f.tails
	t.clear(n + 1)
	if f.lastPivot != noRow {
		unwind.Raise(f.set.Merge(t.Table, []uint32{0}, f.view.Slice(&f.carried.Packed, 0, 1)))
	}
	pivot, from := f.lastPivot, f.lastEnd
	for i, end := range ends {
		if start := starts[i]; pivot == start && from <= end || f.slides && start < pivot && from <= end {
			t.link(i + 1)
		} else if pivot, from = start, start; f.slides {
			pivot, from = end, end
		}
		t.add(i+1, from, end)
		f.pivots[i], from = pivot, end
	}
	t.finish()
	f.lastPivot, f.lastEnd = pivot, from
	f.carried.Reset()
	unwind.Raise(f.carried.Grow(1))
	f.carried.Len = 1
	unwind.Raise(f.set.Merge(f.carried, []uint32{0}, f.view.Slice(&t.Packed, n, n+1)))
}

// foldHeads leaves the head of frame i in slot n-1-i.
func (f *folder) foldHeads(starts []int) {
	n, h := len(starts), f.heads
	h.clear(n)
	for i, start := range starts {
		slot, end := n-1-i, f.pivots[i]
		if i+1 < n && f.pivots[i+1] == end && starts[i+1] >= start {
			h.link(slot)
			end = starts[i+1]
		}
		if end-start > 2*tileRows {
			first, last := (start+tileRows-1)/tileRows, end/tileRows
			h.add(slot, start, first*tileRows)
			f.addTiles(slot, first, last)
			start = last * tileRows
		}
		h.add(slot, start, end)
	}
	h.finish()
}

// addTiles adds the tiles from first up to end to a head.
func (f *folder) addTiles(slot, first, end int) {
	if first < f.firstTile || first >= f.endTile {
		f.firstTile, f.endTile = first, first
		f.tiles.clear(0)
	}
	f.tiles.grow(max(end, f.endTile) - f.firstTile)
	for ; f.endTile < end; f.endTile++ {
		f.tiles.add(f.endTile-f.firstTile, f.endTile*tileRows, (f.endTile+1)*tileRows)
	}
	f.tiles.flush()
	f.slots = vector.Resize(f.slots, end-first)
	kernels.Fill(f.slots, uint32(slot))
	unwind.Raise(f.set.Merge(f.heads.Table, f.slots, f.view.Slice(&f.tiles.Packed, first-f.firstTile, end-f.firstTile)))
}

// states is a table of states to which rows are added in batches. After the
// slots come as many more, to take what a batch holds and no slot wants.
type states struct {
	*rows.Table
	set  *aggregate.Set
	args *arguments

	// The rows from first on wait to be added to these slots.
	first   int
	waiting []uint32
	// next says, for each slot, which slot its state is then added to.
	next   []uint32
	linked bool
	view   rows.Packed
}

// maxGapRows are cheaper to add to a spare slot than to step over.
const maxGapRows = 64

func (s *source) newStates(call *Call, set *aggregate.Set) *states {
	return &states{Table: rows.NewTable(s.account, set.Shape), set: set, args: s.newArguments(call, false)}
}

func (s *states) grow(slots int) {
	if slots > s.Cap() {
		unwind.Raise(s.Grow(max(slots, 2*s.Cap())))
	}
	s.Len = slots
}

func (s *states) clear(slots int) {
	s.Reset()
	s.grow(2 * slots)
	s.next, s.linked = vector.Resize(s.next, slots), false
	for slot := range s.next {
		s.next[slot] = uint32(slots + slot)
	}
}

// link makes a slot include the one before it.
func (s *states) link(slot int) { s.next[slot-1], s.linked = uint32(slot), true }

// add adds the rows from start up to end to a slot.
func (s *states) add(slot, start, end int) {
	step := s.args.source.Step
	for start < end {
		at := start - s.first
		if len(s.waiting) == 0 || at >= step || uint(at-len(s.waiting)) > maxGapRows {
			s.flush()
			s.first, at = start, 0
		}
		n := min(end-start, step-at)
		for len(s.waiting) < at {
			s.waiting = append(s.waiting, uint32(len(s.next)+slot))
		}
		for range n {
			s.waiting = append(s.waiting, uint32(slot))
		}
		start += n
	}
}

func (s *states) flush() {
	if len(s.waiting) == 0 {
		return
	}
	a := s.args
	a.load(s.first, s.first+len(s.waiting))
	in := aggregate.Input{Args: a.values[:len(a.call.Args)]}
	if a.call.Filter != nil {
		in.Filter = a.taken
	}
	unwind.Raise(s.set.Update(s.Table, s.waiting, []aggregate.Input{in}, int64(s.first)))
	s.waiting = s.waiting[:0]
}

// finish completes the slots. Merge takes states in order, so merging the table
// into itself one slot on carries each total along its whole chain.
func (s *states) finish() {
	if s.flush(); s.linked {
		unwind.Raise(s.set.Merge(s.Table, s.next, s.view.Slice(&s.Packed, 0, len(s.next))))
	}
}
