package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// Some writers make one page of a whole column chunk, and a batch needs a page
// of every column. So the values of a page that is too large for the budget
// wait, decompressed, in a temporary file, and come back a batch at a time.

// isLarge reports whether the values of a page are to wait in the temporary file.
func (l *leaf) isLarge(h *header) bool {
	return h.size() > l.pages.mostPageBytes && h.kind() != file.PageTypeDictionaryPage && h.encoding() == pq.Encodings.Plain && l.t.Kind != types.KindBool
}

// setAside moves the page after a header to the temporary file. It gives the
// bytes of its levels, and the place of its values.
func (l *leaf) setAside(h *header) (levels []byte, values *io.SectionReader, err error) {
	s := l.pages.pageSource
	if s.overflow == nil {
		if s.overflow, err = s.in.Scratch(); err != nil {
			return nil, nil, err
		}
	}
	// Decompressing a page whole is quicker, and names what is wrong with it.
	const wholeShare = 8
	err = errNotInPieces
	if int64(h.size()) > s.memory.Account.Budget().Limit()/wholeShare {
		err = l.pages.inflateTo(io.NewOffsetWriter(s.overflow, s.overflowBytes), h)
	}
	switch {
	case err == nil:
		l.pages.at += int64(h.storedSize())
	case errors.Is(err, fault.OutOfMemory):
		return nil, nil, err
	default:
		data, err := l.pages.body(h)
		if err != nil {
			return nil, nil, err
		}
		if _, err := s.overflow.WriteAt(data, s.overflowBytes); err != nil {
			return nil, nil, fault.New(fault.SpillFailed, "cannot set a large page aside: %w", err)
		}
	}
	for _, buffer := range []*[]byte{&l.pages.data, &s.stored} {
		s.memory.Free(*buffer)
		*buffer = nil
	}
	page := io.NewSectionReader(s.overflow, s.overflowBytes, int64(h.size()))
	s.overflowBytes += page.Size()
	size := l.levelBytes(h, page)
	if size < 0 || size > page.Size() {
		return nil, nil, errShortPage
	}
	levels = s.room(&l.pageLevels, int(size))
	_, err = io.ReadFull(page, levels)
	return levels, io.NewSectionReader(page, size, page.Size()-size), err
}

// levelBytes measures what stands before the values of a page.
func (l *leaf) levelBytes(h *header, page io.ReaderAt) (size int64) {
	if h.kind() == file.PageTypeDataPageV2 {
		repeated, defined := h.levelSizes()
		return int64(repeated + defined)
	}
	for range min(l.repeated, 1) + min(l.defined, 1) {
		var length [4]byte
		if _, err := page.ReadAt(length[:], size); err != nil {
			return -1
		}
		size += 4 + int64(binary.LittleEndian.Uint32(length[:]))
	}
	return size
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
