package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector keeps Go's memory limit at what the rest of the process leaves of limitBytes, until
// ctx ends. The collector sees neither blocks nor mappings, and would let garbage grow beside them.
// It needs Linux's /proc, and elsewhere leaves the limit as it is.
func paceCollector(ctx context.Context, limitBytes int64) {
	ceiling := debug.SetMemoryLimit(-1)
	defer debug.SetMemoryLimit(ceiling)
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/live:bytes"},
	}
	// Setting the limit stops the world, so it moves in steps, and stays two short.
	step, current := limitBytes/64, ceiling
	const shedInterval = time.Second
	var shed time.Time
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		resident, err := residentBytes()
		if err != nil {
			return
		}
		if resident > limitBytes-limitBytes/4 && time.Since(shed) > shedInterval && limitBytes < 16*programBytes {
			shedProgram()
			shed = time.Now()
			continue
		}
		metrics.Read(samples)
		inGo, live := int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
		// A limit too near what is live would have the collector run without rest.
		floor := live + live/8 + minSlackBytes
		next := min(max(limitBytes-2*step-(resident-inGo), floor), ceiling)
		if max(next-current, current-next) < step {
			continue
		}
		current = next
		debug.SetMemoryLimit(current)
		if inGo > current+step {
			debug.FreeOSMemory() // the collector itself would wait for the next allocation
		}
	}
}

func residentBytes() (int64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var size, pages int64
	_, err = fmt.Sscan(string(text), &size, &pages)
	return pages * int64(os.Getpagesize()), err
}
