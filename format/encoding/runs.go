package encoding

import (
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Runs are stretches of equal integers, in a node of at most MaxRows rows:
//
//	| count | last row of each run, u16 | packed or delta values |
type runs struct {
	lasts  []uint16
	values node
}

// runs writes values if there are few enough runs to stand a chance.
func (w *writer) runs(values []int64, f frame) {
	if len(values) > MaxRows {
		return
	}
	w.changes = w.changes.None(len(values))
	kernels.Changes(w.changes, values)
	if count := w.changes.Count() + 1; 2*count > len(values) || 16*count > f.bits*len(values) {
		return
	}
	w.runValues, w.runLasts = append(w.runValues[:0], values[0]), w.runLasts[:0]
	for row := range w.changes.Ones() {
		w.runValues, w.runLasts = append(w.runValues, values[row]), append(w.runLasts, uint16(row-1))
	}
	w.runLasts = append(w.runLasts, uint16(len(values)-1))
	body := w.begin(runsScheme, 0)
	w.word(uint64(len(w.runValues)))
	writeArray(&w.output, w.runLasts)
	w.sequence(w.runValues)
	w.end(body)
}

func (n *node) runs() runs {
	count := n.count()
	return runs{vector.Cast[uint16](n.bytes(2 * count)), n.child(count)}
}

func checkRuns(r *Reader, n node) (bounds, error) {
	u, previous := n.runs(), -1
	for _, last := range u.lasts {
		if int(last) <= previous {
			return damaged("runs are out of order")
		}
		previous = int(last)
	}
	if previous != n.rows-1 {
		return damaged("runs do not cover their rows")
	}
	return r.check(u.values, sequenceSchemes)
}

func decodeRuns(r *Reader, n node, s selection) *vector.Vector {
	u := n.runs()
	first, _ := slices.BinarySearch(u.lasts, uint16(s.start))
	last, _ := slices.BinarySearch(u.lasts, uint16(s.end-1))
	aligned := first &^ 63
	decoded := r.flat(r.decode(u.values, selectRows(aligned, last+1, nil)))
	values, v := r.temp(types.Int64), r.temp(types.Int64)
	if first == last {
		setConstant(v, decoded.Lane(first-aligned), s.count)
		return v
	}
	values.Slice(decoded, first-aligned, decoded.Len)
	values.Tighten()
	switch lasts := u.lasts[first : last+1]; values.Width {
	case 1:
		expandRuns[uint8](r, v, values, lasts, s)
	case 2:
		expandRuns[uint16](r, v, values, lasts, s)
	case 4:
		expandRuns[uint32](r, v, values, lasts, s)
	default:
		expandRuns[int64](r, v, values, lasts, s)
	}
	v.SetRange(values.Base, values.Min, values.Max)
	return v
}

func expandRuns[T kernels.Lane](r *Reader, v, runValues *vector.Vector, lasts []uint16, s selection) {
	values := vector.Lanes[T](runValues)[:len(lasts)]
	if s.sparserThan(16) {
		lanes, run := vector.Make[T](v, s.count), 0
		for i, row := range r.indexes(s) {
			for int(lasts[run]) < s.start+int(row) {
				run++
			}
			lanes[i] = values[run]
		}
		return
	}
	// A run starts with a step from the one before: no branch on its length.
	lanes := tempLanes[T](r, s.span())
	clear(lanes)
	for run, last := range lasts[:len(lasts)-1] {
		lanes[int(last)+1-s.start] = values[run+1] - values[run]
	}
	kernels.PrefixSum(lanes, 0, values[0])
	vector.Show(v, keepSelected(r, lanes, s))
}
