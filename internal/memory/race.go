//go:build race

package memory

// The race detector sees only the Go heap, so under it blocks come from there.
const raceDetector = true
