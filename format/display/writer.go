// Package display writes rows for people to read: as an aligned table, or as Markdown.
package display

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"
)

// The first rows decide how wide each column is, so that memory stays bounded. A wider cell that
// may not be cut pushes the rest of its own row along.
const (
	measuredBytes = 1 << 20
	maxPadding    = 120
)

// style is a terminal's code for a brightness.
type style string

const (
	plain style = ""
	bold  style = "\x1b[1m"
	faint style = "\x1b[2m"
	reset       = "\x1b[0m"
)

type cell struct {
	text  string
	style style
}

// Writer is a format.Writer.
type Writer struct {
	out      *bufio.Writer
	markdown bool
	screen   Screen
	schema   types.Schema
	columns  []column

	held      [][]cell // the header and the first rows, until the widths are fixed
	heldBytes int
	started   bool
	last      [][]cell // the latest of the rows past the first half of screen.MaxRows
	rows      int64
}

// NewWriter starts a table on out, which may be a *Terminal.
func NewWriter(out io.Writer, schema types.Schema, markdown bool) *Writer {
	w := &Writer{markdown: markdown, schema: schema}
	if terminal, ok := out.(*Terminal); ok && !markdown {
		out, w.screen = terminal.Out, terminal.Screen
	}
	w.out = bufio.NewWriter(out)
	var names, typeNames []cell
	for i, field := range schema {
		t := field.Type
		name, typeName := cell{w.spell(field.Name), bold}, cell{w.spell(t.String()), faint}
		if markdown {
			typeName.text = "--:" // the shortest rule
		}
		names, typeNames = append(names, name), append(typeNames, typeName)
		w.columns = append(w.columns, column{
			index: i, isNumber: t.IsNumber(), mayCut: t.Class() == types.Text || t.IsNested(),
			headerWidth: max(runewidth.StringWidth(name.text), runewidth.StringWidth(typeName.text)),
		})
	}
	w.held = [][]cell{names, typeNames}
	return w
}

// Write adds the rows of b.
func (w *Writer) Write(b *vector.Batch) error {
	first, last := int64(math.MaxInt64), w.screen.MaxRows/2
	if w.screen.MaxRows > 0 {
		first = int64(w.screen.MaxRows - last)
	}
	row := 0
	for ; row < b.Len && w.rows+int64(row) < first; row++ {
		w.add(w.cells(b, row))
	}
	for row = max(row, b.Len-last); row < b.Len; row++ {
		w.last = append(w.last, w.cells(b, row))
	}
	w.last = w.last[max(len(w.last)-last, 0):]
	w.rows += int64(b.Len)
	return w.out.Flush()
}

func (w *Writer) cells(b *vector.Batch, row int) []cell {
	cells := make([]cell, len(b.Columns))
	for i, column := range b.Columns {
		if column.IsNull(row) {
			cells[i] = cell{"NULL", faint}
		} else if cells[i].text = w.spell(column.Value(row).String()); cells[i].text == "NULL" {
			cells[i].text = `"NULL"`
		}
	}
	return cells
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "`", "\\`", "*", `\*`, "&", `\&`, "~", `\~`)

// spell makes text safe to show. Of a long one, it keeps only enough to overflow the screen.
func (w *Writer) spell(text string) string {
	const bytesPerColumn = 16
	if most := (w.screen.Width + leastTextWidth) * bytesPerColumn; w.screen.Width > 0 && len(text) > most {
		text = text[:most] + ellipsis
	}
	if text = Escape(text); w.markdown {
		return markdownEscapes.Replace(text)
	}
	return text
}

// Commit ends the table.
func (w *Writer) Commit() error {
	var cuts []string
	if most := int64(w.screen.MaxRows); most > 0 && w.rows > most {
		cuts = append(cuts, humanize.Comma(most)+" shown")
		w.add(slices.Repeat([]cell{{"⋮", faint}}, len(w.schema)))
	}
	for _, cells := range w.last {
		w.add(cells)
	}
	w.start()
	if w.markdown {
		return w.out.Flush()
	}
	count := strings.Join(append([]string{humanize.Comma(w.rows) + " " + english.PluralWord(int(min(w.rows, 2)), "row", "")}, cuts...), ", ")
	if slices.ContainsFunc(w.columns, func(c column) bool { return c.index == leftOut }) {
		count += fmt.Sprintf("; %d columns, %d shown", len(w.schema), len(w.columns)-1)
	}
	fmt.Fprintln(w.out, w.paint(cell{"(" + count + ")", faint}))
	return w.out.Flush()
}

// Close has nothing to free.
func (w *Writer) Close() error { return nil }

func (w *Writer) add(cells []cell) {
	if w.started {
		w.line(cells, false)
		return
	}
	w.held = append(w.held, cells)
	for i, cell := range cells {
		const cellOverhead = 32
		w.columns[i].valueWidth = max(w.columns[i].valueWidth, runewidth.StringWidth(cell.text))
		w.heldBytes += len(cell.text) + cellOverhead
	}
	if w.heldBytes > measuredBytes {
		w.start()
	}
}

// start fixes the widths, and writes the header and the rows that were held back.
func (w *Writer) start() {
	if w.started {
		return
	}
	for i, c := range w.columns {
		w.columns[i].width = min(c.fullWidth(), maxPadding)
	}
	if w.screen.Width > 0 {
		w.columns = fit(w.columns, w.screen.Width)
	}
	w.line(w.held[0], true)
	if !w.markdown {
		w.line(w.held[1], true)
	}
	w.line(w.rule(), true)
	for _, cells := range w.held[2:] {
		w.line(cells, false)
	}
	w.started, w.held = true, nil
}

func (w *Writer) rule() []cell {
	rule := make([]cell, len(w.schema))
	for _, c := range w.columns {
		switch {
		case c.index == leftOut:
		case !w.markdown:
			rule[c.index] = cell{strings.Repeat("─", c.width), faint}
		case c.isNumber:
			rule[c.index].text = strings.Repeat("-", c.width-1) + ":"
		default:
			rule[c.index].text = strings.Repeat("-", c.width)
		}
	}
	return rule
}

func (w *Writer) line(cells []cell, isHeader bool) {
	texts := make([]string, len(w.columns))
	for i, c := range w.columns {
		shown := cell{ellipsis, faint}
		if c.index != leftOut {
			shown = cells[c.index]
		}
		if w.screen.Width > 0 && (isHeader || c.mayCut) {
			shown.text = runewidth.Truncate(shown.text, c.width, ellipsis)
		}
		padding := strings.Repeat(" ", max(c.width-runewidth.StringWidth(shown.text), 0))
		if texts[i] = w.paint(shown); c.isNumber {
			texts[i] = padding + texts[i]
		} else if w.markdown || i < len(texts)-1 {
			texts[i] += padding
		}
	}
	if w.markdown {
		fmt.Fprintln(w.out, "|", strings.Join(texts, " | "), "|")
	} else {
		fmt.Fprintln(w.out, strings.Join(texts, gap))
	}
}

func (w *Writer) paint(c cell) string {
	if !w.screen.Color || c.style == plain {
		return c.text
	}
	return string(c.style) + c.text + reset
}
