package scan

import "github.com/colpack/colpack/dataset"

// Chunks is Dataset for the chunks from first up to end, numbered across the files.
func Chunks(snapshot *dataset.Snapshot, first, end int64) Table {
	return partTable{datasetTable{snapshot, first, end}}
}

// partTable has the statistics of the whole dataset, as bounds.
type partTable struct{ datasetTable }

func (t partTable) Rows() (n int64, exact bool) {
	var passed int64
	for _, f := range t.snapshot.Files {
		chunks := int64(f.Chunks)
		n += f.Rows * max(min(t.end-passed, chunks)-max(t.first-passed, 0), 0) / chunks
		passed += chunks
	}
	return n, false
}

func (t partTable) Stats(column int) Stats {
	stats := t.datasetTable.Stats(column)
	stats.Exact, stats.HasSum = false, false
	return stats
}
