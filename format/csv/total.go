package csv

import (
	"math"
	"slices"
	"strings"

	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/internal/types"
)

var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sum", "overall", "all",
	"summe", "gesamt", "gesamtsumme", "total général", "total general", "totale", "totaal", "suma", "итого", "合計", "合计",
}

// isTotal reports whether the last row of the file is a total that is to be
// skipped. One that the options say nothing about is an error.
func (s *splitter) isTotal(r row) (bool, error) {
	if s.options.TotalRow == "keep" {
		return false, nil
	}
	label, last := -1, make([]string, len(s.names))
	for column := range last {
		if last[column] = strings.TrimSpace(s.cell(r, column).In(s.block.Text)); label < 0 && last[column] != "" {
			label = column
		}
	}
	if label < 0 || !slices.Contains(totalLabels, strings.ToLower(strings.TrimRight(last[label], ": "))) {
		return false, nil
	}
	if s.options.TotalRow == "skip" {
		if s.log != nil {
			s.log.Totals.Add(1)
		}
		return true, nil
	}
	if total, err := s.addsUp(last, label); !total || err != nil {
		return false, err
	}
	return false, s.in.FailAt(s.line(r), "the last row, %s, is a total of the others, and would count them twice; "+
		"use --total-row skip or --total-row keep", infer.Excerpt(s.text(r)))
}

// addsUp tells a total from a row that only has that name: one of its numbers
// is the sum of those above it, or its label stands below nothing but numbers.
func (s *splitter) addsUp(last []string, label int) (bool, error) {
	file := File{layout: s.layout, in: s.in, options: new(*s.options)}
	file.options.TotalRow = "skip"
	others := &splitter{File: &file, account: s.account}
	defer others.Close()
	blocks, err := s.in.Blocks(s.start, file.cut, 1, s.account)
	if err != nil {
		return false, err
	}
	defer blocks.Close()
	sums, rows, labelled := make([][2]float64, len(last)), 0, false
	add := func(some []row) error {
		for _, r := range some {
			for column := range sums {
				text := strings.TrimSpace(others.cell(r, column).In(others.block.Text))
				values, isNumber := bothReadings(text)
				sums[column][0], sums[column][1] = sums[column][0]+values[0], sums[column][1]+values[1]
				labelled = labelled || column == label && !isNumber && text != ""
			}
		}
		rows += len(some)
		return nil
	}
	for {
		b, err := blocks.Next()
		if err != nil {
			return false, err
		}
		if b == nil {
			break
		}
		if err := others.split(b, tileRows, add); err != nil {
			return false, err
		}
		blocks.Release(b)
	}
	const rounding = 0.002 // a sheet adds up the numbers before it rounds them
	for column, sum := range sums {
		values, _ := bothReadings(last[column])
		for i, value := range values {
			if value != 0 && math.Abs(sum[i]-value) <= rounding*math.Abs(value) {
				return true, nil
			}
		}
	}
	return rows > 0 && !labelled, nil
}

// bothReadings reads a number with a decimal point and with a decimal comma.
func bothReadings(text string) (values [2]float64, isNumber bool) {
	for i, mark := range ".," {
		value, ok := types.ParseFloat(strings.Map(func(r rune) rune {
			switch {
			case r == mark:
				return '.'
			case strings.ContainsRune("., '\u00a0\u202f$€£", r):
				return -1
			}
			return r
		}, text), 64)
		values[i], isNumber = value, isNumber || ok
	}
	return values, isNumber
}
