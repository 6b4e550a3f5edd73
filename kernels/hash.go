package kernels

// Odd multipliers: 2^64 divided by the golden ratio, and the fraction of the
// square root of 3.
const (
	hashFirst  = 0x9e3779b97f4a7c15
	hashSecond = 0xbb67ae8584caa73b
)

// HashOne hashes one value. For each seed it is a bijection, and both the
// high and the low bits of the result are well mixed.
func HashOne(value int64, seed uint64) uint64 {
	h := uint64(value) ^ seed
	h = (h ^ h>>32) * hashFirst
	h = (h ^ h>>32) * hashSecond
	return h ^ h>>32
}

// Hash sets dst[i] to HashOne(src[i], seed).
func Hash(dst []uint64, src []int64, seed uint64) {
	n := len(src)
	done := hashSIMD(0, n, start(dst, n), start(src, n), seed, hashFirst, hashSecond)
	dst = dst[done:n]
	for i, v := range src[done:n] {
		dst[i] = HashOne(v, seed)
	}
}

// HashMore folds another key column in: it sets dst[i] to HashOne(src[i], dst[i]).
func HashMore(dst []uint64, src []int64) {
	n := len(src)
	done := hashSIMD(1, n, start(dst, n), start(src, n), 0, hashFirst, hashSecond)
	dst = dst[done:n]
	for i, v := range src[done:n] {
		dst[i] = HashOne(v, dst[i])
	}
}

// Prefetch asks the CPU to start loading each address, which need not be
// valid. Without assembly it does nothing.
func Prefetch(addresses []uintptr) {
	prefetchSIMD(len(addresses), start(addresses, 0))
}

// PrefetchSlots prefetches table[h&(len(table)-1)] for each hash h.
func PrefetchSlots(table []uint64, hashes []uint64) {
	prefetchSlotsSIMD(len(hashes), start(table, 0), start(hashes, 0), 0, uint64(len(table)-1))
}
