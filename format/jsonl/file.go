// Package jsonl reads and writes JSON: a record on each line, or an array of them.
package jsonl

import (
	"context"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// File is a JSON file: an infer.File.
type File struct {
	in      *stream.Input
	rules   *infer.Rules
	framing framing
	start   stream.Place

	columns  infer.Record
	surveyed bool
	rowCount int64
}

// Open profiles about the first sampleBytes of a file.
func Open(in *stream.Input, o *format.Options, sampleBytes int64, account *memory.Account) (*File, error) {
	rules, err := infer.NewRules(o)
	if err != nil {
		return nil, err
	}
	rules.Strict = true
	f := &File{in: in, rules: rules}
	if err := f.detectFraming(account); err != nil {
		return nil, err
	}
	blocks, err := in.Blocks(f.start, f.cut, 1, account)
	if err != nil {
		return nil, err
	}
	s := f.newSurveyor()
	share, err := blocks.Sample(sampleBytes, s)
	if err != nil {
		return nil, err
	}
	if s.rowCount == 0 && s.skipped != nil {
		return nil, s.skipped
	}
	f.columns.Merge(&s.found)
	f.rowCount, f.surveyed = int64(float64(s.rowCount)/share), share == 1
	return f, nil
}

// Input is the file.
func (f *File) Input() *stream.Input { return f.in }

// Rules is what holds for all columns.
func (f *File) Rules() *infer.Rules { return f.rules }

// Columns is what is known of the columns.
func (f *File) Columns() *infer.Record { return &f.columns }

// Surveyed reports whether every record has been seen.
func (f *File) Surveyed(int) bool { return f.surveyed }

// Rows is an estimate: only a pass that checks every record may count them.
func (f *File) Rows() (n int64, exact bool) { return f.rowCount, false }

// Notes is empty, because JSON leaves nothing to decide but types.
func (f *File) Notes() []string { return nil }

// Survey profiles every column, since any record may bring a new one.
func (f *File) Survey(ctx context.Context, r format.Request) error {
	surveyors, err := stream.Survey(ctx, f.in, f.start, f.cut, r, f.newSurveyor)
	if err != nil {
		return err
	}
	f.surveyed, f.rowCount = true, 0
	for _, s := range surveyors {
		f.columns.Merge(&s.found)
		f.rowCount += s.rowCount
	}
	return nil
}

// surveyor is one worker's profiles.
type surveyor struct {
	splitter
	observer infer.Observer
	found    infer.Record
	previous []*infer.Field // those of the last record, which the next likely has too
	inner    scanner
	rowCount int64
}

func (f *File) newSurveyor() *surveyor {
	return &surveyor{splitter: splitter{File: f}, observer: infer.Observer{Rules: f.rules}}
}

func (s *surveyor) Work(b *stream.Block, _ func(*vector.Batch) error) error {
	return s.split(b, func(record infer.Cell, members []member) error {
		s.rowCount++
		s.inner.heap.Reset()
		for i, m := range members {
			if i == len(s.previous) {
				s.previous = append(s.previous, nil)
			}
			if s.previous[i] == nil || s.previous[i].Name != m.name {
				s.previous[i] = s.found.Field(m.name, b.Offset+int64(m.value.End))
			}
			s.observe(&s.previous[i].Profile, m.value)
		}
		if len(s.found.Fields) > types.MaxColumns {
			return fault.New(fault.OverLimit, "%s, line %d: the records have more than %d keys between them",
				s.in.Name, b.LineAt(int(record.Start)), types.MaxColumns)
		}
		return nil
	})
}

// observe adds a value whose syntax has been checked.
func (s *surveyor) observe(p *infer.Profile, c infer.Cell) {
	if c.Start == c.End || p.IsText() {
		return
	}
	switch text := s.block.Text; text[c.Start] {
	case '"':
		s.observer.AddString(p, infer.Cell{Start: c.Start + 1, End: c.End - 1}.In(text))
	case '[':
		elements := p.AddList()
		s.inner.items(text, c, func(_ string, _, item infer.Cell) { s.observe(elements, item) })
	case '{':
		p.AddObject()
		s.inner.items(text, c, func(name string, _, item infer.Cell) { s.observe(p.Member(name, s.block.Offset+int64(item.End)), item) })
	default:
		s.observer.AddLiteral(p, s.block, c)
	}
}
