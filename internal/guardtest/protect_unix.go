//go:build unix

package guardtest

import (
	"testing"

	"golang.org/x/sys/unix"
)

func newRegion(t testing.TB) []byte {
	region, err := unix.Mmap(-1, 0, 2*RegionBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(region) })
	if err := unix.Mprotect(region[RegionBytes:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return region[:RegionBytes]
}
