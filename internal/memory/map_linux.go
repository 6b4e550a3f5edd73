package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const canSplitMappings = true

// mapBlock maps zeroed memory, on huge pages if it is large enough.
func mapBlock(size int) ([]byte, error) {
	slack := 0
	if size >= hugePageBytes {
		slack = hugePageBytes
	}
	p, err := unix.MmapPtr(-1, 0, nil, uintptr(size+slack), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	all := unsafe.Slice((*byte)(p), size+slack)
	if slack == 0 {
		return all, nil
	}
	start := int(-uintptr(p) % hugePageBytes)
	unmapBlock(all[:start])
	unmapBlock(all[start+size:])
	block := all[start : start+size : start+size]
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // advice: small pages serve too
	return block, nil
}

func unmapBlock(block []byte) {
	if len(block) > 0 && unix.MunmapPtr(unsafe.Pointer(&block[0]), uintptr(len(block))) != nil {
		// Splitting a mapping fails once the process has too many.
		_ = unix.Madvise(block, unix.MADV_DONTNEED)
	}
}
