// Package parquet reads and writes Parquet files, on arrow-go's metadata,
// codecs and rarer encodings.
package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	// batchBytes is about the most that the values of a batch take.
	batchBytes = 2 << 20
	// usualPageBytes is the most that a chunk is expected to need at one time.
	usualPageBytes = 8 << 20
	// leafBytes is what a leaf's metadata and reader take, apart from its pages and values.
	leafBytes = 3 * format.ColumnBytes
	// leastPageBytes is the size up to which a page always stays in memory.
	leastPageBytes = 64 << 10
)

var errChanged = errors.New("the file changed while it was being read")

// Source is a Parquet file. It keeps only the schema between passes, so that
// thousands can be open at once.
type Source struct {
	in          *stream.Input
	schema      types.Schema
	nodes       []*node
	rows        int64
	footerBytes int
	estimates   []format.Estimate
}

// Open reads a file's schema.
func Open(in *stream.Input, account *memory.Account) (s *Source, err error) {
	s = &Source{in: in}
	defer arrow.Explain(s.in, &err)
	held := &arrow.Allocator{Account: account}
	defer held.Close()
	raw, footer, err := s.open(held)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	for i := range footer.NumRowGroups() {
		rows := footer.RowGroup(i).NumRows()
		if s.rows += rows; rows < 0 || s.rows < 0 { // plans take the sum as certain
			return nil, fmt.Errorf("its metadata is damaged: a row group has %d rows", rows)
		}
	}
	if s.schema, s.nodes, err = readSchema(footer.Schema, nil); err != nil {
		return nil, err
	}
	s.footerBytes = footer.Size()
	pages := &pageSource{in: s.in, file: raw.SectionReader, memory: arrow.Allocator{Account: account}}
	pages.mostPageBytes = int(account.Budget().Limit() / 4)
	defer pages.release()
	int96 := map[int]int96Needs{}
	if err = surveyInt96(s.nodes, pages, footer, int96); err == nil && len(int96) > 0 {
		s.schema, s.nodes, err = readSchema(footer.Schema, int96)
	}
	if err != nil {
		return nil, err
	}
	s.estimate(footer)
	return s, s.restoreCategoricals(pages, footer)
}

func (s *Source) open(held *arrow.Allocator) (stream.File, *metadata.FileMetaData, error) {
	raw, err := s.in.Raw()
	if err != nil {
		return raw, nil, err
	}
	footer, err := readFooter(raw, held)
	if err != nil {
		raw.Close()
	}
	return raw, footer, err
}

// Schema is the file's columns.
func (s *Source) Schema() types.Schema { return s.schema }

// Rows is the number of rows.
func (s *Source) Rows() (n int64, exact bool) { return s.rows, true }

// Close does nothing: only a pass holds the file open.
func (s *Source) Close() error { return nil }

// Open starts a pass, with a morsel for each row group.
func (s *Source) Open(ctx context.Context, r format.Request) (_ format.Cursor, err error) {
	c := &cursor{Source: s, ctx: ctx, request: r, memory: arrow.Allocator{Account: r.Account}, workers: make([]*worker, max(r.Workers, 1))}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	defer arrow.Explain(s.in, &err)
	if c.raw, c.footer, err = s.open(&c.memory); err != nil {
		return nil, err
	}
	if c.footer.Size() != s.footerBytes {
		return nil, errChanged
	}
	// Only a row group holds a worker's columns, but there must be room to make them.
	columnBytes := leafBytes * int64(len(r.Columns))
	if err := r.Account.Reserve(columnBytes); err != nil {
		return nil, err
	}
	r.Account.Release(columnBytes)
	c.workers[0] = c.newWorker()
	var most int64
	for i := range c.footer.NumRowGroups() {
		if group := c.footer.RowGroup(i); group.NumRows() > 0 && !c.ruledOut(group) {
			_, held := c.workers[0].sizes(group)
			c.groups, most = append(c.groups, i), max(most, held)
		}
	}
	c.serial = most*int64(len(c.workers)) > r.Account.Budget().Limit()/2
	return c, nil
}

