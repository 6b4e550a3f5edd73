package encoding

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

const (
	// minTrainingBytes is the least text that can pay for a symbol table.
	minTrainingBytes = 16 << 10
	sampleBytes      = 1 << 20
	// pieceBytes cuts long strings, so that a sample draws on many of them.
	pieceBytes = 512
	// candidateBits bounds the tokens that are tried.
	candidateBits = 15
	// mergeCount is how often two tokens meet before they become one.
	mergeCount = 3
)

// train makes a symbol table for text like t, of which there will be about
// expectedBytes in all. It makes far too many tokens by merging neighbours,
// then drops the least used for as long as that makes the file smaller.
func train(t *texts, expectedBytes, maxTableBytes int) *matcher {
	t.bytes = slices.Grow(t.bytes, maxTokenBytes)
	pieces := shuffledPieces(t)
	m := new(matcher)
	m.reset(candidateBits)
	learning, _ := firstBytes(pieces, sampleBytes)
	m.mergeNeighbours(learning)

	// Judge by other text than the tokens came from, where there is some.
	slices.Reverse(pieces)
	judging, judgedBytes := firstBytes(pieces, sampleBytes/2)
	uses, _ := m.countUses(judging)
	var best *matcher
	bestBytes := 0
	for bits := candidateBits - 1; bits >= minCodeBits; bits-- {
		m = m.mostUsed(uses, bits)
		var codes int
		uses, codes = m.countUses(judging)
		size := codes*bits/8*expectedBytes/judgedBytes + m.bytes()
		// A smaller table decodes faster, so it wins a near tie.
		if best != nil && size > bestBytes+bestBytes/50 && best.bytes() <= maxTableBytes {
			break
		}
		best, bestBytes = m, size
	}
	return best
}

func shuffledPieces(t *texts) [][]byte {
	var pieces [][]byte
	for row := range t.ends {
		for at, end := t.extent(row); at < end; at += pieceBytes {
			pieces = append(pieces, t.bytes[at:min(end, at+pieceBytes)])
		}
	}
	// The seed is fixed, so that the same rows give the same file.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

func firstBytes(pieces [][]byte, limit int) (first [][]byte, total int) {
	for i, piece := range pieces {
		if total += len(piece); total >= limit {
			return pieces[:i+1], total
		}
	}
	return pieces, total
}

// mergeNeighbours adds a token for each pair that often stands together.
func (m *matcher) mergeNeighbours(pieces [][]byte) {
	meetings := make(map[uint32]uint8)
	for _, text := range pieces {
		left, leftBytes := m.longest(tokenAt(text), len(text))
		for leftBytes < len(text) {
			right, rightBytes := m.longest(tokenAt(text[leftBytes:]), len(text)-leftBytes)
			if length := leftBytes + rightBytes; length <= maxTokenBytes {
				pair := uint32(left)<<16 | uint32(right)
				count := meetings[pair] + 1
				if meetings[pair] = count; count >= mergeCount {
					if left, leftBytes = m.add(tokenAt(text).prefix(length), length), length; m.full() {
						return
					}
					continue
				}
			}
			text, left, leftBytes = text[leftBytes:], right, rightBytes
		}
	}
}

func (m *matcher) countUses(pieces [][]byte) (uses []int32, total int) {
	uses = make([]int32, len(m.tokens))
	var codes []uint16
	for _, text := range pieces {
		codes = m.spell(codes[:0], text)
		for _, code := range codes {
			uses[code]++
		}
		total += len(codes)
	}
	return uses, total
}

// mostUsed makes a full table of 2^bits tokens. The most used come first, so
// that they share lines of the cache.
func (m *matcher) mostUsed(uses []int32, bits int) *matcher {
	order := make([]uint16, 0, len(uses))
	for code := byteTokens; code < len(uses) && m.lengths[code] > 0; code++ {
		order = append(order, uint16(code))
	}
	slices.SortFunc(order, func(a, b uint16) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	kept := new(matcher)
	kept.reset(bits)
	for _, code := range order[:min(len(order), 1<<bits-byteTokens)] {
		kept.add(m.tokens[code], int(m.lengths[code]))
	}
	for !kept.full() {
		kept.tokens, kept.lengths = append(kept.tokens, token{}), append(kept.lengths, 0)
	}
	return kept
}
