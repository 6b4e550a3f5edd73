//go:build !linux

package memory

import "github.com/edsrzf/mmap-go"

const canSplitMappings = false

func mapBlock(size int) ([]byte, error) { return mmap.MapRegion(nil, size, mmap.RDWR, mmap.ANON, 0) }

func unmapBlock(block []byte) {
	m := mmap.MMap(block)
	_ = m.Unmap() // fails only for a block that was never mapped
}
