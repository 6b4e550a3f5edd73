package encoding

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Plain strings lie end to end, and are shown in place:
//
//	| total bytes | offsets | bytes |
type plain struct {
	offsets node
	text    []byte
}

// texts is strings laid end to end.
type texts struct {
	bytes []byte
	ends  []int64
}

func (t *texts) extent(row int) (start, end int) {
	if row > 0 {
		start = int(t.ends[row-1])
	}
	return start, int(t.ends[row])
}

func (t *texts) at(row int) string {
	start, end := t.extent(row)
	return vector.AsString(t.bytes[start:end])
}

func (t *texts) add(s string) {
	t.grow(1, len(s))
	t.bytes = append(t.bytes, s...)
	t.ends = append(t.ends, int64(len(t.bytes)))
}

// grow makes room for more rows, and the bytes that a speller reads past them.
// It doubles, since append's smaller steps would touch five times the memory.
func (t *texts) grow(rows, bytes int) {
	if bytes += maxTokenBytes; len(t.bytes)+bytes > cap(t.bytes) {
		t.bytes = append(make([]byte, 0, len(t.bytes)+max(bytes, len(t.bytes))), t.bytes...)
	}
	if len(t.ends)+rows > cap(t.ends) {
		t.ends = append(make([]int64, 0, len(t.ends)+max(rows, len(t.ends))), t.ends...)
	}
}

// addAll adds values, but an empty text for each that valid, unless nil, leaves out.
func (t *texts) addAll(values []string, valid vector.Mask) {
	t.grow(len(values), 0)
	first, end := len(t.ends), int64(len(t.bytes))
	t.ends = t.ends[:first+len(values)]
	ends := t.ends[first:]
	for row, value := range values {
		if valid == nil || valid.Has(row) {
			end += int64(len(value))
		}
		ends[row] = end
	}
	at := int64(len(t.bytes))
	t.grow(0, int(end-at))
	t.bytes = t.bytes[:end]
	for row, value := range values {
		copy(t.bytes[at:ends[row]], value)
		at = ends[row]
	}
}

func (t *texts) truncate(rows int) {
	end := 0
	if rows > 0 {
		_, end = t.extent(rows - 1)
	}
	t.bytes, t.ends = t.bytes[:end], t.ends[:rows]
}

func (w *writer) plain(t *texts) {
	body := w.begin(plainScheme, 0)
	w.word(uint64(len(t.bytes)))
	w.offsets(t.ends)
	writeArray(&w.output, t.bytes)
	w.end(body)
}

func (n *node) plain() plain {
	total := n.count()
	return plain{n.child(n.rows), n.bytes(total)}
}

func checkPlain(r *Reader, n node) (bounds, error) {
	p := n.plain()
	if n.cut {
		return damaged(cutShort)
	}
	return noBounds, r.checkOffsets(p.offsets, len(p.text))
}

// measureText serves the schemes whose first word is the bytes of their text.
func measureText(n node) summary { return summary{valueBytes: n.count()} }

func decodePlain(r *Reader, n node, s selection) *vector.Vector {
	p, v := n.plain(), r.temp(types.String)
	starts, ends := r.extents(p.offsets, s)
	text, values := vector.AsString(p.text), v.MakeStrings(s.count)
	for i := range values {
		values[i] = text[starts[i]:ends[i]]
	}
	return v
}
