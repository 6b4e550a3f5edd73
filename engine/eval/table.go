package eval

import (
	"math"
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// table holds a call's result for every value that its one varying argument
// can take: each entry of a dictionary, or each number in a narrow range.
type table struct {
	call *call
	arg  int

	tally    tally
	results  *vector.Dictionary // nil until worked out
	failed   vector.Mask        // a bit for each entry, or empty
	bytes    int                // of results
	tooLarge bool               // the results would be

	// A table of a range is one of a made-up dictionary of its numbers.
	numbers *vector.Dictionary
	lo, hi  int64
	credit  int // rows seen since numbers was made

	steps, codes, coded vector.Vector
	reader              vector.Reader
}

const (
	maxTableBytes = 4 << 20
	maxTableSpan  = 1 << 16
	fillRows      = 1024 // between checks of the size
)

// lookUp gives the call's results, or nil if a table is not worth having.
func (t *table) lookUp(want vector.Mask) *vector.Vector {
	c := t.call
	v := c.values[t.arg]
	if v.Valid != nil && c.function.SeesNulls {
		return nil
	}
	if v.Form == vector.Flat {
		if v = t.encode(v, want); v == nil {
			return nil
		}
	}
	if t.tally.add(v.Dict, want) {
		c.pass.meter.tableBytes -= t.bytes
		t.results, t.bytes, t.tooLarge = nil, 0, false
	}
	if t.results == nil && (t.tooLarge || v.Dict != t.numbers && !t.tally.pays() || !t.fill(v.Dict.Values)) {
		return nil
	}
	if len(t.failed) > 0 {
		failed := c.scratch(0, want)
		failed.And(v.Valid)
		v.InBitmap(failed, 0, t.failed)
		c.failed.add(failed)
	}
	t.coded.Type = c.Type
	t.coded.Alias(v)
	t.coded.Encode(t.results)
	if c.Type.Class() == types.Text || c.Type == types.Bool {
		return &t.coded
	}
	// Whoever reads numbers wants them flat.
	out := c.vector()
	out.Flatten(&t.coded)
	return out
}

// encode shows a flat vector as codes into t.numbers, or gives nil.
func (t *table) encode(v *vector.Vector, want vector.Mask) *vector.Vector {
	if !t.call.function.Costly || v.Type.Class() != types.Exact || v.Width > 8 {
		return nil
	}
	step := max(t.call.function.Step, 1)
	if step > 1 {
		if v = t.inSteps(v, step); v == nil {
			return nil
		}
	}
	if uint64(v.Max-v.Min) >= maxTableSpan {
		return nil
	}
	t.credit += want.Count()
	if t.numbers == nil || v.Min < t.lo || v.Max > t.hi {
		lo, hi := v.Min, v.Max
		// Where rows come in order, the numbers left behind would be computed again and again.
		if both := uint64(max(hi, t.hi) - min(lo, t.lo)); t.numbers != nil && both < uint64(min(maxTableSpan, 4*(hi-lo)+fillRows)) {
			lo, hi = min(lo, t.lo), max(hi, t.hi)
		}
		// Numbers that no row has may be dear to compute, so wait for more rows than numbers.
		if limitLo, limitHi := v.Type.Limits(); int64(t.credit) <= 2*(hi-lo) || types.Wide(lo).Less(limitLo) || limitHi.Less(types.Wide(hi)) {
			return nil
		}
		numbers := vector.New(v.Type)
		for i, lanes := 0, vector.Make[int64](numbers, int(hi-lo)+1); i < len(lanes); i++ {
			lanes[i] = (lo + int64(i)) * step
		}
		numbers.SetRange(0, lo*step, hi*step)
		t.numbers, t.lo, t.hi, t.credit = &vector.Dictionary{Values: numbers}, lo, hi, 0
	}
	t.codes.Type = v.Type
	if v.Base == t.lo && v.Width <= 4 {
		t.codes.Alias(v)
	} else {
		function.Narrow(&t.codes, v, vector.WidthFor(t.lo, t.hi), t.lo)
	}
	t.codes.SetRange(0, v.Min-t.lo, v.Max-t.lo)
	t.codes.Encode(t.numbers)
	return &t.codes
}

// inSteps divides v by step, rounding down, or gives nil if the quotients are too
// far apart for a table.
func (t *table) inSteps(v *vector.Vector, step int64) *vector.Vector {
	const farFromInfinity = 1 << 62
	if v.Min < -farFromInfinity || v.Max > farFromInfinity || uint64(v.Max-v.Min)/uint64(step) >= maxTableSpan-1 {
		return nil
	}
	origin := v.Min - (v.Min%step+step)%step
	reciprocal := math.MaxUint64 / uint64(step)
	t.steps.Type = v.Type
	lanes := vector.Make[uint16](&t.steps, v.Len)
	for i, n := range t.reader.Ints(v) {
		offset := uint64(n - origin)
		quotient, _ := bits.Mul64(offset, reciprocal) // at most 1 too low
		if offset-quotient*uint64(step) >= uint64(step) {
			quotient++
		}
		lanes[i] = uint16(quotient)
	}
	t.steps.SetRange(origin/step, origin/step, origin/step+(v.Max-origin)/step)
	t.steps.Valid = v.Valid
	return &t.steps
}

// fill computes the results for a dictionary's values, unless they are too large.
func (t *table) fill(values *vector.Vector) bool {
	c := t.call
	entryBytes := 8
	if c.Type == types.Bool {
		entryBytes = 1
	}
	meter := &c.pass.meter
	room, spent := meter.tableRoom(), meter.sharedBytes
	// It stays so if the meter stops a kernel.
	if t.tooLarge = true; values.Len*entryBytes > room {
		return false
	}
	args := slices.Clone(c.values)
	for i, arg := range args {
		args[i] = vector.New(arg.Type)
		args[i].Alias(arg)
	}
	results, bytes := vector.NewBuilder(c.Type), 0
	var all vector.Mask
	t.failed = t.failed[:0]
	for start := 0; start < values.Len; start += fillRows {
		n := min(fillRows, values.Len-start)
		for _, arg := range args {
			arg.Len = n
		}
		args[t.arg].Slice(values, start, start+n)
		all = all.All(n)
		out, failed := c.run(args, n, all)
		meter.sharedBytes = spent
		// The entries so far foretell the size of all, before more work is lost.
		if c.Type.Class() == types.Text {
			bytes += out.Bytes()
		} else {
			bytes += n * entryBytes
		}
		if bytes/(start+n)*values.Len > room || meter.reserve(bytes) != nil {
			return false
		}
		results.Append(out)
		if len(failed) > 0 {
			copy((*rowSet)(&t.failed).words(vector.MaskWords(values.Len))[start/64:], failed)
		}
	}
	t.results, t.bytes, t.tooLarge = &vector.Dictionary{Values: narrowest(&results.Vector)}, bytes, false
	meter.tableBytes += bytes
	return true
}

// narrowest gives a flat vector in the narrowest lanes that hold it.
func narrowest(v *vector.Vector) *vector.Vector {
	if v.Type.Class() != types.Exact || v.Width > 8 {
		return v
	}
	v.Tighten()
	width, base := function.Layout(v.Min, v.Max)
	return relaid(vector.New(v.Type), v, width, base)
}
