package scan

import (
	"context"
	"sync"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/zonemap"
)

// Memory makes a table of batches, of any length, which must no longer change.
func Memory(schema types.Schema, batches ...*vector.Batch) Table {
	t := &memoryTable{schema: schema}
	for _, b := range batches {
		t.rows += int64(b.Len)
		for start := 0; start < b.Len; start += vector.MaxRows {
			t.batches = append(t.batches, new(vector.Batch).Slice(b, start, min(start+vector.MaxRows, b.Len)))
		}
	}
	for column := range schema {
		t.stats = append(t.stats, sync.OnceValue(func() Stats { return t.measure(column) }))
	}
	return t
}

type memoryTable struct {
	schema  types.Schema
	batches []*vector.Batch
	rows    int64
	stats   []func() Stats
}

func (t *memoryTable) Schema() types.Schema        { return t.schema }
func (t *memoryTable) Rows() (n int64, exact bool) { return t.rows, true }
func (t *memoryTable) Stats(column int) Stats      { return t.stats[column]() }

func (t *memoryTable) measure(column int) Stats {
	var summarizer zonemap.Summarizer
	var summary zonemap.Summary
	var sketch zonemap.Sketch
	for _, b := range t.batches {
		next := summarizer.Summarize(b.Columns[column])
		summary.Append(&next)
		summarizer.Sketch(&sketch, b.Columns[column])
	}
	return statsOf(t.schema[column].Type, &summary, sketch.Estimate())
}

func (t *memoryTable) Open(_ context.Context, request Request) (format.Cursor, error) {
	r := request.settled()
	r.Counters.Chunks.Add(int64(len(t.batches)))
	columns := r.touched()
	return newSieveCursor(&memoryCursor{t.batches, columns}, columns, r), nil
}

type memoryCursor struct {
	batches []*vector.Batch
	columns []int
}

func (c *memoryCursor) Next() (format.Morsel, error) {
	if len(c.batches) == 0 {
		return nil, nil
	}
	b := &vector.Batch{Len: c.batches[0].Len}
	for _, column := range c.columns {
		b.Columns = append(b.Columns, c.batches[0].Columns[column])
	}
	c.batches = c.batches[1:]
	return func(_ int, emit func(*vector.Batch) error) error { return emit(b) }, nil
}

func (c *memoryCursor) Close() error { return nil }
