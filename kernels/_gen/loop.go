package main

import (
	"cmp"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// blockRows is the number of rows in a mask word.
const blockRows = 64

// function is what the variants of one kernel share.
type function struct {
	labels  int
	scratch *Mem
}

func (f *function) label(name string) LabelRef {
	f.labels++
	return LabelRef(fmt.Sprint(name, f.labels))
}

// variant emits one kernel for one level and lane.
type variant struct {
	*function
	chosen map[string]int
	wide   bool // AVX-512, not AVX2
	stored int  // bytes in a lane in memory
	lane   int  // bytes in a lane in registers; a kernel may widen it

	row        GPVirtual // first row of this turn of the loop
	maskOffset GPVirtual // row / 8
	mask       Register
	next, exit LabelRef
}

func newVariant(f *function, lane int, chosen map[string]int) *variant {
	lane = cmp.Or(chosen["lane"], lane, 8)
	return &variant{function: f, chosen: chosen, wide: chosen["level"] == avx512, stored: lane, lane: lane, row: GP64()}
}

func onlyWide(v *variant) bool { return v.wide }

func (v *variant) is(flag string) bool { return v.chosen[flag] == 1 }

// width is the number of bytes in a vector.
func (v *variant) width() int {
	if v.wide {
		return 64
	}
	return 32
}

// lanes is the number of rows in a vector.
func (v *variant) lanes() int { return v.width() / v.lane }

// vectors is the number of vectors in a block.
func (v *variant) vectors() int { return blockRows / v.lanes() }

func argument(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func load(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

// at addresses the rows of this turn's vector i, in a column of the given lane.
func (v *variant) at(column Register, lane, i int) Mem {
	return Mem{Base: column, Index: v.row, Scale: uint8(lane), Disp: i * v.lanes() * lane}
}

// maskWord addresses this block's word of the mask.
func (v *variant) maskWord() Mem { return Mem{Base: v.mask, Index: v.maskOffset, Scale: 1} }

// loop is the skeleton of every kernel. It takes step rows a turn, and leaves
// a shorter tail to Go.
func (v *variant) loop(step int, body func()) {
	top := v.label("loop")
	v.next, v.exit = v.label("next"), v.label("exit")
	end := load("rows")
	XORL(v.row.As32(), v.row.As32())
	ANDQ(I8(-step), end)
	JZ(v.exit)
	Label(string(top))
	body()
	Label(string(v.next))
	if v.mask != nil {
		ADDQ(U8(8), v.maskOffset)
	}
	ADDQ(U8(step), v.row)
	CMPQ(v.row, end)
	JB(top)
	Label(string(v.exit))
}

// eachVector loops over the vectors of a kernel that has no mask.
func (v *variant) eachVector(body func(i int)) {
	unroll := min(2, v.vectors())
	v.loop(unroll*v.lanes(), func() {
		for i := range unroll {
			body(i)
		}
	})
}

// eachBlock loops over the words of the mask argument.
func (v *variant) eachBlock(body func()) {
	v.mask, v.maskOffset = load("mask"), GP64()
	XORL(v.maskOffset.As32(), v.maskOffset.As32())
	v.loop(blockRows, body)
}

// eachLiveBlock is eachBlock for the words that select a row.
func (v *variant) eachLiveBlock(body func()) {
	v.eachBlock(func() {
		CMPQ(v.maskWord(), U8(0))
		JE(v.next)
		body()
	})
}

// filter clears in the mask the rows that fail a test.
func (v *variant) filter(test func(i int) condition) {
	v.eachLiveBlock(func() { ANDQ(v.toWord(test), v.maskWord()) })
}

// transform stores each vector that compute makes to the dst argument.
func (v *variant) transform(compute func(dst Register, i int) vector) {
	dst := load("dst")
	v.eachVector(func(i int) { v.store(compute(dst, i), v.at(dst, v.stored, i)) })
}
