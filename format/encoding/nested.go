package encoding

import (
	"github.com/colpack/colpack/internal/vector"
)

// A list or map has its elements, in the order of its rows, as a child block
// unless there are none. A struct has a child block for each field.
//
//	| count of elements | offsets | elements |
//	| first field | second field | ... |

func (e *Encoder) list(w *writer, v *vector.Vector) {
	var rows []uint32
	ends := make([]int64, v.Len)
	for i, lane := range vector.Lanes[int64](v) {
		for at, end := vector.SplitRange(lane); at < end && !v.IsNull(i); at++ {
			rows = append(rows, uint32(at))
		}
		ends[i] = int64(len(rows))
	}
	body := w.begin(listScheme, 0)
	w.word(uint64(len(rows)))
	w.offsets(ends)
	if len(rows) > 0 {
		elements := vector.New(v.Type.Element())
		elements.Take(v.Children[0], rows)
		e.children[0].column(w, elements)
	}
	w.end(body)
}

func (e *Encoder) fields(w *writer, v *vector.Vector) {
	body := w.begin(structScheme, 0)
	for i, field := range v.Children {
		// What lies beneath a NULL struct could be anything.
		var reader vector.Reader
		masked := vector.New(field.Type)
		masked.Alias(reader.Flat(field))
		masked.KeepValid(v.Valid)
		e.children[i].column(w, masked)
	}
	w.end(body)
}

// field takes the block of the type's child i.
func (n *node) field(i, rows int) node {
	child := n.child(rows)
	child.shared = n.shared.children[i]
	return child
}

func (n *node) list() (offsets, elements node) {
	count := n.count()
	return n.child(n.rows), n.field(0, count)
}

func checkList(r *Reader, n node) (bounds, error) {
	offsets, elements := n.list()
	err := r.checkOffsets(offsets, elements.rows)
	if err == nil && elements.rows > 0 {
		_, err = r.children[0].checkColumn(elements)
	}
	return noBounds, err
}

func measureList(n node) (sum summary) {
	if len(n.shared.children) == 1 {
		offsets, elements := n.list()
		sum.addField(elements)
		_, _, lengths := offsets.deltaParts()
		const evenRatio = 16
		if lengths.packed().bounds().hi/evenRatio > int64(elements.rows/max(n.rows, 1)) {
			sum.unevenBytes = sum.fieldBytes
		}
	}
	return sum
}

func (sum *summary) addField(n node) {
	field, lanes := summarizeColumn(n), n.rows*laneBytes(n.shared.t)
	sum.valueBytes += lanes + field.valueBytes
	sum.scratchBytes += field.scratchBytes
	sum.fieldBytes += lanes + field.fieldBytes
	sum.unevenBytes += field.unevenBytes
}

func decodeList(r *Reader, n node, s selection) *vector.Vector {
	offsets, elements := n.list()
	starts, ends := r.extents(offsets, s)
	first, end := int(starts[0])&^63, int(ends[len(ends)-1])
	r.picked = r.picked.None(end - first)
	ranges, child := r.typed.MakeList(s.count)
	count := 0
	for i := range ranges {
		for at := starts[i]; at < ends[i]; at++ {
			r.picked.Set(int(at) - first)
		}
		length := int(ends[i] - starts[i])
		ranges[i], count = vector.Range(count, count+length), count+length
	}
	child.Alias(r.children[0].decodeColumn(elements, selectRows(first, end, r.picked)))
	return &r.typed
}

func checkStruct(r *Reader, n node) (bounds, error) {
	for i, child := range r.children {
		if _, err := child.checkColumn(n.field(i, n.rows)); err != nil {
			return noBounds, err
		}
	}
	return noBounds, nil
}

func measureStruct(n node) (sum summary) {
	for i := range n.shared.children {
		sum.addField(n.field(i, n.rows))
	}
	return sum
}

func decodeStruct(r *Reader, n node, s selection) *vector.Vector {
	for i, field := range r.typed.MakeStruct(s.count) {
		field.Alias(r.children[i].decodeColumn(n.field(i, n.rows), s))
	}
	return &r.typed
}
