// Package zonemap has the statistics of a run of rows, and what they prove
// about a test. Zones and chunks keep an Extent; files and tables, a Summary.
package zonemap

import "github.com/colpack/colpack/internal/types"

// Summary describes some consecutive rows of a column. The zero value describes
// no rows.
type Summary struct {
	Extent
	// Sum is the sum of an integer or decimal column, if HasSum.
	Sum    types.Int128
	HasSum bool
	// Bytes is the length of all the texts, and MaxBytes that of the longest.
	Bytes, MaxBytes int64
	// Ascending says that no value is NULL or less than the one before.
	Ascending bool
	// Rising says that, moreover, the values are exact and none repeats.
	Rising bool
}

// Append makes s describe its rows followed by those of next.
func (s *Summary) Append(next *Summary) {
	if next.Rows == 0 {
		return
	}
	if s.Rows == 0 {
		*s = *next
		return
	}
	s.Rising = s.Rising && next.Rising && s.Max.Less(next.Min)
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
