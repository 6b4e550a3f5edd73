package main

import (
	. "github.com/mmcloughlin/avo/build"
)

var compareKernels = []kernel{
	{name: "inRange", params: "lane, rows int, mask, src *byte, lo, count uint64", body: func(v *variant) {
		src, inRange := load("src"), v.below(v.splatArgument("lo"), v.splatArgument("count"))
		v.filter(func(i int) condition { return inRange(v.read(src, v.lane, i)) })
	}},
	{name: "floatsInRange", params: "rows int, mask, src *byte, lo, hi, keepNaN uint64", body: func(v *variant) {
		src, lo, hi := load("src"), v.splatArgument("lo"), v.splatArgument("hi")
		keepNaN := v.equal(v.splatArgument("keepNaN"), v.splat(1))
		v.filter(func(i int) condition {
			x := v.read(src, 8, i)
			inside := v.both(v.floats(x, floatAtLeast, lo), v.floats(x, floatAtMost, hi))
			return v.either(inside, v.both(v.floats(x, floatUnordered, x), keepNaN))
		})
	}},
	{name: "compare", params: "lane, less, rows int, mask, a, b *byte, invert uint64", body: func(v *variant) {
		if !v.is("less") {
			v.compare(func(a, b vector) condition { return v.equal(a, b) })
			return
		}
		if v.lane == 8 {
			v.compare(func(a, b vector) condition { return v.above(b, a) })
			return
		}
		sign := v.signBit()
		v.compare(func(a, b vector) condition { return v.above(v.xor(b, sign), v.xor(a, sign)) })
	}},
	{name: "compareFloats", params: "less, rows int, mask, a, b *byte, invert uint64", body: func(v *variant) {
		v.compare(func(a, b vector) condition {
			if v.is("less") {
				return v.both(v.floats(a, floatOrdered, a), v.floats(a, floatNotAtLeast, b))
			}
			bothNaN := v.both(v.floats(a, floatUnordered, a), v.floats(b, floatUnordered, b))
			return v.either(v.floats(a, floatEqual, b), bothNaN)
		})
	}},
	{name: "changes", params: "lane, rows int, mask, src *byte", body: func(v *variant) {
		src := load("src")
		v.eachBlock(func() {
			same := v.toWord(func(i int) condition {
				return v.equal(v.read(src, v.lane, i), v.at(src, v.lane, i).Offset(-v.lane))
			})
			NOTQ(same)
			ORQ(same, v.maskWord())
		})
	}},
	{name: "matchBytes", params: "rows int, mask, text *byte, a, b, c, d uint64", lane: 1, body: func(v *variant) {
		text := load("text")
		a, b, c, d := v.splatArgument("a"), v.splatArgument("b"), v.splatArgument("c"), v.splatArgument("d")
		v.eachBlock(func() {
			MOVQ(v.toWord(func(i int) condition {
				x := v.read(text, 1, i)
				return v.either(v.either(v.equal(x, a), v.equal(x, b)), v.either(v.equal(x, c), v.equal(x, d)))
			}), v.maskWord())
		})
	}},
}

// compare filters by a test of the a and b arguments, XORed with invert.
func (v *variant) compare(test func(a, b vector) condition) {
	a, b, invert := load("a"), load("b"), load("invert")
	v.eachLiveBlock(func() {
		pass := v.toWord(func(i int) condition { return test(v.read(a, v.lane, i), v.read(b, v.lane, i)) })
		XORQ(invert, pass)
		ANDQ(pass, v.maskWord())
	})
}
