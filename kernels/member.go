package kernels

import (
	"math/bits"
	"sync/atomic"
)

// sparse tells when visiting the selected rows beats fetching for every row.
func sparse(mask []uint64) bool { return Count(mask) < 8*len(mask) }

// InBitmap keeps in mask the rows for which bitmap has bit src[i]+offset set.
// The sum wraps, and a bit outside the bitmap is not set.
func InBitmap[T Lane](mask []uint64, src []T, offset int64, bitmap []uint64) {
	n := len(src)
	mask = mask[:words(n):len(mask)]
	if len(bitmap) == 0 {
		clear(mask)
		return
	}
	done := inBitmapBlocks(mask, src, offset, bitmap)
	last := uint64(len(bitmap) - 1)
	for w := done >> 6; w < len(mask); w++ {
		var pass uint64
		values := block(src, w)
		for word := mask[w]; word != 0; word &= word - 1 {
			i := bits.TrailingZeros64(word)
			position := uint64(int64(values[i]) + offset)
			inside := bit(position>>6 <= last)
			pass |= (bitmap[position>>6&-inside] >> (position & 63) & inside) << (i & 63)
		}
		mask[w] = pass
	}
}

// inBitmapBlocks gives the assembly the range of values that fall inside the
// bitmap. It computes the positions of unsigned lanes in 32 bits.
func inBitmapBlocks[T Lane](mask []uint64, src []T, offset int64, bitmap []uint64) (done int) {
	n, lo, count := len(src), -offset, int64(len(bitmap))<<6
	if laneBytes[T]() < 8 {
		if count >= 1<<32 || offset >= count || offset <= -1<<32 {
			return 0
		}
		lo = max(lo, 0)
		count = min(count-offset, 1<<32) - lo
	}
	if level == levelAVX512 && len(bitmap) <= len(registerTable{}) {
		var table registerTable
		copy(table[:], bitmap)
		return inBitmapSIMD(laneBytes[T](), 1, n, start(mask, 0), start(src, n), start(table[:], 0), uint64(lo), uint64(count), uint64(offset))
	}
	if sparse(mask) {
		return 0
	}
	return inBitmapSIMD(laneBytes[T](), 0, n, start(mask, 0), start(src, n), start(bitmap, 0), uint64(lo), uint64(count), uint64(offset))
}

// A Bloom filter gives each key four bits of one word. The hash's high half
// picks the word, and its low 24 bits pick the bits.
func bloomBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// BloomAdd adds hashes to a filter whose length is a power of two. Many
// goroutines may add to one filter at once.
func BloomAdd(filter []uint64, hashes []uint64) {
	last := uint64(len(filter) - 1)
	for len(hashes) > 0 {
		// An atomic write waits for its cache miss, so start a block's misses first.
		some := block(hashes, 0)
		prefetchSlotsSIMD(len(some), start(filter, 1), start(some, 0), 32, last)
		for _, hash := range some {
			word, set := &filter[hash>>32&last], bloomBits(hash)
			if atomic.LoadUint64(word)&set != set {
				atomic.OrUint64(word, set)
			}
		}
		hashes = hashes[len(some):]
	}
}

// InBloom keeps in mask the rows whose hash may have been added to filter.
func InBloom(mask []uint64, hashes []uint64, filter []uint64) {
	n, last := len(hashes), uint64(len(filter)-1)
	mask = mask[:words(n):len(mask)]
	done := 0
	if !sparse(mask) {
		done = inBloomSIMD(n, start(mask, 0), start(hashes, n), start(filter, 1), last)
	}
	for w := done >> 6; w < len(mask); w++ {
		var pass uint64
		some := block(hashes, w)
		for word := mask[w]; word != 0; word &= word - 1 {
			i := bits.TrailingZeros64(word)
			pass |= bit(bloomBits(some[i])&^filter[some[i]>>32&last] == 0) << (i & 63)
		}
		mask[w] = pass
	}
}
