package main

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// This file makes the two levels and four lanes look like one instruction set.

type (
	vector      = VecVirtual
	instruction = func(...Op)
)

// byLane picks among the forms of an instruction for 1, 2, 4 and 8 bytes.
func byLane[T any](lane int, forms ...T) T { return forms[bits.TrailingZeros(uint(lane))] }

// unmasked adapts an instruction that has no form with a mask.
func unmasked(emit func(a, b, c Op)) instruction {
	return func(ops ...Op) { emit(ops[0], ops[1], ops[2]) }
}

func (v *variant) byLevel(wide, narrow instruction) instruction {
	if v.wide {
		return wide
	}
	return narrow
}

func (v *variant) newVector() vector {
	if v.wide {
		return ZMM()
	}
	return YMM()
}

// do emits an instruction with a new vector as its last operand.
func (v *variant) do(emit instruction, operands ...Op) vector {
	result := v.newVector()
	emit(append(operands, result)...)
	return result
}

func (v *variant) move(from, to Op) {
	if v.wide {
		VMOVDQU64(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

func (v *variant) copyOf(from Op) vector {
	result := v.newVector()
	v.move(from, result)
	return result
}

var tables = map[string]Mem{}

// table returns read-only data of count lanes, which variants share.
func table(name string, lane, count int, value func(i int) uint64) Mem {
	var data []byte
	for i := range count {
		data = binary.LittleEndian.AppendUint64(data, value(i))[:(i+1)*lane]
	}
	if _, known := tables[string(data)]; !known {
		tables[string(data)] = GLOBL(fmt.Sprint(name, len(tables)), RODATA|NOPTR)
		for i := 0; i < len(data); i += 8 {
			DATA(i, U64(binary.LittleEndian.Uint64(data[i:])))
		}
	}
	return tables[string(data)]
}

// constant is a table that fills one vector.
func (v *variant) constant(name string, lane int, value func(i int) int) Mem {
	return table(name, lane, v.width()/lane, func(i int) uint64 { return uint64(value(i)) })
}

// broadcast fills lanes of a given size from a register or from memory.
func (v *variant) broadcast(lane int, from Op) vector {
	if IsRegister(from) {
		low := XMM()
		VMOVQ(from, low)
		from = low
	}
	return v.do(byLane(lane, VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ), from)
}

func (v *variant) splat(value uint64) vector {
	return v.broadcast(v.lane, table("value", 8, 1, func(int) uint64 { return value }))
}

func (v *variant) splatArgument(name string) vector { return v.broadcast(v.lane, load(name)) }

func (v *variant) signBit() vector { return v.splat(1 << (8*v.lane - 1)) }

// read loads vector i of a column, widening its lanes to the variant's.
func (v *variant) read(column Register, lane, i int) vector {
	from := v.at(column, lane, i)
	if lane == v.lane {
		return v.copyOf(from)
	}
	widen := map[[2]int]instruction{
		{1, 2}: VPMOVZXBW, {1, 4}: VPMOVZXBD, {1, 8}: VPMOVZXBQ,
		{2, 4}: VPMOVZXWD, {2, 8}: VPMOVZXWQ, {4, 8}: VPMOVZXDQ,
	}
	return v.do(widen[[2]int{lane, v.lane}], from)
}

// store writes a vector in the lanes of memory.
func (v *variant) store(x vector, to Mem) {
	switch {
	case v.stored == v.lane:
		v.move(x, to)
	case v.stored > v.lane: // only AVX2's unpacking, from 4 bytes to 8
		high := XMM()
		VEXTRACTI128(U8(1), x, high)
		v.move(v.do(VPMOVZXDQ, x.AsX()), to)
		v.move(v.do(VPMOVZXDQ, high), to.Offset(32))
	default:
		x = v.truncate(x)
		switch v.lanes() * v.stored {
		case 4:
			VMOVD(x.AsX(), to)
		case 8:
			VMOVQ(x.AsX(), to)
		case 16:
			VMOVDQU(x.AsX(), to)
		case 32:
			VMOVDQU(x.AsY(), to)
		}
	}
}

// truncate moves the stored bytes of each lane together at the low end.
func (v *variant) truncate(x vector) vector {
	order := v.constant("truncate", 1, func(i int) int {
		if !v.wide {
			i %= 16
		}
		return (i/v.stored*v.lane + i%v.stored) % 64
	})
	if v.wide {
		return v.do(VPERMB, x, v.copyOf(order))
	}
	x = v.do(VPSHUFB, order, x)
	interleave := byLane(16*v.stored/v.lane, nil, VPUNPCKLWD, VPUNPCKLDQ, VPUNPCKLQDQ)
	return v.do(interleave, v.swapHalves(x), x)
}

func (v *variant) swapHalves(x vector) vector {
	if v.wide {
		return v.do(VSHUFI64X2, U8(0x4e), x, x)
	}
	return v.do(VPERMQ, U8(0x4e), x)
}

func (v *variant) and(a vector, b Op) vector { return v.do(v.byLevel(VPANDQ, unmasked(VPAND)), b, a) }
func (v *variant) or(a vector, b Op) vector  { return v.do(v.byLevel(VPORQ, unmasked(VPOR)), b, a) }
func (v *variant) xor(a vector, b Op) vector { return v.do(v.byLevel(VPXORQ, unmasked(VPXOR)), b, a) }

// andNot is a &^ b.
func (v *variant) andNot(a Op, b vector) vector {
	return v.do(v.byLevel(VPANDNQ, unmasked(VPANDN)), a, b)
}

func (v *variant) add(a vector, b Op) vector {
	return v.do(byLane(v.lane, VPADDB, VPADDW, VPADDD, VPADDQ), b, a)
}

func (v *variant) sub(a vector, b Op) vector {
	return v.do(byLane(v.lane, VPSUBB, VPSUBW, VPSUBD, VPSUBQ), b, a)
}

func (v *variant) shiftRight(x vector, count int) vector {
	return v.do(byLane(v.lane, nil, VPSRLW, VPSRLD, VPSRLQ), U8(count), x)
}

func (v *variant) shiftLeftBy(x, counts vector) vector {
	return v.do(byLane(v.lane, nil, nil, VPSLLVD, VPSLLVQ), counts, x)
}

func (v *variant) mul(a vector, b Op) vector {
	switch {
	case v.lane == 1: // the even and the odd bytes, as words
		even := v.constant("evenBytes", 2, func(int) int { return 0xff })
		odd := v.do(VPMULLW, v.do(VPSRLW, U8(8), a), v.andNot(b, v.copyOf(even)))
		return v.or(v.and(v.do(VPMULLW, b, a), even), odd)
	case v.lane == 8 && !v.wide: // from 32-bit halves
		cross := v.add(v.do(VPMULUDQ, b, v.shiftRight(a, 32)), v.do(VPMULUDQ, v.do(VPSHUFD, U8(0xf5), b), a))
		return v.add(v.do(VPMULUDQ, b, a), v.do(VPSLLQ, U8(32), cross))
	}
	return v.do(byLane(v.lane, nil, VPMULLW, VPMULLD, VPMULLQ), b, a)
}

// lesser and greater order lanes as Go does: only those of 8 bytes are signed.
func (v *variant) lesser(a, b vector) vector {
	if v.lane == 8 && !v.wide {
		return v.choose(v.above(a, b), b, a)
	}
	return v.do(byLane(v.lane, VPMINUB, VPMINUW, VPMINUD, VPMINSQ), b, a)
}

func (v *variant) greater(a, b vector) vector {
	if v.lane == 8 && !v.wide {
		return v.choose(v.above(a, b), a, b)
	}
	return v.do(byLane(v.lane, VPMAXUB, VPMAXUW, VPMAXUD, VPMAXSQ), b, a)
}

// across combines the lanes of x. The result's low bytes hold the answer.
func (v *variant) across(x vector, combine func(a, b vector) vector) GPVirtual {
	x = combine(x, v.swapHalves(x))
	if v.wide {
		x = combine(x, v.do(VSHUFI64X2, U8(0xb1), x, x))
	}
	for shift := 8; shift >= v.lane; shift /= 2 {
		x = combine(x, v.do(unmasked(VPSRLDQ), U8(shift), x))
	}
	result := GP64()
	VMOVQ(x.AsX(), result)
	return result
}

// registerTable loads 256 bytes into AVX-512 registers, and returns a lookup
// of their lanes.
func (v *variant) registerTable(address Register) func(index vector) vector {
	var parts [4]vector
	for i := range parts {
		parts[i] = v.copyOf(Mem{Base: address, Disp: 64 * i})
	}
	upperHalf := v.splat(uint64(2 * v.lanes()))
	return func(index vector) vector {
		permute := byLane(v.lane, VPERMI2B, VPERMI2W, VPERMI2D, VPERMI2Q)
		low, high, isHigh := v.copyOf(index), v.copyOf(index), K()
		permute(parts[1], parts[0], low)
		permute(parts[3], parts[2], high)
		byLane(v.lane, VPTESTMB, VPTESTMW, VPTESTMD, VPTESTMQ)(upperHalf, index, isHigh)
		return v.choose(isHigh, high, low)
	}
}
