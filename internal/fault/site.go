package fault

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// panicSite names the innermost frames of a panic on one line: enough for a
// bug report, without showing a user a stack trace.
func panicSite() string {
	const shown = 3
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	var sites []string
	for more := true; more && len(sites) < shown; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line))
		}
	}
	return strings.Join(sites, " < ")
}
