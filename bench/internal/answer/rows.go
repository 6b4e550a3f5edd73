// Package answer decides whether our result for a query is one that DuckDB
// could have given. Both engines' results are read as the CSV that they write,
// so the scale of decimals and the spelling of values are checked too.
package answer

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Null stands for a NULL field. It is not UTF-8, so no text equals it.
const Null = "\xff"

// Row is one record of a result.
type Row []string

func (r Row) String() string {
	return strings.ReplaceAll(strings.Join(r, " | "), Null, "NULL")
}

// reader splits CSV. encoding/csv will not do: it drops blank lines and reads
// "" as an empty field, and both are how NULL is told from other values.
type reader struct {
	*os.File
	lines *bufio.Reader
}

// openRows opens a CSV file and skips its header.
func openRows(path string) (*reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &reader{f, bufio.NewReaderSize(f, 1<<16)}
	if _, err := r.next(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return r, nil
}

// next returns nil after the last row.
func (r *reader) next() (Row, error) {
	line, err := r.lines.ReadString('\n')
	if line == "" && errors.Is(err, io.EOF) {
		return nil, nil
	}
	for err == nil && strings.Count(line, `"`)%2 == 1 {
		var more string
		more, err = r.lines.ReadString('\n')
		line += more
	}
	if err != nil {
		return nil, err
	}
	var row Row
	start, quoted := 0, false
	for i := range len(line) {
		if line[i] == '"' {
			quoted = !quoted
		} else if !quoted && (line[i] == ',' || line[i] == '\n') {
			row = append(row, unquote(line[start:i]))
			start = i + 1
		}
	}
	return row, nil
}

func unquote(field string) string {
	switch {
	case field == "":
		return Null
	case field[0] == '"':
		return strings.ReplaceAll(field[1:len(field)-1], `""`, `"`)
	}
	return field
}

// Read returns the rows of a CSV file, without its header.
func Read(path string) ([]Row, error) {
	r, err := openRows(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var rows []Row
	for {
		row, err := r.next()
		if row == nil {
			return rows, err
		}
		rows = append(rows, row)
	}
}

// tolerances holds each column's relative error; zero means equal text.
type tolerances []float64

// compare orders rows by their exact columns first, so that noise in a float
// cannot move a row away from its partner.
func (t tolerances) compare(a, b Row) int {
	if len(a) != len(t) || len(b) != len(t) {
		return cmp.Compare(len(a), len(b))
	}
	for i, tolerance := range t {
		if tolerance == 0 && a[i] != b[i] {
			return strings.Compare(a[i], b[i])
		}
	}
	for i, tolerance := range t {
		if tolerance > 0 && a[i] != b[i] {
			if c := compareFloats(a[i], b[i], tolerance); c != 0 {
				return c
			}
		}
	}
	return 0
}

func compareFloats(a, b string, tolerance float64) int {
	x, xOK := parseFloat(a)
	y, yOK := parseFloat(b)
	if !xOK || !yOK {
		return strings.Compare(a, b)
	}
	// Terms that cancel leave an error of their own size, not of the result's.
	if math.Abs(x-y) <= tolerance*max(min(math.Abs(x), math.Abs(y)), 1) && !math.IsInf(x-y, 0) {
		return 0
	}
	return cmp.Compare(x, y)
}

func parseFloat(text string) (float64, bool) {
	if text == "-nan" {
		return math.NaN(), true
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// Format spells rows as the SQL suite does: a line of CSV for each, but NULL for
// one that would be blank.
func Format(rows []Row, sorted bool) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		fields := make([]string, len(row))
		for j, field := range row {
			if field == "" || strings.ContainsAny(field, ",\"\r\n") {
				field = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
			}
			fields[j] = strings.TrimPrefix(field, Null)
		}
		lines[i] = cmp.Or(strings.Join(fields, ","), "NULL") + "\n"
	}
	if sorted {
		slices.Sort(lines)
	}
	return strings.Join(lines, "")
}
