package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Source is a file or stream in the IPC format.
type Source struct {
	in     *stream.Input
	schema types.Schema
	rows   int64
}

// Open reads the schema and the first record.
func Open(in *stream.Input, account *memory.Account) (_ *Source, err error) {
	defer Explain(in, &err)
	s := &Source{in: in}
	c, err := s.open(account)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	first, err := c.nextRecord()
	if err != nil {
		return nil, err
	}
	if first != nil {
		s.rows = first.NumRows() * int64(c.records)
		if c.records == 0 {
			s.rows = first.NumRows() * max(in.Size/int64(sizeOf(first.Columns())), 1)
		}
	}
	s.schema, err = ImportSchema(c.reader.Schema(), first)
	return s, err
}

// Schema is the file's columns.
func (s *Source) Schema() types.Schema { return s.schema }

// Rows is an estimate from the first record.
func (s *Source) Rows() (n int64, exact bool) { return s.rows, false }

// Close does nothing: only a pass holds the file open.
func (s *Source) Close() error { return nil }

// Open starts a pass, with a morsel for each record.
func (s *Source) Open(ctx context.Context, r format.Request) (_ format.Cursor, err error) {
	defer Explain(s.in, &err)
	c, err := s.open(r.Account)
	if err != nil {
		return nil, err
	}
	c.ctx, c.columns = ctx, r.Columns
	return c, nil
}

type cursor struct {
	*Source
	ctx     context.Context
	columns []int
	memory  Allocator
	raw     stream.File
	text    *stream.Contents
	records int // in a file; a stream does not say
	reader  interface {
		Schema() *arrow.Schema
		Read() (arrow.RecordBatch, error)
	}
}

func (s *Source) open(account *memory.Account) (_ *cursor, err error) {
	c := &cursor{Source: s, memory: Allocator{Account: account}}
	if c.text, err = s.in.Contents(); err != nil {
		return nil, err
	}
	options := []ipc.Option{ipc.WithAllocator(&c.memory), ipc.WithBodySizeLimit(1 << 40)} // the budget is the limit
	if !c.text.StartsWith("ARROW1") {
		c.reader, err = ipc.NewReader(GuardStream(c.text), options...)
	} else if c.raw, err = s.in.Raw(); err == nil {
		var file *ipc.FileReader
		if file, err = ipc.NewFileReader(guardFile(c.raw), options...); err == nil {
			c.reader, c.records = file, file.NumRecords()
		}
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("this is not a whole Arrow IPC file: %w", err)
	}
	return c, nil
}

// nextRecord gives a record that the caller releases, or nil at the end.
func (c *cursor) nextRecord() (arrow.RecordBatch, error) {
	record, err := c.reader.Read()
	if err == io.EOF { //nolint:errorlint // an EOF that is wrapped is a file cut short
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	record.Retain()
	return record, nil
}

func (c *cursor) Next() (_ format.Morsel, err error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	defer Explain(c.in, &err)
	record, err := c.nextRecord()
	if record == nil {
		return nil, err
	}
	schema, arrays := make(types.Schema, len(c.columns)), make([]arrow.Array, len(c.columns))
	for i, column := range c.columns {
		schema[i], arrays[i] = c.schema[column], record.Column(column)
	}
	importer := newRecordImporter(schema, arrays, int(record.NumRows()))
	next := func() (_ *vector.Batch, err error) {
		defer Explain(c.in, &err)
		return importer.next()
	}
	return func(_ int, emit func(*vector.Batch) error) error {
		defer record.Release()
		for {
			b, err := next()
			if b == nil || err != nil {
				return err
			}
			if err := emit(b); err != nil {
				return err
			}
		}
	}, nil
}

func (c *cursor) Close() error {
	c.text.Close()
	c.memory.Close()
	return c.raw.Close()
}

// recordBytes is about the size of the records that are written.
const recordBytes = 1 << 20

type writer struct {
	file    *ipc.FileWriter
	schema  *arrow.Schema
	pending *format.Buffer
}

// NewWriter writes an IPC file.
func NewWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (_ format.Writer, err error) {
	w := &writer{schema: ExportSchema(schema), pending: format.NewBuffer(schema, o.Account, 3)}
	options := []ipc.Option{ipc.WithSchema(w.schema)}
	switch o.Compression {
	case "", "none":
	case "zstd":
		options = append(options, ipc.WithZstd())
	default:
		return nil, fault.New(fault.InvalidArgument, "Arrow files are compressed with zstd, not %q", o.Compression)
	}
	if w.file, err = ipc.NewFileWriter(out, options...); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Write(b *vector.Batch) error {
	if err := w.pending.Add(b); err != nil || w.pending.Bytes < recordBytes {
		return err
	}
	return w.flush()
}

func (w *writer) flush() error {
	if w.pending.Len == 0 {
		return nil
	}
	record, err := Export(w.schema, &w.pending.Batch)
	if w.pending.Reset(); err != nil {
		return err
	}
	return w.file.Write(record)
}

func (w *writer) Commit() error { return errors.Join(w.flush(), w.file.Close()) }

func (w *writer) Close() error {
	w.pending.Close()
	return nil
}
