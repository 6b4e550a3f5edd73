package zonemap

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Summarizer works out summaries and sketches. The zero value is ready.
type Summarizer struct {
	reader vector.Reader
	mask   vector.Mask
	hashes []uint64
	codes  []uint32
	seen   []uint8 // 1 for each entry or number in use
}

// Summarize describes the rows of v, of which there are 1 to vector.MaxRows.
func (z *Summarizer) Summarize(v *vector.Vector) Summary {
	s := Summary{Extent: Extent{Rows: int64(v.Len)}, HasSum: hasSum(v.Type)}
	valid := z.reader.Valid(v)
	if valid != nil {
		if s.Nulls = s.Rows - int64(valid.Count()); s.Nulls == 0 {
			valid = nil
		}
	}
	if !s.HasValues() || !IsOrdered(v.Type) {
		return s
	}
	if z.markEntries(v) {
		z.addEntries(&s, v, valid == nil)
		return s
	}
	switch v = z.reader.Flat(v); {
	case v.Type.Class() == types.Text:
		s.addTexts(v.Strings, valid)
	case v.Type.Class() == types.Float:
		z.addFloats(&s, vector.Lanes[float64](v), valid)
	case v.Width == 16:
		s.addWides(vector.Lanes[types.Int128](v), valid)
	default:
		z.addInts(&s, v, valid)
	}
	return s
}

func hasSum(t types.Type) bool { return t.IsNumber() && t.Class() == types.Exact }

func (z *Summarizer) addInts(s *Summary, v *vector.Vector, valid vector.Mask) {
	values := z.reader.Ints(v)
	lo, hi := kernels.MinMax(values, valid)
	s.Min.Number, s.Max.Number = types.Wide(lo), types.Wide(hi)
	if last := len(values) - 1; valid == nil && values[0] == lo && values[last] == hi {
		z.mask = z.mask.All(last)
		kernels.Compare(z.mask, kernels.Le, values[:last], values[1:])
		s.Ascending = z.mask.Count() == last
		kernels.Compare(z.mask, kernels.Ne, values[:last], values[1:])
		s.Rising = z.mask.Count() == last
	}
	const safe = math.MaxInt64 / vector.MaxRows
	switch {
	case !s.HasSum:
	case -safe <= lo && hi <= safe:
		s.Sum = types.Wide(kernels.Sum(values, valid))
	default:
		for i, n := range values {
			if valid == nil || valid.Has(i) {
				s.Sum = s.Sum.Add(types.Wide(n))
			}
		}
	}
}

func (z *Summarizer) addFloats(s *Summary, values []float64, valid vector.Mask) {
	lo, hi := kernels.MinMaxFloats(values, valid)
	s.Min, s.Max = floatKey(lo), floatKey(hi)
	if last := len(values) - 1; valid == nil && floatKey(values[0]) == s.Min {
		z.mask = z.mask.All(last)
		kernels.CompareFloats(z.mask, kernels.Le, values[:last], values[1:])
		s.Ascending = z.mask.Count() == last
	}
}

func (s *Summary) addWides(values []types.Int128, valid vector.Mask) {
	lo, hi, sum, ascending := types.MaxInt128, types.MinInt128, types.Int128{}, valid == nil
	rising := ascending
	for i, n := range values {
		if valid != nil && !valid.Has(i) {
			continue
		}
		rising = rising && (i == 0 || hi.Less(n))
		if n.Less(lo) {
			lo = n
		}
		if n.Less(hi) {
			ascending = false
		} else {
			hi = n
		}
		if s.HasSum {
			sum, s.HasSum = sum.CheckedAdd(n)
		}
	}
	s.Min.Number, s.Max.Number, s.Ascending, s.Rising = lo, hi, ascending, rising
	if s.HasSum {
		s.Sum = sum
	}
}

// markEntries reports whether v is texts that are best looked at an entry at a
// time. If so it sets z.mask to the entries in use, and z.codes to those of the
// rows that are not NULL.
func (z *Summarizer) markEntries(v *vector.Vector) bool {
	if v.Form != vector.Coded || v.Type.Class() != types.Text || v.Dict.Values.Len > v.Len {
		return false
	}
	z.codes, z.seen = vector.Resize(z.codes, v.Len), vector.Resize(z.seen, v.Dict.Values.Len)
	if vector.ConvertLanes(z.codes, v, 0); v.Valid != nil {
		z.codes = z.codes[:kernels.Compress(z.codes, z.codes, v.Valid)]
	}
	seen := z.seen
	clear(seen)
	for _, code := range z.codes {
		seen[code] = 1
	}
	z.mask = z.mask.All(len(seen))
	kernels.InRange(z.mask, seen, 1, 1)
	return true
}

func (z *Summarizer) addEntries(s *Summary, v *vector.Vector, noNulls bool) {
	entries := v.Dict.Values.Strings
	s.addTexts(entries, z.mask)
	bytes := 0
	for _, code := range z.codes {
		bytes += len(entries[code])
	}
	s.Bytes, s.Ascending = int64(bytes), noNulls
	for row := 1; row < v.Len && s.Ascending; row++ {
		before, code := z.codes[row-1], z.codes[row]
		s.Ascending = before == code || entries[before] <= entries[code]
	}
}

func (s *Summary) addTexts(values []string, valid vector.Mask) {
	var lo, hi string
	var loHead, hiHead uint64
	seen, ascending, bytes, longest := false, valid == nil, 0, 0
	for i, text := range values {
		if valid != nil && !valid.Has(i) {
			continue
		}
		bytes += len(text)
		longest = max(longest, len(text))
		// Most texts differ from both ends early, or equal one of them.
		h := head(text)
		if !seen || h < loHead || h == loHead && tailLess(text, lo) {
			lo, loHead = text, h
		}
		if !seen || h > hiHead || h == hiHead && tailLess(hi, text) {
			hi, hiHead = text, h
		} else if ascending {
			ascending = text == hi
		}
		seen = true
	}
	s.Min.Text = strings.Clone(lo[:min(len(lo), TextBytes)])
	s.Max.Text = strings.Clone(hi[:min(len(hi), TextBytes)])
	s.Ascending, s.Bytes, s.MaxBytes = ascending, int64(bytes), int64(longest)
}

// head gives the first 8 bytes of text, padded with zeros, as a number that
// orders as they do.
func head(text string) (h uint64) {
	if len(text) >= 8 {
		return binary.BigEndian.Uint64(vector.AsBytes(text))
	}
	for i := range len(text) {
		h |= uint64(text[i]) << ((56 - 8*i) & 63)
	}
	return h
}

// tailLess reports a < b for texts with the same head.
func tailLess(a, b string) bool {
	if len(a) <= 8 || len(b) <= 8 {
		return len(a) < len(b)
	}
	return a[8:] < b[8:]
}
