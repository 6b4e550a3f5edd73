//go:build !linux

package machine

// Other systems keep their temporary folder on a disk.
func isWritableDisk(string) bool { return true }
