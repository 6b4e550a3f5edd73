//go:build unix

package vfs

import "golang.org/x/sys/unix"

const canDropPages = true

// dropPages takes mapped pages out of the process. They stay in the page cache.
func dropPages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_DONTNEED) // fails only for memory that is locked
}
