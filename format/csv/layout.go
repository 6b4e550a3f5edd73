package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	// separators are tried in this order. Of two that split the rows equally
	// well, the comma loses to those that files with decimal commas use.
	separators = "\t;,|"
	// headRecords is how many records show a file's layout.
	headRecords = 200
	// maxTitleRecords is how far down a header is looked for.
	maxTitleRecords = 30
)

// layout is where a file's table is, and how it is laid out.
type layout struct {
	dialect
	spaced       bool // a space follows each separator
	names        []string
	header       string // as it stands in the file, or nothing
	headerFields int
	fields       int // in a usual row: more than names after a trailing separator
	skipped      int // lines above the header
	start        stream.Place
	mayBeOdd     [256]bool // the first bytes of blank rows and of a header with a byte order mark
}

// record is a line, or several where quotes join them, at the head of a file.
type record struct {
	row
	cells      []infer.Cell
	filled     int  // cells up to the last that is not blank
	afterBlank bool // a blank row stands above it
}

// head is the start of a file, split by one separator.
type head struct {
	splitter
	records []record
	usual   int // the commonest number of fields
	score   int // records that have about so many
}

// detectLayout fills f.layout.
func (f *File) detectLayout(account *memory.Account) error {
	skip := *cmp.Or(f.options.Skip, new(0))
	blocks, err := f.in.Blocks(stream.Place{Line: 1}, func(b *stream.Block) (int, error) {
		// The last record may be incomplete, and is left out.
		const fewestLines, mostBytes = 8, 4 << 20
		if lines := stream.CountLines(b.Text) - skip; lines < 2 || lines < fewestLines && len(b.Text) < mostBytes {
			return 0, nil
		}
		return len(b.Text), nil
	}, 1, account)
	if err != nil {
		return err
	}
	defer blocks.Close()
	b, err := blocks.Next()
	if err != nil {
		return err
	}
	if first := b.Text[:min(len(b.Text), 4)]; bytes.IndexByte(first, 0) >= 0 || string(first) == "PK\x03\x04" {
		return f.in.Fail("this is not UTF-8 text; save a spreadsheet as CSV, or name the encoding, as in --encoding utf-16le")
	}
	candidates := separators
	if f.options.Separator != 0 {
		candidates = string(f.options.Separator)
	} else if hint, ok := bytes.CutPrefix(b.Text, []byte("sep=")); ok && len(hint) > 1 && isLineEnd(hint[1]) {
		candidates, skip = string(hint[:1]), max(skip, 1)
	}
	skipLines(b, skip)
	h := &head{splitter: splitter{File: f, account: account}}
	defer h.Close()
	if !f.options.NoQuotes {
		f.quote = cmp.Or(f.options.Quote, '"')
	}
	best, bestScore := candidates[0], 0
	if len(candidates) > 1 && f.options.Format != "tsv" {
		best = ','
	}
	for _, separator := range []byte(candidates) {
		if err := h.read(b, separator); err != nil {
			return err
		}
		if h.usual > 1 && h.score > bestScore {
			best, bestScore = separator, h.score
		}
	}
	if err := h.read(b, best); err != nil {
		return err
	}
	if len(h.records) == 0 {
		if _, err := f.cut(b); err != nil || !b.Last {
			return cmp.Or(err, f.in.FailAt(b.Line, "no row ends in the first %d KiB; does a quote never close?", len(b.Text)>>10))
		}
		f.start = stream.Place{Offset: b.Offset + int64(len(b.Text)), Line: b.Line}
		return nil
	}
	return h.findTable()
}

func skipLines(b *stream.Block, lines int) {
	for ; lines > 0 && len(b.Text) > 0; lines-- {
		n := bytes.IndexAny(b.Text, "\r\n") + 1
		if bytes.HasPrefix(b.Text[n-1:], []byte("\r\n")) {
			n++
		}
		b.Text, b.Offset, b.Line = b.Text[n:], b.Offset+int64(n), b.Line+1
	}
}

// read splits the head by a separator.
func (h *head) read(b *stream.Block, separator byte) error {
	h.separator, h.records = separator, nil
	for i := range b.Masks {
		b.Masks[i] = b.Masks[i][:vector.MaskWords(len(b.Text))]
	}
	h.mark(b)
	if err := h.index(b); err != nil {
		return err
	}
	counts, r, afterBlank, cells := map[int]int{}, row{}, false, 0
	for _, end := range h.lines {
		for r = (row{r.last, r.last + 1}); h.ends[r.last] != end; r.last++ {
		}
		if h.isBlank(h.text(r)) {
			afterBlank = afterBlank || end == 0 || string(b.Text[end-1:end+1]) != "\r\n"
			continue
		}
		next := record{row: r, afterBlank: afterBlank}
		for column := range min(int(r.last-r.first), types.MaxColumns+1) {
			if next.cells = append(next.cells, h.cell(r, column)); h.value(next, column) != "" {
				next.filled = column + 1
			}
		}
		counts[len(next.cells)]++
		h.records, afterBlank, cells = append(h.records, next), false, cells+len(next.cells)
		if len(h.records) == headRecords || cells > 10*types.MaxColumns {
			break
		}
	}
	h.usual, h.score = 0, 0
	for fields, n := range counts {
		if cmp.Or(cmp.Compare(n, counts[h.usual]), cmp.Compare(fields, h.usual)) > 0 {
			h.usual = fields
		}
	}
	for _, r := range h.records {
		if len(r.cells) == h.usual || h.usual > 2 && len(r.cells) == h.usual-1 {
			h.score++
		}
	}
	return nil
}

