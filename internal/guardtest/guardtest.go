// Package guardtest watches memory for tests. It lends some that an unreadable
// page follows, so that going past its end crashes, and it counts allocations.
package guardtest

import (
	"runtime/metrics"
	"testing"
)

// RegionBytes is the most that one Take gives.
const RegionBytes = 128 << 10

// Pages is some regions, which last until their test ends.
type Pages struct {
	regions [][]byte
	taken   int
}

// New makes so many regions.
func New(t testing.TB, regions int) *Pages {
	pages := new(Pages)
	for range regions {
		pages.regions = append(pages.regions, newRegion(t))
	}
	return pages
}

// Reset takes back all that was lent.
func (p *Pages) Reset() { p.taken = 0 }

// Take lends the last bytes of the next region.
func (p *Pages) Take(bytes int) []byte {
	region := p.regions[p.taken]
	p.taken++
	return region[len(region)-bytes:]
}

// AllocatedBytes is about how much the process has ever taken from the Go heap.
func AllocatedBytes() int {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}
