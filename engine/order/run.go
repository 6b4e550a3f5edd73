package order

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// Run is sorted rows, in blocks that can be revoked.
type Run struct {
	Rows int64
	// shelves stand for the first blocks, many each. Only a Merge can read them.
	shelves []spill.Block
	blocks  []block
	// widestBytes is the most memory that one block takes while it is open.
	widestBytes int64
}

type block struct {
	spill.Block
	// fence is above every key of the blocks before, and above none of this.
	fence key
}

// blockRecordBytes is about what describes a block here.
const blockRecordBytes = 96

func (b *block) recordBytes() int64 {
	return int64(blockRecordBytes + 8*len(b.fence.words) + len(b.fence.tail))
}

// Concat adds rows that come after all of r's and have no shelves, and takes over their blocks.
func (r *Run) Concat(other Run) {
	r.Rows += other.Rows
	r.blocks = append(r.blocks, other.blocks...)
	r.widestBytes = max(r.widestBytes, other.widestBytes)
}

// Storage is where the runs of one sort are kept. It is safe for many goroutines.
type Storage struct {
	Layout     *Layout
	Account    *memory.Account
	Store      *spill.Store
	BlockBytes int
	// RangeBytes is the room for the rows of a Range, if that is more than a few blocks.
	RangeBytes int64
}

// Write copies sorted rows to a run. With stagger, its first block is cut short
// at random, so that the fences of similar runs do not bunch together.
func (s *Storage) Write(at []rows.Row, stagger bool) (Run, error) {
	run, shape := Run{Rows: int64(len(at))}, s.Layout.Shape
	for start := 0; start < len(at); {
		n, bytes := shape.Fit(at[start:min(start+2*vector.MaxRows, len(at))], s.BlockBytes)
		if start == 0 && stagger {
			n, bytes = shape.Fit(at[:1+rand.IntN(n)], s.BlockBytes)
		}
		b := block{fence: s.Layout.fenceAt(at, start)}
		err := s.Account.Reserve(b.recordBytes())
		if err != nil {
			return run, err
		}
		if b.Block, err = s.Store.NewBlock(shape, at[start:start+n], bytes); err != nil {
			return run, err
		}
		run.blocks, run.widestBytes = append(run.blocks, b), max(run.widestBytes, int64(bytes+8*n))
		start += n
	}
	return run, nil
}

// fenceAt copies the key of at[i], with no more of its tail than sets it apart
// from the row before.
func (l *Layout) fenceAt(at []rows.Row, i int) key {
	k := l.keyOf(at[i])
	if i > 0 {
		before, shared := l.keyOf(at[i-1]).tail, 0
		for shared < min(len(before), len(k.tail)) && before[shared] == k.tail[shared] {
			shared++
		}
		if shared+1 < len(k.tail) {
			k.tail = k.tail[:shared+1]
		}
	}
	return key{slices.Clone(k.words), strings.Clone(k.tail), k.position}
}

func (s *Storage) free(b *block) {
	b.Free()
	s.Account.Release(b.recordBytes())
	*b = block{}
}

// Free discards a run that no Merge has taken over.
func (s *Storage) Free(r Run) {
	for _, shelf := range r.shelves {
		shelf.Free()
	}
	for i := range r.blocks {
		s.free(&r.blocks[i])
	}
}
