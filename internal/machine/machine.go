// Package machine tells what the machine or container allows.
package machine

import (
	"math"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MemoryBytes is the container's memory limit or the machine's memory, whichever is less.
func MemoryBytes() int64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		const assumedBytes = 4 << 30
		bytes = assumedBytes
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, limit)
	}
	return int64(min(bytes, math.MaxInt))
}

// SpillFolder is the first usual place for temporary files that is on a disk. What spills to a
// folder in memory frees nothing.
func SpillFolder() string {
	cache, _ := os.UserCacheDir()
	for _, folder := range []string{os.TempDir(), "/var/tmp", cache} {
		if isWritableDisk(folder) {
			return folder
		}
	}
	return "."
}
