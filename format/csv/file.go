// Package csv reads and writes tables of separated text.
//
// Reading starts from masks of the separators, line ends and quotes in a block
// of text, which SIMD kernels make as the block is cut from the file. Workers
// turn the masks into lists of positions, check the shape of each row, and
// parse only the columns that are wanted.
package csv

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
)

// File is a CSV or TSV file: an infer.File.
type File struct {
	layout
	in      *stream.Input
	options *format.Options
	rules   *infer.Rules

	columns  infer.Record
	surveyed []bool
	rowCount int64
}

// Open finds a file's layout, and profiles about its first sampleBytes.
func Open(in *stream.Input, o *format.Options, sampleBytes int64, account *memory.Account) (*File, error) {
	rules, err := infer.NewRules(o)
	if err != nil {
		return nil, err
	}
	f := &File{in: in, options: o, rules: rules}
	if err := f.detectLayout(account); err != nil {
		return nil, err
	}
	rules.PointIsDecimal = f.separator == ',' || f.separator == '\t'
	all := make([]int, len(f.names))
	for i, name := range f.names {
		all[i], f.columns.Field(name, int64(i)).Thorough = i, infer.IsDeclared(o, name)
	}
	blocks, err := in.Blocks(f.start, f.cut, 1, account)
	if err != nil {
		return nil, err
	}
	s := f.newSurveyor(all, account)
	share, err := blocks.Sample(sampleBytes, s)
	if err != nil {
		return nil, err
	}
	s.report()
	f.rowCount, f.surveyed = int64(float64(s.rowCount)/share), slices.Repeat([]bool{share == 1}, len(all))
	return f, nil
}

// Input is the file.
func (f *File) Input() *stream.Input { return f.in }

// Rules is what holds for all columns.
func (f *File) Rules() *infer.Rules { return f.rules }

// Columns is what is known of the columns.
func (f *File) Columns() *infer.Record { return &f.columns }

// Surveyed reports whether every row of a column has been seen.
func (f *File) Surveyed(column int) bool { return len(f.names) == 0 || f.surveyed[column] }

// Rows is an estimate: only a pass that checks every row may count them.
func (f *File) Rows() (n int64, exact bool) { return f.rowCount, false }

// Notes says what was decided about the layout.
func (f *File) Notes() []string {
	notes := []string{"separator: " + strconv.QuoteRune(rune(f.separator))}
	if f.spaced {
		notes[0] += " and a space"
	}
	if f.skipped > 0 {
		notes = append(notes, fmt.Sprintf("lines skipped above the table: %d", f.skipped))
	}
	if max(f.fields, f.headerFields) > len(f.names) {
		notes = append(notes, "a trailing separator is ignored")
	}
	return notes
}

// Survey profiles every row of some columns.
func (f *File) Survey(ctx context.Context, r format.Request) error {
	surveyors, err := stream.Survey(ctx, f.in, f.start, f.cut, r, func() *surveyor { return f.newSurveyor(r.Columns, r.Account) })
	if err != nil {
		return err
	}
	f.rowCount = 0
	for _, s := range surveyors {
		s.report()
		f.rowCount += s.rowCount
	}
	for _, column := range r.Columns {
		f.surveyed[column] = true
	}
	return nil
}

// surveyor is one worker's profiles of some columns.
type surveyor struct {
	splitter
	wanted   []int
	profiles []infer.Profile
	observer infer.Observer
	rowCount int64
}

func (f *File) newSurveyor(columns []int, account *memory.Account) *surveyor {
	s := &surveyor{splitter: splitter{File: f, account: account}, wanted: columns, observer: infer.Observer{Rules: f.rules}}
	for _, column := range columns {
		s.profiles = append(s.profiles, f.columns.Fields[column].Profile)
	}
	return s
}

func (s *surveyor) Work(b *stream.Block, _ func(*vector.Batch) error) error {
	return s.split(b, tileRows, func(rows []row) error {
		s.rowCount += int64(len(rows))
		for i, column := range s.wanted {
			p := &s.profiles[i]
			if p.IsText() {
				continue
			}
			cells := s.column(rows, column)
			if s.quoted && slices.ContainsFunc(cells, func(c infer.Cell) bool { return c.Start == c.End && s.isQuoted(c) }) {
				p.AddEmptyText()
			}
			s.observer.Add(p, b, cells)
		}
		return nil
	})
}

func (s *surveyor) report() {
	for i, column := range s.wanted {
		s.columns.Fields[column].Merge(&s.profiles[i])
	}
}
