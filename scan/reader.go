package scan

import (
	"math/bits"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/vector"
)

const (
	zoneWords = chunk.ZoneRows / 64
	// A batch's decoded values take at most this part of a worker's share of
	// the budget, and this many bytes, unless one row is larger.
	batchShare    = 16
	maxBatchBytes = 4 << 20
	// readerBytes is about what a column's reader holds besides values.
	readerBytes = 4 << 10
)

// chunkReader is one worker's part of a dataset scan. It reads a chunk in two
// steps: the tests make a mask of the whole chunk, and then the survivors are
// decoded, filtered and emitted a window at a time.
type chunkReader struct {
	plan    *readPlan
	request *Request
	worker  int
	prunes  bool

	columns []columnReader // one for each slot
	tests   []runningTest
	order   []*runningTest

	chunk, rows int
	mask        vector.Mask
	counts      []int // of the survivors in each zone

	part, passes, kept    vector.Mask
	batch                 vector.Batch
	positions             vector.Vector
	batchBytes, heldBytes int
}

// window is some survivors of a chunk, which make one batch.
type window struct {
	start, end int // rows; start is a multiple of 64
	mask       vector.Mask
	count      int
}

func newChunkReader(c *datasetCursor, worker int) *chunkReader {
	r := &chunkReader{
		plan: &c.plan, request: c.request, worker: worker, prunes: !c.request.Settings.NoPruning,
		columns: make([]columnReader, len(c.plan.columns)), tests: make([]runningTest, len(c.plan.tests)),
		batchBytes: int(min(c.request.Account.Budget().Limit()/int64(batchShare*c.request.Workers), maxBatchBytes)),
	}
	for slot, t := range c.plan.types {
		column := &r.columns[slot]
		column.lease.Context, column.lease.Account = c.ctx, c.request.Account
		column.converted.Type, column.spares[0].Type, column.spares[1].Type = t, t, t
	}
	for i := range r.tests {
		r.tests[i].plannedTest = c.plan.tests[i]
	}
	return r
}

func (r *chunkReader) close() {
	for i := range r.columns {
		r.columns[i].close()
	}
	r.request.Account.Release(int64(r.heldBytes))
}

func (r *chunkReader) zoneMask(first, end int) vector.Mask {
	return r.mask[first*zoneWords : min(end*zoneWords, len(r.mask))]
}

func (r *chunkReader) read(f *scanFile, chunk int, fetch *chunk.Fetch, emit func(*vector.Batch) error) error {
	r.chunk, r.rows = chunk, f.file.Rows(chunk)
	for slot := range r.columns {
		c := &r.columns[slot]
		c.stored, c.loaded, c.rowBytes = &f.columns[slot], false, 0
		c.lease.Mapped, c.lease.Fetch = c.stored.lease.Mapped, fetch
	}
	defer r.releaseBlocks()
	if survivors, err := r.selectRows(f.deleted); survivors == 0 {
		return err
	}
	filters := len(r.plan.filters) > 0
	if filters && !r.plan.filtersGiveOutput {
		// Filtering the whole chunk first lets few survivors share a batch.
		if survivors, err := r.filterChunk(); survivors == 0 {
			return err
		}
		filters = false
	}
	limit, err := r.load(func(lastUse int) bool { return lastUse == len(r.plan.filters) || filters && lastUse >= 0 })
	if err != nil {
		return err
	}
	return r.eachWindow(limit, func(w window) error {
		if filters {
			if err := r.filter(&w); err != nil || w.count == 0 {
				return err
			}
		}
		b := r.decode(&w, r.plan.outputs)
		if r.plan.givesPositions {
			r.addPositions(b, f.index, &w)
		}
		return emit(b)
	})
}

func (r *chunkReader) releaseBlocks() {
	for i := range r.columns {
		r.columns[i].lease.Release()
	}
}

// load readies the blocks of the slots that are wanted, and gives the most rows
// of them that a batch may have.
func (r *chunkReader) load(wanted func(lastUse int) bool) (limit int, err error) {
	rowBytes, gauge := 1, format.NewGauge(r.request.Account, len(r.columns))
	for slot := range r.columns {
		if c := &r.columns[slot]; wanted(r.plan.lastUse[slot]) {
			if err := c.load(r.chunk); err != nil {
				return 0, gauge.Explain(err, slot)
			}
			rowBytes += c.rowBytes
		}
	}
	if limit = max(r.batchBytes/rowBytes, 1); limit > 64 {
		limit &^= 63 // whole words of a full mask decode without it
	}
	limit = min(limit, r.request.batchRows(), r.rows)
	if more := limit*rowBytes + len(r.columns)*readerBytes - r.heldBytes; more > 0 {
		if err := r.request.Account.Reserve(int64(more)); err != nil {
			return 0, err
		}
		r.heldBytes += more
	}
	return limit, nil
}

// eachWindow visits the survivors in order, at most limit at a time. Zones with
// few share a window, and a zone with too many is split.
func (r *chunkReader) eachWindow(limit int, visit func(window) error) error {
	for first := 0; first < len(r.counts); {
		count, end := r.counts[first], first+1
		for count > 0 && end < len(r.counts) && r.counts[end] > 0 && count+r.counts[end] <= limit {
			count, end = count+r.counts[end], end+1
		}
		w := window{first * chunk.ZoneRows, min(end*chunk.ZoneRows, r.rows), r.zoneMask(first, end), count}
		first = end
		for rest := &w; rest.count > 0; {
			for slot := range r.columns {
				r.columns[slot].window = nil
			}
			if err := visit(r.split(rest, limit)); err != nil {
				return err
			}
		}
	}
	return nil
}

// split takes the first limit survivors out of w, or all if there are no more.
func (r *chunkReader) split(w *window, limit int) window {
	if w.count <= limit {
		all := *w
		w.count = 0
		return all
	}
	words, count := 0, 0
	for ; count < limit; words++ {
		count += bits.OnesCount64(w.mask[words])
	}
	r.part = append(r.part[:0], w.mask[:words]...)
	last := &r.part[words-1]
	for ; count > limit; count-- {
		*last &^= 1 << (bits.Len64(*last) - 1)
	}
	w.mask[:words].AndNot(r.part)
	head := window{w.start, min(w.start+64*words, w.end), r.part, limit}
	if w.mask[words-1] != 0 {
		words--
	}
	w.start, w.mask, w.count = w.start+64*words, w.mask[words:], w.count-limit
	return head
}

// decode gives the window's rows of some slots.
func (r *chunkReader) decode(w *window, slots []int) *vector.Batch {
	mask := w.mask
	if w.count == w.end-w.start {
		mask = nil
	}
	r.batch.Len, r.batch.Columns = w.count, r.batch.Columns[:0]
	for _, slot := range slots {
		c := &r.columns[slot]
		if c.window == nil {
			c.window = c.decode(w.start, w.end, mask, w.count)
		}
		r.batch.Columns = append(r.batch.Columns, c.window)
	}
	return &r.batch
}
