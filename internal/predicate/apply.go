package predicate

import (
	"math"
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Scratch is one worker's memory for applying a test. It remembers what it
// worked out for the last test and dictionary, so give each test its own. The
// zero value is ready.
type Scratch struct {
	test *Test
	set  valueSet

	dict       *vector.Dictionary
	dictRows   int         // rows seen with dict before its entries were tested
	dictPasses vector.Mask // empty until they are

	one    vector.Vector
	reader vector.Reader
	nulls  vector.Mask
	hashes []uint64
}

func (s *Scratch) use(t *Test) {
	if s.test != t {
		s.test, s.dict, s.set = t, nil, newValueSet(t.Set)
	}
}

// Apply clears the bits of the rows of v that fail. mask has exactly v's rows.
func (t *Test) Apply(v *vector.Vector, mask vector.Mask, s *Scratch) {
	s.use(t)
	if v.Form == vector.Constant {
		s.one.Type = v.Type
		s.one.Alias(v)
		s.one.Form, s.one.Len = vector.Flat, 1
		first := mask[0]
		mask[0] = 1
		t.Apply(&s.one, mask[:1], s)
		if mask[0] == 0 {
			clear(mask)
		} else {
			mask[0] = first
		}
		return
	}
	keepNulls := t.Nulls && v.Valid != nil
	if keepNulls {
		s.nulls = append(s.nulls[:0], mask...)
		s.nulls.AndNot(v.Valid)
	}
	mask.And(v.Valid)
	switch {
	case t.NoValues:
		clear(mask)
	case t.PassesEveryValue():
	case v.Form == vector.Flat:
		t.applyFlat(v, mask, s)
	case s.dictionaryPays(v):
		v.InBitmap(mask, 0, t.passingEntries(v.Dict, s))
	default:
		t.applyFlat(s.reader.Flat(v), mask, s)
	}
	if keepNulls {
		mask.Or(s.nulls)
	}
}

// dictionaryPays waits for as many rows as there are entries, so that testing
// the entries never costs more than twice the better choice.
func (s *Scratch) dictionaryPays(v *vector.Vector) bool {
	s.useDictionary(v.Dict)
	s.dictRows += v.Len
	return len(s.dictPasses) > 0 || s.dictRows >= v.Dict.Values.Len
}

func (s *Scratch) useDictionary(dict *vector.Dictionary) {
	if s.dict != dict {
		s.dict, s.dictRows, s.dictPasses = dict, 0, s.dictPasses[:0]
	}
}

// passingEntries gives a bit for each entry of dict whose value passes. The bit of a
// NULL means nothing. The mask is read-only, and valid until s's next use.
func (t *Test) passingEntries(dict *vector.Dictionary, s *Scratch) vector.Mask {
	s.use(t)
	s.useDictionary(dict)
	if len(s.dictPasses) == 0 {
		s.dictPasses = s.dictPasses.All(dict.Values.Len)
		if t.NoValues {
			clear(s.dictPasses)
		}
		t.applyFlat(dict.Values, s.dictPasses, s)
	}
	return s.dictPasses
}

// PassesEveryValue reports whether only a NULL could fail.
func (t *Test) PassesEveryValue() bool { return t.IsRange() && !t.Low.Valid && !t.High.Valid }

// IsRange reports whether Low and High alone decide which values pass.
func (t *Test) IsRange() bool {
	return !t.NoValues && t.Set == nil && t.Bitmap == nil && t.Bloom == nil
}

// WideRange gives the ends of an exact test's range, which pass. If nothing
// lies between Low and High, hi is less than lo.
func (t *Test) WideRange() (lo, hi types.Int128) {
	lo, hi = types.MinInt128, types.MaxInt128
	loFits, hiFits := true, true
	if t.Low.Valid {
		if lo = t.Low.Int; t.LowOpen {
			lo, loFits = lo.CheckedAdd(types.Wide(1))
		}
	}
	if t.High.Valid {
		if hi = t.High.Int; t.HighOpen {
			hi, hiFits = hi.CheckedSub(types.Wide(1))
		}
	}
	if !loFits || !hiFits {
		return types.Wide(1), types.Wide(0)
	}
	return lo, hi
}

// IntRange is WideRange among the numbers that an int64 holds.
func (t *Test) IntRange() (lo, hi int64) {
	wideLo, wideHi := t.WideRange()
	lo, hi = math.MinInt64, math.MaxInt64
	if types.Wide(hi).Less(wideLo) || wideHi.Less(types.Wide(lo)) {
		return 1, 0
	}
	if wideLo.IsInt64() {
		lo = wideLo.Int64()
	}
	if wideHi.IsInt64() {
		hi = wideHi.Int64()
	}
	return lo, hi
}

// FloatRange gives the ends of a float test's range, which pass, with NaN as
// the greatest value. It reports whether anything lies between them.
func (t *Test) FloatRange() (lo, hi float64, ok bool) {
	lo, hi = math.Inf(-1), math.NaN()
	if t.Low.Valid {
		switch lo = t.Low.Float; {
		case !t.LowOpen:
		case math.IsNaN(lo):
			return 0, 0, false
		case math.IsInf(lo, 1):
			lo = math.NaN()
		default:
			lo = math.Nextafter(lo, math.Inf(1))
		}
	}
	if t.High.Valid {
		switch hi = t.High.Float; {
		case !t.HighOpen:
		case math.IsInf(hi, -1):
			return 0, 0, false
		case math.IsNaN(hi):
			hi = math.Inf(1)
		default:
			hi = math.Nextafter(hi, math.Inf(-1))
		}
	}
	return lo, hi, types.FloatKey(lo) <= types.FloatKey(hi)
}

// applyFlat tests the values of a flat vector, whether or not they are NULL.
func (t *Test) applyFlat(v *vector.Vector, mask vector.Mask, s *Scratch) {
	switch class := v.Type.Class(); {
	case class == types.Text:
		t.applyText(v.Strings, mask, s)
	case class == types.Float:
		t.applyFloats(vector.Lanes[float64](v), mask, s)
	case v.Width == 16:
		t.applyWides(vector.Lanes[types.Int128](v), mask, s)
	default:
		t.applyInts(v, mask, s)
	}
}

func (t *Test) applyInts(v *vector.Vector, mask vector.Mask, s *Scratch) {
	if lo, hi := t.IntRange(); lo > v.Min || hi < v.Max {
		v.InRange(mask, lo, hi)
	}
	if t.Bitmap != nil {
		v.InBitmap(mask, -t.BitmapBase, t.Bitmap)
	}
	if s.set.bitmap != nil {
		v.InBitmap(mask, -s.set.bitmapBase, s.set.bitmap)
	} else if t.Set != nil {
		keepMembers(mask, s.reader.Ints(v), s.set.numbers)
	}
	if t.Bloom != nil {
		s.hashes = vector.Resize(s.hashes, v.Len)
		kernels.Hash(s.hashes, s.reader.Ints(v), t.BloomSeed)
		kernels.InBloom(mask, s.hashes, t.Bloom)
	}
}

func (t *Test) applyWides(values []types.Int128, mask vector.Mask, s *Scratch) {
	lo, hi := t.WideRange()
	for row := range mask.Ones() {
		n := values[row]
		pass := !n.Less(lo) && !hi.Less(n)
		if pass && t.Set != nil {
			_, pass = slices.BinarySearchFunc(t.Set, n, func(v types.Value, n types.Int128) int { return v.Int.Cmp(n) })
		}
		if pass && t.Bitmap != nil {
			bit := uint64(n.Int64() - t.BitmapBase)
			pass = n.IsInt64() && bit/64 < uint64(len(t.Bitmap)) && vector.Mask(t.Bitmap).Has(int(bit))
		}
		if !pass || t.Bloom != nil && !n.IsInt64() {
			mask.Clear(row)
		}
	}
	if t.Bloom != nil {
		s.hashes = vector.Resize(s.hashes, len(values))
		for row := range mask.Ones() {
			s.hashes[row] = kernels.HashOne(values[row].Int64(), t.BloomSeed)
		}
		kernels.InBloom(mask, s.hashes, t.Bloom)
	}
}

func (t *Test) applyFloats(values []float64, mask vector.Mask, s *Scratch) {
	lo, hi, ok := t.FloatRange()
	if !ok {
		clear(mask)
		return
	}
	kernels.FloatsInRange(mask, values, lo, hi)
	if t.Set != nil {
		for row := range mask.Ones() {
			if _, found := s.set.numbers[types.FloatKey(values[row])]; !found {
				mask.Clear(row)
			}
		}
	}
}

func (t *Test) applyText(values []string, mask vector.Mask, s *Scratch) {
	if t.Set != nil {
		s.set.keepTexts(mask, values)
	}
	low, high := t.Low.Text, t.High.Text
	switch {
	case !t.Low.Valid && !t.High.Valid:
	case t.Low.Valid && t.High.Valid && low == high && !t.LowOpen && !t.HighOpen:
		for row := range mask.Ones() {
			if values[row] != low {
				mask.Clear(row)
			}
		}
	default:
		for row := range mask.Ones() {
			text := values[row]
			if text < low || t.LowOpen && t.Low.Valid && text == low || t.High.Valid && (text > high || t.HighOpen && text == high) {
				mask.Clear(row)
			}
		}
	}
}
