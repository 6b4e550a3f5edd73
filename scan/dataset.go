package scan

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/zonemap"
)

// Dataset reads a snapshot as a table. The snapshot stays the caller's, to close
// after the last scan. Workers must have set debug.SetPanicOnFault.
func Dataset(snapshot *dataset.Snapshot) Table { return wholeDataset(snapshot) }

type datasetTable struct {
	snapshot *dataset.Snapshot
	// Only these chunks are read, numbered across the files.
	first, end int64
}

func wholeDataset(snapshot *dataset.Snapshot) datasetTable {
	return datasetTable{snapshot, 0, math.MaxInt64}
}

func (t datasetTable) Schema() types.Schema        { return t.snapshot.Schema() }
func (t datasetTable) Rows() (n int64, exact bool) { return t.snapshot.Rows(), true }

func (t datasetTable) Stats(column int) Stats {
	c := t.snapshot.Columns[column]
	summary, distinct := c.Total()
	stats := statsOf(c.Type, summary, distinct)
	if t.snapshot.DeletedRows() > 0 { // what bounds all stored rows bounds the rest, but totals are lost
		rows := float64(t.snapshot.Rows())
		stats.Exact, stats.HasSum = false, false
		stats.Distinct, stats.Nulls = min(stats.Distinct, rows), int64(float64(stats.Nulls)*rows/float64(summary.Rows))
	}
	return stats
}

// datasetCursor hands out one morsel for each chunk that the Tests do not rule out.
type datasetCursor struct {
	ctx      context.Context
	snapshot *dataset.Snapshot
	request  *Request
	plan     readPlan
	mapped   bool
	ahead    *readAhead // for object storage

	pending []pendingFile
	current *scanFile
	workers []*chunkReader

	mu   sync.Mutex
	open map[*scanFile]struct{}
}

// pendingFile is the part of a file that a scan has yet to hand out.
type pendingFile struct {
	index      int
	first, end int32 // the chunks before pruning
	chunks     []int32
}

func (t datasetTable) Open(ctx context.Context, request Request) (format.Cursor, error) {
	r := request.settled()
	c := &datasetCursor{
		ctx: ctx, snapshot: t.snapshot, request: r, plan: newReadPlan(r, t.Schema()),
		workers: make([]*chunkReader, r.Workers), open: map[*scanFile]struct{}{},
	}
	var passed, chunks, kept, touchedBytes int64
	for file, entry := range t.snapshot.Files {
		first, end := max(t.first-passed, 0), min(t.end-passed, int64(entry.Chunks))
		if passed += int64(entry.Chunks); first < end {
			c.pending, chunks = append(c.pending, pendingFile{index: file, first: int32(first), end: int32(end)}), chunks+end-first
		}
	}
	if err := c.pruneFiles(); err != nil {
		return nil, err
	}
	for _, f := range c.pending {
		kept += int64(len(f.chunks))
		touchedBytes += c.touchedBytes(f.index, len(f.chunks))
	}
	if t.snapshot.IsRemote() {
		c.ahead = newReadAhead(c)
	}
	c.mapped = touchedBytes <= t.snapshot.MappingAllowance()
	r.Counters.Chunks.Add(chunks)
	r.Counters.Skipped.Add(chunks - kept)
	r.Counters.Finished.Add(chunks - kept)
	return c, nil
}

// pruneFiles finds the chunks of the pending files, and drops those without any.
func (c *datasetCursor) pruneFiles() error {
	var remote errgroup.Group
	remote.SetLimit(parallelFiles)
	var failed atomic.Bool
	for i := 0; i < len(c.pending) && !failed.Load(); i++ {
		prune := func() (err error) {
			defer func() { failed.CompareAndSwap(false, err != nil) }()
			defer fault.Recover(&err)
			f := &c.pending[i]
			f.chunks, err = c.prune(f.index, f.first, f.end)
			return err
		}
		if c.snapshot.IsRemote() {
			remote.Go(prune)
		} else if err := prune(); err != nil {
			return err
		}
	}
	err := remote.Wait()
	c.pending = slices.DeleteFunc(c.pending, func(f pendingFile) bool { return len(f.chunks) == 0 })
	return err
}

// prune lists the chunks of a file, from first up to end, in which some row may pass
// the Tests. It opens the file only if the manifest leaves that in doubt.
func (c *datasetCursor) prune(file int, first, end int32) ([]int32, error) {
	var doubtful []*plannedTest
	for i := range c.plan.tests {
		if t := &c.plan.tests[i]; t.live == nil && !c.request.Settings.NoPruning {
			summary, _ := c.snapshot.Columns[c.plan.columns[t.slot]].InFile(file)
			switch t.judge.Verdict(&summary.Extent) {
			case zonemap.NonePass:
				return nil, nil
			case zonemap.Unproven:
				doubtful = append(doubtful, t)
			}
		}
	}
	chunks := make([]int32, end-first)
	for i := range chunks {
		chunks[i] = first + int32(i)
	}
	if len(doubtful) == 0 {
		return chunks, nil
	}
	f, release, err := c.snapshot.OpenFile(file)
	if err != nil {
		return nil, err
	}
	defer release()
	for _, t := range doubtful {
		var column storedColumn
		if err := column.bind(c.ctx, c.snapshot, file, f, c.plan.columns[t.slot]); err != nil {
			return nil, err
		}
		kept := chunks[:0]
		for _, chunk := range chunks {
			if extent := column.chunkExtent(int(chunk)); t.judge.Verdict(&extent) != zonemap.NonePass {
				kept = append(kept, chunk)
			}
		}
		chunks = kept
	}
	return chunks, c.ctx.Err()
}

