// Package zonemap has the statistics of a run of rows, and what they prove
// about a test. The same Summary describes a zone, a chunk, a file and a table.
package zonemap

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// TextBytes is how much of a text a summary keeps.
const TextBytes = 32

// Key places a value in its column's order. An exact number is Number itself, a
// float is its types.FloatKey there, and a text is its first TextBytes bytes,
// which is an order that never contradicts that of whole texts.
type Key struct {
	Number types.Int128
	Text   string
}

// KeyOf gives the key of a value that is not NULL.
func KeyOf(v *types.Value) Key {
	if v.Type.Class() == types.Float {
		return floatKey(v.Float)
	}
	return Key{Number: v.Int, Text: v.Text[:min(len(v.Text), TextBytes)]}
}

func floatKey(f float64) Key { return Key{Number: types.Wide(types.FloatKey(f))} }

// Less reports whether k comes before other.
func (k Key) Less(other Key) bool {
	if k.Number != other.Number {
		return k.Number.Less(other.Number)
	}
	return k.Text < other.Text
}

// IsWhole reports whether k stands for one value, rather than for every text
// that starts with it.
func (k Key) IsWhole() bool { return len(k.Text) < TextBytes }

// Value gives the least value of type t that has the key k.
func (k Key) Value(t types.Type) types.Value {
	switch t.Class() {
	case types.Float:
		return types.FloatOf(t, types.FloatOfKey(k.Number.Int64()))
	case types.Text:
		return types.TextOf(t, k.Text)
	}
	return types.WideOf(t, k.Number)
}

// IsOrdered reports whether summaries of type t have a Min and Max.
func IsOrdered(t types.Type) bool { return !t.IsNested() && t.Kind != types.KindInterval }

// Summary describes some consecutive rows of a column. The zero value describes
// no rows.
type Summary struct {
	Rows, Nulls int64
	// Min and Max are those of the values, if there is one and their type
	// IsOrdered.
	Min, Max Key
	// Sum is the sum of an integer or decimal column, if HasSum.
	Sum    types.Int128
	HasSum bool
	// Bytes is the length of all the texts, and MaxBytes that of the longest.
	Bytes, MaxBytes int64
	// Ascending says that no value is NULL or less than the one before.
	Ascending bool
}

// HasValues reports whether any row is not NULL.
func (s *Summary) HasValues() bool { return s.Nulls < s.Rows }

// Append makes s describe its rows followed by those of next.
func (s *Summary) Append(next *Summary) {
	if next.Rows == 0 {
		return
	}
	if s.Rows == 0 {
		*s = *next
		return
	}
	s.Ascending = s.Ascending && next.Ascending && (s.Max.Less(next.Min) || s.Max == next.Min && s.Max.IsWhole())
	if next.HasValues() {
		if !s.HasValues() || next.Min.Less(s.Min) {
			s.Min = next.Min
		}
		if !s.HasValues() || s.Max.Less(next.Max) {
			s.Max = next.Max
		}
	}
	sum, fits := s.Sum.CheckedAdd(next.Sum)
	if s.HasSum = s.HasSum && next.HasSum && fits; s.HasSum {
		s.Sum = sum
	} else {
		s.Sum = types.Int128{}
	}
	s.Rows += next.Rows
	s.Nulls += next.Nulls
	s.Bytes += next.Bytes
	s.MaxBytes = max(s.MaxBytes, next.MaxBytes)
}

// Bounds gives what s makes certain about a column of type t.
func (s *Summary) Bounds(t types.Type) types.Bounds {
	b := types.Bounds{NotNull: s.Nulls == 0, Ascending: s.Ascending}
	if t.Class() == types.Text {
		b.MaxBytes = int(max(s.MaxBytes, 1))
	}
	if t.Class() == types.Exact && IsOrdered(t) && s.Min.Number.IsInt64() && s.Max.Number.IsInt64() {
		b.Ranged, b.Min, b.Max = true, s.Min.Number.Int64(), s.Max.Number.Int64()
	}
	return b
}

// Summarizer works out summaries and sketches. The zero value is ready.
type Summarizer struct {
	reader vector.Reader
	mask   vector.Mask
	hashes []uint64
}

// Summarize describes the rows of v, of which there are 1 to vector.MaxRows.
func (z *Summarizer) Summarize(v *vector.Vector) Summary {
	s := Summary{Rows: int64(v.Len), HasSum: hasSum(v.Type)}
	valid := z.reader.Valid(v)
	if valid != nil {
		if s.Nulls = s.Rows - int64(valid.Count()); s.Nulls == 0 {
			valid = nil
		}
	}
	if !s.HasValues() || !IsOrdered(v.Type) {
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
	for i, n := range values {
		if valid != nil && !valid.Has(i) {
			continue
		}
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
	s.Min.Number, s.Max.Number, s.Ascending = lo, hi, ascending
	if s.HasSum {
		s.Sum = sum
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
