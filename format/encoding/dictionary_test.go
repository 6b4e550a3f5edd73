package encoding

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestEstimatesCoverPickingFromADictionary(t *testing.T) {
	const entries, batchRows, readers = 20000, 2048, 16
	c := textColumn("labels", "dictionary", func(rng *rand.Rand, _ int) string { return fmt.Sprint("label ", rng.IntN(entries)) })
	block := c.encode(Options{}, 0, MaxRows).mustOpen(t, 0)
	if block.root.shared.LimitDecoding(1); block.Encoding() != c.encoding {
		t.Fatalf("encoded as %s", block.Encoding())
	}
	liveBytes := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	all, before := make([]*Reader, readers), liveBytes()
	for i := range all {
		all[i] = NewReader(c.t)
		all[i].Reset(block)
		all[i].Decode(0, batchRows, nil)
	}
	held := liveBytes() - before
	runtime.KeepAlive(all)
	if estimate := block.root.shared.DecodedBytes() + readers*(block.ScratchBytes()+batchRows*block.RowBytes()); held > estimate {
		t.Errorf("the readers hold %d bytes, but were estimated at %d", held, estimate)
	}
}
