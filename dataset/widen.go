package dataset

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// integers lists the integer types, narrowest first.
var integers = []types.Type{
	types.Int8, types.Uint8, types.Int16, types.Uint16, types.Int32, types.Uint32, types.Int64, types.Uint64, types.HugeInt,
}

// widen gives the type that a column has once it holds values of both a and b,
// if there is one that changes no value and needs no file rewritten.
func widen(a, b types.Type) (types.Type, bool) {
	switch {
	case widensTo(b, a):
		return a, true
	case widensTo(a, b):
		return b, true
	case a.IsInteger() && b.IsInteger():
		for _, t := range integers {
			if widensTo(a, t) && widensTo(b, t) {
				return t, true
			}
		}
	case isExactNumber(a) && isExactNumber(b):
		scale := int(max(a.Scale, b.Scale))
		if precision := max(wholeDigits(a), wholeDigits(b)) + scale; precision <= types.MaxPrecision {
			return types.Decimal(precision, scale), true
		}
	}
	return a, false
}

func widensTo(from, to types.Type) bool {
	switch {
	case from.Equal(to), from.Kind == types.KindNull:
		return true
	case from.IsInteger() && to.IsInteger():
		fromLo, fromHi := from.Limits()
		toLo, toHi := to.Limits()
		return !fromLo.Less(toLo) && !toHi.Less(fromHi)
	case isExactNumber(from) && to.Kind == types.KindDecimal:
		return from.Scale <= to.Scale && wholeDigits(from) <= wholeDigits(to)
	case from.Kind == types.KindTimestamp && to.Kind == types.KindTimestamp:
		return from.Zoned == to.Zoned && from.Unit <= to.Unit
	}
	return from == types.Float32 && to == types.Float64
}

func isExactNumber(t types.Type) bool { return t.IsInteger() || t.Kind == types.KindDecimal }

// wholeDigits is the most digits before the point.
func wholeDigits(t types.Type) int {
	_, hi := t.Limits()
	return len(hi.String()) - int(t.Scale)
}

// Factor is what the stored numbers of type from are multiplied by to stand for
// the same values in the wider type to.
func Factor(from, to types.Type) types.Int128 {
	return types.Pow10(int(to.Scale-from.Scale) + int(to.Unit-from.Unit))
}

// widenSummary restates s for the wider type to, and reports whether its values
// fit there. Only a timestamp in a finer unit may not.
func widenSummary(s *zonemap.Summary, from, to types.Type) bool {
	if from.Equal(to) {
		return true
	}
	if !s.HasValues() {
		*s = nullSummary(s.Rows, to)
		return true
	}
	factor := Factor(from, to)
	s.Scale(factor)
	sum, fits := s.Sum.CheckedMul(factor)
	if s.Sum, s.HasSum = (types.Int128{}), s.HasSum && fits; s.HasSum {
		s.Sum = sum
	}
	return to.IsWide() || s.Min.Number.IsInt64() && s.Max.Number.IsInt64()
}

func nullSummary(rows int64, t types.Type) zonemap.Summary {
	return zonemap.Summary{Extent: zonemap.Extent{Rows: rows, Nulls: rows}, HasSum: isExactNumber(t)}
}
