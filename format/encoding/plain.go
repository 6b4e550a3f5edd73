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
	t.bytes = append(t.bytes, s...)
	t.ends = append(t.ends, int64(len(t.bytes)))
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
