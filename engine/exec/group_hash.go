package exec

import (
	"sync"

	"github.com/colpack/colpack/engine/hashtable"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// groupTable is one worker's groups and their states.
type groupTable struct {
	*grouper
	keys   *hashtable.Groups
	states *rows.Table
	whole  rows.Packed
	// roomyGroups is how far the table may grow faster than by doubling.
	roomyGroups int
}

func (g *grouping) newGroupTable(w *worker) *groupTable {
	return &groupTable{grouper: g.locals.at(w.id), keys: hashtable.NewGroups(g.step.account, g.format.Shape), states: g.newStates()}
}

// assign gives the group of each key.
func (t *groupTable) assign(keys *rows.Packed, seed uint64) ([]uint32, error) {
	if need := t.states.Len + keys.Len; need > t.states.Cap() {
		if err := t.grow(max(need, 2*t.states.Cap(), min(4*t.states.Cap(), t.roomyGroups))); err != nil {
			return nil, err
		}
	}
	t.hashes, t.groups = keys.Hash(t.hashes, seed), vector.Resize(t.groups, keys.Len)
	err := t.keys.Assign(t.groups, keys, t.hashes)
	t.states.Len = t.keys.Keys.Len
	return t.groups, err
}

func (t *groupTable) grow(capacity int) error {
	if err := t.keys.Grow(capacity); err != nil {
		return err
	}
	return t.states.Grow(capacity)
}

// merge adds rows that are each a key followed by a state.
func (t *groupTable) merge(p *rows.Packed, seed uint64) error {
	keys, states := p.Split(t.keys.Keys.Shape())
	groups, err := t.assign(&keys, seed)
	if err != nil {
		return err
	}
	return t.set.Merge(t.states, groups, &states)
}

// each passes the groups to visit, a batch at a time, as merge takes them.
func (t *groupTable) each(visit func(*rows.Packed) error) error {
	var part rows.Packed
	all := t.whole.Concat(&t.keys.Keys.Packed, &t.states.Packed)
	for start := 0; start < all.Len; start += vector.MaxRows {
		if err := visit(part.Slice(all, start, min(start+vector.MaxRows, all.Len))); err != nil {
			return err
		}
	}
	return nil
}

func (t *groupTable) groupBytes() int {
	return t.keys.Keys.Shape().Plus(t.states.Shape()).TableBytes() + hashtable.SlotBytes
}

// outgrows reports whether the table's next doubling could exceed bytes.
func (t *groupTable) outgrows(bytes int64) bool {
	const fewGroups = 16 // partitions would not shrink these
	return t.states.Len > fewGroups && int64(3*t.states.Len*t.groupBytes()+t.keys.Keys.Arena.Bytes()+t.states.Arena.Bytes()) > bytes
}

func (t *groupTable) reset() {
	t.keys.Reset()
	t.states.Reset()
}

func (t *groupTable) free() {
	t.keys.Free()
	t.states.Free()
}

// hashGroups serves any keys. Each worker fills a table that fits its cache,
// and empties it into hash partitions whenever it is full. The partitions are
// then merged one by one, in parallel, and split again if they must be.
type hashGroups struct {
	*grouping
	tableBytes int64
	tables     []*hashGrouper
	overflow   func() *partitioner
}

type hashGrouper struct {
	*groupTable
	codes keyCodes
	// rowsAdded counts since the table was last emptied. If few of those shared
	// a group, the next rowsToPass go straight to the partitions.
	rowsAdded, rowsToPass int
	overflowed            bool
}

const (
	cachedGroups    = 1 << 18
	cachedTextBytes = 4 << 20
	trialRows       = 1 << 14
	// After a table that did not pay, this many times its rows bypass it.
	bypassFactor = 16
	// Up to this many groups, one worker merges the tables.
	serialMergeGroups = 1 << 15
)

func (g *grouping) newHashGroups() *hashGroups {
	h := &hashGroups{grouping: g, tableBytes: g.claim(g.step) / 2 / int64(len(g.workers)), tables: make([]*hashGrouper, len(g.workers))}
	h.overflow = sync.OnceValue(h.newOverflow)
	return h
}

func (h *hashGroups) newOverflow() *partitioner {
	return h.newPartitioner(h.step, h.format.Shape.Plus(h.newStates().Shape()), h.fanOut(h.tableBytes*int64(len(h.workers))))
}

func (h *hashGroups) add(w *worker, in *groupInput) error {
	t := h.tables[w.id]
	if t == nil {
		t = &hashGrouper{groupTable: h.newGroupTable(w), codes: newKeyCodes(h.keys, h.tableBytes, h.step.account)}
		t.roomyGroups = min(cachedGroups, int(h.tableBytes)/4/t.groupBytes())
		h.tables[w.id] = t
	}
	if t.rowsToPass > 0 {
		return h.pass(w, t, in)
	}
	if err := h.update(t, in); err != nil {
		return err
	}
	if enough := h.node.Enough; enough > 0 && int64(t.states.Len) >= enough {
		return h.enough
	}
	t.rowsAdded += in.keys.Len
	if t.states.Len+vector.MaxRows <= cachedGroups && t.keys.Keys.Arena.Bytes() <= cachedTextBytes && !t.outgrows(h.tableBytes) && !h.failsTrial(t) {
		return nil
	}
	if 2*t.rowsAdded < 3*t.states.Len {
		t.rowsToPass = bypassFactor * t.rowsAdded
	}
	t.rowsAdded, t.overflowed = 0, true
	t.codes.forget()
	return h.empty(w, t.groupTable, h.overflow(), 0)
}

// failsTrial reports whether the first rows repeat so seldom that their keys must
// be more than a table can hold.
func (h *hashGroups) failsTrial(t *hashGrouper) bool {
	// Keys that come in cycles do not repeat at first either.
	if guess := h.node.Groups; guess < min(2*cachedGroups, h.node.InputRows*2/3) {
		return false
	}
	repeats := t.rowsAdded - t.states.Len
	// Among n rows drawn from k keys, about n*n/2k repeat an earlier one.
	return !t.overflowed && t.rowsAdded >= trialRows && t.rowsAdded < 2*trialRows && 4*repeats*cachedGroups < t.rowsAdded*t.rowsAdded
}

func (h *hashGroups) update(t *hashGrouper, in *groupInput) error {
	assign := func(keys *vector.Batch) ([]uint32, error) {
		return t.assign(t.packer.Pack(keys.Columns, keys.Len), h.seed)
	}
	coded, err := t.codes.load(&in.keys)
	if err != nil {
		return err
	}
	if !coded {
		groups, err := assign(&in.keys)
		if err != nil {
			return err
		}
		return t.set.Update(t.states, groups, in.calls, in.position)
	}
	if few := t.codes.fewGroups(t.set.Reduces()); few != nil {
		for _, g := range few {
			if err := t.set.Reduce(t.states, g.group, g.rows, in.keys.Len, in.calls, in.position); err != nil {
				return err
			}
		}
		return nil
	}
	groups, err := t.codes.groups(&in.keys, assign)
	if err != nil {
		return err
	}
	return t.set.Update(t.states, groups, in.calls, in.position)
}

// pass makes each row a group of its own, in the partitions.
func (h *hashGroups) pass(w *worker, t *hashGrouper, in *groupInput) error {
	n := in.keys.Len
	t.rowsToPass -= n
	if err := t.grow(n); err != nil {
		return err
	}
	t.states.Len = n
	defer t.states.Reset()
	if err := t.set.Update(t.states, vector.EveryRow[:n], in.calls, in.position); err != nil {
		return err
	}
	return h.deal(w, t.groupTable, t.whole.Concat(t.packer.Pack(in.keys.Columns, n), &t.states.Packed), h.overflow(), 0)
}

func (h *hashGroups) deal(w *worker, t *groupTable, p *rows.Packed, into *partitioner, depth int) error {
	keys, _ := p.Split(h.format.Shape)
	t.hashes = keys.Hash(t.hashes, h.seedAt(depth))
	return into.add(w, p, t.hashes)
}

func (h *hashGroups) empty(w *worker, t *groupTable, into *partitioner, depth int) error {
	defer t.reset()
	return t.each(func(p *rows.Packed) error { return h.deal(w, t, p, into, depth) })
}

func (h *hashGroups) finish() error {
	var tables []*groupTable
	groups, overflowed := 0, false
	for _, t := range h.tables {
		if t != nil {
			tables, groups, overflowed = append(tables, t.groupTable), groups+t.states.Len, overflowed || t.overflowed
			t.codes.free()
		}
	}
	switch {
	case len(tables) == 0:
		return nil
	case !overflowed && (len(tables) == 1 || groups <= serialMergeGroups):
		return h.once(func(w *worker) error { return h.mergeTables(w, tables) })
	}
	err := h.each(len(tables), func(w *worker, i int) error {
		defer tables[i].free()
		return h.empty(w, tables[i], h.overflow(), 0)
	})
	if err != nil {
		return err
	}
	partitions, err := h.overflow().finish()
	if err != nil {
		return err
	}
	h.tableBytes = h.claim(h.step) / int64(len(h.workers))
	mergers := make([]*groupMerger, len(h.workers))
	return h.each(len(partitions), func(w *worker, i int) error {
		if mergers[w.id] == nil {
			mergers[w.id] = &groupMerger{groupTable: h.newGroupTable(w)}
		}
		return h.mergePartition(w, mergers[w.id], partitions[i], 1)
	})
}

func (h *hashGroups) mergeTables(w *worker, tables []*groupTable) error {
	total := tables[0]
	for _, t := range tables[1:] {
		if err := t.each(func(p *rows.Packed) error { return total.merge(p, h.seed) }); err != nil {
			return err
		}
	}
	return h.emit(w, &total.keys.Keys.Packed, &total.states.Packed)
}

type groupMerger struct {
	*groupTable
	reader spill.Reader
}

func (h *hashGroups) mergePartition(w *worker, t *groupMerger, partition spill.Run, depth int) error {
	var overflow *partitioner
	err := t.reader.Each(partition, true, func(p *rows.Packed) error {
		if overflow == nil && t.outgrows(h.tableBytes) {
			overflow = h.newOverflow()
		}
		if t.outgrows(h.tableBytes) {
			if err := h.empty(w, t.groupTable, overflow, depth); err != nil {
				return err
			}
		}
		if err := h.check(w); err != nil {
			return err
		}
		return t.merge(p, h.seed)
	})
	if err != nil {
		return err
	}
	if overflow == nil {
		defer t.reset()
		return h.emit(w, &t.keys.Keys.Packed, &t.states.Packed)
	}
	if err := h.empty(w, t.groupTable, overflow, depth); err != nil {
		return err
	}
	parts, err := overflow.finish()
	for _, part := range parts {
		if err == nil {
			err = h.mergePartition(w, t, part, depth+1)
		}
	}
	return err
}
