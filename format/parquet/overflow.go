package parquet

import (
	"io"

	"github.com/colpack/colpack/internal/fault"
)

// Some writers make one page of a whole column chunk, and a batch needs a page
// of every column. So the values of a page that is too large for the budget
// wait, decompressed, in a temporary file, and come back a batch at a time.

// setAside moves the plain values of the current page to the temporary file.
func (l *leaf) setAside() (err error) {
	s, values := l.pages.pageSource, l.page.plain.data
	if s.overflow == nil {
		if s.overflow, err = s.in.Scratch(); err != nil {
			return err
		}
	}
	if _, err := s.overflow.WriteAt(values, s.overflowBytes); err != nil {
		return fault.New(fault.SpillFailed, "cannot set a large page aside: %w", err)
	}
	l.page.aside = io.NewSectionReader(s.overflow, s.overflowBytes, int64(len(values)))
	s.overflowBytes += int64(len(values))
	levels := s.room(&l.pageDefined, len(l.page.defined.data))
	copy(levels, l.page.defined.data)
	l.page.defined.data, l.page.plain.data = levels, nil
	for _, buffer := range []*[]byte{&l.pages.data, &s.stored} {
		s.memory.Free(*buffer)
		*buffer = nil
	}
	return nil
}

// bringBack makes the page's plain data its next n values.
func (l *leaf) bringBack(n int) error {
	p := &l.page
	left := p.aside.Size() - p.asideAt
	for size := left/int64(p.left+n)*int64(n)*9/8 + 4096; ; size *= 2 {
		window := l.pages.room(&l.pages.data, int(min(size, left)))
		if _, err := p.aside.ReadAt(window, p.asideAt); err != nil {
			return errShortPage
		}
		rest, whole := plain{window, l.width}, n*l.width <= len(window)
		for i := 0; i < n && whole; i++ {
			_, whole = rest.next()
		}
		if whole || size >= left {
			p.plain.data, p.asideAt = window, p.asideAt+int64(len(window)-len(rest.data))
			return nil
		}
	}
}
