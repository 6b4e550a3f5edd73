package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var reduceKernels = []kernel{
	{name: "sum", params: "lane, masked, rows int, mask, src *byte", results: "sum uint64", body: sum},
	{name: "sumFloats", params: "masked, rows int, mask, src, partial *byte", body: sumFloats},
	{name: "minMax", params: "lane, masked, rows int, mask, src *byte, lo, hi uint64", results: "low, high uint64", body: func(v *variant) {
		v.minMax(func(x vector) vector { return x })
	}},
	{name: "minMaxFloats", params: "masked, rows int, mask, src *byte, lo, hi uint64", results: "low, high uint64", body: func(v *variant) {
		nan, zero, magnitude := v.splat(math.Float64bits(math.NaN())), v.splat(0), v.splat(math.MaxInt64)
		v.minMax(func(x vector) vector { // as floatKey in package kernels
			x = v.choose(v.floats(x, floatUnordered, x), nan, x)
			return v.xor(x, v.keep(v.above(zero, x), magnitude))
		})
	}},
}

// reduce loops over blocks. It skips none: testing for an empty word would
// mispredict on the masks of rare groups, and cost more than it saves.
func (v *variant) reduce(body func()) {
	if v.is("masked") {
		v.eachBlock(body)
	} else {
		v.loop(blockRows, body)
	}
}

// readSelected loads vector i with zero in the rows that are not selected.
func (v *variant) readSelected(src Register, i int) vector {
	if v.is("masked") {
		return v.keep(v.selected(i), v.at(src, v.lane, i))
	}
	return v.read(src, v.lane, i)
}

// accumulator combines a block's vectors apart from the running total, so that
// a block waits for the one before only once.
type accumulator struct {
	total, block vector
	combine      func(a, b vector) vector
}

func (a *accumulator) include(x vector) {
	if a.block != nil {
		x = a.combine(a.block, x)
	}
	a.block = x
}

func (v *variant) endBlock(accumulators ...*accumulator) {
	for _, a := range accumulators {
		if a.block != nil {
			v.move(a.combine(a.total, a.block), a.total)
		}
	}
}

func (v *variant) addQuadwords(a, b vector) vector { return v.do(VPADDQ, a, b) }

func (v *variant) sumAcross(x vector) GPVirtual {
	v.lane = 8
	return v.across(x, v.addQuadwords)
}

// sum adds into quadwords without widening. That gives some halves the wrong
// weight, so those are also summed alone, for a correction at the end.
func sum(v *variant) {
	src, zero := load("src"), v.splat(0)
	all := &accumulator{total: v.splat(0), combine: v.addQuadwords}
	upper := &accumulator{total: v.splat(0), combine: v.addQuadwords}
	v.reduce(func() {
		for i := range v.vectors() {
			x := v.readSelected(src, i)
			switch v.lane {
			case 2:
				upper.include(v.do(unmasked(VPSADBW), zero, v.shiftRight(x, 8)))
			case 4:
				upper.include(v.do(VPSRLQ, U8(32), x))
			}
			if v.lane <= 2 {
				x = v.do(unmasked(VPSADBW), zero, x)
			}
			all.include(x)
		}
		v.endBlock(all, upper)
	})
	weight := byLane(v.lane, 0, 1<<8-1, 1-1<<32, int64(0))
	total := v.sumAcross(all.total)
	if weight != 0 {
		correction := GP64()
		MOVQ(I64(weight), correction)
		IMULQ(v.sumAcross(upper.total), correction)
		ADDQ(correction, total)
	}
	Store(total, Return("sum"))
}

// sumFloats adds row i to partial sum i%32.
func sumFloats(v *variant) {
	src, sums := load("src"), make([]vector, 32/v.lanes())
	for i := range sums {
		sums[i] = v.splat(0)
	}
	v.reduce(func() {
		for i := range v.vectors() {
			sum := sums[i%len(sums)]
			VADDPD(v.readSelected(src, i), sum, sum)
		}
	})
	partial := load("partial")
	for i, sum := range sums {
		v.move(sum, Mem{Base: partial, Disp: i * v.width()})
	}
}

// minMax starts from the lo and hi arguments, which also stand in for the rows
// that are not selected.
func (v *variant) minMax(key func(x vector) vector) {
	src, lo, hi := load("src"), v.splatArgument("lo"), v.splatArgument("hi")
	low := &accumulator{total: v.copyOf(lo), combine: v.lesser}
	high := &accumulator{total: v.copyOf(hi), combine: v.greater}
	v.reduce(func() {
		for i := range v.vectors() {
			x := key(v.read(src, v.lane, i))
			if v.is("masked") {
				selected := v.selected(i)
				low.include(v.choose(selected, x, lo))
				high.include(v.choose(selected, x, hi))
			} else {
				low.include(x)
				high.include(x)
			}
		}
		v.endBlock(low, high)
	})
	Store(v.across(low.total, v.lesser), Return("low"))
	Store(v.across(high.total, v.greater), Return("high"))
}
