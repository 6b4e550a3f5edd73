package encoding

// ints writes values, of which there is at least one. Packed integers decode
// and filter fastest, so another scheme has to be clearly smaller.
func (w *writer) ints(values []int64) {
	f := frameOf(values)
	if f.bits == 0 {
		w.packed(values, f)
		return
	}
	// Each candidate is written after the best so far, and replaces it or goes.
	first, best := len(w.out), f.nodeBytes(len(values))
	for _, write := range intWriters() {
		second := len(w.out)
		write(w, values, f)
		if size := len(w.out) - second; size > 0 && w.clearlySmaller(size, best) {
			w.replace(first, second)
			best = size
		} else {
			w.out = w.out[:second]
		}
	}
	if len(w.out) == first {
		w.packed(values, f)
	}
}

// sequence writes values as packed integers or as deltas.
func (w *writer) sequence(values []int64) {
	f, first := frameOf(values), len(w.out)
	if w.deltaInts(values, f); len(w.out) == first {
		w.packed(values, f)
	}
}

// deltaInts writes values if they are clearly smaller as deltas than packed in f.
func (w *writer) deltaInts(values []int64, f frame) {
	// Two glances show at little cost that most blocks are not in order.
	const glanceRows = 64
	if len(values) < 2*glanceRows {
		return
	}
	ordered := func(at int) bool {
		return w.planDelta(values[at], values[at+1:at+glanceRows], noBounds).deltasFrame.bits < f.bits
	}
	if !ordered(0) && !ordered(len(values)/2) {
		return
	}
	// The first delta repeats the second, so as not to widen the frame.
	plan := w.planDelta(values[0]-(values[1]-values[0]), values, f.bounds())
	if inner, ok := w.splitOutliers(plan.deltas, plan.deltasFrame); ok {
		plan.deltas, plan.deltasFrame, plan.jumps = w.inliers, inner, w.outliers
	}
	if plan.deltasFrame.bits < f.bits && w.clearlySmaller(plan.nodeBytes(), f.nodeBytes(len(values))) {
		w.delta(plan)
	}
}
