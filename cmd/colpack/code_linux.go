package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// dropIdleCode takes the program's code out of its resident size. Starting touches a little of
// every package, and the system maps much around each touch. What is in use comes back from the
// page cache.
func dropIdleCode() {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, the code just stays
	here := reflect.ValueOf(dropIdleCode).Pointer()
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &start, &end); err == nil && start <= here && here < end {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
