package scan

import (
	"slices"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/vector"
)

// batchRows is the most rows in a batch of the scan.
func (r *Request) batchRows() int {
	if rows := r.Settings.BatchRows; rows > 0 {
		return min(rows, vector.MaxRows)
	}
	return vector.MaxRows
}

// touched lists each column that the scan gives or looks at, once.
func (r *Request) touched() []int {
	columns := slices.Clone(r.Columns)
	for _, t := range r.Tests {
		columns = append(columns, t.Column)
	}
	for _, l := range r.Live {
		columns = append(columns, l.Column)
	}
	for _, f := range r.Filters {
		columns = append(columns, f.Columns...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// settled gives r with its optional parts settled.
func (r Request) settled() *Request {
	if r.Counters == nil {
		r.Counters = new(Counters)
	}
	if r.Settings.NoPruning {
		r.Live = nil
	}
	r.Workers = max(r.Workers, 1)
	return &r
}

// sieveCursor applies a request to a cursor whose rows are already decoded.
type sieveCursor struct {
	format.Cursor
	request *Request
	columns []int // of the inner cursor's batches, ascending
	sieves  []sieve
}

func newSieveCursor(inner format.Cursor, columns []int, r *Request) *sieveCursor {
	return &sieveCursor{Cursor: inner, request: r, columns: columns, sieves: make([]sieve, r.Workers)}
}

// sieve is one worker's part of a sieveCursor.
type sieve struct {
	scratch               []predicate.Scratch
	mask                  vector.Mask
	piece, view, filtered vector.Batch
}

func (c *sieveCursor) Next() (format.Morsel, error) {
	morsel, err := c.Cursor.Next()
	if morsel == nil || err != nil {
		return nil, err
	}
	return func(worker int, emit func(*vector.Batch) error) error {
		defer c.request.Counters.Finished.Add(1)
		return morsel(worker, func(b *vector.Batch) error {
			c.request.Counters.Sifted.Add(int64(b.Len))
			step := c.request.batchRows()
			for start := 0; start < b.Len; start += step {
				piece := b
				if b.Len > step {
					piece = c.sieves[worker].piece.Slice(b, start, min(start+step, b.Len))
				}
				if err := c.sift(worker, piece, emit); err != nil {
					return err
				}
			}
			return nil
		})
	}, nil
}

func (c *sieveCursor) sift(worker int, b *vector.Batch, emit func(*vector.Batch) error) error {
	r, s := c.request, &c.sieves[worker]
	if s.scratch == nil {
		s.scratch = make([]predicate.Scratch, len(r.Tests)+len(r.Live))
	}
	s.mask = s.mask.All(b.Len)
	for i, t := range r.Tests {
		t.Test.Apply(c.column(b, t.Column), s.mask, &s.scratch[i])
	}
	for i, l := range r.Live {
		if test := l.Test.Load(); test != nil {
			test.Apply(c.column(b, l.Column), s.mask, &s.scratch[len(r.Tests)+i])
		}
	}
	for _, f := range r.Filters {
		if s.mask.Count() == 0 {
			return nil
		}
		if err := f.Select(worker, c.project(&s.view, b, f.Columns), s.mask); err != nil {
			return err
		}
	}
	if s.mask.Count() == 0 {
		return nil
	}
	return emit(s.filtered.Filter(c.project(&s.view, b, r.Columns), s.mask))
}

func (c *sieveCursor) column(b *vector.Batch, column int) *vector.Vector {
	at, _ := slices.BinarySearch(c.columns, column)
	return b.Columns[at]
}

func (c *sieveCursor) project(view, b *vector.Batch, columns []int) *vector.Batch {
	view.Len, view.Columns = b.Len, view.Columns[:0]
	for _, column := range columns {
		view.Columns = append(view.Columns, c.column(b, column))
	}
	return view
}
