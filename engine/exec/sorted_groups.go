package exec

import (
	"math"
	"sync"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

const (
	// Partitions are taken together up to minBucketBytes, and one worker sorts
	// a partition of up to soloBucketBytes even if the others then idle.
	minBucketBytes  = 256 << 10
	soloBucketBytes = 8 << 20
	// stretchRows is a morsel of a sequence that all the workers share.
	stretchRows       = 64 * order.MaxStep
	forcedStretchRows = 500
)

// sequenceSink takes the rows from start up to end of a sequence of whole groups.
type sequenceSink func(w *worker, rows *order.Sequence, start, end int) error

// sortGroups sorts the rows of each group, and gives out the groups in any
// order. With a top, it may drop the rows of greater rank in their group.
//
// Groups are first dealt into partitions by hash, so that each partition is
// sorted in the cache, by one worker, with no merge. One that is too large for
// that is sorted by all the workers, and read back from blocks.
func (q *query) sortGroups(s *step, o *ordering, top int64, out sequenceSink) error {
	if !o.layout.HasGroups() || q.analysis.Facts(o.input).MaxRows <= maxSerialSortRows && !q.Settings.ForceSpill {
		sorter, encoders := q.newSorter(s, o.layout, math.MaxInt64), newPerWorker(q, o.newEncoder)
		sieves := q.newSieves(s, o, top)
		err := q.compute(o.input, o.exprs)(func(w *worker, b *vector.Batch) error {
			p, _, err := sieves.at(w.id).sift(encoders.at(w.id), w, b)
			if err != nil {
				return err
			}
			return sorter.add(w, p)
		})
		if err != nil {
			return err
		}
		return q.shareSorted(sorter, out)
	}
	partitions, err := q.partitionGroups(s, o, top)
	if err != nil {
		return err
	}
	small, large := q.bucket(s, partitions)
	buffers := newPerWorker(q, func() *order.Buffer { return o.layout.NewBuffer(s.account) })
	err = q.each(len(small), func(w *worker, i int) error {
		b := buffers.at(w.id)
		defer b.Reset()
		if err := small[i].Unshelve(); err != nil {
			return err
		}
		for _, block := range small[i].Blocks() {
			b.Adopt(block)
		}
		at, err := b.Sort()
		if err != nil {
			return err
		}
		return out(w, order.SequenceOf(at, small[i].Bytes), 0, len(at))
	})
	for i := 0; err == nil && i < len(large); i++ {
		err = q.sortLarge(q.newSorter(s, o.layout, math.MaxInt64), large[i], out)
	}
	return err
}

// sortLarge sorts one partition with all the workers.
func (q *query) sortLarge(sorter *sorter, partition spill.Run, out sequenceSink) error {
	parts := partition.Split(0)
	err := q.each(len(parts), func(w *worker, i int) error {
		err := parts[i].Unshelve()
		for _, block := range parts[i].Blocks() {
			if err == nil {
				err = sorter.adopt(w, block)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return q.shareSorted(sorter, out)
}

// groupSieve is one worker's order.Sieve.
type groupSieve struct {
	*order.Sieve
	seed   uint64
	hashes []uint64
}

func (q *query) newSieves(s *step, o *ordering, top int64) *perWorker[groupSieve] {
	const maxSieveBytes = 32 << 20
	return newPerWorker(q, func() *groupSieve {
		return &groupSieve{Sieve: o.layout.NewSieve(s.account, top, min(q.allowance()/int64(4*len(q.workers)), maxSieveBytes)), seed: q.seed}
	})
}

// sift encodes a batch, and gives the rows that pass with their groups' hashes.
func (s *groupSieve) sift(e *rowEncoder, w *worker, b *vector.Batch) (*rows.Packed, []uint64, error) {
	p := e.encode(w, b)
	s.hashes = e.HashGroups(s.hashes, s.seed)
	p, err := s.Sift(p, s.hashes)
	return p, s.hashes[:p.Len], err
}

func (q *query) partitionGroups(s *step, o *ordering, top int64) ([]spill.Run, error) {
	encoders, sieves := newPerWorker(q, o.newEncoder), q.newSieves(s, o, top)
	// The first batch comes only once the joins below hold their memory.
	dealer := sync.OnceValue(func() *partitioner { return q.newPartitioner(s, o.layout.Shape, q.fanOut(q.allowance()/2)) })
	err := q.compute(o.input, o.exprs)(func(w *worker, b *vector.Batch) error {
		p, hashes, err := sieves.at(w.id).sift(encoders.at(w.id), w, b)
		if err != nil {
			return err
		}
		return inParts(p, func(part *rows.Packed, start int) error { return dealer().add(w, part, hashes[start:start+part.Len]) })
	})
	if err != nil {
		return nil, err
	}
	for _, sieve := range sieves.made() {
		sieve.Close()
	}
	return dealer().finish()
}

// bucket tells the partitions that one worker can sort from those that it cannot.
func (q *query) bucket(s *step, partitions []spill.Run) (small, large []spill.Run) {
	cost := func(r spill.Run) int64 { return r.Bytes + order.SortBytes*r.Rows }
	var total, largest int64
	for _, p := range partitions {
		total += cost(p)
	}
	workers := int64(len(q.workers))
	limit := min(q.claim(s)/workers*3/4, max(total/workers/2, soloBucketBytes))
	for _, p := range partitions {
		switch last := len(small) - 1; {
		case p.Rows == 0:
		case cost(p) > limit || p.Rows > maxRunRows:
			large = append(large, p)
		case last >= 0 && cost(small[last])+cost(p) <= min(limit, minBucketBytes):
			small[last].Concat(p)
		default:
			small, largest = append(small, p), max(largest, cost(p))
		}
	}
	s.account.Promise(largest * workers)
	return small, large
}

// shareSorted finishes a sort, and lets all the workers read its rows.
func (q *query) shareSorted(sorter *sorter, out sequenceSink) error {
	run, err := sorter.collect(sorter.finish, true)
	if err != nil {
		return err
	}
	defer sorter.storage.Free(run)
	sorter.step.account.Promise(0)
	all, stretch := run.Sequence(), stretchRows
	if q.Settings.ForceSpill {
		stretch = forcedStretchRows
	}
	return q.each((all.Len+stretch-1)/stretch, func(w *worker, i int) error {
		return out(w, all, i*stretch, min((i+1)*stretch, all.Len))
	})
}
