package zonemap

import (
	"sort"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
)

// Verdict is what an extent proves about a test.
type Verdict uint8

// The verdicts.
const (
	Unproven Verdict = iota // the rows must be tested
	NonePass
	AllPass
)

// maxBitmapWords bounds the search of a bitmap for the keys of one extent, so
// that it stays far cheaper than testing a zone's rows.
const maxBitmapWords = 1024

// Judge holds a test against extents. It is safe for many goroutines.
type Judge struct {
	test *predicate.Test
	// The keys of the range's ends. Only a text's can be open or missing.
	low, high         Key
	lowOpen, highOpen bool
	noHigh, empty     bool
	set               []Key
}

// NewJudge prepares a test on a column of type t.
func NewJudge(test *predicate.Test, t types.Type) Judge {
	j := Judge{test: test, empty: test.NoValues}
	switch t.Class() {
	case types.Text:
		j.low, j.lowOpen = KeyOf(&test.Low), test.Low.Valid && test.LowOpen
		j.high, j.highOpen, j.noHigh = KeyOf(&test.High), test.HighOpen, !test.High.Valid
	case types.Float:
		lo, hi, ok := test.FloatRange()
		j.low, j.high, j.empty = floatKey(lo), floatKey(hi), j.empty || !ok
	default:
		j.low.Number, j.high.Number = test.WideRange()
		j.empty = j.empty || j.high.Less(j.low)
	}
	j.set = make([]Key, len(test.Set))
	for i := range test.Set {
		j.set[i] = KeyOf(&test.Set[i])
	}
	return j
}

// Verdict says what e proves about the test.
func (j *Judge) Verdict(e *Extent) Verdict {
	nulls := NonePass
	if j.test.Nulls {
		nulls = AllPass
	}
	if !e.HasValues() {
		return nulls
	}
	if values := j.valuesVerdict(e); e.Nulls == 0 || values == nulls {
		return values
	}
	return Unproven
}

func (j *Judge) valuesVerdict(e *Extent) Verdict {
	// Equal keys say nothing about the order of texts that were cut.
	switch {
	case j.empty,
		e.Max.Less(j.low), j.lowOpen && e.Max == j.low && j.low.IsWhole(),
		!j.noHigh && (j.high.Less(e.Min) || j.highOpen && e.Min == j.high && j.high.IsWhole()):
		return NonePass
	}
	all := (j.low.Less(e.Min) || !j.lowOpen && e.Min == j.low && j.low.IsWhole()) &&
		(j.noHigh || e.Max.Less(j.high) || !j.highOpen && e.Max == j.high && j.high.IsWhole())
	if j.test.Set != nil {
		first := sort.Search(len(j.set), func(i int) bool { return !j.set[i].Less(e.Min) })
		if first == len(j.set) || e.Max.Less(j.set[first]) {
			return NonePass
		}
		all = all && e.Min == e.Max && e.Min.IsWhole()
	}
	if j.test.Bitmap != nil && j.missesBitmap(e) {
		return NonePass
	}
	if all && j.test.Bitmap == nil && j.test.Bloom == nil {
		return AllPass
	}
	return Unproven
}

// missesBitmap reports whether the test's bitmap surely has no bit from e.Min
// to e.Max.
func (j *Judge) missesBitmap(e *Extent) bool {
	if !e.Min.Number.IsInt64() || !e.Max.Number.IsInt64() {
		return false
	}
	bitmap, base := j.test.Bitmap, types.Wide(j.test.BitmapBase)
	first, last := e.Min.Number.Sub(base), e.Max.Number.Sub(base)
	bits := types.Wide(int64(len(bitmap)) * 64)
	if last.Sign() < 0 || !first.Less(bits) || len(bitmap) == 0 {
		return true
	}
	lo, hi := uint64(0), bits.Lo-1
	if first.Sign() > 0 {
		lo = first.Lo
	}
	if last.Less(bits) {
		hi = last.Lo
	}
	if hi/64 > lo/64+maxBitmapWords {
		return false
	}
	for w := lo / 64; w <= hi/64; w++ {
		word := bitmap[w]
		if w == lo/64 {
			word &= ^uint64(0) << (lo % 64)
		}
		if w == hi/64 {
			word &= ^uint64(0) >> (63 - hi%64)
		}
		if word != 0 {
			return false
		}
	}
	return true
}
