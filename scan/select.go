package scan

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

const (
	// A Live test that passes more of its rows than this costs more than it
	// saves. It rests for restChunks, still skipping zones, and is tried again.
	maxLivePassRate = 0.8
	restChunks      = 15
)

// runningTest is one worker's state of a test.
type runningTest struct {
	plannedTest
	scratch predicate.Scratch

	// seen and passed count rows, with older chunks fading.
	seen, passed float64
	resting      int

	unproven [chunk.MaxZones]bool // the zones of this chunk whose rows need it
	rank     float64
}

// refresh takes up a Live test's latest form, and reports whether there is one.
func (t *runningTest) refresh(column types.Type) bool {
	if t.live != nil {
		if test := t.live.Load(); test != t.test && test != nil {
			t.test, t.judge, t.resting = test, zonemap.NewJudge(test, column), min(t.resting, 1)
		}
	}
	return t.test != nil
}

// cost is the rough work of testing a row, where a byte compared in place is 1.
func (t *runningTest) cost(column types.Type, storedBytes float64) float64 {
	switch cost := 1 + storedBytes; {
	case column.Class() == types.Text:
		return cost * cost
	case t.test.Bloom != nil:
		return cost + 24
	case !t.test.IsRange():
		return cost + 4
	default:
		return cost
	}
}

// selectRows sets r.mask and r.counts to the rows of the chunk that are not
// deleted and pass the tests, and gives their number.
func (r *chunkReader) selectRows(deleted *dataset.DeletedRows) (int, error) {
	r.counts = r.counts[:0]
	for start := 0; start < r.rows; start += chunk.ZoneRows {
		r.counts = append(r.counts, min(r.rows-start, chunk.ZoneRows))
	}
	r.order = r.order[:0]
	for i := range r.tests {
		if t := &r.tests[i]; t.refresh(r.plan.types[t.slot]) && !r.judge(t) {
			return 0, nil
		}
	}
	r.mask = r.mask.All(r.rows)
	if deleted != nil && deleted.Exclude(r.chunk, r.mask) {
		for zone, count := range r.counts {
			r.counts[zone] = min(count, r.zoneMask(zone, zone+1).Count())
		}
	}
	survivors := 0
	for zone, count := range r.counts {
		if survivors += count; count == 0 {
			clear(r.zoneMask(zone, zone+1))
		}
	}
	slices.SortFunc(r.order, func(a, b *runningTest) int { return cmp.Compare(a.rank, b.rank) })
	for _, t := range r.order {
		rejected, err := r.run(t)
		if survivors -= rejected; survivors == 0 || err != nil {
			return 0, err
		}
	}
	return survivors, nil
}

// judge holds t against the chunk's zone maps. It empties the zones that fail,
// adds t to r.order if rows are left to test, and reports whether any may pass.
func (r *chunkReader) judge(t *runningTest) bool {
	stored := r.columns[t.slot].stored
	verdict := zonemap.Unproven
	if r.prunes {
		extent := stored.chunkExtent(r.chunk)
		verdict = t.judge.Verdict(&extent)
	}
	if verdict != zonemap.Unproven {
		return verdict == zonemap.AllPass
	}
	for zone := range r.counts {
		if r.prunes {
			extent := stored.widen(stored.index.Zone(r.chunk, zone))
			verdict = t.judge.Verdict(&extent)
		}
		if t.unproven[zone] = verdict == zonemap.Unproven; verdict == zonemap.NonePass {
			r.counts[zone] = 0
		}
	}
	if t.resting > 0 {
		t.resting--
		return true
	}
	storedBytes := 0
	if stored.index != nil {
		storedBytes = stored.index.BlockBytes(r.chunk)
	}
	// The best test to run next has the least cost for each row it rejects.
	rejectRate := (t.seen - t.passed + 1) / (t.seen + 2)
	t.rank = t.cost(r.plan.types[t.slot], float64(storedBytes)/float64(r.rows)) / rejectRate
	r.order = append(r.order, t)
	return true
}

// run applies t to each stretch of zones that needs it, and gives the number of
// rows that it rejects.
func (r *chunkReader) run(t *runningTest) (rejected int, err error) {
	column, seen := &r.columns[t.slot], 0
	for first := 0; first < len(r.counts); first++ {
		end := first
		for end < len(r.counts) && t.unproven[end] && r.counts[end] > 0 {
			end++
		}
		if end == first {
			continue
		}
		if err := column.load(r.chunk); err != nil {
			return 0, err
		}
		column.test(t.test, &t.scratch, first*chunk.ZoneRows, min(end*chunk.ZoneRows, r.rows), r.zoneMask(first, end))
		for ; first < end; first++ {
			before := r.counts[first]
			r.counts[first] = r.zoneMask(first, first+1).Count()
			seen, rejected = seen+before, rejected+before-r.counts[first]
		}
	}
	t.seen, t.passed = t.seen/2+float64(seen), t.passed/2+float64(seen-rejected)
	if t.live != nil && seen > 0 && t.passed > maxLivePassRate*t.seen {
		t.resting = restChunks
	}
	return rejected, nil
}
