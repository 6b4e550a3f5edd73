package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A condition is a truth for each lane: a mask register under AVX-512, and
// lanes of all ones or all zeros under AVX2.
type condition = Register

// The predicates of VCMPPD.
const (
	floatEqual      = 0x00
	floatUnordered  = 0x03
	floatOrdered    = 0x07
	floatAtMost     = 0x12
	floatNotAtLeast = 0x19 // true for NaN
	floatAtLeast    = 0x1d
)

func (v *variant) test(emit instruction, operands ...Op) condition {
	if !v.wide {
		return v.do(emit, operands...)
	}
	result := K()
	emit(append(operands, result)...)
	return result
}

func (v *variant) equal(a vector, b Op) condition {
	return v.test(byLane(v.lane, VPCMPEQB, VPCMPEQW, VPCMPEQD, VPCMPEQQ), b, a)
}

// above is a > b on signed lanes, the only order that AVX2 tests.
func (v *variant) above(a vector, b Op) condition {
	return v.test(byLane(v.lane, VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ), b, a)
}

// below returns the test x-lo < count on unsigned lanes. Flipping the sign bit
// of both sides makes it a signed test.
func (v *variant) below(lo, count vector) func(x vector) condition {
	lo, count = v.xor(lo, v.signBit()), v.xor(count, v.signBit())
	return func(x vector) condition { return v.above(count, v.sub(x, lo)) }
}

func (v *variant) floats(a vector, predicate int, b vector) condition {
	return v.test(VCMPPD, U8(predicate), b, a)
}

func (v *variant) both(a, b condition) condition {
	return v.test(v.byLevel(unmasked(KANDQ), unmasked(VPAND)), a, b)
}

func (v *variant) either(a, b condition) condition {
	return v.test(v.byLevel(unmasked(KORQ), unmasked(VPOR)), a, b)
}

func (v *variant) choose(c condition, yes, no vector) vector {
	if v.wide {
		result := v.copyOf(no)
		byLane(v.lane, VMOVDQU8, VMOVDQU16, VMOVDQU32, VMOVDQU64)(yes, c, result)
		return result
	}
	result := YMM()
	VPBLENDVB(c, yes, no, result)
	return result
}

// keep zeroes the lanes of x where c is false.
func (v *variant) keep(c condition, x Op) vector {
	if !v.wide {
		return v.do(unmasked(VPAND), x, c)
	}
	result := ZMM()
	byLane(v.lane, VMOVDQU8_Z, VMOVDQU16_Z, VMOVDQU32_Z, VMOVDQU64_Z)(x, c, result)
	return result
}

// selected reads from the mask the condition of this block's vector i.
func (v *variant) selected(i int) condition {
	first := i * v.lanes()
	from := v.maskWord().Offset(first / 8)
	if v.wide {
		result := K()
		byLane(v.lane, KMOVQ, KMOVD, KMOVW, KMOVB)(from, result)
		return result
	}
	x := v.broadcast(max(1, v.lanes()/8), from)
	if v.lane == 1 {
		x = v.do(VPSHUFB, v.constant("maskByte", 1, func(j int) int { return j / 8 }), x)
	}
	own := v.constant("maskBit", v.lane, func(j int) int { return 1 << ((first%8 + j) % (8 * v.lane)) })
	return v.equal(v.and(x, own), own)
}

// toWord joins the conditions of a block's vectors into a mask word.
func (v *variant) toWord(test func(i int) condition) GPVirtual {
	word := GP64()
	if v.wide {
		KMOVQ(v.joinMasks(test, 0, v.vectors()), word)
		return word
	}
	for i := 0; i < v.vectors(); i++ {
		part, first := word, i*v.lanes()
		if i > 0 {
			part = GP64()
		}
		c := test(i)
		if v.lane == 2 { // words have no move of their signs, so two vectors become bytes
			i++
			c = v.do(VPERMQ, U8(0xd8), v.do(VPACKSSWB, test(i), c))
		}
		byLane(v.lane, VPMOVMSKB, VPMOVMSKB, VMOVMSKPS, VMOVMSKPD)(c, part.As32())
		if first > 0 {
			SHLQ(U8(first), part)
			ORQ(part, word)
		}
	}
	return word
}

func (v *variant) joinMasks(test func(i int) condition, first, count int) condition {
	if count == 1 {
		return test(first)
	}
	half := count / 2
	low, high, joined := v.joinMasks(test, first, half), v.joinMasks(test, first+half, half), K()
	byLane(half*v.lanes()/8, KUNPCKBW, KUNPCKWD, KUNPCKDQ)(low, high, joined)
	return joined
}
