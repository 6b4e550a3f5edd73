package spill

import (
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// Run is rows in the order in which they were written. Any number of goroutines
// may read one at once.
type Run struct {
	Shape       rows.Shape
	Rows, Bytes int64
	pages       []*page
}

// Concat adds the rows of other to the end, and takes over its pages.
func (r *Run) Concat(other Run) {
	r.Shape = other.Shape
	r.Rows += other.Rows
	r.Bytes += other.Bytes
	r.pages = append(r.pages, other.pages...)
}

// Split cuts the run, between pages, into runs of at most maxBytes or else one
// page or shelf. They share its pages.
func (r Run) Split(maxBytes int64) []Run {
	var parts []Run
	for _, pg := range r.pages {
		one := Run{r.Shape, int64(pg.rows), int64(pg.usedBytes), []*page{pg}}
		if pg.shelved != nil {
			one.Rows, one.Bytes = pg.shelved.rows, pg.shelved.bytes
		}
		if n := len(parts); n > 0 && parts[n-1].Bytes+one.Bytes <= maxBytes {
			parts[n-1].Concat(one)
		} else {
			parts = append(parts, one)
		}
	}
	return parts
}

// Free discards the rows.
func (r Run) Free() {
	for _, pg := range r.pages {
		pg.discard()
	}
}

// Reader reads a run, with one page pinned at a time. The zero value is ready
// for Start, and keeps its buffers from run to run.
type Reader struct {
	shape   rows.Shape
	pages   []*page
	listed  []*page // of the latest shelf; they come before pages
	consume bool

	current  *page
	next     rows.Row
	rowsLeft int
	at       []rows.Row
	packed   rows.Packed
}

// Start begins at the first row of run. To consume it is to free each page once
// it has been read.
func (r *Reader) Start(run Run, consume bool) {
	r.shape, r.pages, r.listed, r.consume, r.current, r.rowsLeft = run.Shape, run.pages, nil, consume, nil, 0
}

// NextRows gives the addresses of up to vector.MaxRows rows of one page, or none
// at the end. They are valid until the next call.
func (r *Reader) NextRows() ([]rows.Row, error) {
	if r.rowsLeft == 0 {
		if err := r.Stop(); err != nil || len(r.pages)+len(r.listed) == 0 {
			return nil, err
		}
		if err := r.turnPage(); err != nil {
			return nil, err
		}
	}
	r.at = vector.Resize(r.at, min(r.rowsLeft, vector.MaxRows))
	r.next = r.shape.Walk(r.at, r.next)
	r.rowsLeft -= len(r.at)
	return r.at, nil
}

func (r *Reader) turnPage() (err error) {
	if len(r.listed) == 0 {
		if r.listed, r.pages = r.pages[:1], r.pages[1:]; r.listed[0].shelved != nil {
			if !r.consume {
				panic("a run with shelves can only be consumed")
			}
			if r.listed, _, err = r.listed[0].unshelve(); err != nil {
				return err
			}
		}
	}
	data, err := r.listed[0].pin()
	if err != nil {
		return err
	}
	r.current, r.listed = r.listed[0], r.listed[1:]
	r.next, r.rowsLeft = rows.RowAt(data, 0), int(r.current.rows)
	return nil
}

// Stop lets go of the current page.
func (r *Reader) Stop() error {
	pg := r.current
	if r.current, r.rowsLeft = nil, 0; pg == nil {
		return nil
	}
	if r.consume {
		pg.free()
		return nil
	}
	return pg.unpin()
}

// Each passes all of a run's rows to visit, which must not keep them.
func (r *Reader) Each(run Run, consume bool, visit func(*rows.Packed) error) error {
	r.Start(run, consume)
	for {
		at, err := r.NextRows()
		if len(at) == 0 {
			return err
		}
		r.packed.Load(r.shape, at)
		if err := visit(&r.packed); err != nil {
			_ = r.Stop() // the first error is the one to report
			return err
		}
	}
}
