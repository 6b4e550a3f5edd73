package order

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/spill"
)

// RangeBlocks is the number of blocks whose rows make a Range, on average. Each
// range visits every run, and should find more than a few rows there.
func (s *Storage) RangeBlocks(runs int) int {
	const least, runsPerBlock = 3, 16
	return max(min(least+runs/runsPerBlock, int(s.RangeBytes)/s.BlockBytes), least)
}

// OpenBytes is the memory that holds one block of each run open.
func OpenBytes(runs []Run) (bytes int64) {
	for _, r := range runs {
		bytes += r.openBytes()
	}
	return bytes
}

func (r *Run) openBytes() int64 {
	return r.widestBytes + int64(min(len(r.shelves), 1)*spill.ShelfPages*2*blockRecordBytes)
}

// NextMerge picks the runs to merge next, given the memory for their open
// blocks. It takes them all if it can, or else the fewest and shortest after
// which it could.
func NextMerge(runs []Run, bytes int64) (chosen, rest []Run) {
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(a.Rows, b.Rows) })
	all, taken := OpenBytes(runs), int64(0)
	if all <= bytes {
		return runs, nil
	}
	for n, r := range runs {
		if n >= 2 && (taken+r.openBytes() > bytes || all-taken+r.openBytes() <= bytes) {
			return runs[:n:n], runs[n:]
		}
		taken += r.openBytes()
	}
	return runs, nil
}

// Merge cuts runs into ranges of keys at the fences of their blocks, reading
// none of them. It keeps about one block of each run open, and frees each block
// after its last range.
type Merge struct {
	storage *Storage
	runs    []Run
	// open is the block of each run that the next range starts in, or nil.
	open []*openBlock
	// next is some blocks of each run that come after that, or none at its end.
	next [][]block
	// passedRows counts the rows of the blocks that are wholly behind.
	passedRows int64
	low        *key
	done       bool
	err        error // of reading a shelf
}

// openBlock is a block that some ranges share. The first to need it reads it.
type openBlock struct {
	*block
	users atomic.Int32
	read  sync.Once
	at    []rows.Row
	err   error
	// reached is where some range ended, and so most likely where the next starts.
	reached atomic.Int32
}

// Range is the rows from one key up to another. A nil key is no bound.
type Range struct {
	storage    *Storage
	low, high  *key
	blocks     []*openBlock
	passedRows int64
	err        error
}

// NewMerge starts to merge runs, and takes them over.
func (s *Storage) NewMerge(runs []Run) *Merge {
	m := &Merge{storage: s, runs: slices.Clone(runs), open: make([]*openBlock, len(runs)), next: make([][]block, len(runs))}
	for run := range runs {
		m.refill(run)
	}
	return m
}

// refill takes a run's next blocks out of it.
func (m *Merge) refill(run int) {
	r := &m.runs[run]
	if len(r.shelves) == 0 {
		m.next[run], r.blocks = r.blocks, nil
		return
	}
	blocks, err := m.storage.unshelve(r.shelves[0])
	if r.shelves, m.err = r.shelves[1:], cmp.Or(m.err, err); err == nil {
		m.next[run] = blocks
	}
}

// Next gives the next range, or nil once the first wantedRows are covered.
// Calls must not overlap.
func (m *Merge) Next(wantedRows int64) *Range {
	if m.done || m.passedRows >= wantedRows {
		m.close()
		return nil
	}
	r := &Range{storage: m.storage, low: m.low, passedRows: m.passedRows}
	for _, b := range m.open {
		r.use(b)
	}
	for range m.storage.RangeBlocks(len(m.runs)) {
		if run := m.lowestFence(); run >= 0 {
			r.use(m.advance(run))
		}
	}
	if run := m.lowestFence(); run >= 0 {
		high := m.next[run][0].fence
		r.high = &high
	}
	m.low, m.done, r.err = r.high, r.high == nil || m.err != nil, m.err
	return r
}

// lowestFence is the run whose next block comes first, or -1.
func (m *Merge) lowestFence() int {
	lowest, fence := -1, (*key)(nil)
	for run, next := range m.next {
		if len(next) > 0 && (fence == nil || next[0].fence.compare(*fence) < 0) {
			lowest, fence = run, &next[0].fence
		}
	}
	return lowest
}

func (m *Merge) advance(run int) *openBlock {
	if passed := m.open[run]; passed != nil {
		m.passedRows += int64(passed.Rows())
		passed.release(m.storage)
	}
	b := &openBlock{block: &m.next[run][0]}
	b.users.Store(1)
	m.open[run] = b
	if m.next[run] = m.next[run][1:]; len(m.next[run]) == 0 {
		m.refill(run)
	}
	return b
}

func (m *Merge) close() {
	for run, b := range m.open {
		if b != nil {
			b.release(m.storage)
		}
		m.storage.Free(Run{blocks: m.next[run]})
		m.storage.Free(m.runs[run])
	}
	clear(m.open)
	clear(m.next)
	clear(m.runs)
}

func (r *Range) use(b *openBlock) {
	if b != nil {
		b.users.Add(1)
		r.blocks = append(r.blocks, b)
	}
}

func (b *openBlock) open(s *Storage) error {
	first, err := b.Pin()
	if err != nil {
		return err
	}
	b.at, err = memory.Alloc[rows.Row](s.Account, b.Rows())
	s.Layout.Shape.Walk(b.at, first)
	return err
}

func (b *openBlock) release(s *Storage) {
	if b.users.Add(-1) == 0 {
		memory.Free(s.Account, b.at)
		s.free(b.block)
	}
}

// Load copies the range's rows to an empty buffer, and gives the number of rows
// that come before them. Different ranges may load at once.
func (r *Range) Load(into *Buffer) (rank int64, err error) {
	if r.err != nil {
		return 0, r.err
	}
	s := r.storage
	rank = r.passedRows
	for _, b := range r.blocks {
		b.read.Do(func() { b.err = b.open(s) })
		if b.err != nil {
			return 0, b.err
		}
		start, end := 0, len(b.at)
		if r.low != nil {
			start = s.Layout.search(b.at, r.low, int(b.reached.Load()))
		}
		if r.high != nil {
			end = s.Layout.search(b.at, r.high, start)
		}
		b.reached.Store(int32(end))
		if err := into.addAdjacent(b.at[start:end]); err != nil {
			return 0, err
		}
		rank += int64(start)
		b.release(s)
	}
	return rank, nil
}

// search counts the sorted rows that are below bound. It gallops from a guess,
// because each far row that it looks at is a cache miss.
func (l *Layout) search(at []rows.Row, bound *key, guess int) int {
	compare := func(r rows.Row, k *key) int { return l.keyOf(r).compare(*k) }
	lo, hi := 0, guess
	if guess == 0 || compare(at[guess-1], bound) < 0 {
		lo = guess
		for step := 1; hi < len(at) && compare(at[hi], bound) < 0; step *= 4 {
			lo, hi = hi+1, min(hi+step, len(at))
		}
	}
	n, _ := slices.BinarySearchFunc(at[lo:hi], bound, compare)
	return lo + n
}
