package csv

import (
	"context"
	"slices"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Read starts a pass.
func (f *File) Read(ctx context.Context, r format.Request, plans []infer.Plan, log *infer.Log) (format.Cursor, error) {
	blocks, err := f.in.Blocks(f.start, f.cut, r.Workers, r.Account)
	if err != nil {
		return nil, err
	}
	return blocks.Cursor(ctx, r.Workers, func() stream.Worker {
		w := &reader{splitter: splitter{File: f, account: r.Account, log: log}, wanted: r.Columns}
		for _, plan := range plans {
			v := vector.New(plan.Type)
			w.batch.Columns, w.parsers = append(w.batch.Columns, v), append(w.parsers, infer.NewParser(plan, f.rules, v))
		}
		return w
	}), nil
}

// reader is one worker's part in a pass.
type reader struct {
	splitter
	wanted      []int
	parsers     []*infer.Parser
	batch, kept vector.Batch
	good        vector.Mask
}

func (w *reader) Work(b *stream.Block, emit func(*vector.Batch) error) error {
	return w.split(b, format.BatchRows(len(w.wanted)), func(rows []row) error {
		w.parse(rows)
		batch, err := w.withoutMisfits(rows)
		if err != nil || batch.Len == 0 {
			return err
		}
		w.log.Rows.Add(int64(batch.Len))
		return emit(batch)
	})
}

func (w *reader) parse(rows []row) {
	w.batch.Len = len(rows)
	for _, p := range w.parsers {
		p.Begin(len(rows))
	}
	first := 0
	for tile := range slices.Chunk(rows, tileRows) {
		for i, p := range w.parsers {
			if cells := w.column(tile, w.wanted[i]); p.Type.Kind == types.KindString {
				w.fillStrings(w.batch.Columns[i], cells, first)
			} else {
				p.Parse(w.block.Text, cells, first)
			}
		}
		first += len(tile)
	}
	for _, p := range w.parsers {
		if p.End(); p.Marked != 0 {
			w.log.Marked.Or(p.Marked)
		}
	}
}

func (w *reader) fillStrings(v *vector.Vector, cells []infer.Cell, first int) {
	strings, text := v.Strings[first:][:len(cells)], w.block.Text
	for i, c := range cells {
		strings[i] = c.In(text)
		if w.quoted && w.isQuoted(c) {
			strings[i] = w.unquote(c, v.Heap())
		} else if c.Start == c.End {
			v.SetNull(first + i)
		}
	}
}

// withoutMisfits gives the batch, less the rows that the log took.
func (w *reader) withoutMisfits(rows []row) (*vector.Batch, error) {
	w.good = w.good.All(len(rows))
	for i, p := range w.parsers {
		column := w.wanted[i]
		if len(p.Misfits) > 0 && !p.Final {
			return nil, format.ErrRetyped
		}
		for _, at := range p.Misfits {
			if !w.good.Has(at) {
				continue
			}
			w.good.Clear(at)
			r := rows[at]
			flaw := infer.Misfit(w.line(r), w.names[column], p.Type, w.cell(r, column).In(w.block.Text))
			if err := w.log.Reject(w.in, flaw.At(w.offset(r, column)), w.text(r)); err != nil {
				return nil, err
			}
		}
	}
	return w.kept.Filter(&w.batch, w.good), nil
}
