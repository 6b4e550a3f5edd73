package jsonl

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/lines"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
)

// framing is how a file sets its records apart.
type framing uint8

const (
	byLines    framing = iota
	inSequence         // one after another, each over any number of lines
	inArray
)

// valueColumn holds records that are not objects.
const valueColumn = "value"

// detectFraming reads it from the first lines, since extensions often mislead.
func (f *File) detectFraming(account *memory.Account) error {
	f.start = stream.Place{Line: 1}
	blocks, err := f.in.Blocks(f.start, func(b *stream.Block) (int, error) { return len(b.Text), nil }, 1, account)
	if err != nil {
		return err
	}
	defer blocks.Close()
	b, err := blocks.Next()
	if err != nil {
		return err
	}
	var s scanner
	var whole []bool // of the first two lines: is one value, and not indented
	for split := lines.Split(b); len(whole) < 2; {
		line, ok := split.Next()
		if !ok {
			break
		}
		if s.reset(b.Text, line); s.peek() != 0 {
			indented := s.at > int(line.Start)
			_, ok := s.value(0)
			whole = append(whole, ok && s.peek() == 0 && (!indented || len(whole) == 0))
		}
	}
	s.reset(b.Text, infer.Cell{End: uint32(len(b.Text))})
	switch first := s.peek(); {
	case len(whole) == 2 && (whole[0] || whole[1] && first != '['):
		f.framing = byLines
	case first == '[':
		f.framing, f.start = inArray, stream.Place{Offset: int64(s.at + 1), Line: b.LineAt(s.at)}
	default:
		f.framing = inSequence
	}
	return nil
}

// cut is the stream.Cutter of a file.
func (f *File) cut(b *stream.Block) (int, error) {
	if f.framing == byLines {
		return lines.Cut(b)
	}
	s, depth, whole := scanner{text: b.Text}, 0, 0
	for s.at < len(s.text) && depth >= 0 {
		switch s.text[s.at] {
		case '"':
			if _, closed := s.string(); !closed {
				return whole, nil
			}
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 && f.framing == inSequence {
				whole = s.at + 1
			}
		case ',':
			if depth == 0 {
				whole = s.at + 1
			}
		}
		s.at++
	}
	return whole, nil
}

// member is a name and value of a record.
type member struct {
	name  string
	value infer.Cell
}

// splitter finds the records of one block at a time.
type splitter struct {
	*File
	log     *infer.Log // nil where bad lines are only to be passed over
	block   *stream.Block
	scanner scanner
	members []member
	skipped error // the first line that was passed over
}

func (*splitter) Close() {}

// split passes each record to visit, whose members are valid until it returns.
func (w *splitter) split(b *stream.Block, visit func(record infer.Cell, members []member) error) error {
	w.block = b
	s, suspect := &w.scanner, !utf8.Valid(b.Text) || len(b.Text) > types.MaxValueBytes
	if w.framing != byLines {
		return w.splitValues(suspect, visit)
	}
	for split := lines.Split(b); ; {
		line, ok := split.Next()
		if !ok {
			return nil
		}
		if s.reset(b.Text, line); s.peek() == 0 && s.at == len(s.text) {
			continue
		}
		if w.scanRecord(); s.peek() == ',' && s.problem == "" {
			s.at++
		}
		if s.peek(); s.at < len(s.text) {
			s.fail("more follows the record")
		}
		if err := w.check(line, suspect, visit); err != nil {
			return err
		}
	}
}

func (w *splitter) splitValues(suspect bool, visit func(infer.Cell, []member) error) error {
	s, b := &w.scanner, w.block
	for s.reset(b.Text, infer.Cell{End: uint32(len(b.Text))}); s.problem == ""; {
		if c := s.peek(); c == ']' && w.framing == inArray {
			if len(bytes.TrimSpace(b.Text[s.at+1:])) == 0 {
				return nil
			}
			s.fail("more follows the array")
		} else if s.at == len(b.Text) {
			if !b.Last || w.framing != inArray {
				return nil
			}
			s.fail("the array never closes")
		} else if start := s.at; w.scanRecord() {
			if err := w.check(infer.Cell{Start: uint32(start), End: uint32(s.at)}, suspect, visit); err != nil {
				return err
			}
			if s.peek() == ',' {
				s.at++
			}
		}
	}
	// Where records span lines, there is no telling where the next one starts.
	return w.syntaxFlaw().In(w.in)
}

func (w *splitter) scanRecord() bool {
	s := &w.scanner
	s.heap.Reset()
	if w.members = w.members[:0]; s.peek() != '{' {
		value, ok := s.value(0)
		w.members = append(w.members, member{valueColumn, value})
		return ok
	}
	for s.more('{', len(w.members)) {
		name, ok := s.key()
		if !ok {
			return false
		}
		value, ok := s.value(0)
		if !ok {
			return false
		}
		w.members = append(w.members, member{name, value})
	}
	return s.problem == ""
}

func (w *splitter) syntaxFlaw() infer.Flaw {
	s := &w.scanner
	at := max(min(s.at, len(s.text)), 0)
	where := "the end"
	if rest := s.text[at:]; len(rest) > 0 {
		where = infer.Excerpt(string(rest[:min(len(rest), 100)]))
	}
	return infer.Flaw{Line: w.block.LineAt(max(min(at, len(w.block.Text)-1), 0)), Reason: fmt.Sprintf("this is not JSON: %s at %s", s.problem, where)}
}

// check visits a record, or rejects it.
func (w *splitter) check(record infer.Cell, suspect bool, visit func(infer.Cell, []member) error) error {
	if w.scanner.problem != "" {
		return w.reject(record, w.syntaxFlaw().At(w.scanner.at-int(record.Start)))
	}
	for i := 0; suspect && i < len(w.members); i++ {
		m, line := w.members[i], w.block.LineAt(int(record.Start))
		offset := int(m.value.Start - record.Start)
		if value := m.value.In(w.block.Text); len(value) > types.MaxValueBytes+len(`""`) {
			return w.reject(record, infer.TooLong(line, m.name).At(offset))
		} else if !utf8.ValidString(m.name) || !utf8.ValidString(value) {
			return w.reject(record, infer.NotUTF8(line, fmt.Sprintf("column %q", m.name), value).At(offset))
		}
	}
	return visit(record, w.members)
}

func (w *splitter) reject(record infer.Cell, flaw infer.Flaw) error {
	if w.log == nil {
		if w.skipped == nil {
			w.skipped = fault.Quote(flaw.In(w.in), record.In(w.block.Text), flaw.Offset)
		}
		return nil
	}
	return w.log.Reject(w.in, flaw, record.In(w.block.Text))
}
