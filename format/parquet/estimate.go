package parquet

import (
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
)

// sampledGroups is the most row groups whose statistics make an estimate.
const sampledGroups = 16

// Estimate implements format.Estimator.
func (s *Source) Estimate(column int) format.Estimate { return s.estimates[column] }

// estimate reads the statistics of the first row group, the last, and some between.
func (s *Source) estimate(footer *metadata.FileMetaData) {
	s.estimates = make([]format.Estimate, len(s.nodes))
	groups := footer.NumRowGroups()
	sampled := min(groups, sampledGroups)
	for i := range sampled {
		group := footer.RowGroup(i * (groups - 1) / max(sampled-1, 1))
		for column, n := range s.nodes {
			if !n.t.IsNested() {
				s.estimates[column].Merge(estimateOf(group, n))
			}
		}
	}
}

func estimateOf(group *metadata.RowGroupMetaData, n *node) (e format.Estimate) {
	if extent, ok := extentOf(group, n); ok && n.t.Class() == types.Exact && extent.Max.Number.IsInt64() {
		e.Min, e.Max, e.HasRange = extent.Min.Number.Int64(), extent.Max.Number.Int64(), true
	}
	chunk, err := group.ColumnChunk(n.leaf)
	if err != nil {
		return e
	}
	// Where values repeat often, other groups are likely to have the same ones.
	if stats, err := chunk.Statistics(); err == nil && stats != nil && stats.HasDistinctCount() && 8*stats.DistinctCount() <= group.NumRows() {
		e.Distinct = stats.DistinctCount()
	}
	return e
}