// touchedBytes is about how much of a file would be resident, were so many of
// its chunks read through the mapping.
func (c *datasetCursor) touchedBytes(file, chunks int) (touched int64) {
	entry := &c.snapshot.Files[file]
	runs := min(1+entry.Bytes/chunk.RunBytes(len(c.snapshot.Columns)), int64(chunks))
	for _, column := range c.plan.columns {
		_, bytes := c.snapshot.Columns[column].InFile(file)
		touched += bytes*int64(chunks)/int64(entry.Chunks) + runs*vfs.GranuleBytes
	}
	return min(touched, entry.Bytes+vfs.GranuleBytes)
}

func (c *datasetCursor) Next() (format.Morsel, error) {
	if c.ahead != nil {
		s, chunk, err := c.ahead.next()
		if s == nil {
			return nil, err
		}
		return func(worker int, emit func(*vector.Batch) error) error {
			defer c.ahead.done(s)
			return c.read(worker, s.file, chunk, s.fetch, emit)
		}, nil
	}
	if len(c.pending) == 0 {
		return nil, nil
	}
	next := &c.pending[0]
	if c.current == nil {
		var err error
		if c.current, err = c.openFile(next.index, len(next.chunks)); err != nil {
			return nil, err
		}
	}
	file := c.current
	chunk := int(c.take(1)[0])
	return func(worker int, emit func(*vector.Batch) error) error { return c.read(worker, file, chunk, nil, emit) }, nil
}

// take gives the next chunks of the current file, and moves on after its last.
func (c *datasetCursor) take(n int) []int32 {
	next := &c.pending[0]
	taken := next.chunks[:n]
	if next.chunks = next.chunks[n:]; len(next.chunks) == 0 {
		c.pending, c.current = c.pending[1:], nil
	}
	return taken
}

// read is the morsel of a chunk, whose blocks fetch may be bringing.
func (c *datasetCursor) read(worker int, file *scanFile, chunk int, fetch *chunk.Fetch, emit func(*vector.Batch) error) (err error) {
	defer c.finish(file)
	if file.mapped {
		defer file.file.CheckMapping(&err)
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if c.workers[worker] == nil {
		c.workers[worker] = newChunkReader(c, worker)
	}
	return c.workers[worker].read(file, chunk, fetch, emit)
}

// scanFile is a file as one scan has it open.
type scanFile struct {
	index        int
	deleted      *dataset.DeletedRows // or nil
	file         *chunk.File
	mapped       bool
	dictionaries *chunk.Fetch   // or nil
	columns      []storedColumn // one for each of the plan's
	release      func()
	unread       atomic.Int64 // chunks
}

func (c *datasetCursor) openFile(index, chunks int) (*scanFile, error) {
	file, release, err := c.snapshot.OpenFile(index)
	if err != nil {
		return nil, err
	}
	file.Touch()
	f := &scanFile{index: index, file: file, columns: make([]storedColumn, len(c.plan.columns)), release: release}
	f.unread.Store(int64(chunks))
	// A small file is quicker to read than to map, and would count as a whole granule.
	f.mapped = c.mapped && c.snapshot.Files[index].Bytes >= minMappedFileBytes
	for slot, column := range c.plan.columns {
		if err := f.columns[slot].bind(c.ctx, c.snapshot, index, file, column); err != nil {
			release()
			return nil, err
		}
		f.columns[slot].lease.Mapped = f.mapped
		f.columns[slot].scanned = len(f.columns)
		f.columns[slot].lease.Context, f.columns[slot].lease.Account = c.ctx, c.request.Account
	}
	if f.deleted, err = c.snapshot.OpenDeleted(index, c.request.Account); err != nil {
		release()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[f] = struct{}{}
	return f, nil
}

const minMappedFileBytes = 256 << 10

// finish ends a morsel, and closes its file after the last.
func (c *datasetCursor) finish(f *scanFile) {
	c.request.Counters.Finished.Add(1)
	if f.unread.Add(-1) == 0 {
		c.mu.Lock()
		delete(c.open, f)
		c.mu.Unlock()
		f.close()
	}
}

func (f *scanFile) close() {
	for i := range f.columns {
		f.columns[i].lease.Close()
	}
	f.dictionaries.Close()
	f.deleted.Close()
	f.release()
}

func (c *datasetCursor) Close() error {
	for _, r := range c.workers {
		if r != nil {
			r.close()
		}
	}
	if c.ahead != nil {
		c.ahead.close()
	}
	for f := range c.open {
		f.close()
	}
	c.pending, c.workers, c.open, c.ahead = nil, nil, nil, nil
	return nil
}
