package spill

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// The sizes of pages. A run's first page is smaller still, because most runs of
// a small query never fill one.
const (
	MinPageBytes   = 64 << 10
	MaxPageBytes   = 256 << 10
	firstPageBytes = 4 << 10
	// maxFilledBytes keeps a batch of large rows from being pinned all at once.
	maxFilledBytes = 1 << 20
)

// Writer appends rows to one run, or deals them among several partitions. It
// pins one page for each. It is for one goroutine.
type Writer struct {
	// Shelves lets the writer put pages on shelves. See Run.Unshelve.
	Shelves bool

	store     *Store
	shape     rows.Shape
	pageBytes int
	runs      []Run
	cursors   []cursor

	at    []rows.Row
	sizes []int
	part  rows.Packed
	// filled is pages that are full but still pinned.
	filled      []*page
	filledBytes int
}

// cursor is the room left in a run's last page.
type cursor struct {
	next, end rows.Row
	rows      int
}

// NewWriter makes a writer of fanOut runs, at most 256, whose pinned pages take
// about pinnedBytes in all, within the sizes that pages can have.
func (s *Store) NewWriter(shape rows.Shape, fanOut int, pinnedBytes int64) *Writer {
	pageBytes := MaxPageBytes
	for pageBytes > MinPageBytes && int64(pageBytes*fanOut) > pinnedBytes {
		pageBytes /= 2
	}
	w := &Writer{store: s, shape: shape, pageBytes: pageBytes, runs: make([]Run, fanOut), cursors: make([]cursor, fanOut)}
	for i := range w.runs {
		w.runs[i].Shape = shape
	}
	return w
}

var firstRun [vector.MaxRows]uint8

// Append adds row i of p to run parts[i], or to run 0 if parts is nil. p has at
// most vector.MaxRows rows.
func (w *Writer) Append(p *rows.Packed, parts []uint8) error {
	if parts == nil {
		parts = firstRun[:p.Len]
	}
	w.at = vector.Resize(w.at, p.Len)
	if w.shape.Texts > 0 || len(w.sizes) < p.Len {
		w.sizes = p.Sizes(w.sizes)
	}
	at, sizes, cursors := w.at[:len(parts)], w.sizes[:len(parts)], w.cursors
	stored := 0
	for i, part := range parts {
		c, size := &cursors[part], rows.Row(sizes[i])
		if c.next+size >= c.end {
			if w.filledBytes > maxFilledBytes {
				if err := w.flush(p, stored, i); err != nil {
					return err
				}
				stored = i
			}
			if err := w.turnPage(int(part), int(size)); err != nil {
				return err
			}
		}
		at[i] = c.next
		c.next += size
		c.rows++
	}
	return w.flush(p, stored, p.Len)
}

// flush writes some rows of p to the places found for them.
func (w *Writer) flush(p *rows.Packed, start, end int) error {
	w.part.Slice(p, start, end).Store(w.at[start:end])
	turned := len(w.filled) > 0
	if err := w.unpinFilled(); err != nil || !turned || !w.Shelves || !w.store.Crowded() {
		return err
	}
	for part := range w.runs {
		if err := w.shelveFull(&w.runs[part]); err != nil {
			return err
		}
	}
	return nil
}

// shelveFull shelves the last full pages of a run, if there are enough of them.
func (w *Writer) shelveFull(run *Run) error {
	open := len(run.pages) - 1
	first := open - ShelfPages
	if first < 0 || slices.ContainsFunc(run.pages[first:open], func(p *page) bool { return p.shelved != nil }) {
		return nil
	}
	shelf, err := w.store.shelve(run.pages[first:open], nil)
	if err == nil {
		run.pages = slices.Replace(run.pages, first, open, shelf)
	}
	return err
}

// turnPage starts a new page with room for rowBytes.
func (w *Writer) turnPage(part, rowBytes int) error {
	bytes := firstPageBytes
	if w.closePage(part) {
		// Pages grow with the run, so that the last is never most of it.
		bytes = min(max(1<<bits.Len64(uint64(w.runs[part].Bytes/4)), MinPageBytes), w.pageBytes)
	}
	pg, err := w.store.newPage(max(bytes, rowBytes+1), w.shape.Texts > 0)
	if err != nil {
		return err
	}
	w.runs[part].pages = append(w.runs[part].pages, pg)
	w.cursors[part] = cursor{next: rows.RowAt(pg.data, 0), end: rows.RowAt(pg.data, len(pg.data))}
	return nil
}

// closePage ends a run's open page, and reports whether it had one.
func (w *Writer) closePage(part int) bool {
	run, c := &w.runs[part], w.cursors[part]
	if c.end == 0 {
		return false
	}
	pg := run.pages[len(run.pages)-1]
	pg.rows, pg.usedBytes = uint32(c.rows), max(uint32(c.next-rows.RowAt(pg.data, 0)), 1)
	run.Rows += int64(pg.rows)
	run.Bytes += int64(pg.usedBytes)
	w.filledBytes += len(pg.data)
	w.filled, w.cursors[part] = append(w.filled, pg), cursor{}
	return true
}

func (w *Writer) unpinFilled() (err error) {
	for _, pg := range w.filled {
		err = cmp.Or(err, pg.unpin())
	}
	w.filled, w.filledBytes = w.filled[:0], 0
	return err
}

// Finish gives the runs, and leaves the writer ready for new ones.
func (w *Writer) Finish() ([]Run, error) {
	for part := range w.runs {
		w.closePage(part)
	}
	runs := w.runs
	w.runs = make([]Run, len(runs))
	for i := range w.runs {
		w.runs[i].Shape = w.shape
	}
	return runs, w.unpinFilled()
}
