package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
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
	if err := s.openOverflow(); err != nil {
		return nil, nil, err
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
			return nil, nil, cannotSetAside(err)
		}
	}
	page := l.leaveAside(int64(h.size()))
	size := l.levelBytes(h, page)
	if size < 0 || size > page.Size() {
		return nil, nil, errShortPage
	}
	levels = s.room(&l.pageLevels, int(size))
	_, err = io.ReadFull(page, levels)
	return levels, io.NewSectionReader(page, size, page.Size()-size), err
}

// setCodesAside moves the codes of a page that has just started to the temporary file, unpacked.
func (l *leaf) setCodesAside() error {
	s, levels := l.pages.pageSource, l.page.defined
	if err := s.openOverflow(); err != nil {
		return err
	}
	defined, codes := make([]uint8, vector.MaxRows), make([]uint32, vector.MaxRows)
	var size int64
	for left := l.page.left; left > 0; left -= vector.MaxRows {
		n := min(left, vector.MaxRows)
		if l.defined > 0 {
			if err := readRuns(&levels, defined[:n]); err != nil {
				return err
			}
			n = count(defined[:n], l.defined)
		}
		if err := readRuns(&l.page.codes, codes[:n]); err != nil {
			return err
		}
		written, err := s.overflow.WriteAt(vector.Cast[byte](codes[:n]), s.overflowBytes+size)
		if size += int64(written); err != nil {
			return cannotSetAside(err)
		}
	}
	kept := s.room(&l.pageLevels, len(l.page.defined.data))
	copy(kept, l.page.defined.data)
	l.page.defined.data, l.page.codes, l.page.plain.data = kept, runs{}, nil
	l.page.aside = l.leaveAside(size)
	return nil
}

// readCodes fills codes from the page, wherever that has them.
func (p *page) readCodes(codes []uint32) error {
	if p.aside == nil {
		return readRuns(&p.codes, codes)
	}
	_, err := io.ReadFull(p.aside, vector.Cast[byte](codes))
	return err
}

func (s *pageSource) openOverflow() (err error) {
	if s.overflow == nil {
		s.overflow, err = s.in.Scratch()
	}
	return err
}

func cannotSetAside(err error) error {
	return fault.New(fault.SpillFailed, "cannot set a large page aside: %w", err)
}

// leaveAside frees a page's buffers, and gives the place of the bytes just written.
func (l *leaf) leaveAside(size int64) *io.SectionReader {
	s := l.pages.pageSource
	for _, buffer := range []*[]byte{&l.pages.data, &s.stored} {
		s.memory.Free(*buffer)
		*buffer = nil
	}
	s.overflowBytes += size
	return io.NewSectionReader(s.overflow, s.overflowBytes-size, size)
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
