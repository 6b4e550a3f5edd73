package kernels

// Extract sets dst[i] to the given number of bits of src[i], from bit shift up.
func Extract[T Lane](dst []T, src []int64, shift, bits int) {
	n, mask := len(src), uint64(1)<<bits-1
	done := extractSIMD(laneBytes[T](), n, start(dst, n), start(src, n), uint64(shift&63), mask)
	dst = dst[done:n]
	for i, word := range src[done:n] {
		dst[i] = T(uint64(word) >> (shift & 63) & mask)
	}
}
