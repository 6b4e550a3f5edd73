package window

import (
	"math"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/spill"
)

const (
	// maxSortRows take well under a second, in which nothing can cancel them.
	maxSortRows   = 1 << 22
	minSlots      = 128
	blocksPerRoom = 32
	minBlockBytes = 1 << 10
)

// span is a stretch of the sequence, sorted in a call's own order. A row's
// position in that order is its distance from the start.
type span struct {
	start, end int
	roomBytes  int64
	// spilled is the rows if they do not fit in memory, where the view has them otherwise.
	spilled *order.Sequence
	run     order.Run
}

// view is the rows of a span that some frames are made of. Each of those frames
// lies from lo up to hi and, unless the core is empty, includes all of the core.
// Only the rows around the core have slots.
type view struct {
	lo, coreStart, coreEnd, hi int

	sorted *order.Sequence
	run    order.Run // behind sorted, if the span has spilled
	slots  []int32   // of each row around the core, or noRow if it is not taken
}

func (v *view) serves(start, end int) bool {
	return v.lo <= start && end <= v.hi && (v.coreStart == v.coreEnd || start <= v.coreStart && v.coreEnd <= end)
}

func (v *view) slotOf(row int) *int32 {
	if row >= v.coreEnd {
		row -= v.coreEnd - v.coreStart
	}
	return &v.slots[row-v.lo]
}

// sortSpan replaces the span. If that fits in memory, its view is all of it.
func (m *moving) sortSpan(start, end int) {
	m.freeView()
	m.buffer.Reset()
	m.storage.Free(m.span.run)
	room := m.source.roomBytes()
	m.span, m.storage.BlockBytes = span{start: start, end: end, roomBytes: room}, spill.MaxPageBytes
	for m.storage.BlockBytes > minBlockBytes && int64(m.storage.BlockBytes)*blocksPerRoom > room {
		m.storage.BlockBytes /= 2
	}

	var runs []order.Run
	var taken rows.Packed
	var indexes []uint32
	for a, row := m.args, start; row < end; row = a.end {
		a.load(row, min(row+m.source.Step, end))
		p := m.encoder.Encode(a.values[len(m.call.Args):], a.values, a.end-row, int64(row-start))
		if a.taken.Count() < p.Len {
			indexes = a.taken.Indexes(indexes)
			p = taken.Take(p, indexes)
		}
		if unwind.Raise(m.buffer.Add(p)); m.buffer.Bytes() > room/2 || m.buffer.Len() >= maxSortRows {
			runs = append(runs, m.flush())
		}
	}
	if runs == nil && end-start <= maxSortRows && int64(leavesFor(end-start))*slotBytes <= room/2 {
		m.viewWhole()
		return
	}
	for runs = append(runs, m.flush()); len(runs) > 1; {
		chosen, rest := order.NextMerge(runs, room/2)
		runs = append(rest, m.merge(chosen))
	}
	m.span.run, m.span.spilled = runs[0], runs[0].Sequence()
}

// flush makes a run of the buffer.
func (m *moving) flush() order.Run {
	defer m.buffer.Reset()
	unwind.Raise(m.source.check())
	return unwind.Must(m.storage.Write(unwind.Must(m.buffer.Sort()), false))
}

func (m *moving) merge(runs []order.Run) (merged order.Run) {
	merge := m.storage.NewMerge(runs)
	for keys := merge.Next(math.MaxInt64); keys != nil; keys = merge.Next(math.MaxInt64) {
		unwind.Must(keys.Load(m.buffer))
		merged.Concat(m.flush())
	}
	return merged
}

func (m *moving) freeView() {
	m.storage.Free(m.view.run)
	memory.Free(m.source.account, m.view.slots)
	m.members.free()
	m.view = view{lo: noRow, hi: noRow}
}

// startView begins a view whose frame is its core.
func (m *moving) startView(v view, sparse bool) {
	n := v.hi - v.lo - (v.coreEnd - v.coreStart)
	v.slots = unwind.Must(memory.Alloc[int32](m.source.account, n))
	for i := range v.slots {
		v.slots[i] = noRow
	}
	m.view, m.start, m.end = v, v.coreStart, v.coreEnd
	m.members.allocate(n, sparse)
}

