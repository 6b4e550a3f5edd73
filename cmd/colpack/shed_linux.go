package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

type addresses struct{ start, end uintptr }

// cleanMappings are the parts of the program's file that it cannot write to, and that the loader
// did not write to either.
var cleanMappings = sync.OnceValue(func() (clean []addresses) {
	program, _ := os.Executable()
	maps, err := os.Open("/proc/self/smaps")
	if err != nil {
		return nil
	}
	defer maps.Close()
	var at addresses
	isReadOnly := false
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		var access string
		var next addresses
		if _, err := fmt.Sscanf(lines.Text(), "%x-%x %s", &next.start, &next.end, &access); err == nil {
			at, isReadOnly = next, !strings.Contains(access, "w") && strings.HasSuffix(lines.Text(), " "+program)
		} else if isReadOnly && strings.Join(strings.Fields(lines.Text()), " ") == "Anonymous: 0 kB" {
			clean = append(clean, at)
		}
	}
	return clean
})

// shedProgram unmaps the program's code and constants. Most were touched only at the start, or lie
// beside what was; those still in use come back from the page cache.
func shedProgram() {
	for _, m := range cleanMappings() {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // advice
	}
}
