//go:build unix

package kernels

import (
	"testing"

	"golang.org/x/sys/unix"
)

// guardedPages lends memory that an unreadable page follows.
type guardedPages struct {
	regions [][]byte
	taken   int
}

func newGuardedPages(t *testing.T) *guardedPages {
	const regionBytes = 128 << 10
	pages := new(guardedPages)
	for range 16 {
		region, err := unix.Mmap(-1, 0, 2*regionBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = unix.Munmap(region) })
		if err := unix.Mprotect(region[regionBytes:], unix.PROT_NONE); err != nil {
			t.Fatal(err)
		}
		pages.regions = append(pages.regions, region[:regionBytes])
	}
	return pages
}

func (p *guardedPages) reset() { p.taken = 0 }

func (p *guardedPages) take(bytes int) []byte {
	region := p.regions[p.taken]
	p.taken++
	return region[len(region)-bytes:]
}
