package kernels

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// registerTable is a lookup table that stays in four AVX-512 registers.
type registerTable [32]uint64

// Count returns the number of rows that mask selects.
func Count(mask []uint64) int {
	done, count := countSIMD(len(mask), start(mask, 0))
	for _, word := range mask[done:] {
		count += bits.OnesCount64(word)
	}
	return count
}

// Indexes writes first plus the position of each selected row to dst, and
// returns their count. It may overwrite dst up to its capacity.
func Indexes(dst []uint32, mask []uint64, first uint32) int {
	dst = dst[:cap(dst)]
	done, count := indexesSIMD(len(mask)<<6, start(dst, 0), len(dst), start(mask, 0), uint64(first))
	for w := done >> 6; w < len(mask); w++ {
		for word := mask[w]; word != 0; word &= word - 1 {
			dst[count] = first + uint32(w<<6+bits.TrailingZeros64(word))
			count++
		}
	}
	return count
}

// Compress copies the selected rows to dst, which may be src, and returns
// their count. It may overwrite dst up to its capacity.
func Compress[T Lane](dst, src []T, mask []uint64) int {
	n := len(src)
	dst, mask = dst[:cap(dst)], mask[:words(n):len(mask)]
	done, count := compressSIMD(laneBytes[T](), n, start(dst, 0), len(dst), start(mask, 0), start(src, n))
	for w := done >> 6; w < len(mask); w++ {
		values := block(src, w)
		if mask[w] == ^uint64(0) {
			count += copy(dst[count:count+64], values)
			continue
		}
		for word := mask[w]; word != 0; word &= word - 1 {
			dst[count] = values[bits.TrailingZeros64(word)]
			count++
		}
	}
	return count
}

// CompressBits makes dst, which may be src, the mask of src's selected rows.
// It writes only the words that those rows fill.
func CompressBits(dst, src, mask []uint64) {
	dst, src = dst[:cap(dst)], src[:len(mask):len(src)]
	var pending uint64
	var filled, written int
	var extracted [64]uint64
	for len(mask) > 0 {
		some := block(mask, 0)
		extractBits(extracted[:len(some)], src, some)
		for i, word := range some {
			count := bits.OnesCount64(word)
			pending |= extracted[i] << (filled & 63)
			if filled += count; filled >= 64 {
				dst[written] = pending
				written++
				filled -= 64
				pending = extracted[i] >> uint(count-filled)
			}
		}
		src, mask = src[len(some):], mask[len(some):]
	}
	if filled > 0 {
		dst[written] = pending
	}
}

// extractBits moves the selected bits of each word to its low end.
func extractBits(dst, src, mask []uint64) {
	n := len(mask)
	for w := extractBitsSIMD(n, start(dst, n), start(src, n), start(mask, n)); w < n; w++ {
		// Start from all ones and visit only the zeros: validity has few.
		word := mask[w]
		kept := lowBits(bits.OnesCount64(word))
		for zeros := word &^ src[w]; zeros != 0; zeros &= zeros - 1 {
			kept &^= 1 << (bits.OnesCount64(word&(zeros-1)&^zeros) & 63)
		}
		dst[w] = kept
	}
}

// Gather sets dst[i] to table[index[i]]. It panics on an index outside table.
func Gather[T Lane, I Index](dst, table []T, index []I) {
	n := len(index)
	dst = dst[:n:len(dst)]
	if level == levelAVX512 && n >= 64 && len(table)*laneBytes[T]() <= 8*len(registerTable{}) {
		_, highest := MinMax(index, nil)
		_ = table[highest]
		var padded registerTable
		copy(unsafe.Slice((*T)(unsafe.Pointer(&padded)), len(table)), table)
		done := lookupSIMD(laneBytes[T](), laneBytes[I](), n, start(dst, n), start(index, n), start(padded[:], 0))
		dst, index = dst[done:], index[done:]
	}
	for len(index) > 4 && len(dst) > 4 {
		dst[0], dst[1], dst[2], dst[3] = table[index[0]], table[index[1]], table[index[2]], table[index[3]]
		dst, index = dst[4:], index[4:]
	}
	for i, at := range index {
		dst[i] = table[at]
	}
}

// Blend copies the selected rows of src to the same rows of dst.
func Blend[T Lane](dst, src []T, mask []uint64) {
	n := len(dst)
	mask = mask[:words(n):len(mask)]
	done := blendSIMD(laneBytes[T](), n, start(mask, 0), start(dst, n), start(src, n))
	for w := done >> 6; w < len(mask); w++ {
		for word := mask[w]; word != 0; word &= word - 1 {
			i := w<<6 + bits.TrailingZeros64(word)
			dst[i] = src[i]
		}
	}
}

// Fill sets every element of dst to value.
func Fill[T Lane](dst []T, value T) {
	dst = dst[fillSIMD(laneBytes[T](), len(dst), start(dst, 0), uint64(value)):]
	for i := range dst {
		dst[i] = value
	}
}

// MaskToBytes sets dst[i] to 1 where row i is selected, and to 0 elsewhere.
func MaskToBytes(dst []uint8, mask []uint64) {
	const ones = 0x0101010101010101
	n := len(dst)
	i := maskToBytesSIMD(n, start(mask, words(n)), start(dst, n))
	for ; i+8 <= n; i += 8 {
		// Byte j keeps bit j of the eight, and the addition carries it to the top.
		spread := (mask[i>>6] >> (i & 63) & 0xff) * ones & 0x8040201008040201
		binary.LittleEndian.PutUint64(dst[i:], (spread+0x7f*ones)>>7&ones)
	}
	for ; i < n; i++ {
		dst[i] = uint8(mask[i>>6] >> (i & 63) & 1)
	}
}
