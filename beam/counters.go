package colpackbeam

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// The counters that the transforms keep.
const (
	MetricsNamespace = "colpack"
	ShuffledBytes    = "shuffled_bytes" // a broadcast counts once
	WrittenRows      = "written_rows"
)

var (
	shuffledBytes = beam.NewCounter(MetricsNamespace, ShuffledBytes)
	writtenRows   = beam.NewCounter(MetricsNamespace, WrittenRows)
)

// Counters totals them over a pipeline that has ended, by name.
func Counters(result beam.PipelineResult) map[string]int64 {
	totals := map[string]int64{}
	for _, counter := range result.Metrics().AllMetrics().Counters() {
		if counter.Namespace() == MetricsNamespace {
			totals[counter.Name()] += counter.Result()
		}
	}
	return totals
}
