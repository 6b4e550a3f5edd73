package kernels

import (
	"encoding/binary"
	mathbits "math/bits"
	"unsafe"
)

// Packed values lie end to end, little-endian: value i starts at bit i*bits.
// With 3 bits, the values a, b and c fill two bytes as
//
//	ccbbbaaa 0000000c
//
// bits runs from 0 to the width of the lane. Readers load whole vectors, so
// Padding readable bytes must follow the values.

func packedBytes(n, bits int) int { return (n*bits + 7) >> 3 }

func lowBits(bits int) uint64 { return 1<<uint(bits) - 1 }

// packedValue reads the value that starts at a bit position.
func packedValue(packed *byte, position uint, valueMask uint64) uint64 {
	at := (*[9]byte)(unsafe.Add(unsafe.Pointer(packed), position>>3))
	value := binary.LittleEndian.Uint64(at[:]) >> (position & 7)
	if valueMask>>57 != 0 { // may reach into a ninth byte
		value |= uint64(at[8]) << (64 - position&7)
	}
	return value & valueMask
}

// Pack writes the low bits of each value to the first (len(src)*bits+7)/8
// bytes of dst.
func Pack[T Lane](dst []byte, src []T, bits int) {
	dst = dst[:packedBytes(len(src), bits):len(dst)]
	valueMask := lowBits(bits)
	done := packGroups(dst, src, uint(bits))
	dst, src = dst[done/8*bits:], src[done:]
	var pending uint64
	var filled uint
	for _, v := range src {
		value := uint64(v) & valueMask
		pending |= value << (filled & 63)
		if filled += uint(bits); filled >= 64 {
			binary.LittleEndian.PutUint64(dst, pending)
			dst = dst[8:]
			filled -= 64
			pending = value >> (uint(bits) - filled)
		}
	}
	for i := range dst {
		dst[i] = byte(pending >> (8 * i))
	}
}

// packGroups packs eight values at a time, which fill whole bytes, for as long
// as it can store past them. It gives the count of values done.
func packGroups[T Lane](dst []byte, src []T, bits uint) (done int) {
	if bits > 28 {
		return 0
	}
	// Multiplying is quicker than shifting by a variable.
	mask, one, two, four := lowBits(int(bits)), uint64(1)<<bits, uint64(1)<<(2*bits), uint64(1)<<(4*bits)
	for ; len(src) >= 8 && len(dst) >= 32; dst, src, done = dst[bits:], src[8:], done+8 {
		a, b := uint64(src[0])&mask+uint64(src[1])&mask*one, uint64(src[2])&mask+uint64(src[3])&mask*one
		c, d := uint64(src[4])&mask+uint64(src[5])&mask*one, uint64(src[6])&mask+uint64(src[7])&mask*one
		if bits < 16 {
			hi, lo := mathbits.Mul64(c+d*two, four)
			binary.LittleEndian.PutUint64(dst, a+b*two+lo)
			binary.LittleEndian.PutUint64(dst[8:], hi)
			continue
		}
		// Each pair starts within the byte in which the one before ends.
		at, pending := uint(0), uint64(0)
		for _, pair := range [...]uint64{a, b, c, d} {
			pending |= pair << (at & 7)
			binary.LittleEndian.PutUint64(dst[at>>3:], pending)
			pending >>= (at&7 + 2*bits) & 56
			at += 2 * bits
		}
	}
	return done
}

// Unpack fills dst with the first len(dst) packed values.
func Unpack[T Lane](dst []T, packed []byte, bits int) {
	if bits == 0 {
		clear(dst)
		return
	}
	n := len(dst)
	from, valueMask := start(packed, packedBytes(n, bits)), lowBits(bits)
	done := unpackSIMD(laneBytes[T](), n, start(dst, n), from, bits)
	dst, position := dst[done:], uint(done*bits)
	for i := range dst {
		dst[i] = T(packedValue(from, position, valueMask))
		position += uint(bits)
	}
}

// UnpackAt sets dst[i] to the packed value in row rows[i].
func UnpackAt[T Lane](dst []T, packed []byte, bits int, rows []uint32) {
	dst = dst[:len(rows):len(dst)]
	if bits == 0 || len(rows) == 0 {
		clear(dst)
		return
	}
	_, last := MinMax(rows, nil)
	from, valueMask := start(packed, packedBytes(int(last)+1, bits)), lowBits(bits)
	for i, row := range rows {
		dst[i] = T(packedValue(from, uint(row)*uint(bits), valueMask))
	}
}

// UnpackWhere writes those of the first n packed values that mask selects to
// dst, and returns their count. It may overwrite dst up to its capacity.
func UnpackWhere[T Lane](dst []T, packed []byte, bits, n int, mask []uint64) int {
	dst, mask = dst[:cap(dst)], mask[:words(n):len(mask)]
	if bits == 0 {
		count := Count(mask)
		clear(dst[:count])
		return count
	}
	from, valueMask := start(packed, packedBytes(n, bits)), lowBits(bits)
	done, count := unpackWhereSIMD(laneBytes[T](), n, start(dst, 0), len(dst), start(mask, 0), from, bits)
	for w := done >> 6; w < len(mask); w++ {
		for word := mask[w]; word != 0; word &= word - 1 {
			row := min(w<<6+mathbits.TrailingZeros64(word), n-1)
			dst[count] = T(packedValue(from, uint(row*bits), valueMask))
			count++
		}
	}
	return count
}

// PackedInRange keeps in mask those of the first n packed values that lie
// from lo to hi, inclusive.
func PackedInRange(mask []uint64, packed []byte, bits, n int, lo, hi uint64) {
	mask = mask[:words(n):len(mask)]
	valueMask := lowBits(bits)
	hi = min(hi, valueMask)
	if lo > hi {
		clear(mask)
		return
	}
	span := hi - lo
	if span == valueMask {
		return
	}
	from := start(packed, packedBytes(n, bits))
	lane := 1 << mathbits.Len(uint(bits-1)>>3)
	done := packedInRangeSIMD(lane, n, start(mask, 0), from, bits, lo, span+1)
	for w := done >> 6; w < len(mask); w++ {
		if mask[w] == 0 {
			continue
		}
		var pass uint64
		for row := min(n, w<<6+64) - 1; row >= w<<6; row-- {
			pass = pass<<1 + bit(packedValue(from, uint(row*bits), valueMask)-lo <= span)
		}
		mask[w] &= pass
	}
}
