package kernels

import (
	"sync"
	"testing"
)

func TestInBitmap(t *testing.T) {
	check(t, inBitmap[uint8], inBitmap[uint16], inBitmap[uint32], inBitmap[int64])
}

func inBitmap[T Lane](c *trial) {
	for _, size := range []int{c.IntN(34), c.IntN(2000)} {
		bitmap := guarded(c, tabulate(size, func(int) uint64 { return c.Uint64() }))
		offset := []int64{-int64(integer[T](c)), int64(c.IntN(300)), integer[int64](c), 100 - 1<<32, 1 << 32}[c.IntN(5)]
		src := integers[T](c)
		for i := range src {
			if c.IntN(4) > 0 {
				src[i] = T(int64(c.IntN(64*size+20)-10) - offset)
			}
		}
		c.filters(func(mask []uint64) { InBitmap(mask, src, offset, bitmap) }, func(i int) bool {
			position := int64(src[i]) + offset
			return position >= 0 && position < int64(64*size) && has(bitmap, int(position))
		})
	}
}

func TestInBloom(t *testing.T) {
	check(t, func(c *trial) {
		filter := guarded(c, make([]uint64, 1<<c.IntN(8)))
		hashes := guarded(c, tabulate(c.n, func(int) uint64 { return c.Uint64() }))
		BloomAdd(filter, hashes[:c.n/2])
		c.filters(func(mask []uint64) { InBloom(mask, hashes, filter) }, func(i int) bool {
			return i < c.n/2 || bloomBits(hashes[i])&^filter[hashes[i]>>32%uint64(len(filter))] == 0
		})
	})
}

func TestBloomFromManyGoroutines(t *testing.T) {
	const keys, adders = 1 << 14, 4
	hashes := tabulate(2*keys, func(i int) uint64 { return HashOne(int64(i), 1) })
	filter := make([]uint64, keys/4)
	var group sync.WaitGroup
	for i := range adders {
		group.Go(func() { BloomAdd(filter, hashes[i*keys/adders:][:keys/adders]) })
	}
	group.Wait()
	mask := maskOf(2*keys, func(int) bool { return true })
	InBloom(mask, hashes, filter)
	if found, wrong := Count(mask[:keys/64]), Count(mask[keys/64:]); found != keys || wrong > keys/100 {
		t.Errorf("at 16 bits a key, found %d of %d keys and %d of as many others", found, keys, wrong)
	}
}
