package order

import (
	"math"
	"slices"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// Sequence is sorted rows that are read by their index, whether they are all in
// memory or in the blocks of a run. Any number of goroutines may read one.
type Sequence struct {
	Len int
	// Step is how many rows to read at a time, so that they are few bytes.
	Step int

	at     []rows.Row
	blocks []block
	ends   []int // of the blocks
}

const (
	// MaxStep is the greatest Step.
	MaxStep    = 2048
	stepBytes  = 1 << 20
	stepBlocks = 4
)

// SequenceOf shows rows in memory, which take about so many bytes.
func SequenceOf(at []rows.Row, bytes int64) *Sequence {
	return &Sequence{Len: len(at), Step: int(min(max(int64(len(at))*stepBytes/max(bytes, 1), 1), MaxStep)), at: at}
}

// Sequence shows the rows of r.
func (r Run) Sequence() *Sequence {
	s := &Sequence{Step: math.MaxInt, blocks: r.blocks}
	// Blocks may be short, so the densest stretch is found by its bytes.
	first, bytes, count := 0, 0, 0
	for i, b := range r.blocks {
		s.Len += b.Rows()
		s.ends = append(s.ends, s.Len)
		for bytes, count = bytes+b.Bytes(), count+b.Rows(); bytes > stepBytes && i-first >= stepBlocks; first++ {
			s.Step = min(s.Step, count)
			bytes, count = bytes-r.blocks[first].Bytes(), count-r.blocks[first].Rows()
		}
	}
	s.Step = min(s.Step, MaxStep)
	return s
}

// Cursor reads sequences. It keeps no block pinned, but copies what it is asked
// for. What it gives is valid until its next call. It is for one goroutine.
type Cursor struct {
	shape   rows.Shape
	account *memory.Account
	at      []rows.Row
	walked  spill.Block
	inBlock []rows.Row // the rows of walked, where it last lay
	copies  []byte
	used    int
}

// NewCursor makes a cursor for sequences of l's rows.
func (l *Layout) NewCursor(account *memory.Account) *Cursor {
	return &Cursor{shape: l.Shape, account: account}
}

// Range gives the rows from start up to end.
func (c *Cursor) Range(s *Sequence, start, end int) ([]rows.Row, error) {
	if s.blocks == nil {
		return s.at[start:end], nil
	}
	c.used = 0
	for next := start; next < end; {
		err := c.visit(s, next, func(first int) error {
			part := c.inBlock[next-first : min(end-first, len(c.inBlock))]
			last := part[len(part)-1]
			next += len(part)
			return c.keep(part[0].Bytes(int(last-part[0]) + c.shape.SizeOf(last)))
		})
		if err != nil {
			return nil, err
		}
	}
	c.at = vector.Resize(c.at, end-start)
	c.shape.Walk(c.at, rows.RowAt(c.copies, 0))
	return c.at, nil
}

// At gives the rows with the given indexes. It is quick if they mostly ascend.
func (c *Cursor) At(s *Sequence, indexes []int) ([]rows.Row, error) {
	c.at = vector.Resize(c.at, len(indexes))
	if s.blocks == nil {
		for i, index := range indexes {
			c.at[i] = s.at[index]
		}
		return c.at, nil
	}
	c.used = 0
	for i := 0; i < len(indexes); {
		err := c.visit(s, indexes[i], func(first int) error {
			for ; i < len(indexes) && uint(indexes[i]-first) < uint(len(c.inBlock)); i++ {
				if i > 0 && indexes[i] == indexes[i-1] {
					c.at[i] = c.at[i-1]
					continue
				}
				r := c.inBlock[indexes[i]-first]
				c.at[i] = rows.Row(c.used) // an offset, while the copies may move
				if err := c.keep(r.Bytes(c.shape.SizeOf(r))); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i := range c.at {
		c.at[i] += rows.RowAt(c.copies, 0)
	}
	return c.at, nil
}

// visit pins the block that has a row, and tells read the index of its first.
func (c *Cursor) visit(s *Sequence, index int, read func(first int) error) error {
	i, _ := slices.BinarySearch(s.ends, index+1)
	b := s.blocks[i]
	first, err := b.Pin()
	if err != nil {
		return err
	}
	if c.walked != b.Block || c.inBlock[0] != first {
		c.walked, c.inBlock = b.Block, vector.Resize(c.inBlock, b.Rows())
		c.shape.Walk(c.inBlock, first)
	}
	if err := read(s.ends[i] - b.Rows()); err != nil {
		return err
	}
	return b.Unpin()
}

func (c *Cursor) keep(bytes []byte) error {
	if need := c.used + len(bytes); need > len(c.copies) {
		larger, err := memory.Alloc[byte](c.account, max(need, 2*c.used))
		if err != nil {
			return err
		}
		copy(larger, c.copies[:c.used])
		memory.Free(c.account, c.copies)
		c.copies = larger
	}
	c.used += copy(c.copies[c.used:], bytes)
	return nil
}
