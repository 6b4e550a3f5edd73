package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var arithmeticKernels = []kernel{
	{name: "convert", params: "lane, from, rows int, dst, src *byte, add uint64", body: func(v *variant) {
		from := v.chosen["from"]
		v.lane = max(v.lane, from)
		src, add := load("src"), v.splatArgument("add")
		v.transform(func(_ Register, i int) vector { return v.add(v.read(src, from, i), add) })
	}},
	{name: "extract", params: "lane, rows int, dst, src *byte, shift, keep uint64", body: func(v *variant) {
		v.lane = 8
		src, shift, keep := load("src"), v.splatArgument("shift"), v.splatArgument("keep")
		v.transform(func(_ Register, i int) vector { return v.and(v.do(VPSRLVQ, shift, v.read(src, 8, i)), keep) })
	}},
	{name: "affine", params: "lane, rows int, dst, src *byte, mul, add uint64", body: func(v *variant) {
		src, mul, add := load("src"), v.splatArgument("mul"), v.splatArgument("add")
		v.transform(func(_ Register, i int) vector { return v.add(v.mul(v.read(src, v.lane, i), mul), add) })
	}},
	{name: "mulAdd", params: "lane, rows int, dst, src *byte, mul uint64", body: func(v *variant) {
		src, mul := load("src"), v.splatArgument("mul")
		v.transform(func(dst Register, i int) vector {
			return v.add(v.mul(v.read(src, v.lane, i), mul), v.at(dst, v.lane, i))
		})
	}},
	binaryKernel("add", "lane, ", (*variant).add),
	binaryKernel("sub", "lane, ", (*variant).sub),
	binaryKernel("mul", "lane, ", (*variant).mul),
	floatKernel("addFloats", VADDPD),
	floatKernel("subFloats", VSUBPD),
	floatKernel("mulFloats", VMULPD),
	floatKernel("divFloats", VDIVPD),
	{name: "prefixSum", params: "lane, rows int, dst *byte, step, first uint64", body: prefixSum},
	{name: "toFloats", params: "lane, divide, rows int, dst, src *byte, base, divisor uint64", body: func(v *variant) {
		from := v.lane
		v.lane, v.stored = 8, 8
		src, base, divisor, toFloat := load("src"), v.splatArgument("base"), v.splatArgument("divisor"), v.floatConverter()
		v.transform(func(_ Register, i int) vector {
			x := toFloat(v.add(v.read(src, from, i), base))
			if v.is("divide") {
				return v.do(VDIVPD, divisor, x)
			}
			return x
		})
	}},
}

func binaryKernel(name, selectors string, operate func(v *variant, a vector, b Op) vector) kernel {
	return kernel{name: name, params: selectors + "rows int, dst, a, b *byte", body: func(v *variant) {
		a, b := load("a"), load("b")
		v.transform(func(_ Register, i int) vector { return operate(v, v.read(a, v.lane, i), v.at(b, v.lane, i)) })
	}}
}

func floatKernel(name string, operate instruction) kernel {
	return binaryKernel(name, "", func(v *variant, a vector, b Op) vector { return v.do(operate, b, a) })
}

// prefixSum sums within each 16 bytes, then across them. Only one addition a
// vector waits for the vector before.
func prefixSum(v *variant) {
	step, carry, zero := v.splatArgument("step"), v.splatArgument("first"), v.splat(0)
	lastLane := v.copyOf(v.constant("lastLane", 1, func(i int) int { return 16 - v.lane + i%v.lane }))
	v.transform(func(dst Register, i int) vector {
		x := v.add(step, v.at(dst, v.lane, i))
		for shift := v.lane; shift < 16; shift *= 2 {
			x = v.add(x, v.do(unmasked(VPSLLDQ), U8(shift), x))
		}
		total := v.newVector()
		if v.wide {
			x = v.add(x, v.do(VALIGNQ, U8(6), zero, v.do(VPSHUFB, lastLane, x)))
			x = v.add(x, v.do(VALIGNQ, U8(4), zero, v.do(VPSHUFB, lastLane, x)))
			lasts := v.do(VPSHUFB, lastLane, x)
			VSHUFI64X2(U8(0xff), lasts, lasts, total)
		} else {
			lower := YMM()
			VPERM2I128(U8(0x02), zero, v.do(VPSHUFB, lastLane, x), lower)
			x = v.add(x, lower)
			VPERMQ(U8(0xff), v.do(VPSHUFB, lastLane, x), total)
		}
		x = v.add(x, carry)
		byLane(v.lane, VPADDB, VPADDW, VPADDD, VPADDQ)(total, carry, carry)
		return x
	})
}

// floatConverter returns the conversion of int64 to float64. AVX2 has none, so
// there each half goes into the mantissa of a large float. Taking those floats
// away again is exact, and only the sum of the halves rounds.
func (v *variant) floatConverter() func(x vector) vector {
	if v.wide {
		return func(x vector) vector { return v.do(VCVTQQ2PD, x) }
	}
	lowHolder := v.splat(math.Float64bits(1 << 52))
	highHolder := v.splat(math.Float64bits(1<<84 + 1<<63))
	holders := v.splat(math.Float64bits(1<<84 + 1<<63 + 1<<52))
	return func(x vector) vector {
		low := YMM()
		VPBLENDD(U8(0xaa), lowHolder, x, low)
		high := v.xor(v.shiftRight(x, 32), highHolder)
		return v.do(VADDPD, low, v.do(VSUBPD, holders, high))
	}
}
