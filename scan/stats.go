package scan

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// statsOf describes a column of type t by the summary of all its rows.
func statsOf(t types.Type, s *zonemap.Summary, distinct float64) Stats {
	stats := Stats{Bounds: s.Bounds(t), Min: types.NullOf(t), Max: types.NullOf(t), Nulls: s.Nulls, Sum: s.Sum, HasSum: s.HasSum}
	if !s.HasValues() {
		stats.Exact = true
		return stats
	}
	values := float64(s.Rows - s.Nulls)
	stats.Distinct, stats.AverageBytes = min(math.Round(distinct), values), float64(s.Bytes)/values
	if b := stats.Bounds; b.Ranged {
		stats.Distinct = min(stats.Distinct, float64(uint64(b.Max-b.Min))+1)
	}
	if s.Rising {
		stats.Unique, stats.Distinct = true, values
	}
	if t.Class() == types.Text {
		stats.Bounds.Distinct = max(int(stats.Distinct), 1)
	}
	if zonemap.IsOrdered(t) {
		stats.Min, stats.Max = s.Min.Value(t), s.Max.Value(t)
		stats.Exact = s.Min.IsWhole() && s.Max.IsWhole()
	}
	return stats
}
