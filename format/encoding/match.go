package encoding

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// matcher is a symbol table with the index that finds its tokens. A slot there
// has room for one prefix, so a token that finds one of its slots taken is refused.
type matcher struct {
	symbolTable
	index kernels.TokenTable
	count int
}

const (
	byteTokens = 256
	// slotBits is the log of the slots for each token.
	slotBits = 5
	// pieceBytes cuts long strings, so that they are spelled side by side too,
	// and so that a sample draws on many of them.
	pieceBytes = 512
	// groupBytes of text are spelled at a time.
	groupBytes = 32 << 10
)

// reset leaves m with the single bytes, and room for 2^codeBits tokens.
func (m *matcher) reset(codeBits int) {
	m.symbolTable, m.count = symbolTable{codeBits, vector.Resize(m.tokens, 1<<codeBits), vector.Resize(m.lengths, 1<<codeBits)}, byteTokens
	m.index = kernels.TokenTable{Tokens: m.tokens, Slots: vector.Resize(m.index.Slots, 1<<(codeBits+slotBits))}
	clear(m.tokens)
	clear(m.lengths)
	clear(m.index.Slots)
	for b := range byteTokens {
		m.tokens[b], m.lengths[b] = token{Lo: uint64(b)}, 1
	}
}

func (m *matcher) heldBytes() int { return cap(m.tokens)*(maxTokenBytes+1) + 4*cap(m.index.Slots) }

// turns yields the prefixes that a search finds on its way to a length, and then that.
func turns(length int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for found, step := 1, 8; step > 0; step /= 2 {
			if found+step <= length {
				if found += step; !yield(found) {
					return
				}
			}
		}
	}
}

// add adds a token of at least two bytes, unless it is known or refused.
func (m *matcher) add(t token, length int) {
	for prefix := range turns(length) {
		if slot, mark := m.index.Slot(t, prefix); *slot != 0 && (*slot^mark)>>kernels.MatchBits != 0 {
			return
		}
	}
	own, mark := m.index.Slot(t, length)
	if int(m.lengths[uint16(*own)]) == length {
		return
	}
	for prefix := range turns(length) {
		if slot, mark := m.index.Slot(t, prefix); *slot == 0 {
			*slot = mark | uint32(uint8(t.Lo))
		}
	}
	*own = mark | uint32(length-1)<<16 | uint32(m.count)
	m.tokens[m.count], m.lengths[m.count] = t, uint8(length)
	m.count++
}

// complete follows the last add. It gives each turn the longest token within it.
func (m *matcher) complete() {
	for code := byteTokens; code < m.count; code++ {
		t, best, tried := m.tokens[code], uint32(uint8(m.tokens[code].Lo)), 1
		for prefix := range turns(int(m.lengths[code])) {
			if found, length := m.longest(t, prefix, tried); length > tried {
				best = uint32(length-1)<<16 | uint32(found)
			}
			slot, mark := m.index.Slot(t, prefix)
			*slot, tried = mark|best, prefix
		}
	}
}

// longest finds the longest token of up to most bytes that t starts with, if
// that is longer than least.
func (m *matcher) longest(t token, most, least int) (code uint16, length int) {
	for length = most; length > least; length-- {
		slot, _ := m.index.Slot(t, length)
		if code = uint16(*slot); int(m.lengths[code]) == length && m.tokens[code] == t.Prefix(length) {
			break
		}
	}
	return code, length
}

// spelling is a writer's memory for a group of text.
type spelling struct {
	pieces  []uint64
	matches []uint32    // by offset
	starts  vector.Mask // of tokens
}

// spell sets w.codes to those of t, and w.numbers to the end of each row's.
func (w *writer) spell(t *texts, m *matcher) {
	s := &w.spelling
	t.grow(0, 0)
	w.codes, w.numbers = slices.Grow(w.codes[:0], len(t.bytes)/6), vector.Resize(w.numbers, len(t.ends))
	for row, at := 0, 0; row < len(t.ends); {
		firstRow, first := row, at
		for s.pieces = s.pieces[:0]; row < len(t.ends) && at-first < groupBytes; {
			end := min(int(t.ends[row]), at+pieceBytes)
			if end > at {
				s.pieces = append(s.pieces, kernels.Piece(at-first, end-first))
			}
			if at = end; end == int(t.ends[row]) {
				row++
			}
		}
		s.matches = vector.Resize(s.matches, groupBytes+2*pieceBytes)[:at-first+1]
		clear(s.matches)
		m.index.Match(s.matches, t.bytes[first:at+maxTokenBytes], s.pieces)
		s.starts = s.starts.All(len(s.matches))
		kernels.InRange(s.starts, s.matches, 1, 1<<32-1)

		word, before := 0, len(w.codes) // the codes before that word
		for i, end := range t.ends[firstRow:row] {
			offset := int(end) - first
			for ; word < offset/64; word++ {
				before += bits.OnesCount64(s.starts[word])
			}
			w.numbers[firstRow+i] = int64(before + bits.OnesCount64(s.starts[word]&(1<<(offset&63)-1)))
		}
		have, count := len(w.codes), kernels.Compress(s.matches, s.matches, s.starts)
		w.codes = slices.Grow(w.codes, count)[:have+count]
		kernels.Convert(w.codes[have:], s.matches[:count], 0)
	}
}
