package chunk

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/zonemap"
)

const (
	// A file is full at these sizes. Longer ones would save no more on
	// dictionaries, and take longer to rewrite.
	maxFileRows   = 1 << 22
	maxFileBytes  = 1 << 30
	maxFileChunks = 1024

	// Every query that reads a column pays for what its blocks share.
	maxDictionaryBytes = 4 << 20

	// The parts of the budget that a writer may fill.
	runShare        = 16
	dictionaryShare = 16
	indexShare      = 64
	scratchShare    = 4

	// workerBytes is the budget that makes room for one more worker's scratch.
	workerBytes = 24 << 20
	// columnBytes is what any column takes.
	columnBytes = zonemap.SketchBytes + 768
)

// RunBytes is the length of a run where memory allows. The longer it is, the
// fewer pages a scan maps for columns that it does not read.
func RunBytes(columns int) int64 { return min(max(int64(columns)*vfs.GranuleBytes, 32<<20), 256<<20) }

// Options says how to write a file.
type Options struct {
	FS             vfs.FS
	Workers        int
	Account        *memory.Account
	MaxCompression bool
}

// Writer writes one chunk file. Its calls must not overlap.
type Writer struct {
	out     output
	account *memory.Account
	columns []columnWriter
	workers []worker
	order   []int // of the columns, the slowest to encode first

	// One run gathers blocks while the one before is written. That goroutine
	// has out, and each column's spans and Bytes, to itself.
	filling, flushing *run
	flush             errgroup.Group
	runBytes          int64 // at which a run is written
	flushedBytes      int64

	rows  []uint32 // of each chunk
	total int64    // rows

	heldBytes int64 // reserved for encoders, indexes and scratch
}

type columnWriter struct {
	encoder *encoding.Encoder
	layout  zonemap.Layout
	took    time.Duration // over the last block
	// The three parts of the index.
	spans, chunks, zones []byte
	ColumnStats
}

// run is the blocks of some chunks, which are not yet written.
type run struct {
	arena
	blocks [][]pendingBlock // for each column
}

type pendingBlock struct {
	data     []byte
	checksum uint32
}

// ColumnStats describes one column of a file.
type ColumnStats struct {
	Summary zonemap.Summary
	Sketch  *zonemap.Sketch
	Bytes   int64 // stored
}

// worker is the scratch of one goroutine that encodes columns.
type worker struct {
	summarizer zonemap.Summarizer
	block      []byte
	scratch    encoding.Scratch
}

// Create starts a file with columns of the given types.
func Create(path string, columns []types.Type, o Options) (*Writer, error) {
	limit := o.Account.Budget().Limit()
	workers := max(min(o.Workers, int(limit/workerBytes)), 1)
	// The columns and the first chunk's scratch must have their room before they are made.
	held := int64(workers*encoding.LeastScratchBytes(o.MaxCompression) + len(columns)*columnBytes)
	if err := o.Account.Reserve(held); err != nil {
		return nil, err
	}
	w := &Writer{account: o.Account, columns: make([]columnWriter, len(columns)), workers: make([]worker, workers), heldBytes: held}
	newRun := func() *run {
		return &run{arena{account: o.Account, slabBytes: int(min(vfs.GranuleBytes, limit/256))}, make([][]pendingBlock, len(columns))}
	}
	w.filling, w.flushing = newRun(), newRun()
	w.runBytes = min(RunBytes(len(columns)), limit/runShare)
	dictionaryBytes := int(max(limit/dictionaryShare/int64(len(columns)), 1))
	for i, t := range columns {
		w.order = append(w.order, i)
		w.columns[i].layout, w.columns[i].Sketch = zonemap.LayoutOf(t), new(zonemap.Sketch)
		w.columns[i].encoder = encoding.NewEncoder(t, encoding.Options{Max: o.MaxCompression, SharedBytes: min(dictionaryBytes, maxDictionaryBytes)})
	}
	if err := w.out.create(o.FS, path, o.Account); err != nil {
		w.account.Release(w.heldBytes)
		return nil, err
	}
	w.out.write([]byte(magic), 0)
	return w, nil
}

// Write adds a chunk of 1 to MaxRows rows.
func (w *Writer) Write(b *vector.Batch) error {
	if err := w.eachColumn(func(k *worker, column int) error { return w.encode(k, column, b.Columns[column]) }); err != nil {
		return err
	}
	w.rows, w.total = append(w.rows, uint32(b.Len)), w.total+int64(b.Len)
	slices.SortFunc(w.order, func(a, b int) int { return cmp.Compare(w.columns[b].took, w.columns[a].took) })
	if w.filling.bytes >= w.runBytes {
		if err := w.startFlush(); err != nil {
			return err
		}
	}
	return w.reserve()
}

// eachColumn spreads the columns over the workers.
func (w *Writer) eachColumn(do func(k *worker, column int) error) error {
	var group errgroup.Group
	var next atomic.Int64
	for i := range min(len(w.workers), len(w.columns)) {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			for at := next.Add(1) - 1; at < int64(len(w.order)) && err == nil; at = next.Add(1) - 1 {
				err = do(&w.workers[i], w.order[at])
			}
			return err
		})
	}
	return group.Wait()
}

