package exec

import (
	"math"
	"sync"

	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/spill"
)

const (
	// Runs start small enough for the cache, and grow with the input so that
	// they stay few.
	firstRunBytes = 4 << 20
	runGrowth     = 16
	maxRunRows    = 1 << 22 // nothing can cancel the sort of one
	// maxSerialSortRows take less time to sort than to share out.
	maxSerialSortRows = 1 << 15
	// minTrimRows is the fewest unwanted rows that are worth a sort to drop.
	minTrimRows = 256
	// Blocks are small enough for a useful merge, and then for a wide one as
	// long as they stay worth a write each.
	leastFanIn, wantedFanIn = 32, 256
	minBlockBytes           = 1 << 10
	maxPartBytes            = 512 << 10
)

// sorter sorts the rows of any number of workers, within the allowance.
type sorter struct {
	q    *query
	step *step
	// wantedRows is how many of the first rows are of use.
	wantedRows int64
	// trimmed, if it is not nil, is shown a row after which none is wanted.
	trimmed func(last rows.Row)
	buffers *perWorker[order.Buffer]

	// The allowance is taken at the first row, when the steps beneath have
	// taken theirs.
	start           sync.Once
	storage         order.Storage
	workerBytes     int64
	largeBlockBytes int // for a run that is not to be merged

	mu   sync.Mutex
	runs []order.Run
}

// sortedSink takes rows in order, and the number of rows before them.
type sortedSink func(w *worker, rank int64, at []rows.Row) error

func (q *query) newSorter(s *step, layout *order.Layout, wantedRows int64) *sorter {
	return &sorter{
		q: q, step: s, wantedRows: wantedRows,
		storage: order.Storage{Layout: layout, Account: s.account, Store: s.store},
		buffers: newPerWorker(q, func() *order.Buffer { return layout.NewBuffer(s.account) }),
	}
}

func (s *sorter) add(w *worker, p *rows.Packed) error {
	b := s.buffers.at(w.id)
	return inParts(p, func(part *rows.Packed, _ int) error {
		if err := b.Add(part); err != nil {
			return err
		}
		return s.relieve(w, b)
	})
}

// inParts passes on a batch of long texts a few rows at a time, with the index
// of the first, so that memory can be freed in between.
func inParts(p *rows.Packed, visit func(part *rows.Packed, start int) error) error {
	if p.TextBytes() <= maxPartBytes {
		return visit(p, 0)
	}
	var part rows.Packed
	start, bytes := 0, 0
	for i, size := range p.Sizes(nil) {
		if bytes += size; bytes >= maxPartBytes || i+1 == p.Len {
			if err := visit(part.Slice(p, start, i+1), start); err != nil {
				return err
			}
			start, bytes = i+1, 0
		}
	}
	return nil
}

// adopt is add for rows that are in a block, which it takes over.
func (s *sorter) adopt(w *worker, block spill.Block) error {
	b := s.buffers.at(w.id)
	b.Adopt(block)
	return s.relieve(w, b)
}

// relieve makes a run of a buffer that is full, and trims one that has many
// unwanted rows.
func (s *sorter) relieve(w *worker, b *order.Buffer) error {
	s.start.Do(func() {
		allowance := s.q.claim(s.step)
		s.workerBytes, s.storage.BlockBytes = allowance/int64(len(s.q.workers)), spill.MaxPageBytes
		for s.storage.BlockBytes > minBlockBytes && int64(s.storage.BlockBytes)*leastFanIn > allowance {
			s.storage.BlockBytes /= 2
		}
		s.storage.RangeBytes = min(s.workerBytes/8, firstRunBytes)
		for s.largeBlockBytes = s.storage.BlockBytes; s.storage.BlockBytes > spill.MinPageBytes && int64(s.storage.BlockBytes)*wantedFanIn > allowance; {
			s.storage.BlockBytes /= 2
		}
	})
	switch unwanted := int64(b.Len()) - s.wantedRows; {
	case b.Bytes() >= s.runBytes() || b.Len() >= maxRunRows:
		return s.flush(w, b)
	case unwanted >= max(s.wantedRows, minTrimRows):
		at, err := s.sortWanted(b)
		if err != nil {
			return err
		}
		return b.Keep(at)
	}
	return nil
}

