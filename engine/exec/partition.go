package exec

import (
	"cmp"
	"math/bits"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/spill"
)

// partitioner deals the rows of any number of workers into runs, by the top
// bits of their hashes. With a fan-out of one it only collects them.
type partitioner struct {
	shape  rows.Shape
	fanOut int
	// rereads says that the runs are read more than once as they are, and so can have no shelves.
	rereads bool
	locals  *perWorker[partitionWriter]
}

type partitionWriter struct {
	*spill.Writer
	parts []uint8
}

const (
	minFanOut = 8
	maxFanOut = 128
)

// fanOut is the number of partitions whose open pages fit the given memory.
func (q *query) fanOut(bytes int64) int {
	pages := uint64(bytes) / uint64(len(q.workers)*spill.MinPageBytes)
	return min(max(1<<bits.Len64(pages)>>1, minFanOut), maxFanOut)
}

// newPartitioner takes a fan-out that is a power of two.
func (q *query) newPartitioner(s *step, shape rows.Shape, fanOut int) *partitioner {
	pinnedBytes := q.allowance() / 4 / int64(len(q.workers))
	p := &partitioner{shape: shape, fanOut: fanOut}
	p.locals = newPerWorker(q, func() *partitionWriter {
		w := s.store.NewWriter(shape, fanOut, pinnedBytes)
		w.Shelves = !p.rereads
		return &partitionWriter{Writer: w}
	})
	return p
}

// newStash collects rows that are to be read any number of times.
func (q *query) newStash(s *step, shape rows.Shape) *partitioner {
	p := q.newPartitioner(s, shape, 1)
	p.rereads = true
	return p
}

func (p *partitioner) add(w *worker, packed *rows.Packed, hashes []uint64) error {
	l := p.locals.at(w.id)
	if p.fanOut == 1 {
		return l.Append(packed, nil)
	}
	l.parts = vector.Resize(l.parts, len(hashes))
	width := bits.Len(uint(p.fanOut - 1))
	kernels.Extract(l.parts, vector.Cast[int64](hashes), 64-width, width)
	return l.Append(packed, l.parts)
}

// finish gives the partitions, once no worker is adding.
func (p *partitioner) finish() (all []spill.Run, err error) {
	all = make([]spill.Run, p.fanOut)
	for i := range all {
		all[i].Shape = p.shape
	}
	for _, l := range p.locals.made() {
		runs, failure := l.Finish()
		for i, run := range runs {
			all[i].Concat(run)
		}
		err = cmp.Or(err, failure)
	}
	return all, err
}

// seedAt is the hash seed for rows that have been partitioned depth times, so
// that the rows of one partition spread again.
func (q *query) seedAt(depth int) uint64 { return kernels.HashOne(int64(depth), q.seed) }
