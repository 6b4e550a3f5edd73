package csv

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// speller spells rows. It is shared by goroutines, and never changes.
type speller struct {
	alone     bool // there is one column
	separator byte
	special   [256]bool // bytes that put a field in quotes
	header    string
}

// NewWriter writes CSV, or TSV if that is o.Format.
func NewWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (format.Writer, error) {
	s := &speller{separator: ','}
	if o.Format == "tsv" {
		s.separator = '\t'
	}
	special := "\"\r\n" + string(s.separator)
	if s.alone = len(schema) == 1; s.alone {
		special += separators // or a reader could take them for the file's
	}
	for _, c := range []byte(special) {
		s.special[c] = true
	}
	layout := stream.Layout{Spell: s.spell}
	if !o.NoHeader && len(schema) > 0 {
		var head []byte
		for _, f := range schema {
			head = append(s.appendText(head, f.Name), s.separator)
		}
		s.header = string(head[:len(head)-1])
		layout.Head = s.header + "\n"
	}
	return stream.NewWriter(out, schema, layout, o)
}

func (s *speller) spell(dst []byte, b *vector.Batch, _ bool) []byte {
	if len(b.Columns) == 0 {
		return dst
	}
	spells := make([]stream.Spell, len(b.Columns))
	for i, v := range b.Columns {
		spells[i] = s.column(v)
	}
	for row := range b.Len {
		start := len(dst)
		for i, v := range b.Columns {
			if v.Valid == nil || v.Valid.Has(row) {
				dst = spells[i](dst, row)
			}
			dst = append(dst, s.separator)
		}
		// A row that spells the header would be read as a repeat of it.
		if line := dst[start : len(dst)-1]; s.header != "" && string(line) == s.header && line[0] != '"' {
			first, _, _ := strings.Cut(s.header, string(s.separator))
			dst = append(append(appendQuoted(dst[:start], first), s.header[len(first):]...), s.separator)
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

func (s *speller) column(v *vector.Vector) stream.Spell {
	if v.Type.Kind == types.KindString {
		return func(dst []byte, row int) []byte { return s.appendText(dst, v.Strings[row]) }
	}
	plain := stream.Plain(v)
	if kind := v.Type.Kind; kind != types.KindBinary && kind != types.KindCategorical && !v.Type.IsNested() {
		return plain
	}
	var text []byte
	return func(dst []byte, row int) []byte {
		text = plain(text[:0], row)
		return s.appendText(dst, vector.AsString(text))
	}
}

func (s *speller) appendText(dst []byte, text string) []byte {
	for _, c := range []byte(text[s.plainBytes(text):]) {
		if s.special[c] {
			return appendQuoted(dst, text)
		}
	}
	if text == "" {
		return append(dst, `""`...)
	}
	return append(dst, text...)
}

// plainBytes counts some bytes at the start of text that need no quotes, eight at a time.
func (s *speller) plainBytes(text string) (n int) {
	const each = 0x0101010101010101
	if len(text) < 8 || s.alone {
		return 0
	}
	below := func(word, limit uint64) uint64 { return (word - limit*each) &^ word }
	for n < len(text) {
		at := min(n, len(text)-8)
		word := binary.LittleEndian.Uint64(vector.AsBytes(text[at:]))
		if (below(word, '\r'+1)|below(word^'"'*each, 1)|below(word^uint64(s.separator)*each, 1))&(0x80*each) != 0 {
			break
		}
		n = at + 8
	}
	return n
}

func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for part := range strings.SplitAfterSeq(text, `"`) {
		dst = append(append(dst, part...), '"')
	}
	return dst
}