func (h *head) value(r record, column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column].In(h.block.Text))
}

// kind is the type that a column has in some records, with all numbers as one
// type and all dates as another.
func (h *head) kind(records []record, column int) types.Type {
	var p infer.Profile
	observer := infer.Observer{Rules: h.rules}
	for _, r := range records {
		repeatsHeader := r.row != h.records[0].row && h.text(r.row) == h.text(h.records[0].row)
		if column < len(r.cells) && !repeatsHeader {
			observer.Add(&p, h.block, r.cells[column:column+1])
		}
	}
	switch t := p.Type(); {
	case t.IsNumber():
		return types.Float64
	case t.Kind == types.KindTimestamp:
		return types.Date
	default:
		return t
	}
}

// contrast counts the columns that are not text below a record, by what the
// record has in them: text, as a header would, or a value like theirs.
func (h *head) contrast(at int) (labels, alike int) {
	below := h.records[at+1:]
	if len(below) > 2 {
		below = below[:len(below)-1] // which may be a total
	}
	for column := range h.records[at].cells {
		own, theirs := h.kind(h.records[at:at+1], column), h.kind(below, column)
		switch {
		case own == types.Null || theirs == types.String:
		case own == types.String && theirs != types.Null:
			labels++
		case own != types.String && (own == theirs || len(below) == 0):
			alike++
		}
	}
	return labels, alike
}

// isLabels reports whether a record names every one of width columns, some of
// which are not text.
func (h *head) isLabels(at, width int) bool {
	for column := range width {
		if h.value(h.records[at], column) == "" {
			return false
		}
	}
	labels, alike := h.contrast(at)
	return labels > 0 && alike == 0
}

// titleRecords counts the records above the table.
func (h *head) titleRecords() (int, error) {
	width := 0
	for _, r := range h.records {
		if len(r.cells) == h.usual {
			width = max(width, r.filled)
		}
	}
	most := min((len(h.records)-1)/2, maxTitleRecords)
	title := 0
	for title < len(h.records) && len(h.records[title].cells) < width {
		title++
	}
	if title > most {
		return 0, nil
	}
	// A spreadsheet pads a title to the table's width, and a title may be as wide
	// as a narrow table. Then only a better header further down tells it.
	sparse := true
	for at := title + 1; at <= most && !h.isLabels(title, width); at++ {
		above, r := h.records[at-1], h.records[at]
		sparse = sparse && 2*h.blanks(above, width) >= width
		lone := sparse && above.filled == 1 && width > 1 && h.blanks(r, width) == 0 && h.isText(r)
		if lone || (sparse || r.afterBlank) && h.text(r.row) != h.text(h.records[title].row) && h.isLabels(at, width) {
			if top := h.records[title]; h.blanks(top, width) == 0 && h.isText(top) {
				return 0, h.in.FailAt(h.line(r.row), "both this row and line %d could be the header; use --skip %d or --skip %d",
					h.line(top.row), h.line(top.row)-1, h.line(r.row)-1)
			}
			return at, nil
		}
	}
	if title > 0 && !h.records[title].afterBlank && h.mayBeHeader(title-1, width) {
		above := h.records[title-1]
		if labels, _ := h.contrast(title); labels == 0 {
			return 0, h.in.FailAt(h.line(h.records[title].row), "the row has %d fields, and the line above it %d; if that line is a title, use --skip %d; "+
				"if it is the header, quote values that hold %s or name another --separator",
				h.usual, len(above.cells), h.line(h.records[title].row)-1, strconv.QuoteRune(rune(h.separator)))
		}
	}
	return title, nil
}

// mayBeHeader reports whether a short record could be the header of the wider
// ones below it, if their values had unquoted separators in them.
func (h *head) mayBeHeader(at, width int) bool {
	fields := len(h.records[at].cells)
	if fields > 1 {
		return 2*fields > width
	}
	isProse := at > 0 || strings.Contains(h.value(h.records[at], 0), " ")
	return width == 2 && (!isProse || strings.Contains(h.text(h.records[at+1].row), ", "))
}

func (h *head) blanks(r record, width int) (n int) {
	for column := range width {
		if h.value(r, column) == "" {
			n++
		}
	}
	return n
}

func (h *head) isText(r record) bool {
	for column := range r.filled {
		if h.kind([]record{r}, column) != types.String {
			return false
		}
	}
	return true
}

