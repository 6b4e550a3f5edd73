package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// tileRows is how many rows are parsed, column after column, while their text
// is still in the first-level cache.
const tileRows = 128

// splitter finds the rows and fields of one block at a time.
type splitter struct {
	*File
	account *memory.Account
	log     *infer.Log // nil where bad rows are only to be passed over

	block  *stream.Block
	quoted bool     // the block has quotes
	ends   []uint32 // of every field, after one that stands before the block
	lines  []uint32 // the ends of lines among them
	rows   []row
	cells  [tileRows]infer.Cell
	buffer []uint32
}

// row is the fields that end at ends[first+1] up to ends[last].
type row struct{ first, last uint32 }

func (s *splitter) Close() {
	memory.Free(s.account, s.buffer)
	s.buffer = nil
}

// index lists the ends that a block's masks show.
func (s *splitter) index(b *stream.Block) (err error) {
	words := vector.MaskWords(len(b.Text))
	ends, lines := b.Masks[fieldEnds][:words], b.Masks[lineEnds][:words]
	endCount := 1 + ends.Count() + kernels.Padding
	if need := endCount + lines.Count() + kernels.Padding; need > len(s.buffer) {
		s.Close()
		if s.buffer, err = memory.Alloc[uint32](s.account, need+need/8); err != nil {
			return err
		}
	}
	s.block, s.quoted, s.buffer[0] = b, s.hasQuotes(b.Text), ^uint32(0)
	s.ends = s.buffer[:1+kernels.Indexes(s.buffer[1:endCount], ends, 0)]
	s.lines = s.buffer[endCount:][:kernels.Indexes(s.buffer[endCount:], lines, 0)]
	whole, _ := slices.BinarySearch(s.lines, uint32(len(b.Text))) // the masks go on into the next block's text
	s.lines = s.lines[:whole]
	return nil
}

// split passes a block's rows of data to visit, at most limit at a time.
func (s *splitter) split(b *stream.Block, limit int, visit func(rows []row) error) error {
	if err := s.index(b); err != nil {
		return err
	}
	flawed := b.Masks[strayQuotes].Count() > 0 || !utf8.Valid(b.Text) || len(b.Text) > types.MaxValueBytes
	lastRow := uint32(len(b.Text))
	if b.Last && len(b.Text) > 0 {
		lastRow = uint32(s.lastRecord(b))
	}
	ends, fields, header := s.ends, uint32(s.fields), s.header
	s.rows = s.rows[:0]
	r := row{}
	for _, end := range s.lines {
		r.first = r.last
		start := ends[r.first] + 1
		r.last += fields
		usual := int(r.last) < len(ends) && ends[r.last] == end
		if !usual {
			for r.last = r.first + 1; ends[r.last] != end; r.last++ {
			}
		}
		if start == end && start > 0 && b.Text[start-1] == '\r' && b.Text[start] == '\n' {
			continue
		}
		line := b.Text[start:end]
		if !usual || flawed || start >= lastRow || s.fields != len(s.names) || len(line) == 0 || s.mayBeOdd[line[0]] ||
			len(line) == len(header) && string(line) == header {
			if keep, err := s.examine(r, flawed, lastRow); err != nil {
				return err
			} else if !keep {
				continue
			}
		}
		if s.rows = append(s.rows, r); len(s.rows) == limit {
			if err := visit(s.rows); err != nil {
				return err
			}
			s.rows = s.rows[:0]
		}
	}
	if len(s.rows) == 0 {
		return nil
	}
	return visit(s.rows)
}

func (s *splitter) text(r row) string {
	return vector.AsString(s.block.Text[s.ends[r.first]+1 : s.ends[r.last]])
}

func (s *splitter) line(r row) int64 { return s.block.LineAt(int(s.ends[r.first] + 1)) }

// examine decides about a row that may not be plain data.
func (s *splitter) examine(r row, flawed bool, lastRow uint32) (keep bool, err error) {
	text, count, start := s.text(r), int(r.last-r.first), s.ends[r.first]+1
	switch blank := s.isBlank(text); {
	case blank && len(s.names) == 1 && count == 1 && start < lastRow:
		return true, nil
	case blank && (count == 1 || !s.options.KeepBlankRows):
		if s.log != nil && count > 1 {
			s.log.BlankRows.Add(1)
		}
		return false, nil
	case s.header != "" && strings.TrimPrefix(text, stream.ByteOrderMark) == s.header:
		if s.log != nil {
			s.log.Headers.Add(1)
		}
		return false, nil
	case start == lastRow:
		if total, err := s.isTotal(r); total || err != nil {
			return false, err
		}
	}
	flaw, found := s.miscount(r)
	if flawed {
		if other, ok := s.misspelling(r); ok {
			flaw, found = other, true
		}
	}
	if !found || s.log == nil {
		return !found, nil
	}
	flaw.Line = s.line(r)
	return false, s.log.Reject(s.in, flaw, text)
}

