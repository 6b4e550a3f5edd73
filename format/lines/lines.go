// Package lines reads and writes text as one column, with a row for each line.
package lines

import (
	"bytes"
	"context"
	"io"
	"unicode/utf8"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Source is a text file.
type Source struct{ In *stream.Input }

// Schema is the one column, "line".
func (Source) Schema() types.Schema { return types.Schema{{Name: "line", Type: types.String}} }

// Rows is an estimate.
func (s Source) Rows() (n int64, exact bool) {
	const usualLineBytes = 100
	return s.In.Size/usualLineBytes + 1, false
}

// Close does nothing: only a pass holds the file open.
func (Source) Close() error { return nil }

// Cut is the stream.Cutter of text in which each line is a record.
func Cut(b *stream.Block) (int, error) {
	// A CR at the very end may be half of a line end.
	return bytes.LastIndexAny(bytes.TrimSuffix(b.Text, []byte("\r")), "\r\n") + 1, nil
}

// Splitter finds the lines of a block.
type Splitter struct {
	text    []byte
	at      int
	nextEnd int // the first LF from at on, or the end of the text
}

// Split starts at the first line.
func Split(b *stream.Block) Splitter { return Splitter{text: b.Text, nextEnd: -1} }

// Next gives the next line, without its end.
func (s *Splitter) Next() (line infer.Cell, ok bool) {
	if s.at >= len(s.text) {
		return line, false
	}
	if s.nextEnd < s.at {
		if s.nextEnd = s.at + bytes.IndexByte(s.text[s.at:], '\n'); s.nextEnd < s.at {
			s.nextEnd = len(s.text)
		}
	}
	start, end := s.at, s.nextEnd
	if cr := bytes.IndexByte(s.text[start:end], '\r'); cr >= 0 {
		end = start + cr
	}
	if s.at = end + 1; s.at == s.nextEnd {
		s.at++
	}
	return infer.Cell{Start: uint32(start), End: uint32(end)}, true
}

// Open starts a pass.
func (s Source) Open(ctx context.Context, r format.Request) (format.Cursor, error) {
	blocks, err := s.In.Blocks(stream.Place{Line: 1}, Cut, r.Workers, r.Account)
	if err != nil {
		return nil, err
	}
	return blocks.Cursor(ctx, r.Workers, func() stream.Worker {
		w := &reader{in: s.In, lines: vector.New(types.String)}
		for range r.Columns {
			w.batch.Columns = append(w.batch.Columns, w.lines)
		}
		return w
	}), nil
}

type reader struct {
	in    *stream.Input
	lines *vector.Vector
	batch vector.Batch
}

func (w *reader) Close() {}

func (w *reader) Work(b *stream.Block, emit func(*vector.Batch) error) error {
	for split, valid := Split(b), utf8.Valid(b.Text); ; {
		lines := w.lines.MakeStrings(vector.MaxRows)
		for w.batch.Len = 0; w.batch.Len < len(lines); w.batch.Len++ {
			c, ok := split.Next()
			if !ok {
				break
			}
			line := c.In(b.Text)
			if lines[w.batch.Len] = line; len(line) > types.MaxValueBytes {
				return infer.TooLong(b.LineAt(int(c.Start)), "line").In(w.in)
			} else if !valid && !utf8.ValidString(line) {
				return infer.NotUTF8(b.LineAt(int(c.Start)), "the line", line).In(w.in)
			}
		}
		if w.lines.MakeStrings(w.batch.Len); w.batch.Len == 0 {
			return nil
		}
		if err := emit(&w.batch); err != nil {
			return err
		}
	}
}

// NewWriter writes the values of one column as they are, and NULL as an empty line.
func NewWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (format.Writer, error) {
	if len(schema) != 1 {
		return nil, fault.New(fault.InvalidArgument, "the format lines has one column, and there are %d", len(schema))
	}
	return stream.NewWriter(out, schema, stream.Layout{Spell: func(dst []byte, b *vector.Batch, _ bool) []byte {
		spell := stream.Plain(b.Columns[0])
		for row := range b.Len {
			if !b.Columns[0].IsNull(row) {
				dst = spell(dst, row)
			}
			dst = append(dst, '\n')
		}
		return dst
	}}, o)
}
