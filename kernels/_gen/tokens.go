package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var tokenKernels = []kernel{{
	name: "matchTokens", params: "rows int, pieces, matches, text, tokens *byte, lastCode uint64, slots *byte, shift uint64", results: "kept int",
	only: onlyWide, body: matchTokens,
}}

// tokenSearch is a vector of searches, named as in TokenTable.matchNext.
type tokenSearch struct {
	lo, hi                  Mem // on the stack, for want of registers
	word, seed, last, match vector
}

// matchTokens takes each step for four vectors in turn, so that their gathers overlap.
func matchTokens(v *variant) {
	const matchBits = 20
	pieces, matches, text, tokens, slots := load("pieces"), load("matches"), load("text"), load("tokens"), load("slots")
	kept := GP64()
	XORL(kept.As32(), kept.As32())
	all := func(n uint64) Mem { return table("all", 8, 8, func(int) uint64 { return n }) }
	gather := func(emit func(from, mask, to Op), base Register, index vector, scale uint8, offset int, into Register) {
		every := K()
		KMOVB(all(0xff), every)
		VMOVDQU64(all(0), into)
		emit(Mem{Base: base, Index: index, Scale: scale, Disp: offset}, every, into)
	}
	words := func(base Register, index vector, scale uint8) (lo, hi vector) {
		lo, hi = ZMM(), ZMM()
		gather(VPGATHERQQ, base, index, scale, 0, lo)
		gather(VPGATHERQQ, base, index, scale, 8, hi)
		return lo, hi
	}
	// prefix keeps up to 16 bytes. A shift by 64 or more gives zero.
	prefix := func(lo, hi Op, length vector) (vector, vector) {
		bits, ones := v.do(VPSLLQ, U8(3), length), v.copyOf(all(1<<64-1))
		return v.do(VPANDNQ, lo, v.do(VPSLLVQ, bits, ones)), v.do(VPANDQ, hi, v.do(VPSRLVQ, v.do(VPSUBQ, bits, v.copyOf(all(128))), ones))
	}
	extent := func(i int) (at, left vector) {
		at = v.do(VPANDQ, v.at(pieces, 8, i), v.copyOf(all(1<<32-1)))
		return at, v.do(VPSUBQ, at, v.do(VPSRLQ, U8(32), v.at(pieces, 8, i)))
	}
	probe := func(s *tokenSearch, step uint64) (isFound Register) {
		last := v.do(VPADDQ, all(step), s.last)
		padding := v.do(VPERMQ, table("paddings", 8, 8, func(i int) uint64 { return -(1 << (8*i + 8)) }), last)
		hash := v.do(VPMULLQ, all(0x9e3779b97f4a7c15), v.do(VPADDQ, s.seed, v.do(VPORQ, padding, s.word)))
		slot := YMM()
		gather(VPGATHERQD, slots, v.do(VPSRLVQ, v.splatArgument("shift"), hash), 4, 0, slot)
		found := v.do(VPXORQ, v.do(VPMOVZXDQ, slot), v.do(VPANDQ, all(1<<32-1<<matchBits), v.do(VPSRLQ, U8(12), hash)))
		isFound = K()
		VPTESTNMQ(all(1<<32-1<<matchBits), found, isFound)
		VMOVDQA64(found, isFound, s.match)
		VMOVDQA64(last, isFound, s.last)
		return isFound
	}
	v.loop(32, func() {
		var searches [4]tokenSearch
		for i := range searches {
			s := &searches[i]
			at, left := extent(i)
			lo, hi := words(text, at, 1)
			lo, hi = prefix(lo, hi, v.do(VPMINUQ, all(16), left))
			s.lo, s.hi = AllocLocal(64), AllocLocal(64)
			v.move(lo, s.lo)
			v.move(hi, s.hi)
		}
		for i := range searches {
			s := &searches[i]
			lo := v.copyOf(s.lo)
			s.word, s.seed = v.copyOf(s.hi), v.do(VPMULLQ, all(0xc2b2ae3d27d4eb4f), v.do(VPXORQ, lo, v.do(VPSRLQ, U8(32), lo)))
			s.last, s.match = v.copyOf(all(0)), v.do(VPANDQ, all(0xff), lo)
			isHigh := probe(s, 8)
			s.word, s.seed = v.do(VPBLENDMQ, s.word, lo, isHigh), v.do(VPBLENDMQ, s.seed, v.copyOf(all(0)), isHigh)
		}
		for step := uint64(4); step > 0; step /= 2 {
			for i := range searches {
				probe(&searches[i], step)
			}
		}
		for i, s := range searches {
			code := v.do(VPANDQ, v.splatArgument("lastCode"), v.do(VPANDQ, all(0xffff), s.match))
			lo, hi := words(tokens, v.do(VPADDQ, code, code), 8)
			length := v.do(VPADDQ, all(1), v.do(VPSRLQ, U8(16), s.match))
			wantLo, wantHi := prefix(s.lo, s.hi, length)
			at, left := extent(i)
			const equal, less, lessOrEqual, greater = 0, 1, 2, 6
			isThere, isLive, goesOn := K(), K(), K()
			VPCMPQ(U8(lessOrEqual), left, length, isThere)
			VPCMPQ(U8(equal), lo, wantLo, isThere, isThere)
			VPCMPQ(U8(equal), hi, wantHi, isThere, isThere)
			match := v.do(VPBLENDMQ, s.match, v.do(VPANDQ, all(0xff), v.copyOf(s.lo)), isThere)
			length = v.do(VPBLENDMQ, length, v.copyOf(all(1)), isThere)
			narrow := YMM()
			VPMOVQD(v.do(VPORQ, all(1<<matchBits), match), narrow)
			VPCMPQ(U8(greater), all(0), left, isLive)
			VPSCATTERQD(narrow, isLive, Mem{Base: matches, Index: at, Scale: 4})
			VPCMPQ(U8(less), left, length, goesOn)
			rest := v.do(VPADDQ, v.at(pieces, 8, i), length)
			VPCOMPRESSQ(rest, goesOn, rest)
			VMOVDQU64(rest, Mem{Base: pieces, Index: kept, Scale: 8})
			count := GP64()
			KMOVB(goesOn, count.As32())
			POPCNTL(count.As32(), count.As32())
			ADDQ(count, kept)
		}
	})
	Store(kept, Return("kept"))
}
