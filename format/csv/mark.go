package csv

import (
	"bytes"
	"math/bits"

	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/kernels"
)

// dialect is the characters that give a file its structure.
type dialect struct {
	separator byte
	quote     byte // or 0
}

// The masks of a block. None has a bit inside quotes.
const (
	fieldEnds = iota // separators and line ends
	lineEnds
	strayQuotes // closing quotes that more of the field follows
)

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (d dialect) endsField(c byte) bool { return c == d.separator || isLineEnd(c) }

// mark fills a block's masks, and reports whether it ends inside quotes. A
// block starts with a record, so no quote's meaning is a guess.
func (d dialect) mark(b *stream.Block) (open bool) {
	text, ends, lines, quotes := b.Text, b.Masks[fieldEnds], b.Masks[lineEnds], b.Masks[strayQuotes]
	kernels.MatchBytes(ends, text, d.separator, '\n', '\r', '\r')
	kernels.MatchBytes(lines, text, '\n', '\r', '\r', '\r')
	if !d.hasQuotes(text) {
		clear(quotes)
		return false
	}
	kernels.MatchBytes(quotes, text, d.quote, d.quote, d.quote, d.quote)
	var wasInside, afterEdge uint64 = 0, 1
	for w, toggles := range quotes {
		// Each quote toggles, a doubled one twice, but for one that would open
		// in the middle of a field, as in 5" nail.
		var inside, spaced uint64
		for {
			inside = prefixXor(toggles) ^ wasInside
			doubtful := toggles & inside &^ ((ends[w]|toggles)<<1 | afterEdge | spaced)
			if doubtful == 0 {
				break
			}
			if first := doubtful & -doubtful; d.startsField(text, w<<6+bits.TrailingZeros64(first)) {
				spaced |= first
			} else {
				toggles &^= first
			}
		}
		edges := ends[w] | toggles
		quotes[w] = 0
		for doubtful := toggles &^ inside &^ (edges >> 1); doubtful != 0; doubtful &= doubtful - 1 {
			if !d.mayClose(text, w<<6+bits.TrailingZeros64(doubtful)) {
				quotes[w] |= doubtful & -doubtful
			}
		}
		ends[w], lines[w] = ends[w]&^inside, lines[w]&^inside
		wasInside, afterEdge = uint64(int64(inside)>>63), edges>>63
	}
	return wasInside != 0
}

func (d dialect) hasQuotes(text []byte) bool {
	return d.quote != 0 && bytes.IndexByte(text, d.quote) >= 0
}

// prefixXor sets each bit to the parity of the bits up to it.
func prefixXor(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// startsField reports whether only spaces precede a byte in its field.
func (d dialect) startsField(text []byte, at int) bool {
	for at > 0 && text[at-1] == ' ' {
		at--
	}
	return at == 0 || d.endsField(text[at-1])
}

// mayClose reports whether a quote is doubled, or only spaces follow it in its field.
func (d dialect) mayClose(text []byte, at int) bool {
	if at++; at < len(text) && text[at] == d.quote {
		return true
	}
	for at < len(text) && text[at] == ' ' && d.separator != ' ' {
		at++
	}
	return at == len(text) || d.endsField(text[at])
}

// lineBefore gives the start of the record in which a byte lies.
func lineBefore(b *stream.Block, at int) int {
	for w := at >> 6; w >= 0; w-- {
		word := b.Masks[lineEnds][w]
		if w == at>>6 {
			word &= 1<<(at&63) - 1
		}
		if word != 0 {
			return w<<6 + bits.Len64(word)
		}
	}
	return 0
}

// lastRecord gives the start of the last record that is not blank.
func (d dialect) lastRecord(b *stream.Block) int {
	at := len(b.Text) - 1
	for at > 0 && (d.endsField(b.Text[at]) || b.Text[at] == ' ') {
		at--
	}
	return lineBefore(b, max(at, 0))
}

// cut is the stream.Cutter of a file. It holds the last record back, so that
// the last block has the last row, whatever blank lines follow it.
func (f *File) cut(b *stream.Block) (int, error) {
	if len(b.Text) == 0 {
		return 0, nil
	}
	if open := f.mark(b); open && b.Last {
		return 0, f.in.FailAt(b.LineAt(lineBefore(b, len(b.Text)-1)),
			"a quote opens in this row and never closes; if quotes are ordinary characters in this file, use --quote none")
	}
	if start := f.lastRecord(b); start > 0 || len(b.Text) < 1<<20 {
		return start, nil
	}
	// Blank lines without end would otherwise make one block of the whole file.
	start := lineBefore(b, len(b.Text)-1)
	if start > 0 && b.Text[start-1] == '\r' && b.Text[start] == '\n' {
		start = lineBefore(b, start-1)
	}
	return start, nil
}