func (m *moving) viewWhole() {
	at, layout, start := unwind.Must(m.buffer.Sort()), m.inner.layout, m.span.start
	m.startView(view{lo: start, coreStart: start, coreEnd: start, hi: m.span.end, sorted: order.SequenceOf(at, m.buffer.Bytes())}, false)
	slot := 0
	for i, r := range at {
		if !m.members.byValue() || i > 0 && !layout.Peers(at[i-1], r) {
			slot = i
		}
		m.view.slots[layout.Position(r)] = int32(slot)
	}
}

// viewAround reads a spilled span once, for a frame and as many after it as
// there is room for slots.
func (m *moving) viewAround(start, end int) {
	m.freeView()
	slots := leavesFor(int(min(max(m.span.roomBytes/slotBytes, minSlots), maxSortRows)))/2 - 1
	v := view{lo: start, coreStart: start, coreEnd: start}
	if end-start > slots/2 {
		if v.coreEnd = end; m.slides {
			v.coreStart += slots / 2
		}
	}
	v.hi = min(start+slots+v.coreEnd-v.coreStart, m.span.end)
	m.startView(v, true)

	all, layout, n := m.span.spilled, m.inner.layout, narrowing{moving: m, row: noRow, slot: noRow}
	for first := 0; first < all.Len; first += all.Step {
		unwind.Raise(m.source.check())
		at := unwind.Must(m.cursor.Range(all, max(first-1, 0), min(first+all.Step, all.Len)))
		for i := min(first, 1); i < len(at); i++ {
			if !m.members.byValue() || i > 0 && !layout.Peers(at[i-1], at[i]) {
				n.endValue()
			}
			if row := m.span.start + int(layout.Position(at[i])); v.lo <= row && row < v.hi {
				n.add(row, at[i])
			}
		}
	}
	n.endValue()
	m.view.run = m.writer.finish()
	m.view.sorted = m.view.run.Sequence()
}

// narrowing copies the rows of a view out of a span, one for all that count as one value.
type narrowing struct {
	*moving
	usedSlots int
	// The value in hand.
	row, slot int
	coreRows  int64
}

func (n *narrowing) add(row int, r rows.Row) {
	if n.row == noRow {
		n.row = n.writer.rows
		n.writer.add(r)
	}
	if n.view.coreStart <= row && row < n.view.coreEnd {
		n.coreRows++
		return
	}
	if n.slot == noRow {
		n.slot, n.members.rows[n.usedSlots] = n.usedSlots, n.row
		n.usedSlots++
	}
	*n.view.slotOf(row) = int32(n.slot)
}

func (n *narrowing) endValue() {
	switch {
	case n.coreRows == 0:
	case n.slot == noRow:
		n.members.fix(n.row, n.coreRows)
	default:
		n.members.change(n.slot, n.coreRows)
	}
	n.row, n.slot, n.coreRows = noRow, noRow, 0
}

// runWriter makes a run of rows as they come.
type runWriter struct {
	storage *order.Storage
	run     order.Run
	rows    int

	block []byte
	used  int
	at    []rows.Row
}

func (w *runWriter) add(r rows.Row) {
	size := w.storage.Layout.Shape.SizeOf(r)
	if w.used+size > len(w.block) {
		if w.flush(); len(w.block) < max(size, w.storage.BlockBytes) {
			memory.Free(w.storage.Account, w.block)
			w.block = nil
			w.block = unwind.Must(memory.Alloc[byte](w.storage.Account, max(size, w.storage.BlockBytes)))
		}
	}
	w.at = append(w.at, rows.RowAt(w.block, w.used))
	w.used += copy(w.block[w.used:], r.Bytes(size))
	w.rows++
}

func (w *runWriter) flush() {
	w.run.Concat(unwind.Must(w.storage.Write(w.at, false)))
	w.used, w.at = 0, w.at[:0]
}

// finish gives the run, and leaves w ready for another.
func (w *runWriter) finish() order.Run {
	w.flush()
	run := w.run
	w.run, w.rows = order.Run{}, 0
	return run
}
