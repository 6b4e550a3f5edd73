package kernels

import (
	"slices"
	"testing"
)

// The table has every prefix of its tokens, and so few slots that some are lost
// and others give false matches.
func TestMatchSpellsTextAlikeAtEachLevel(t *testing.T) {
	check(t, func(c *trial) {
		text := guarded(c, tabulate(c.n+TokenBytes, func(int) byte { return "aab\x00"[c.IntN(4)] }))
		table := TokenTable{Tokens: guarded(c, make([]Token, 512)), Slots: guarded(c, make([]uint32, 2<<c.IntN(12)))}
		for code := range table.Tokens {
			token, length := Token{Lo: uint64(code)}, 1
			if code >= 256 {
				length = 1 + code%TokenBytes
				token = TokenAt(text[code/TokenBytes*7%(c.n+1):]).Prefix(length)
			}
			slot, mark := table.Slot(token, length)
			if table.Tokens[code] = token; length > 1 {
				*slot = mark | uint32(length-1)<<16 | uint32(code&^c.IntN(2))
			}
		}
		var pieces []uint64
		for at := 0; at < c.n; {
			end := min(at+c.IntN(40), c.n)
			pieces, at = append(pieces, Piece(at, end)), end
		}
		got, want := guarded(c, make([]uint32, c.n)), make([]uint32, c.n)
		table.Match(got, text, guarded(c, pieces))
		for _, piece := range pieces {
			for rest := []uint64{piece}; table.matchNext(rest, rest, want, text) > 0; {
				continue
			}
			for at, end := int(uint32(piece)), int(piece>>32); at < end; {
				length := int(want[at]>>16&15) + 1
				if at+length > end || table.Tokens[uint16(want[at])] != TokenAt(text[at:]).Prefix(length) {
					c.Fatalf("the match %x at %d is not the text", want[at], at)
				}
				at += length
			}
		}
		if !slices.Equal(got, want) {
			c.Fatalf("got %x, want %x", got, want)
		}
	})
}
