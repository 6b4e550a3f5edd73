package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var memberKernels = []kernel{
	{
		name: "inBitmap", params: "lane, tiny, rows int, mask, src, bitmap *byte, lo, count, offset uint64",
		only: func(v *variant) bool { return v.wide || !v.is("tiny") },
		body: inBitmap,
	},
	{name: "inBloom", params: "rows int, mask, hashes, filter *byte, last uint64", body: inBloom},
}

// inBitmap tests bit x+offset for the values with x-lo < count, and fails the rest.
func inBitmap(v *variant) {
	v.lane = max(v.lane, 4)
	src, bitmap := load("src"), load("bitmap")
	inside, offset := v.below(v.splatArgument("lo"), v.splatArgument("count")), v.splatArgument("offset")
	lastBit, zero := v.splat(uint64(8*v.lane-1)), v.splat(0)
	wordOf := func(x vector) vector { return v.shiftRight(v.add(x, offset), bits.TrailingZeros(uint(8*v.lane))) }
	test := func(x, word vector) condition {
		toSign := v.andNot(lastBit, v.add(x, offset))
		return v.both(inside(x), v.above(zero, v.shiftLeftBy(word, toSign)))
	}
	if v.is("tiny") {
		lookup := v.registerTable(bitmap)
		v.filter(func(i int) condition {
			x := v.read(src, v.stored, i)
			return test(x, lookup(wordOf(x)))
		})
		return
	}
	v.filterFetched(bitmap, func(i int) vector {
		x := v.read(src, v.stored, i)
		return v.keep(v.both(inside(x), v.selected(i)), wordOf(x))
	}, func(i int, word vector) condition {
		return test(v.read(src, v.stored, i), word)
	})
}

func inBloom(v *variant) {
	hashes, last := load("hashes"), v.splatArgument("last")
	one, lastBit := v.splat(1), v.splat(63)
	v.filterFetched(load("filter"), func(i int) vector {
		return v.keep(v.selected(i), v.and(v.shiftRight(v.read(hashes, 8, i), 32), last))
	}, func(i int, word vector) condition {
		hash, all := v.read(hashes, 8, i), one
		for field := range 4 {
			position := hash
			if field > 0 {
				position = v.shiftRight(hash, 6*field)
			}
			if v.wide { // a rotation needs no masking of its count
				all = v.and(all, v.do(VPRORVQ, position, word))
			} else {
				all = v.and(all, v.do(VPSRLVQ, v.and(position, lastBit), word))
			}
		}
		return v.equal(all, one)
	})
}

// filterFetched filters by a test of the lanes of a table that index names.
// It fetches them with plain loads, through the stack: on Zen 5 that matches or
// beats the gather instructions, and it is the same code at both levels.
func (v *variant) filterFetched(table Register, index func(i int) vector, test func(i int, fetched vector) condition) {
	if v.scratch == nil {
		v.scratch = new(AllocLocal(blockRows*8 + 64))
	}
	aligned := GP64()
	LEAQ(v.scratch.Offset(63), aligned)
	ANDQ(I8(-64), aligned)
	scratch := Mem{Base: aligned}
	v.eachLiveBlock(func() {
		for i := range v.vectors() {
			v.move(index(i), scratch.Offset(i*v.width()))
		}
		for row := range blockRows {
			r, slot := GP64(), scratch.Offset(row*v.lane)
			move, value := byLane(v.lane, nil, nil, MOVL, MOVQ), byLane(v.lane, nil, nil, r.As32(), r.As64())
			move(slot, value)
			move(Mem{Base: table, Index: r, Scale: uint8(v.lane)}, value)
			move(value, slot)
		}
		ANDQ(v.toWord(func(i int) condition { return test(i, v.copyOf(scratch.Offset(i*v.width()))) }), v.maskWord())
	})
}