type cursor struct {
	*Source
	ctx     context.Context
	request format.Request
	raw     stream.File
	footer  *metadata.FileMetaData
	memory  arrow.Allocator
	groups  []int // that are still to be read
	serial  bool  // memory has no room for a row group in every worker
	workers []*worker
}

func (c *cursor) Next() (format.Morsel, error) {
	n := len(c.groups)
	if n == 0 {
		return nil, nil
	}
	if !c.serial {
		n = 1
	}
	groups := c.groups[:n]
	c.groups = c.groups[n:]
	return func(worker int, emit func(*vector.Batch) error) error {
		if c.workers[worker] == nil {
			c.workers[worker] = c.newWorker()
		}
		for _, group := range groups {
			if err := c.workers[worker].readGroup(group, emit); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (c *cursor) Close() error {
	c.memory.Close()
	return c.raw.Close()
}

// worker reads one row group at a time.
type worker struct {
	*cursor
	pages   pageSource
	columns []*assembler
	leaves  []*leaf
	batch   vector.Batch
}

func (c *cursor) newWorker() *worker {
	w := &worker{cursor: c, pages: pageSource{in: c.in, file: c.raw.SectionReader, memory: arrow.Allocator{Account: c.request.Account}}}
	for _, column := range c.request.Columns {
		w.columns = append(w.columns, newAssembler(c.nodes[column], c.footer.Schema, &w.leaves))
	}
	w.pages.mostPageBytes = int(max(c.request.Account.Budget().Limit()/4/int64(len(w.leaves)+1), leastPageBytes))
	w.batch.Columns = make([]*vector.Vector, len(w.columns))
	return w
}

// sizes estimates the bytes of a row group's values, and those that reading it holds.
func (w *worker) sizes(group *metadata.RowGroupMetaData) (values, held int64) {
	for _, l := range w.leaves {
		if chunk, err := group.ColumnChunk(l.leaf); err == nil {
			values += max(chunk.TotalUncompressedSize(), 16*chunk.NumValues())
			held += 3 * min(chunk.TotalUncompressedSize(), usualPageBytes) / 2
		}
	}
	return values, held + 2*batchBytes
}

func (w *worker) readGroup(index int, emit func(*vector.Batch) error) error {
	defer w.pages.release()
	rows, most, err := w.startGroup(index)
	for ; rows > 0 && err == nil; rows -= int64(w.batch.Len) {
		if err = w.ctx.Err(); err == nil {
			err = w.readBatch(int(min(rows, most)))
		}
		if err == nil {
			err = emit(&w.batch)
		}
	}
	return err
}

func (w *worker) startGroup(index int) (rows, batchRows int64, err error) {
	defer arrow.Explain(w.in, &err)
	group := w.footer.RowGroup(index)
	values, _ := w.sizes(group)
	rows = group.NumRows()
	batchBytes := min(batchBytes, w.request.Account.Budget().Limit()/32)
	batchRows = min(max(2*batchBytes/(values/rows+1), 1), int64(format.BatchRows(len(w.leaves))))
	if err := w.pages.memory.Reserve(min(values, batchBytes) + leafBytes*int64(len(w.leaves))); err != nil {
		return 0, 0, err
	}
	for _, l := range w.leaves {
		l.chunk = chunk{}
		if l.pages, err = w.pages.open(group, l.leaf); err != nil {
			return 0, 0, fmt.Errorf("column %q: %w", l.column.Path(), err)
		}
	}
	return rows, batchRows, nil
}

func (w *worker) readBatch(rows int) (err error) {
	defer arrow.Explain(w.in, &err)
	w.batch.Len = rows
	gauge := format.NewGauge(w.request.Account, len(w.columns))
	for i, a := range w.columns {
		if w.batch.Columns[i], err = a.read(rows, levels{}); err != nil {
			return gauge.Explain(err, i)
		}
		if w.batch.Columns[i].Len != rows {
			return a.contradiction()
		}
	}
	return nil
}
