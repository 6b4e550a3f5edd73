package kernels

import (
	"slices"
	"testing"
)

func TestHashMatchesHashOne(t *testing.T) {
	check(t, func(c *trial) {
		a, b, seed := integers[int64](c), integers[int64](c), c.Uint64()
		hashes := guarded(c, make([]uint64, c.n))
		Hash(hashes, a, seed)
		HashMore(hashes, b)
		want := tabulate(c.n, func(i int) uint64 { return HashOne(b[i], HashOne(a[i], seed)) })
		same(c, hashes, want)

		// A prefetch must neither fault on a wild address nor write.
		Prefetch(guarded(c, tabulate(c.n, func(i int) uintptr { return uintptr(a[i]) })))
		PrefetchSlots(nil, hashes)
		same(c, hashes, want)
	})
}

// Keys that differ only in some run of bits must fill buckets evenly, whichever
// bits of the hash choose the bucket.
func TestHashSpreadsStridedKeys(t *testing.T) {
	const keyBits, bucketBits = 16, 8
	for stride := range 64 - keyBits + 1 {
		for shift := 0; shift < 64; shift += bucketBits {
			buckets := make([]int, 1<<bucketBits)
			for key := range int64(1 << keyBits) {
				buckets[HashOne(key<<stride, 0)>>shift%(1<<bucketBits)]++
			}
			if fullest := slices.Max(buckets); fullest > 3<<(keyBits-bucketBits)/2 {
				t.Errorf("keys << %d, hash >> %d: a bucket holds %d", stride, shift, fullest)
			}
		}
	}
}
