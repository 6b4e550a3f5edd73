package kernels

import (
	"encoding/binary"
	"math/bits"
)

// A Token is up to TokenBytes bytes, then zeros.
type Token struct{ Lo, Hi uint64 }

const (
	// TokenBytes is the length of the longest token.
	TokenBytes = 16
	// MatchBits is the width of a match: a token's length less one, above its 16-bit code.
	MatchBits = 20
	// matchLanes is how many pieces the assembly takes at a time.
	matchLanes = 32

	prefixFactor = 0x9e3779b97f4a7c15
	seedFactor   = 0xc2b2ae3d27d4eb4f
)

// tokenMasks keep the first bytes of a token, by their count less one.
var tokenMasks = func() (masks [TokenBytes]Token) {
	for last := range masks {
		masks[last] = Token{lowBits(8 * min(last+1, 8)), lowBits(8 * max(last-7, 0))}
	}
	return masks
}()

// TokenAt reads the first TokenBytes of text.
func TokenAt(text []byte) Token {
	return Token{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
}

// Prefix keeps the first 1 to TokenBytes bytes.
func (t Token) Prefix(length int) Token {
	mask := &tokenMasks[(length-1)&(TokenBytes-1)]
	return Token{t.Lo & mask.Lo, t.Hi & mask.Hi}
}

// seed stands for the low word, in the hash of a longer prefix.
func (t Token) seed() uint64 { return (t.Lo ^ t.Lo>>32) * seedFactor }

// prefixHash takes the word in which a prefix ends, and the offset of its last byte.
func prefixHash(word, seed uint64, last uint32) uint64 {
	return ((word | ^tokenMasks[last%8].Lo) + seed) * prefixFactor
}

func prefixMark(hash uint64) uint32 { return uint32(hash>>12) &^ (1<<MatchBits - 1) }

// TokenTable finds the longest token that a text starts with. It searches for
// the length by halves, as routers do for address prefixes (Waldvogel and
// others, 1997): four probes of one hash table, and no branch. So beside the
// tokens it must have each prefix at which a search turns towards a longer one.
// Both slices have a power of two as their length.
type TokenTable struct {
	Tokens []Token  // by code; the first 256 are the single bytes
	Slots  []uint32 // a prefix's mark above the match of the longest token within it
}

func (t *TokenTable) shift() uint { return uint(bits.LeadingZeros64(uint64(len(t.Slots)))) + 1 }

// Slot gives the place and the mark of a prefix.
func (t *TokenTable) Slot(text Token, length int) (slot *uint32, mark uint32) {
	hash := prefixHash(text.Lo, 0, uint32(length-1))
	if length > 8 {
		hash = prefixHash(text.Hi, text.seed(), uint32(length-1))
	}
	return &t.Slots[hash>>t.shift()], prefixMark(hash)
}

// Piece is the bytes of a text from start up to end.
func Piece(start, end int) uint64 { return uint64(end)<<32 | uint64(start) }

// Match cuts pieces of text into tokens. Where one starts, it sets matches to
// its match with bit MatchBits set. It uses pieces up. TokenBytes readable bytes
// must follow each.
func (t *TokenTable) Match(matches []uint32, text []byte, pieces []uint64) {
	var end uint32
	for _, piece := range pieces {
		end = max(end, uint32(piece), uint32(piece>>32))
	}
	dst, src := start(matches, int(end)), start(text, int(end)+TokenBytes)
	// Each probe waits for the one before, so the pieces advance together.
	for len(pieces) > 0 {
		if whole := (len(pieces) + matchLanes - 1) &^ (matchLanes - 1); whole <= cap(pieces) {
			clear(pieces[len(pieces):whole])
			pieces = pieces[:whole]
		}
		done, kept := matchTokensSIMD(len(pieces), start(pieces, 0), dst, src, start(t.Tokens, 256), uint64(len(t.Tokens)-1), start(t.Slots, 2), uint64(t.shift()))
		for ; done < len(pieces); done += matchLanes {
			kept += t.matchNext(pieces[kept:], pieces[done:min(done+matchLanes, len(pieces))], matches, text)
		}
		pieces = pieces[:kept]
	}
}

// matchNext takes a token off each of up to matchLanes pieces, writes what is
// left of them to rest, and gives their count.
func (t *TokenTable) matchNext(rest, pieces []uint64, matches []uint32, text []byte) (kept int) {
	var all [matchLanes]struct {
		next        Token
		word, seed  uint64
		last, match uint32
	}
	lanes, slots, shift := all[:len(pieces)], t.Slots, t.shift()&63
	for i, piece := range pieces {
		left := int(piece>>32) - int(uint32(piece)) - TokenBytes
		next := TokenAt(text[uint32(piece):][:TokenBytes]).Prefix(left & (left >> 63))
		l := &lanes[i]
		l.next, l.word, l.seed, l.match = next, next.Hi, next.seed(), uint32(uint8(next.Lo))
	}
	for step := uint32(8); step > 0; step /= 2 {
		for i := range lanes {
			l := &lanes[i]
			hash := prefixHash(l.word, l.seed, l.last+step)
			last, match := l.last, l.match
			if found := slots[hash>>shift] ^ prefixMark(hash); found < 1<<MatchBits {
				last, match = last+step, found
			}
			l.last, l.match = last, match
		}
		for i := 0; step == 8 && i < len(lanes); i++ {
			l := &lanes[i]
			isLow := uint64(l.last>>3) - 1
			l.word, l.seed = l.word^(l.word^l.next.Lo)&isLow, l.seed&^isLow
		}
	}
	for i, piece := range pieces {
		at, end, l := uint32(piece), uint32(piece>>32), &lanes[i]
		if at >= end {
			continue
		}
		// Marks can collide.
		match := l.match
		if last := match >> 16; last >= end-at || t.Tokens[int(uint16(match))&(len(t.Tokens)-1)] != l.next.Prefix(int(last)+1) {
			match = uint32(uint8(l.next.Lo))
		}
		matches[at], rest[kept] = match|1<<MatchBits, piece+uint64(match>>16)+1
		kept += int(bit(at+match>>16+1 < end))
	}
	return kept
}
