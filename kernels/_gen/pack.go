package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// prefetchBytes is how far ahead packed values are requested. They stream from
// mapped files, whose small pages stop the CPU's own prefetcher.
const prefetchBytes = 4096

var packKernels = []kernel{
	{name: "unpack", params: "lane, rows int, dst, packed *byte, bits int", body: func(v *variant) {
		dst := load("dst")
		_, next := v.unpacker()
		v.eachVector(func(i int) { v.store(next(i), v.at(dst, v.stored, i)) })
	}},
	{name: "unpackWhere", params: "lane, rows int, dst *byte, room int, mask, packed *byte, bits int", results: "count int", body: func(v *variant) {
		v.compress(v.unpacker())
	}},
	{
		name: "packedInRange", params: "lane, rows int, mask, packed *byte, bits int, lo, count uint64",
		only: func(v *variant) bool { return v.wide || v.lane < 8 },
		body: func(v *variant) {
			seek, next := v.unpacker()
			inRange := v.below(v.splatArgument("lo"), v.splatArgument("count"))
			v.eachLiveBlock(func() {
				seek()
				ANDQ(v.toWord(func(i int) condition { return inRange(next(i)) }), v.maskWord())
			})
		},
	},
}

// unpacker reads the packed and bits arguments. next yields one vector after
// another, and seek moves to the start of the current block. A vector holds a
// multiple of eight values, so each starts on a byte and all are laid out alike.
func (v *variant) unpacker() (seek func(), next func(i int) vector) {
	packed, bits, cursor := load("packed"), load("bits"), load("packed")
	source := Mem{Base: cursor}
	if !v.wide { // AVX2 has its variable shifts, and shuffles that reach, only at 4 bytes
		CMPQ(bits, U8(32))
		JA(LabelRef("decline"))
		v.lane = 4
	}
	stride, ones := GP64(), GP64()
	IMUL3Q(U8(v.lanes()/8), bits, stride)
	MOVQ(I32(-1), ones)
	BZHIQ(bits, ones, ones)
	valueMask := v.broadcast(v.lane, ones)

	var align func(Mem) vector
	switch {
	case !v.wide:
		align = v.alignHalves()
	case v.lane <= 2:
		align = v.alignSmall()
	default:
		align = v.alignLarge()
	}
	seek = func() {
		MOVQ(v.maskOffset, cursor)
		IMULQ(bits, cursor)
		ADDQ(packed, cursor)
	}
	return seek, func(i int) vector {
		if v.wide || i%2 == 0 {
			PREFETCHT0(source.Offset(prefetchBytes))
		}
		x := v.and(align(source), valueMask)
		ADDQ(stride, cursor)
		return x
	}
}

// timesBits multiplies a table of small numbers by the bits argument.
func (v *variant) timesBits(lane int, factor func(i int) int) vector {
	return v.do(VPMULLW, v.constant("factor", lane, factor), v.broadcast(2, load("bits")))
}

// spread copies the low byte of each lane to its other bytes.
func (v *variant) spread(x vector, lane int) vector {
	return v.do(VPSHUFB, v.constant("spread", 1, func(i int) int { return i % 16 / lane * lane }), x)
}

// locate turns each lane's bit position into the bytes to fetch for it, and
// the bits to drop from the first of them.
func (v *variant) locate(position vector, lane int) (bytes, shift vector) {
	first := v.spread(v.do(VPSRLW, U8(3), position), lane)
	bytes = v.do(VPADDB, v.constant("byteInLane", 1, func(i int) int { return i % lane }), first)
	return bytes, v.and(position, v.constant("seven", lane, func(int) int { return 7 }))
}

// following names the bytes of the lane after those that bytes names.
func (v *variant) following(bytes vector) vector {
	return v.do(VPADDB, v.constant("laneBytes", 1, func(int) int { return v.lane }), bytes)
}

// alignSmall brings each quadword the bytes of its 4 or 8 values, which always
// fit, and then picks each output byte from its bit position there.
func (v *variant) alignSmall() func(Mem) vector {
	bytes, shift := v.locate(v.timesBits(8, func(i int) int { return i * 8 / v.lane }), 8)
	picks := v.do(VPADDB, v.spread(shift, 8), v.timesBits(1, func(i int) int { return i % 8 / v.lane }))
	picks = v.do(VPADDB, v.constant("bitInLane", 1, func(i int) int { return i % v.lane * 8 }), picks)
	return func(source Mem) vector { return v.do(VPMULTISHIFTQB, v.do(VPERMB, source, bytes), picks) }
}

// alignLarge shifts each value out of the two lanes' worth of bytes that it
// may straddle.
func (v *variant) alignLarge() func(Mem) vector {
	bytes, shift := v.locate(v.timesBits(v.lane, func(i int) int { return i }), v.lane)
	following := v.following(bytes)
	return func(source Mem) vector {
		x := v.copyOf(source)
		low := v.do(VPERMB, x, bytes)
		byLane(v.lane, nil, nil, VPSHRDVD, VPSHRDVQ)(shift, v.do(VPERMB, x, following), low)
		return low
	}
}

// alignHalves is alignLarge for AVX2, whose shuffles stay within 16 bytes. The
// upper four values are loaded apart, from the byte in which they start.
func (v *variant) alignHalves() func(Mem) vector {
	upper := load("bits")
	SHRQ(U8(1), upper)
	skipped := v.do(VPMULLW, v.constant("upperHalf", 4, func(i int) int { return i / 4 * 8 }), v.broadcast(2, upper))
	bytes, shift := v.locate(v.sub(v.timesBits(4, func(i int) int { return i }), skipped), 4)
	following, rest := v.following(bytes), v.sub(v.splat(32), shift)
	return func(source Mem) vector {
		x := v.copyOf(source)
		VINSERTI128(U8(1), source.Idx(upper, 1), x, x)
		low := v.do(VPSRLVD, shift, v.do(VPSHUFB, bytes, x))
		if v.stored <= 2 {
			return low
		}
		return v.or(low, v.shiftLeftBy(v.do(VPSHUFB, following, x), rest))
	}
}
