package hashtable

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// Buckets lists the rows that share each key, side by side.
type Buckets struct {
	// Rows is every row, bucket after bucket.
	Rows   []uint32
	starts []uint32 // by leader; the next entry is the end
}

// BucketBytes is the memory that buckets take for each row, while being built.
const BucketBytes = 12

// NewBuckets groups the rows of an index that has leaders.
func NewBuckets(b Build, x Index) (*Buckets, error) {
	n := b.Keys.Len
	leaders, err := memory.Alloc[uint32](b.Account, n)
	if err != nil {
		return nil, err
	}
	defer memory.Free(b.Account, leaders)
	scratch, masks := make([]Scratch, b.Workers), make([]vector.Mask, b.Workers)
	err = b.Each(func(worker, start, end int) {
		var part rows.Packed
		masks[worker] = masks[worker].All(end - start)
		copy(leaders[start:], x.Find(part.Slice(b.Keys, start, end), masks[worker], &scratch[worker]))
	})
	if err != nil {
		return nil, err
	}
	all, err := memory.AllocZero[uint32](b.Account, 2*n+1)
	if err != nil {
		return nil, err
	}
	// A counting sort: each start begins at its bucket's end, and is counted
	// down as the bucket fills.
	starts, members := all[:n+1], all[n+1:]
	for _, leader := range leaders {
		starts[leader]++
	}
	for i := range n {
		starts[i+1] += starts[i]
	}
	for row := n - 1; row >= 0; row-- {
		starts[leaders[row]]--
		members[starts[leaders[row]]] = uint32(row)
	}
	return &Buckets{Rows: members, starts: starts}, nil
}

// Of gives the part of Rows that has a leader's key. It is empty for any other row.
func (b *Buckets) Of(leader uint32) (start, end uint32) { return b.starts[leader], b.starts[leader+1] }
