package encoding

// Offsets say where each row's bytes, tokens or elements end. They are a delta
// node that starts from 0 and has no patches, so what is packed is
// the rows' lengths.

func (w *writer) offsets(ends []int64) {
	w.delta(w.planDelta(0, ends, bounds{0, ends[len(ends)-1]}))
}

// checkOffsets validates offsets that must cover exactly total items.
func (r *Reader) checkOffsets(n node, total int) error {
	b, err := r.check(n, 1<<deltaScheme)
	if err != nil {
		return err
	}
	d := n.delta()
	if b.hi != int64(total) || d.checkpoints.at(0) != 0 || len(d.jumps.rows) > 0 || d.deltas.bits > 32 || !d.deltas.bounds().within(0, maxCount) {
		_, err = damaged("offsets do not match what they point into")
	}
	return err
}

// extents gives where each selected row starts and ends.
func (r *Reader) extents(offsets node, s selection) (starts, ends []uint32) {
	sums := runningSums[uint32](r, offsets.delta(), s, 0)
	return keepSelected(r, sums[:s.span()], s), keepSelected(r, sums[1:], s)
}
