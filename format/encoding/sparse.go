package encoding

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Sparse integers mostly have one usual value, in a node of at most MaxRows
// rows. A bit is set for each other row. The values are those rows', and then
// the usual one.
//
//	| count of values | bitmap | packed values |
type sparse struct {
	unusual vector.Mask
	values  node
}

// majority gives the value that over half of a sample has, if one does.
func majority(values []int64) (leader int64, ok bool) {
	const sampleRows = 128
	lead, votes := 0, 0
	for i := range sampleRows {
		if lead == 0 {
			leader = values[i*len(values)/sampleRows]
		}
		if lead--; values[i*len(values)/sampleRows] == leader {
			lead += 2
		}
	}
	for i := range sampleRows {
		if values[i*len(values)/sampleRows] == leader {
			votes++
		}
	}
	return leader, 2*votes > sampleRows
}

// sparseInts writes values if most are the same.
func (w *writer) sparseInts(values []int64, f frame) {
	usual, ok := majority(values)
	if !ok || len(values) > MaxRows {
		return
	}
	w.changes = w.changes.All(len(values))
	kernels.InRange(w.changes, values, usual, usual)
	w.changes.Invert(len(values))
	// Spreading values out is slow, so it has to save a byte a row.
	if !w.max && (len(values)-w.changes.Count())*f.bits < 9*len(values) {
		return
	}
	w.inliers = vector.Resize(w.inliers, len(values))
	w.inliers = append(w.inliers[:kernels.Compress(w.inliers, values, w.changes)], usual)
	body := w.begin(sparseScheme, 0)
	w.word(uint64(len(w.inliers)))
	writeArray(&w.output, w.changes)
	w.packed(w.inliers, f)
	w.end(body)
}

func (n *node) sparse() sparse {
	count := n.count()
	return sparse{n.mask(), n.child(count)}
}

func checkSparse(r *Reader, n node) (bounds, error) {
	p := n.sparse()
	if p.unusual.Count() != p.values.rows-1 {
		return damaged("a bitmap does not match its values")
	}
	return r.check(p.values, 1<<packedScheme)
}

func decodeSparse(r *Reader, n node, s selection) *vector.Vector {
	p, v := n.sparse(), r.temp(types.Int64)
	unusual := r.sliceMask(p.unusual, s)
	first, count := p.unusual[:s.start/64].Count(), unusual.Count()
	stored := p.values
	usual := stored.packed().at(p.values.rows - 1)
	if count == 0 {
		setConstant(v, usual, s.count)
		return v
	}
	values := r.flat(r.decode(p.values, selectRows(first&^63, first+count, nil)))
	switch usual -= values.Base; values.Width {
	case 1:
		spread(r, v, vector.Lanes[uint8](values)[first%64:], uint8(usual), unusual, s)
	case 2:
		spread(r, v, vector.Lanes[uint16](values)[first%64:], uint16(usual), unusual, s)
	case 4:
		spread(r, v, vector.Lanes[uint32](values)[first%64:], uint32(usual), unusual, s)
	default:
		spread(r, v, vector.Lanes[int64](values)[first%64:], usual, unusual, s)
	}
	v.SetRange(values.Base, values.Min, values.Max)
	return v
}

func spread[T kernels.Lane](r *Reader, v *vector.Vector, values []T, usual T, unusual vector.Mask, s selection) {
	lanes := tempLanes[T](r, s.span())
	kernels.Fill(lanes, usual)
	for i, row := range r.indexes(selection{mask: unusual, count: len(values)}) {
		lanes[row] = values[i]
	}
	vector.Show(v, keepSelected(r, lanes, s))
}
