package encoding

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Deltas are the differences between neighbours, for sorted keys and offsets.
// A checkpoint is the value before each group of 64 rows, so that decoding can
// start at any group. Sums wrap. The few deltas that
// would widen the frame, as where a key starts again, are patches.
//
//	| least value | greatest value | packed checkpoints | packed deltas | patches |
type delta struct {
	bounds
	checkpoints, deltas packed
	jumps               patches
}

const groupRows = 64

// deltaPlan is values as deltas, in a writer's memory.
type deltaPlan struct {
	bounds
	checkpoints, deltas           []int64
	checkpointsFrame, deltasFrame frame
	jumps                         patches
}

// planDelta takes a value to stand before the first, and the bounds of values.
func (w *writer) planDelta(before int64, values []int64, b bounds) deltaPlan {
	w.deltas = vector.Resize(w.deltas, len(values))
	w.deltas[0] = values[0] - before
	kernels.Sub(w.deltas[1:], values[1:], values[:len(values)-1])
	w.checkpoints = append(w.checkpoints[:0], before)
	for row := groupRows; row < len(values); row += groupRows {
		w.checkpoints = append(w.checkpoints, values[row-1])
	}
	return deltaPlan{b, w.checkpoints, w.deltas, frameOf(w.checkpoints), frameOf(w.deltas), patches{}}
}

func (p deltaPlan) nodeBytes() int {
	return 3*wordBytes + p.checkpointsFrame.nodeBytes(len(p.checkpoints)) + p.deltasFrame.nodeBytes(len(p.deltas)) + p.jumps.bytes()
}

func (w *writer) delta(p deltaPlan) {
	body := w.begin(deltaScheme, 0)
	w.word(uint64(p.lo))
	w.word(uint64(p.hi))
	w.packed(p.checkpoints, p.checkpointsFrame)
	w.packed(p.deltas, p.deltasFrame)
	w.patches(p.jumps)
	w.end(body)
}

func (n *node) deltaParts() (b bounds, checkpoints, deltas node) {
	return bounds{int64(n.word()), int64(n.word())}, n.child(vector.MaskWords(n.rows)), n.child(n.rows)
}

func (n *node) delta() delta {
	b, checkpoints, deltas := n.deltaParts()
	return delta{b, checkpoints.packed(), deltas.packed(), n.patches()}
}

func checkDelta(r *Reader, n node) (bounds, error) {
	parts := n
	_, checkpoints, deltas := parts.deltaParts()
	for _, part := range [...]node{checkpoints, deltas} {
		if _, err := r.check(part, 1<<packedScheme); err != nil {
			return noBounds, err
		}
	}
	d, found := n.delta(), noBounds
	if n.cut || n.rows == 0 {
		return damaged(cutShort)
	}
	if _, err := d.jumps.check(n.rows); err != nil {
		return noBounds, err
	}
	r.used = 0
	sums, stored := tempLanes[int64](r, min(n.rows, checkRows)+1), tempLanes[int64](r, checkRows/groupRows)
	sums[0] = d.checkpoints.at(0)
	for start := 0; start < n.rows; start += checkRows {
		sums = sums[:min(n.rows-start, checkRows)+1]
		addUp(sums, &d, start)
		stored = stored[:vector.MaskWords(len(sums)-1)]
		kernels.Affine(stored, unpackLanes(stored, d.checkpoints, start/groupRows), int64(d.checkpoints.step), d.checkpoints.origin())
		for group, checkpoint := range stored {
			if sums[group*groupRows] != checkpoint {
				return damaged("a checkpoint disagrees with its deltas")
			}
		}
		lo, hi := kernels.MinMax(sums[1:], nil)
		found, sums[0] = found.union(bounds{lo, hi}), sums[len(sums)-1]
	}
	if !found.within(d.lo, d.hi) || d.deltas.bits > 8*vector.WidthFor(d.lo, d.hi) {
		return damaged("deltas disagree with their bounds")
	}
	return found, nil
}

// checkRows is how many sums are checked at once, within the first cache.
const checkRows = 2048

// addUp sets sums[1:] to the values from row start on, given the one before
// them in sums[0].
func addUp[T kernels.Lane](sums []T, d *delta, start int) {
	deltas := &d.deltas
	lanes := unpackLanes(sums[1:], d.deltas, start)
	if deltas.step != 1 {
		kernels.Affine(lanes, lanes, T(deltas.step), 0)
	}
	jumps := d.jumps.within(selection{start: start, end: start + len(lanes)})
	for i, row := range jumps.rows {
		lanes[int(row)-start] = T(jumps.values[i] - deltas.origin())
	}
	kernels.PrefixSum(lanes, T(deltas.origin()), sums[0])
}

// runningSums gives, less origin, the value before row s.start and then that
// of every row of s's span. It skips long gaps in s.mask.
func runningSums[T kernels.Lane](r *Reader, d delta, s selection, origin int64) []T {
	const bridgedGroups = 4 // adding these up costs less than starting again
	sums, groups := tempLanes[T](r, s.span()+1), vector.MaskWords(s.span())
	for first := 0; first < groups; first++ {
		last := groups - 1
		if s.sparserThan(groupRows) {
			if s.mask[first] == 0 {
				continue
			}
			last = first
			for next := first + 1; next < groups && next <= last+bridgedGroups; next++ {
				if s.mask[next] != 0 {
					last = next
				}
			}
		}
		stretch := sums[first*groupRows : min((last+1)*groupRows+1, len(sums))]
		stretch[0] = T(d.checkpoints.at(s.start/groupRows+first) - origin)
		addUp(stretch, &d, s.start+first*groupRows)
		first = last
	}
	return sums
}

// keepSelected gives the lanes of s's span that s selects.
func keepSelected[T kernels.Lane](r *Reader, lanes []T, s selection) []T {
	if s.mask == nil {
		return lanes
	}
	kept := tempLanes[T](r, s.count+64)
	return kept[:kernels.Compress(kept, lanes, s.mask)]
}

func decodeDelta(r *Reader, n node, s selection) *vector.Vector {
	d := n.delta()
	switch vector.WidthFor(d.lo, d.hi) {
	case 1:
		return sumDeltas[uint8](r, d, s, d.lo)
	case 2:
		return sumDeltas[uint16](r, d, s, d.lo)
	case 4:
		return sumDeltas[uint32](r, d, s, d.lo)
	}
	return sumDeltas[int64](r, d, s, 0)
}

func sumDeltas[T kernels.Lane](r *Reader, d delta, s selection, base int64) *vector.Vector {
	v := r.temp(types.Int64)
	vector.Show(v, keepSelected(r, runningSums[T](r, d, s, base)[1:], s))
	v.Base = base
	v.Tighten()
	return v
}
