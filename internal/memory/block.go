package memory

import (
	"math/bits"

	"github.com/colpack/colpack/internal/fault"
)

const (
	// Smaller blocks come from the Go heap, which is cheaper than a system call.
	minMappedBytes = 32 << 10
	hugePageBytes  = 2 << 20
	// From this limit on, small blocks are cut from huge pages. Below it,
	// the uncut remainders would be too large a part of the budget.
	slabLimitBytes = 512 << 20
	// Idle blocks stay resident only up to this part of the limit, so that
	// a DB at rest is small.
	idleShare = 2
)

// blockSize rounds up to one of few sizes, so that idle blocks get reused.
func blockSize(bytes int) int {
	if bytes < minMappedBytes {
		return (bytes + 63) &^ 63
	}
	step := 1 << bits.Len(uint(bytes-1))
	if step > hugePageBytes {
		step = max(step/8, hugePageBytes)
	}
	return (bytes + step - 1) / step * step
}

func isMapped(size int) bool { return size >= minMappedBytes && !raceDetector }

// takeBlock holds size bytes and returns a block of them, and whether it is
// known to be zero.
func (b *Budget) takeBlock(who string, size int) (block []byte, zero bool, err error) {
	err = b.claim(who, int64(size), func() bool {
		if idle := b.idle[size]; len(idle) > 0 {
			block, b.idle[size] = idle[len(idle)-1], idle[:len(idle)-1]
			b.idleBytes -= int64(size)
			b.heldBytes += int64(size)
			return true
		}
		return b.hold(int64(size))
	})
	if err != nil || block != nil {
		return block, false, err
	}
	if !isMapped(size) {
		return make([]byte, size), true, nil
	}
	if block, err = b.mapFresh(size); err != nil {
		b.release(int64(size))
		return nil, false, fault.New(fault.OutOfMemory, "out of memory: the system refused %d bytes for %s: %w", size, who, err)
	}
	return block, true, nil
}

// mapFresh maps a block that is already held. Where there is room, a small one
// is the first part of a huge page whose other parts become idle.
func (b *Budget) mapFresh(size int) ([]byte, error) {
	if size >= hugePageBytes || !canSplitMappings || b.limitBytes < slabLimitBytes {
		return mapBlock(size)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.heldBytes+b.idleBytes+hugePageBytes > b.limitBytes {
		return mapBlock(size)
	}
	slab, err := mapBlock(hugePageBytes)
	if err != nil {
		return nil, err
	}
	for at := hugePageBytes - size; at > 0; at -= size {
		b.idle[size] = append(b.idle[size], slab[at:at+size:at+size])
		b.idleBytes += int64(size)
	}
	return slab[:size:size], nil
}

func (b *Budget) returnBlock(block []byte) {
	size := len(block)
	if raceDetector {
		poison(block)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.heldBytes -= int64(size)
	if isMapped(size) {
		b.idle[size] = append(b.idle[size], block)
		b.idleBytes += int64(size)
		b.dropIdle(b.idleBytes - b.limitBytes/idleShare)
	}
}

// poison makes a use after Free show, as a race or as a wrong answer.
func poison(block []byte) {
	for n := copy(block, "\xdb"); n < len(block); n *= 2 {
		copy(block[n:], block[:n])
	}
}
