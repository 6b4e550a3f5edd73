package zonemap

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// awkward lists, for each class of type, values at which statistics go wrong.
func awkward() (domains [][]types.Value) {
	var ints, wides, floats, texts []types.Value
	for _, n := range []int64{math.MinInt64, -1, 0, 1, 2, 64, math.MaxInt64} {
		ints, wides = append(ints, types.IntOf(types.Int64, n)), append(wides, types.IntOf(types.HugeInt, n))
	}
	wides = append(wides, types.WideOf(types.HugeInt, types.MinInt128), types.WideOf(types.HugeInt, types.MaxInt128))
	for _, f := range []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN(), -math.NaN()} {
		floats = append(floats, types.FloatOf(types.Float64, f))
	}
	cut := strings.Repeat("a", TextBytes)
	for _, s := range []string{"", "\x00", "a", "a\x00", cut[:8], cut[:9], cut[1:], cut, cut + "a", cut + "b", "b", "\xff"} {
		texts = append(texts, types.TextOf(types.Binary, s))
	}
	for _, values := range [][]types.Value{ints, wides, floats, texts} {
		domains = append(domains, append(values, types.NullOf(values[0].Type)))
	}
	return domains
}

// summarize joins the summaries of two parts, through their stored form.
func summarize(t *rapid.T, values []types.Value) (s Summary) {
	var z Summarizer
	column := values[0].Type
	for part := range slices.Chunk(values, rapid.IntRange(1, len(values)).Draw(t, "part")) {
		next := z.Summarize(vector.Of(column, part...))
		next = LayoutOf(column).Summary(LayoutOf(column).AppendSummary(nil, &next), next.Rows)
		s.Append(&next)
	}
	return s
}

func TestVerdictsAreSound(t *testing.T) {
	proven, runs := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		for _, domain := range awkward() {
			value := rapid.SampledFrom(domain)
			values := rapid.SliceOfN(value, 1, 4).Draw(t, "values")
			s, v := summarize(t, values), vector.Of(values[0].Type, values...)
			for range 20 {
				flag := func() bool { return rapid.Bool().Draw(t, "flag") }
				test := &predicate.Test{Nulls: flag(), Low: value.Draw(t, "low"), High: value.Draw(t, "high"), LowOpen: flag(), HighOpen: flag()}
				if member := value.Draw(t, "member"); member.Valid && flag() {
					test = &predicate.Test{Nulls: flag(), Set: []types.Value{member}}
					if v.Type.Class() == types.Exact && member.Int.IsInt64() && flag() {
						test.Set, test.Bitmap, test.BitmapBase = nil, []uint64{5, 1}, min(member.Int.Int64(), math.MaxInt64-127)
					}
				}
				mask := vector.Mask(nil).All(v.Len)
				test.Apply(v, mask, new(predicate.Scratch))
				judge := NewJudge(test, v.Type)
				verdict := judge.Verdict(&s.Extent)
				if verdict == NonePass && mask.Count() > 0 || verdict == AllPass && mask.Count() < v.Len {
					t.Fatalf("the verdict on %+v is %d, yet rows %b of %v pass", test, verdict, mask, values)
				}
				if verdict != Unproven {
					proven++
				}
			}
		}
	})
	if proven < 20*runs {
		t.Errorf("only %d verdicts in %d runs proved anything", proven, runs)
	}
}

func TestOrderIsClaimedOnlyWhereItHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, domain := range awkward() {
			values := rapid.SliceOfN(rapid.SampledFrom(domain), 1, 4).Draw(t, "values")
			s := summarize(t, values)
			sorted := s.Nulls == 0 && slices.IsSortedFunc(values, types.Compare)
			distinct := len(slices.CompactFunc(slices.Clone(values), func(a, b types.Value) bool { return types.Compare(a, b) == 0 })) == len(values)
			exact := values[0].Type.Class() == types.Exact
			if s.Ascending && !sorted || sorted && s.Max.IsWhole() && s.MaxBytes < TextBytes && !s.Ascending || s.Rising != (exact && sorted && distinct) {
				t.Fatalf("%v gave %+v", values, s)
			}
		}
	})
}

func TestCodedTextsSummarizeAsFlatOnes(t *testing.T) {
	texts := awkward()[3]
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(rapid.SampledFrom(texts), 1, 3).Draw(t, "entries")
		codes := rapid.SliceOfN(rapid.Uint8Max(uint8(len(entries)-1)), 3, 5).Draw(t, "codes")
		v := vector.New(types.Binary)
		vector.Show(v, codes)
		v.Encode(&vector.Dictionary{Values: vector.Of(v.Type, entries...)})
		var z Summarizer
		var coded, flat Sketch
		z.Sketch(&coded, v)
		z.Sketch(&flat, v.Clone())
		if got, want := z.Summarize(v), z.Summarize(v.Clone()); got != want || coded != flat {
			t.Fatalf("got %+v, want %+v; equal sketches: %v", got, want, coded == flat)
		}
	})
}

func TestSumsAreExactOrAbsent(t *testing.T) {
	var z Summarizer
	big := types.IntOf(types.Int64, math.MaxInt64)
	if s := z.Summarize(vector.Of(types.Int64, big, types.NullOf(types.Int64), big)); !s.HasSum || s.Sum.String() != "18446744073709551614" {
		t.Errorf("got %+v", s)
	}
	huge := types.WideOf(types.HugeInt, types.MaxInt128)
	if s := z.Summarize(vector.Of(types.HugeInt, huge, huge)); s.HasSum {
		t.Errorf("got %+v", s)
	}
}

func TestSketchIsAccurate(t *testing.T) {
	var z Summarizer
	var all Sketch
	v, seen := vector.New(types.Int64), 0
	for _, want := range []int{0, 1, 10, 300, 5000, 40_000, 1_000_000} {
		var part Sketch
		for ; seen < want; seen += v.Len {
			for i := range vector.Make[int64](v, min(want-seen, vector.MaxRows)) {
				vector.Lanes[int64](v)[i] = int64(seen + i)
			}
			z.Sketch(&part, v)
			z.Sketch(&part, v)
		}
		all.Merge(ReadSketch(part.Append(nil)))
		if got := all.Estimate(); math.Abs(got-float64(want)) > 0.06*float64(want) {
			t.Errorf("%d values are estimated as %.1f", want, got)
		}
	}
}
