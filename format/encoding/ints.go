package encoding

// ints writes values, of which there is at least one. Packed integers decode
// and filter fastest, so another scheme has to be clearly smaller.
func (w *writer) ints(values []int64) {
	f := frameOf(values)
	if f.bits == 0 {
		w.packed(values, f)
		return
	}
	first := len(w.out)
	if runs := w.planRuns(values, f); runs != nil {
		w.runs(runs)
		if w.clearlySmaller(len(w.out)-first, runsHandicap(len(values), len(runs))*w.sequenceBytes(values, f)/100) {
			return
		}
		w.out = w.out[:first]
	}
	if plan, ok := w.betterAsDeltas(values, f); ok {
		w.delta(plan)
	} else if !w.patchedInts(values, f) {
		w.packed(values, f)
	}
}

// sequence writes values as packed integers or as deltas.
func (w *writer) sequence(values []int64) {
	f := frameOf(values)
	if plan, ok := w.betterAsDeltas(values, f); ok {
		w.delta(plan)
	} else {
		w.packed(values, f)
	}
}

func (w *writer) sequenceBytes(values []int64, f frame) int {
	if plan, ok := w.betterAsDeltas(values, f); ok {
		return plan.nodeBytes()
	}
	return f.nodeBytes(len(values))
}

func (w *writer) betterAsDeltas(values []int64, f frame) (deltaPlan, bool) {
	// The first rows show at little cost that most blocks are not in order.
	const glanceRows = 256
	if len(values) < 2 {
		return deltaPlan{}, false
	}
	// The first delta repeats the second, so as not to widen the frame.
	before := values[0] - (values[1] - values[0])
	if w.planDelta(before, values[:min(len(values), glanceRows)], noBounds).deltasFrame.bits >= f.bits {
		return deltaPlan{}, false
	}
	plan := w.planDelta(before, values, f.bounds())
	return plan, plan.deltasFrame.bits < f.bits && w.clearlySmaller(plan.nodeBytes(), f.nodeBytes(len(values)))
}
