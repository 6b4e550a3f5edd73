package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var hashKernels = []kernel{
	{name: "hash", params: "more, rows int, dst, src *byte, seed, first, second uint64", body: func(v *variant) {
		src, seed := load("src"), v.splatArgument("seed")
		multipliers := []vector{v.splatArgument("first"), v.splatArgument("second")}
		v.transform(func(dst Register, i int) vector {
			if v.is("more") {
				seed = v.read(dst, 8, i)
			}
			h := v.xor(seed, v.at(src, 8, i))
			for _, multiplier := range multipliers {
				h = v.mul(v.xor(h, v.shiftRight(h, 32)), multiplier)
			}
			return v.xor(h, v.shiftRight(h, 32))
		})
	}},
	{name: "prefetch", params: "rows int, addresses *byte", body: func(v *variant) {
		addresses := load("addresses")
		v.loop(1, func() {
			address := GP64()
			MOVQ(v.at(addresses, 8, 0), address)
			PREFETCHT0(Mem{Base: address})
		})
	}},
	{name: "prefetchSlots", params: "rows int, table, hashes *byte, shift, last uint64", body: func(v *variant) {
		table, hashes, shift, last := load("table"), load("hashes"), load("shift"), load("last")
		v.loop(1, func() {
			slot := GP64()
			SHRXQ(shift, v.at(hashes, 8, 0), slot)
			ANDQ(last, slot)
			PREFETCHT0(Mem{Base: table, Index: slot, Scale: 8})
		})
	}},
}
