package zonemap

import (
	"cmp"
	"slices"
	"sort"
)

// Clustering is the share of the pairs among two or more extents whose ranges have at most an
// end in common. It sorts the extents, which must all have values.
func Clustering(extents []Extent) float64 {
	slices.SortFunc(extents, func(a, b Extent) int { return cmp.Or(a.Min.compare(b.Min), a.Max.compare(b.Max)) })
	n, apart := float64(len(extents)), 0.0
	for i, e := range extents {
		later := extents[i+1:]
		overlapping := sort.Search(len(later), func(j int) bool {
			return e.Max.Less(later[j].Min) || e.Max == later[j].Min && e.Max.IsWhole()
		})
		apart += float64(len(later) - overlapping)
	}
	return apart / (n * (n - 1) / 2)
}
