package types

// MicrosPerDay is the length of a day without a zone.
const MicrosPerDay = 86_400_000_000

// Span is the value of an interval.
//
// It is held as the number months·2^96 + days·2^64 + micros, so that sums and
// negation are those of integers, and a difference of times fits an int64.
// That number does not order intervals; Length does.
type Span struct {
	Months, Days int32
	Micros       int64
}

// Pack gives the number that stands for s.
func (s Span) Pack() Int128 {
	return Int128{Hi: int64(s.Months)<<32 + int64(s.Days)}.Add(Wide(s.Micros))
}

// UnpackSpan undoes Pack.
func UnpackSpan(n Int128) Span {
	micros := n.Int64()
	hi := n.Sub(Wide(micros)).Hi
	days := int32(hi)
	return Span{Months: int32((hi - int64(days)) >> 32), Days: days, Micros: micros}
}

// Length is s in microseconds, with months of 30 days. Intervals compare by it.
func (s Span) Length() Int128 {
	return Wide(int64(s.Months)*30 + int64(s.Days)).Mul(Wide(MicrosPerDay)).Add(Wide(s.Micros))
}
