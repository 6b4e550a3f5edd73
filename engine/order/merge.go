package order

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
)

// RangeBlocks is the number of blocks whose rows make a Range, on average.
const RangeBlocks = 3

// OpenBytes is the memory that holds one block of each run open.
func OpenBytes(runs []Run) (bytes int64) {
	for _, r := range runs {
		bytes += r.widestBytes
	}
	return bytes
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
		if n >= 2 && (taken+r.widestBytes > bytes || all-taken+r.widestBytes <= bytes) {
			return runs[:n:n], runs[n:]
		}
		taken += r.widestBytes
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
	// next is the index in each run of the block after that.
	next []int
	// passedRows counts the rows of the blocks that are wholly behind.
	passedRows int64
	low        *key
	done       bool
}

// openBlock is a block that some ranges share. The first to need it reads it.
type openBlock struct {
	*block
	users atomic.Int32
	read  sync.Once
	at    []rows.Row
	err   error
}

// Range is the rows from one key up to another. A nil key is no bound.
type Range struct {
	storage    *Storage
	low, high  *key
	blocks     []*openBlock
	passedRows int64
}

// NewMerge starts to merge runs, and takes them over.
func (s *Storage) NewMerge(runs []Run) *Merge {
	return &Merge{storage: s, runs: runs, open: make([]*openBlock, len(runs)), next: make([]int, len(runs))}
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
	for range RangeBlocks {
		if run := m.lowestFence(); run >= 0 {
			r.use(m.advance(run))
		}
	}
	if run := m.lowestFence(); run >= 0 {
		high := m.runs[run].blocks[m.next[run]].fence
		r.high = &high
	}
	m.low, m.done = r.high, r.high == nil
	return r
}

// lowestFence is the run whose next block comes first, or -1.
func (m *Merge) lowestFence() int {
	lowest, fence := -1, (*key)(nil)
	for run, next := range m.next {
		if blocks := m.runs[run].blocks; next < len(blocks) && (fence == nil || blocks[next].fence.compare(*fence) < 0) {
			lowest, fence = run, &blocks[next].fence
		}
	}
	return lowest
}

func (m *Merge) advance(run int) *openBlock {
	if passed := m.open[run]; passed != nil {
		m.passedRows += int64(passed.Rows())
		passed.release(m.storage)
	}
	b := &openBlock{block: &m.runs[run].blocks[m.next[run]]}
	b.users.Store(1)
	m.open[run] = b
	m.next[run]++
	return b
}

func (m *Merge) close() {
	for run, b := range m.open {
		if b != nil {
			b.release(m.storage)
		}
		for blocks := m.runs[run].blocks; m.next[run] < len(blocks); m.next[run]++ {
			m.storage.free(&blocks[m.next[run]])
		}
	}
	clear(m.open)
}

func (r *Range) use(b *openBlock) {
	if b != nil {
		b.users.Add(1)
		r.blocks = append(r.blocks, b)
	}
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
	s := r.storage
	rank = r.passedRows
	for _, b := range r.blocks {
		b.read.Do(func() {
			if b.at, b.err = memory.Alloc[rows.Row](s.Account, b.Rows()); b.err == nil {
				b.err = b.Pin(b.at)
			}
		})
		if b.err != nil {
			return 0, b.err
		}
		start, end := s.Layout.search(b.at, r.low, 0), s.Layout.search(b.at, r.high, len(b.at))
		if err := into.addAdjacent(b.at[start:end]); err != nil {
			return 0, err
		}
		rank += int64(start)
		b.release(s)
	}
	return rank, nil
}

// search counts the sorted rows that are below bound, or gives unbounded.
func (l *Layout) search(at []rows.Row, bound *key, unbounded int) int {
	if bound == nil {
		return unbounded
	}
	n, _ := slices.BinarySearchFunc(at, bound, func(r rows.Row, k *key) int { return l.keyOf(r).compare(*k) })
	return n
}