// checkHeader refuses a first row that may as well be data, and a second that
// may as well be more of the header.
func (h *head) checkHeader() error {
	if labels, alike := h.contrast(0); labels == 0 && alike > 0 {
		return h.in.FailAt(h.line(h.records[0].row), "the first row, %s, has numbers or dates like the rows of data; "+
			"use --header if it holds the names of the columns, or --header=false if it is data", infer.Excerpt(h.text(h.records[0].row)))
	}
	const fewestBelow = 3
	if len(h.records) < 2+fewestBelow || h.text(h.records[1].row) == h.text(h.records[0].row) {
		return nil
	}
	second := h.text(h.records[1].row)
	if labels, alike := h.contrast(1); alike == 0 && (labels > 1 || labels == 1 && h.hasUnit(h.records[1])) {
		return h.in.FailAt(h.line(h.records[1].row), "the row %s has text above columns of numbers or dates; "+
			"use --header=2 if it is more of the header, such as units, or --header if it is data", infer.Excerpt(second))
	}
	return nil
}

// hasUnit reports whether a record is mostly blank, or has a cell in brackets.
func (h *head) hasUnit(r record) bool {
	for column := range r.cells {
		if v := h.value(r, column); v != "" && strings.Contains("()[]", v[:1]+v[len(v)-1:]) {
			return true
		}
	}
	return 2*h.blanks(r, len(r.cells)) >= len(r.cells)
}

// findTable finds the header and the first row of data.
func (h *head) findTable() error {
	o := h.options
	if o.Skip == nil {
		title, err := h.titleRecords()
		if err != nil {
			return err
		}
		h.records = h.records[title:]
	}
	if o.HeaderRows == nil {
		if err := h.checkHeader(); err != nil {
			return err
		}
	}
	first, headerRows := h.records[0], min(*cmp.Or(o.HeaderRows, new(1)), len(h.records))
	if len(first.cells) > types.MaxColumns {
		return fault.New(fault.OverLimit, "%s has more than %d columns", h.in.Name, types.MaxColumns)
	}
	h.skipped = int(h.line(first.row) - 1)
	h.measure(first, h.records[headerRows:])
	start := int(h.ends[first.first] + 1)
	if headerRows > 0 {
		if h.header = strings.Clone(h.text(first.row)); !utf8.ValidString(h.header) {
			return infer.NotUTF8(h.line(first.row), "the header", h.header).In(h.in)
		}
		for column := range h.names {
			h.names[column] = strings.Clone(strings.TrimSpace(h.unquote(first.cells[column], new(vector.Heap))))
		}
		start = int(h.ends[h.records[headerRows-1].last] + 1)
		if bytes.HasPrefix(h.block.Text[start-1:], []byte("\r\n")) {
			start++
		}
	}
	h.start = stream.Place{Offset: h.block.Offset + int64(start), Line: h.block.LineAt(start)}
	if o.Names != nil && len(o.Names) != len(h.names) {
		return h.in.Fail("--names gives %d names for %d columns", len(o.Names), len(h.names))
	}
	copy(h.names, o.Names)
	makeUnique(h.names)
	for _, c := range []byte{h.separator, ' ', '\t', endOfFileMark, stream.ByteOrderMark[0]} {
		h.mayBeOdd[c] = true
	}
	return nil
}

// measure counts the columns, less those that only a trailing separator makes.
func (h *head) measure(first record, data []record) {
	width := max(first.filled, 1)
	h.headerFields, h.fields = len(first.cells), len(first.cells)
	for _, r := range data {
		width = max(width, min(r.filled, h.headerFields))
	}
	if *cmp.Or(h.options.HeaderRows, new(1)) == 0 {
		width = h.headerFields
	}
	// Rows may end in a separator that the header lacks, or the reverse.
	differs := func(r record) bool { return len(r.cells) != h.usual && h.text(r.row) != h.text(first.row) }
	if h.usual >= width && !slices.ContainsFunc(data[:max(len(data)-1, 0)], differs) && (len(data) > 1 || h.usual < h.fields) {
		h.fields = h.usual
	}
	h.names = make([]string, width)
	h.spaced = width > 1 && h.separator != '\t'
	for _, r := range h.records {
		for at := r.first + 1; at < r.first+uint32(r.filled); at++ {
			h.spaced = h.spaced && (h.block.Text[h.ends[at]+1] == ' ' || r.row != first.row && h.block.Text[h.ends[at]+1] == h.quote || h.ends[at]+1 == h.ends[at+1])
		}
	}
	h.spaced = h.spaced && first.filled > 1
}

// makeUnique replaces blank and repeated names with ones that no column has.
func makeUnique(names []string) {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range names {
		if name != "" && seen[name] == 0 {
			seen[name] = 1
			continue
		}
		if name == "" {
			name = fmt.Sprintf("column%d", i+1)
		}
		for names[i] = name; taken[names[i]]; seen[name]++ {
			names[i] = fmt.Sprintf("%s_%d", name, max(seen[name], 1))
		}
		taken[names[i]] = true
	}
}
