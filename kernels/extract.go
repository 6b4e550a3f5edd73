package kernels

// Extract sets dst[i] to the given number of bits of src[i], from bit shift up.
func Extract[T Lane](dst []T, src []int64, shift, bits int) {
	dst, mask := dst[:len(src)], uint64(1)<<bits-1
	for i, word := range src {
		dst[i] = T(uint64(word) >> (shift & 63) & mask)
	}
}
