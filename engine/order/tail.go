package order

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// tailEncoder spells the first unbounded term, and all after it, as bytes that
// compare as the terms do. Where a group's terms reach into the tail, the tail
// ends with the length of their part.
type tailEncoder struct {
	readers []vector.Reader
	flats   []*vector.Vector
	bytes   []byte
	ends    []int
	tails   []string
	leading []string
}

const groupLengthBytes = 4

func groupOf(tail string) string {
	return tail[:binary.LittleEndian.Uint32(vector.AsBytes(tail[len(tail)-groupLengthBytes:]))]
}

func (e *tailEncoder) groups() []string {
	e.leading = vector.Resize(e.leading, len(e.tails))
	for i, tail := range e.tails {
		e.leading[i] = groupOf(tail)
	}
	return e.leading
}

func (e *tailEncoder) encode(l *Layout, terms []*vector.Vector, words *rows.Packed) []string {
	e.readers, e.flats = vector.Resize(e.readers, len(l.spelled)), e.flats[:0]
	for i, t := range l.spelled {
		e.flats = append(e.flats, e.readers[i].Flat(terms[t]))
	}
	e.tails = vector.Resize(e.tails, words.Len)
	if l.tailIsText() {
		copy(e.tails, e.flats[0].Strings)
		for i := range e.flats[0].Valid.Zeros(words.Len) {
			e.tails[i] = ""
		}
		return e.tails
	}
	e.bytes, e.ends = e.bytes[:0], e.ends[:0]
	for row := range words.Len {
		e.bytes = e.appendRow(e.bytes, l, words.Words, row)
		e.ends = append(e.ends, len(e.bytes))
	}
	start := 0
	for row, end := range e.ends {
		e.tails[row], start = vector.AsString(e.bytes[start:end]), end
	}
	return e.tails
}

func (e *tailEncoder) appendRow(dst []byte, l *Layout, words [][]int64, row int) []byte {
	start, groupEnd := len(dst), 0
	for i, v := range e.flats {
		t, from := &l.terms[l.spelled[i]], len(dst)
		if !v.IsNull(row) {
			dst = appendValue(dst, v, row)
		}
		if t.Descending {
			for at := from; at < len(dst); at++ {
				dst[at] = ^dst[at]
			}
		}
		end := len(l.usedBits)
		if i+1 < len(l.spelled) {
			end = l.terms[l.spelled[i+1]].wordsBefore
		}
		if i+1 == l.groupSpelled {
			groupEnd = len(dst) + 8*(l.groupWords-t.wordsBefore)
		}
		for _, word := range words[t.wordsBefore:end] {
			dst = binary.BigEndian.AppendUint64(dst, uint64(word[row]))
		}
	}
	if l.groupSpelled > 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(groupEnd-start))
	}
	return dst
}

// The marks before the parts of a nested value.
const (
	endMark = iota
	valueMark
	nullMark
)

// appendValue spells a value that is not NULL, so that no spelling is the start
// of another.
func appendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch v.Form {
	case vector.Constant:
		row = 0
	case vector.Coded:
		v, row = v.Dict.Values, int(v.Lane(row))
	}
	switch v.Type.Class() {
	case types.Exact:
		n := ordinal(v.Type, v.Value(row).Int)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.Hi)), n.Lo)
	case types.Float:
		return binary.BigEndian.AppendUint64(dst, uint64(types.FloatKey(vector.Lanes[float64](v)[row])^math.MinInt64))
	case types.Text:
		return append(append(dst, strings.ReplaceAll(v.Strings[row], "\x00", "\x00\x01")...), 0, 0)
	case types.Repeated:
		for at, end := vector.SplitRange(v.Lane(row)); at < end; at++ {
			dst = appendPart(dst, v.Children[0], at)
		}
		return append(dst, endMark)
	}
	for _, child := range v.Children {
		dst = appendPart(dst, child, row)
	}
	return dst
}

func appendPart(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, nullMark)
	}
	return appendValue(append(dst, valueMark), v, row)
}
