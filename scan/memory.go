package scan

import (
	"context"
	"sync"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
	"github.com/colpack/colpack/zonemap"
)

// Memory makes a table of batches, of any length, which must no longer change.
func Memory(schema types.Schema, batches ...*vector.Batch) *MemoryTable {
	t := &MemoryTable{schema: schema, measures: make([]*measure, len(schema))}
	for _, b := range batches {
		for start := 0; start < b.Len; start += vector.MaxRows {
			t.Append(new(vector.Batch).Slice(b, start, min(start+vector.MaxRows, b.Len)))
		}
	}
	return t
}

// MemoryTable is batches on the Go heap. Its first ones can be moved to a
// temporary file at any time, also while scans are open: a worker that is at
// such a batch keeps it alive, and no longer than that.
type MemoryTable struct {
	schema types.Schema
	rows   int64

	mu       sync.Mutex
	batches  []*vector.Batch // nil for those that are in spilled
	spilled  [][]spilledColumn
	measures []*measure // made for a column when it is first needed
}

// measure sums up one column of a table's first batches.
type measure struct {
	batches int
	summary zonemap.Summary
	sketch  zonemap.Sketch
	stats   *Stats // of the whole column
}

// Append takes over a batch of at most vector.MaxRows, before the first scan.
func (t *MemoryTable) Append(b *vector.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.batches = append(t.batches, b)
	t.rows += int64(b.Len)
}

// SpillNext moves the first batch that is still in memory to a file.
func (t *MemoryTable) SpillNext(file *spill.Blobs) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next := len(t.spilled)
	columns := make([]spilledColumn, len(t.schema))
	for i, v := range t.batches[next].Columns {
		t.measureUpTo(i, next+1) // so that planning never reads the file
		if columns[i], err = spillColumn(file, v); err != nil {
			return err
		}
	}
	t.spilled, t.batches[next] = append(t.spilled, columns), nil
	return nil
}

// Schema implements Table.
func (t *MemoryTable) Schema() types.Schema { return t.schema }

// Rows implements Table.
func (t *MemoryTable) Rows() (n int64, exact bool) { return t.rows, true }

// Stats implements Table.
func (t *MemoryTable) Stats(column int) Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := t.measureUpTo(column, len(t.batches))
	if m.stats == nil {
		m.stats = new(statsOf(t.schema[column].Type, &m.summary, m.sketch.Estimate()))
	}
	return *m.stats
}

func (t *MemoryTable) measureUpTo(column, batches int) *measure {
	if t.measures[column] == nil {
		t.measures[column] = &measure{}
	}
	var summarizer zonemap.Summarizer
	m := t.measures[column]
	for ; m.batches < batches; m.batches++ {
		v := t.batches[m.batches].Columns[column]
		next := summarizer.Summarize(v)
		m.summary.Append(&next)
		summarizer.Sketch(&m.sketch, v)
	}
	return m
}

// Open implements Table.
func (t *MemoryTable) Open(_ context.Context, request Request) (format.Cursor, error) {
	r := request.settled()
	r.Counters.Chunks.Add(int64(len(t.batches)))
	columns := r.touched()
	return newSieveCursor(&memoryCursor{table: t, columns: columns, readers: make([][]spilledReader, r.Workers)}, columns, r), nil
}

type memoryCursor struct {
	table   *MemoryTable
	columns []int
	next    int
	readers [][]spilledReader // for each worker and column
}

func (c *memoryCursor) Next() (format.Morsel, error) {
	t, i := c.table, c.next
	t.mu.Lock()
	defer t.mu.Unlock()
	if i == len(t.batches) {
		return nil, nil
	}
	c.next++
	if i < len(t.spilled) {
		return c.fromFile(t.spilled[i]), nil
	}
	b := &vector.Batch{Len: t.batches[i].Len}
	for _, column := range c.columns {
		b.Columns = append(b.Columns, t.batches[i].Columns[column])
	}
	return func(_ int, emit func(*vector.Batch) error) error { return emit(b) }, nil
}

func (c *memoryCursor) fromFile(stored []spilledColumn) format.Morsel {
	return func(worker int, emit func(*vector.Batch) error) (err error) {
		if c.readers[worker] == nil {
			c.readers[worker] = make([]spilledReader, len(c.columns))
		}
		b := &vector.Batch{Len: stored[0].rows, Columns: make([]*vector.Vector, len(c.columns))}
		for i, column := range c.columns {
			if b.Columns[i], err = c.readers[worker][i].read(c.table.schema[column].Type, &stored[column]); err != nil {
				return err
			}
		}
		return emit(b)
	}
}

func (c *memoryCursor) Close() error { return nil }