func (s *sorter) runBytes() int64 {
	// A trim copies the rows that it keeps, and sizes are rounded up.
	limit := s.workerBytes * 3 / 4
	if s.step.store.SpilledBytes() > 0 || s.trimmed != nil {
		return limit
	}
	return min(limit, max(firstRunBytes, s.step.account.Peak()/runGrowth))
}

func (s *sorter) sortWanted(b *order.Buffer) ([]rows.Row, error) {
	at, err := b.Sort()
	if int64(len(at)) >= s.wantedRows {
		if at = at[:s.wantedRows]; s.trimmed != nil {
			s.trimmed(at[len(at)-1])
		}
	}
	return at, err
}

func (s *sorter) flush(w *worker, b *order.Buffer) error {
	defer b.Reset()
	if err := s.q.check(w); err != nil {
		return err
	}
	at, err := s.sortWanted(b)
	if len(at) == 0 {
		return err
	}
	run, err := s.storage.Write(at, true)
	if err == nil {
		err = s.storage.Shelve(&run, 1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	return err
}

// finish gives out the wanted rows, so that their order is that of the morsels.
func (s *sorter) finish(out sortedSink) error {
	buffers, bufferedRows := s.buffers.made(), 0
	for _, b := range buffers {
		bufferedRows += b.Len()
	}
	if len(s.runs) == 0 && bufferedRows <= maxSerialSortRows {
		return s.finishSmall(buffers, out)
	}
	if err := s.q.each(len(buffers), func(w *worker, i int) error { return s.flush(w, buffers[i]) }); err != nil {
		return err
	}
	for {
		rangeBytes := int64(2 * s.storage.RangeBlocks(len(s.runs)) * s.storage.BlockBytes * len(s.q.workers))
		allowance := s.q.claim(s.step)
		chosen, rest := order.NextMerge(s.runs, max(allowance-rangeBytes, allowance/2))
		if len(rest) == 0 {
			s.step.account.Promise(min(allowance, rangeBytes+order.OpenBytes(chosen)))
			return s.merge(chosen, out)
		}
		run, err := s.collect(func(out sortedSink) error { return s.merge(chosen, out) }, false)
		if err != nil {
			return err
		}
		s.runs = append(rest, run)
	}
}

func (s *sorter) finishSmall(buffers []*order.Buffer, out sortedSink) error {
	s.step.account.Promise(0)
	return s.q.once(func(w *worker) error {
		all := s.storage.Layout.NewBuffer(s.step.account)
		defer all.Reset()
		for _, b := range buffers {
			all.Absorb(b)
		}
		at, err := s.sortWanted(all)
		if len(at) == 0 {
			return err
		}
		return out(w, 0, at)
	})
}

func (s *sorter) merge(runs []order.Run, out sortedSink) error {
	merge := s.storage.NewMerge(runs)
	return s.q.parallel(func() (task, error) {
		keys := merge.Next(s.wantedRows)
		if keys == nil {
			return nil, nil
		}
		return func(w *worker) error {
			b := s.buffers.at(w.id)
			defer b.Reset()
			rank, err := keys.Load(b)
			if err != nil || rank >= s.wantedRows {
				return err
			}
			at, err := b.Sort()
			if len(at) == 0 {
				return err
			}
			return out(w, rank, at[:min(int64(len(at)), s.wantedRows-rank)])
		}, nil
	})
}

// collect makes one run of what produce gives out. Unless it is the last, its
// blocks suit another merge, and may go on shelves.
func (s *sorter) collect(produce func(sortedSink) error, last bool) (whole order.Run, _ error) {
	early := map[int64]order.Run{} // by rank
	err := produce(func(_ *worker, rank int64, at []rows.Row) error {
		// So many blocks back they are on disk already, and nobody waits for a write.
		storage, leastShelved := s.storage, spill.ShelfPages+int(2*s.workerBytes)*len(s.q.workers)/s.storage.BlockBytes
		if last {
			storage.BlockBytes, leastShelved = s.largeBlockBytes, math.MaxInt
		}
		part, err := storage.Write(at, false)
		if err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for early[rank] = part; early[whole.Rows].Rows > 0; {
			next := early[whole.Rows]
			delete(early, whole.Rows)
			whole.Concat(next)
		}
		return storage.Shelve(&whole, leastShelved)
	})
	return whole, err
}
