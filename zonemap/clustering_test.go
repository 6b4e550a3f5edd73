package zonemap

import (
	"strings"
	"testing"
)

func TestClustering(t *testing.T) {
	long := strings.Repeat("x", TextBytes)
	for ranges, want := range map[string]float64{
		"e-f a-b c-d": 1,
		"a-b b-b b-c": 1,
		"a-y b-z a-z": 0,
		"a-c b-d e-f": 2.0 / 3,
		// Texts that differ only past what a key keeps cannot be told apart.
		long + "-" + long + " " + long + "-" + long: 0,
	} {
		var extents []Extent
		for r := range strings.FieldsSeq(ranges) {
			least, most, _ := strings.Cut(r, "-")
			extents = append(extents, Extent{Rows: 2, Min: Key{Text: least}, Max: Key{Text: most}})
		}
		if got := Clustering(extents); got != want {
			t.Errorf("%s: got %v, want %v", ranges, got, want)
		}
	}
}
