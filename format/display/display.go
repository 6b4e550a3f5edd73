// Package display writes rows for people to read: as an aligned table, or as Markdown.
package display

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/mattn/go-runewidth"
)

// The first rows decide how wide each column is, so that memory stays bounded. A wider cell is
// never cut, and only pushes the rest of its own row along.
const (
	measuredBytes = 1 << 20
	maxWidth      = 120
)

// Writer is a format.Writer.
type Writer struct {
	out      *bufio.Writer
	markdown bool
	schema   types.Schema
	widths   []int

	held      [][]string // the header and the first rows, until the widths are fixed
	heldBytes int
	started   bool
	rows      int64
}

// NewWriter starts a table on out.
func NewWriter(out io.Writer, schema types.Schema, markdown bool) *Writer {
	w := &Writer{out: bufio.NewWriter(out), markdown: markdown, schema: schema, widths: make([]int, len(schema))}
	header := make([]string, len(schema))
	for i, field := range schema {
		header[i] = w.escape(field.Name)
	}
	w.add(header)
	return w
}

// Write adds the rows of b.
func (w *Writer) Write(b *vector.Batch) error {
	for row := range b.Len {
		cells := make([]string, len(b.Columns))
		for i, column := range b.Columns {
			if cells[i] = "NULL"; !column.IsNull(row) {
				cells[i] = w.escape(column.Value(row).String())
			}
		}
		w.add(cells)
	}
	w.rows += int64(b.Len)
	return w.out.Flush()
}

// Commit ends the table.
func (w *Writer) Commit() error {
	w.start()
	switch {
	case w.markdown:
	case w.rows == 1:
		fmt.Fprintln(w.out, "(1 row)")
	default:
		fmt.Fprintf(w.out, "(%d rows)\n", w.rows)
	}
	return w.out.Flush()
}

// Close has nothing to free.
func (w *Writer) Close() error { return nil }

func (w *Writer) add(cells []string) {
	if w.started {
		w.line(cells)
		return
	}
	w.held = append(w.held, cells)
	for i, cell := range cells {
		const cellOverhead = 16
		w.widths[i] = min(max(w.widths[i], runewidth.StringWidth(cell)), maxWidth)
		w.heldBytes += len(cell) + cellOverhead
	}
	if w.heldBytes > measuredBytes {
		w.start()
	}
}

// start writes the header and the rows that were held back.
func (w *Writer) start() {
	if w.started {
		return
	}
	rule := make([]string, len(w.widths))
	for i := range rule {
		if w.markdown {
			w.widths[i] = max(w.widths[i], len("--:"))
		}
		if rule[i] = strings.Repeat("-", w.widths[i]); w.markdown && w.schema[i].Type.IsNumber() {
			rule[i] = rule[i][1:] + ":"
		}
	}
	w.line(w.held[0])
	w.line(rule)
	for _, cells := range w.held[1:] {
		w.line(cells)
	}
	w.started, w.held = true, nil
}

func (w *Writer) line(cells []string) {
	for i, cell := range cells {
		if w.schema[i].Type.IsNumber() {
			cells[i] = runewidth.FillLeft(cell, w.widths[i])
		} else if w.markdown || i < len(cells)-1 {
			cells[i] = runewidth.FillRight(cell, w.widths[i])
		}
	}
	if w.markdown {
		fmt.Fprintln(w.out, "|", strings.Join(cells, " | "), "|")
	} else {
		fmt.Fprintln(w.out, strings.Join(cells, "  "))
	}
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "`", "\\`", "*", `\*`, "&", `\&`, "~", `\~`)

func (w *Writer) escape(text string) string {
	if text = Escape(text); w.markdown {
		return markdownEscapes.Replace(text)
	}
	return text
}

// Escape spells out the characters that a terminal would obey rather than show.
func Escape(text string) string {
	isControl := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(text, isControl) && utf8.ValidString(text) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if isControl(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
