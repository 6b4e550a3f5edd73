package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var selectKernels = []kernel{
	{name: "count", params: "rows int, src *byte", results: "count int", only: onlyWide, body: func(v *variant) {
		src, total := load("src"), v.splat(0)
		v.eachVector(func(i int) { VPADDQ(v.do(VPOPCNTQ, v.at(src, 8, i)), total, total) })
		Store(v.sumAcross(total), Return("count"))
	}},
	{name: "indexes", params: "rows int, dst *byte, room int, mask *byte, first uint64", results: "count int", lane: 4, body: func(v *variant) {
		firstRows := v.add(v.splatArgument("first"), v.constant("iota", 4, func(i int) int { return i }))
		step := v.splat(uint64(v.lanes()))
		var rows vector
		v.compress(func() { rows = v.add(firstRows, v.broadcast(4, v.row)) }, func(i int) vector {
			if i > 0 {
				rows = v.add(rows, step)
			}
			return rows
		})
	}},
	{name: "compress", params: "lane, rows int, dst *byte, room int, mask, src *byte", results: "count int", body: func(v *variant) {
		if !v.wide {
			v.lane = max(v.lane, 4)
		}
		src := load("src")
		v.compress(func() {}, func(i int) vector { return v.read(src, v.stored, i) })
	}},
	{name: "extractBits", params: "rows int, dst, src, mask *byte", body: func(v *variant) {
		dst, src, mask := load("dst"), load("src"), load("mask")
		v.loop(1, func() {
			word := GP64()
			MOVQ(v.at(src, 8, 0), word)
			PEXTQ(v.at(mask, 8, 0), word, word)
			MOVQ(word, v.at(dst, 8, 0))
		})
	}},
	{
		name: "lookup", params: "lane, from, rows int, dst, index, table *byte",
		only: func(v *variant) bool { return v.wide && v.chosen["from"] <= min(v.lane, 4) },
		body: func(v *variant) {
			index, lookup := load("index"), v.registerTable(load("table"))
			v.transform(func(_ Register, i int) vector { return lookup(v.read(index, v.chosen["from"], i)) })
		},
	},
	{name: "blend", params: "lane, rows int, mask, dst, src *byte", body: func(v *variant) {
		dst, src := load("dst"), load("src")
		v.eachLiveBlock(func() {
			for i := range v.vectors() {
				v.store(v.choose(v.selected(i), v.read(src, v.lane, i), v.read(dst, v.lane, i)), v.at(dst, v.lane, i))
			}
		})
	}},
	{name: "fill", params: "lane, rows int, dst *byte, value uint64", body: func(v *variant) {
		value := v.splatArgument("value")
		v.transform(func(Register, int) vector { return value })
	}},
	{name: "maskToBytes", params: "rows int, mask, dst *byte", lane: 1, body: func(v *variant) {
		dst, one := load("dst"), v.splat(1)
		v.eachBlock(func() {
			for i := range v.vectors() {
				v.store(v.keep(v.selected(i), one), v.at(dst, 1, i))
			}
		})
	}},
}

// compress appends the selected lanes of each vector to the dst argument. It
// stores whole vectors, so it stops when dst has no room for another block.
func (v *variant) compress(startBlock func(), next func(i int) vector) {
	dst, limit, count := load("dst"), load("room"), GP64()
	SUBQ(U8(blockRows), limit)
	XORL(count.As32(), count.As32())
	squeeze := v.squeezer()
	v.eachLiveBlock(func() {
		CMPQ(count, limit)
		JG(v.exit)
		startBlock()
		for i := range v.vectors() {
			chosen := v.selectedBits(i)
			v.store(squeeze(next(i), i, chosen), Mem{Base: dst, Index: count, Scale: uint8(v.stored)})
			POPCNTQ(chosen, chosen)
			ADDQ(chosen, count)
		}
	})
	Store(count, Return("count"))
}

// selectedBits reads the mask's bits for this block's vector i.
func (v *variant) selectedBits(i int) GPVirtual {
	chosen, from := GP64(), v.maskWord().Offset(i*v.lanes()/8)
	byLane(max(1, v.lanes()/8), MOVBQZX, MOVWQZX, MOVLQZX, MOVQ)(from, chosen)
	if v.lanes() == 4 {
		if i%2 == 0 {
			ANDQ(U8(15), chosen)
		} else {
			SHRQ(U8(4), chosen)
		}
	}
	return chosen
}

// squeezer returns a function that moves the chosen lanes to the low end.
func (v *variant) squeezer() func(x vector, i int, chosen Register) vector {
	if v.wide {
		return func(x vector, i int, _ Register) vector {
			// In a register: the form that stores is microcoded on AMD.
			result := ZMM()
			byLane(v.lane, VPCOMPRESSB_Z, VPCOMPRESSW_Z, VPCOMPRESSD_Z, VPCOMPRESSQ_Z)(x, v.selected(i), result)
			return result
		}
	}
	// For each choice of lanes, a byte for each doubleword to keep.
	orders := GP64()
	LEAQ(table("keptLanes", 8, 1<<v.lanes(), func(chosen int) (order uint64) {
		for i := 7; i >= 0; i-- {
			if chosen>>(i*4/v.lane)&1 != 0 {
				order = order<<8 | uint64(i)
			}
		}
		return order
	}), orders)
	return func(x vector, _ int, chosen Register) vector {
		return v.do(VPERMD, x, v.do(VPMOVZXBD, Mem{Base: orders, Index: chosen, Scale: 8}))
	}
}
