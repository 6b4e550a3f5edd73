package scan

import (
	"math/bits"

	"github.com/colpack/colpack/internal/vector"
)

// filter takes the rows that fail the filters out of w. The columns that it
// decodes stay in step with w for as long as they are needed.
func (r *chunkReader) filter(w *window) error {
	for i, slots := range r.plan.filters {
		r.passes = r.passes.All(w.count)
		if err := r.request.Filters[i].Select(r.worker, r.decode(w, slots), r.passes); err != nil {
			return err
		}
		count := r.passes.Count()
		if count == w.count {
			continue
		}
		if w.count = count; count == 0 {
			clear(w.mask)
			return nil
		}
		deposit(w.mask, r.passes)
		for slot := range r.columns {
			if c := &r.columns[slot]; c.window != nil && r.plan.lastUse[slot] > i {
				c.narrow(r.passes, count)
			}
		}
	}
	return nil
}

// filterChunk takes the rows that fail the filters out of the chunk's mask, and
// gives the number that are left.
func (r *chunkReader) filterChunk() (survivors int, err error) {
	limit, err := r.load(func(lastUse int) bool { return 0 <= lastUse && lastUse < len(r.plan.filters) })
	if err != nil {
		return 0, err
	}
	r.kept = r.kept.None(r.rows)
	err = r.eachWindow(limit, func(w window) error {
		err := r.filter(&w)
		r.kept[w.start/64:].Or(w.mask)
		return err
	})
	if err != nil {
		return 0, err
	}
	r.mask, r.kept = r.kept, r.mask
	for zone := range r.counts {
		r.counts[zone] = r.zoneMask(zone, zone+1).Count()
		survivors += r.counts[zone]
	}
	return survivors, nil
}

// deposit keeps the nth set bit of mask only if bit n of passes is set.
func deposit(mask, passes vector.Mask) {
	at := 0
	for i, word := range mask {
		if word == 0 {
			continue
		}
		source := passes[at/64] >> (at % 64)
		if next := at/64 + 1; next < len(passes) {
			source |= passes[next] << (64 - at%64)
		}
		at += bits.OnesCount64(word)
		if word == ^uint64(0) {
			mask[i] = source
			continue
		}
		var kept uint64
		for ; word != 0; word &= word - 1 {
			kept |= word & -word & -(source & 1)
			source >>= 1
		}
		mask[i] = kept
	}
}
