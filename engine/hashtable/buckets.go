package hashtable

import (
	"iter"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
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
	buckets := &Buckets{Rows: all[n+1:], starts: all[:n+1]}
	return buckets, buckets.fill(b, leaders)
}

// fill is a counting sort of the rows by their leaders. Each part takes a range
// of leaders, and finds its rows by a pass over them all that costs little.
func (b *Buckets) fill(build Build, leaders []uint32) error {
	const leastPartRows = 1 << 16
	n := len(leaders)
	parts := min(build.Workers, 1+n/leastPartRows)
	sizes := make([]uint32, parts)
	err := build.EachPart(parts, func(part int) {
		for rows := range rowsLedBy(leaders, part*n/parts, (part+1)*n/parts) {
			for _, row := range rows {
				b.starts[leaders[row]+1]++
			}
			sizes[part] += uint32(len(rows))
		}
	})
	if err != nil {
		return err
	}
	kernels.PrefixSum(sizes, 0, 0)
	return build.EachPart(parts, func(part int) {
		// Each end begins at its bucket's start, and is counted up as the bucket fills.
		first, end, ends := part*n/parts, (part+1)*n/parts, b.starts[1:]
		at := sizes[part]
		for leader := end - 1; leader >= first; leader-- {
			at -= ends[leader]
			ends[leader] = at
		}
		for rows := range rowsLedBy(leaders, first, end) {
			for _, row := range rows {
				b.Rows[ends[leaders[row]]] = row
				ends[leaders[row]]++
			}
		}
	})
}

// rowsLedBy yields, some at a time, the rows whose leaders are from first up to end.
func rowsLedBy(leaders []uint32, first, end int) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		var mask vector.Mask
		rows := make([]uint32, min(len(leaders), vector.MaxRows))
		for start := 0; start < len(leaders); start += vector.MaxRows {
			some := leaders[start:min(start+vector.MaxRows, len(leaders))]
			mask = mask.All(len(some))
			if kernels.InRange(mask, some, uint32(first), uint32(end-1)); !yield(rows[:kernels.Indexes(rows, mask, uint32(start))]) {
				return
			}
		}
	}
}

// Of gives the part of Rows that has a leader's key. It is empty for any other row.
func (b *Buckets) Of(leader uint32) (start, end uint32) { return b.starts[leader], b.starts[leader+1] }