func (w *Writer) encode(k *worker, column int, v *vector.Vector) error {
	c, started := &w.columns[column], time.Now()
	var chunk zonemap.Summary
	zone := vector.New(v.Type)
	for start := 0; start < v.Len; start += ZoneRows {
		zone.Slice(v, start, min(start+ZoneRows, v.Len))
		s := k.summarizer.Summarize(zone)
		c.zones = c.layout.AppendExtent(c.zones, &s.Extent)
		chunk.Append(&s)
	}
	c.chunks = c.layout.AppendExtent(c.chunks, &chunk.Extent)
	c.Summary.Append(&chunk)
	k.summarizer.Sketch(c.Sketch, v)

	k.block = c.encoder.Append(k.block[:0], v, &k.scratch)
	data, err := w.filling.keep(k.block)
	w.filling.blocks[column] = append(w.filling.blocks[column], pendingBlock{data, checksum(k.block)})
	c.took = time.Since(started)
	return err
}

// reserve counts what has grown on the heap.
func (w *Writer) reserve() error {
	held := 2 * w.indexBytes()
	for i := range w.columns {
		held += int64(w.columns[i].encoder.Bytes()) + columnBytes
	}
	// Every worker's scratch grows to suit the widest column, so not all may stay.
	room := w.account.Budget().Limit() / scratchShare
	for i := range w.workers {
		k := &w.workers[i]
		if bytes := int64(cap(k.block) + k.scratch.Bytes()); i == 0 || bytes <= room {
			held, room = held+bytes, room-bytes
		} else {
			*k = worker{}
		}
	}
	if held > w.heldBytes {
		if err := w.account.Reserve(held - w.heldBytes); err != nil {
			return err
		}
		w.heldBytes = held
	}
	return nil
}

func (w *Writer) indexBytes() (n int64) {
	for i := range w.columns {
		c := &w.columns[i]
		n += int64(len(w.rows)*spanBytes + len(c.chunks) + len(c.zones))
	}
	return n
}

// Full reports whether further rows belong in another file.
func (w *Writer) Full() bool {
	return w.total >= maxFileRows || len(w.rows) >= maxFileChunks || w.flushedBytes+w.filling.bytes >= maxFileBytes ||
		w.indexBytes() >= w.account.Budget().Limit()/indexShare
}

// IsSmall reports whether the file is less than half of what a full one is.
func (id Identity) IsSmall() bool {
	return id.Rows < maxFileRows/2 && id.Bytes < maxFileBytes/2
}

// startFlush starts to write the run that was being filled.
func (w *Writer) startFlush() error {
	if err := w.flush.Wait(); err != nil {
		return err
	}
	r := w.filling
	w.filling, w.flushing, w.flushedBytes = w.flushing, r, w.flushedBytes+r.bytes
	w.flush.Go(func() error {
		for i, blocks := range r.blocks {
			c := &w.columns[i]
			for _, block := range blocks {
				c.spans = w.out.write(block.data, block.checksum).append(c.spans)
				c.Bytes += int64(len(block.data))
			}
			r.blocks[i] = blocks[:0]
		}
		r.free()
		return w.out.err
	})
	return nil
}

// Written is a complete file that is not yet durable.
type Written struct {
	Identity
	Columns []ColumnStats
	File    vfs.Writer // for the caller to sync and close
}

// Finish completes the file. Close must still follow.
func (w *Writer) Finish() (Written, error) {
	if err := w.startFlush(); err != nil {
		return Written{}, err
	}
	// What blocks share is encoded while the last of them are written.
	encoded := make([][]byte, len(w.columns))
	err := w.eachColumn(func(k *worker, column int) (err error) {
		k.block = w.columns[column].encoder.Finish(k.block[:0], &k.scratch)
		w.columns[column].encoder = nil
		encoded[column], err = w.filling.keep(k.block)
		return err
	})
	if err := cmp.Or(err, w.flush.Wait()); err != nil {
		return Written{}, err
	}
	done := Written{Columns: make([]ColumnStats, len(w.columns))}
	shared := make([]span, len(w.columns))
	for i, data := range encoded {
		c := &w.columns[i]
		shared[i] = w.out.write(data, checksum(data))
		c.Bytes += int64(len(data))
		done.Columns[i] = c.ColumnStats
	}
	var data []byte
	footer := le.AppendUint32(le.AppendUint32(nil, uint32(len(w.rows))), uint32(len(w.columns)))
	for _, rows := range w.rows {
		footer = le.AppendUint32(footer, rows)
	}
	for i := range w.columns {
		c := &w.columns[i]
		data = append(append(append(data[:0], c.spans...), c.chunks...), c.zones...)
		footer = shared[i].append(w.out.write(data, checksum(data)).append(footer))
	}
	at := w.out.write(footer, checksum(footer))
	w.out.write(append(at.append(make([]byte, kernels.Padding)), magic...), 0)
	done.Identity = Identity{Rows: w.total, Chunks: len(w.rows), Bytes: w.out.offset, Checksum: at.checksum}
	done.File, err = w.out.finish()
	return done, err
}

// Close frees the writer. It leaves an unfinished file for the caller to remove.
func (w *Writer) Close() error {
	_ = w.flush.Wait() // Write or Finish reports its error
	w.filling.free()
	w.account.Release(w.heldBytes)
	w.heldBytes = 0
	return w.out.close(w.account)
}