func (d dialect) isBlank(text string) bool {
	for i := range len(text) {
		if c := text[i]; c != d.separator && c != ' ' && c != '\t' && c != endOfFileMark {
			return false
		}
	}
	return true
}

// endOfFileMark is the Ctrl-Z with which old programs end a file.
const endOfFileMark = 0x1a

func (s *splitter) miscount(r row) (flaw infer.Flaw, found bool) {
	count, named := int(r.last-r.first), len(s.names)
	if count == s.fields || count == s.headerFields {
		for count > named && strings.TrimSpace(s.cell(r, count-1).In(s.block.Text)) == "" {
			count--
		}
	}
	if count == named || count < named && s.options.PadShortRows {
		return flaw, false
	}
	if s.log == nil {
		return flaw, true
	}
	flaw.Reason = fmt.Sprintf("the row has %s where the table has %d: %s", english.Plural(count, "field", ""), named, infer.Excerpt(s.text(r)))
	if flaw.Remedy = "quote values that hold the separator, check --separator and --skip"; count < named {
		flaw.Remedy = "read what it lacks as NULL with --pad-short-rows"
	}
	return flaw.At(s.offset(r, named)), true
}

// offset is where a field starts in the text of its row, or the row's end if it is too short.
func (s *splitter) offset(r row, column int) int {
	return int(s.cell(r, column).Start - (s.ends[r.first] + 1))
}

func (s *splitter) misspelling(r row) (flaw infer.Flaw, found bool) {
	rowStart := int(s.ends[r.first] + 1)
	for i := r.first; i < r.last; i++ {
		start, end := int(s.ends[i]+1), int(s.ends[i+1])
		field, name := s.block.Text[start:end], s.names[min(int(i-r.first), len(s.names)-1)]
		if len(field) > types.MaxValueBytes+len(`""`) {
			return infer.TooLong(0, name).At(start - rowStart), true
		}
		if !utf8.Valid(field) {
			return infer.NotUTF8(0, fmt.Sprintf("column %q", name), string(field)).At(start - rowStart), true
		}
		for at := start; at < end; at++ {
			if s.block.Masks[strayQuotes].Has(at) {
				return infer.Flaw{
					Reason: fmt.Sprintf("column %q has a quote that is neither doubled nor at the end of the field: %s", name, infer.Excerpt(string(field))),
					Remedy: "use --quote none if quotes are ordinary characters in this file",
					Offset: at - rowStart,
				}, true
			}
		}
	}
	return flaw, false
}

// cell gives one field of a row, or an empty cell if the row is too short.
func (s *splitter) cell(r row, column int) infer.Cell {
	at := r.first + uint32(column)
	if at >= r.last {
		return infer.Cell{Start: s.ends[r.last], End: s.ends[r.last]}
	}
	text, c := s.block.Text, infer.Cell{Start: s.ends[at] + 1, End: s.ends[at+1]}
	start := c.Start
	for start < c.End && text[start] == ' ' {
		start++
	}
	if text[start] == s.quote && s.quote != 0 {
		for c.End--; text[c.End] == ' '; c.End-- {
		}
		return infer.Cell{Start: min(start+1, c.End), End: c.End}
	}
	if s.spaced && column > 0 {
		c.Start = start
	}
	if s.options.Nulls != nil && slices.Contains(s.options.Nulls, c.In(text)) {
		c.Start = c.End
	}
	return c
}

// column gives one field of at most tileRows rows.
func (s *splitter) column(rows []row, column int) []infer.Cell {
	cells := s.cells[:len(rows)]
	if s.spaced || s.options.Nulls != nil || s.options.PadShortRows {
		for i, r := range rows {
			cells[i] = s.cell(r, column)
		}
		return cells
	}
	ends := s.ends[column:]
	for i, r := range rows {
		cells[i] = infer.Cell{Start: ends[r.first] + 1, End: ends[r.first+1]}
	}
	if s.quoted {
		text := s.block.Text
		for i, c := range cells {
			if first := text[c.Start]; first == s.quote && text[c.End-1] == s.quote {
				cells[i] = infer.Cell{Start: c.Start + 1, End: c.End - 1}
			} else if first == s.quote || first == ' ' {
				cells[i] = s.cell(rows[i], column)
			}
		}
	}
	return cells
}

// isQuoted reports whether a cell stood in quotes.
func (s *splitter) isQuoted(c infer.Cell) bool { return s.block.Text[c.End] == s.quote }

// unquote gives the text of a cell, with its doubled quotes made single.
func (s *splitter) unquote(c infer.Cell, heap *vector.Heap) string {
	text := s.block.Text[c.Start:c.End]
	if !s.isQuoted(c) || bytes.IndexByte(text, s.quote) < 0 {
		return vector.AsString(text)
	}
	out := heap.Alloc(len(text))[:0]
	for i := 0; i < len(text); i++ {
		if out = append(out, text[i]); text[i] == s.quote {
			i++
		}
	}
	return vector.AsString(out)
}
