package encoding

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	// minTrainingBytes is the least text that can pay for a symbol table.
	minTrainingBytes = 16 << 10
	sampleBytes      = 1 << 20
	// maxTrainedBits keeps a table and its index in the cache.
	maxTrainedBits = 14
	// mergeCount is how often two tokens must meet to become one.
	mergeCount = 3
	// So many rounds improve a table at the start, before each size is judged,
	// and once one is chosen.
	firstRounds, roundsPerWidth, lastRounds = 8, 2, 10
	// A token's worth is its uses times the sum of its length and one of these.
	// Favouring long ones at first keeps them from settling in halves.
	earlyWeight, lateWeight = 0, 16
)

// trainer improves a symbol table in rounds, as FSST does (Boncz, Neumann and
// Leis, 2020): it spells a sample, and makes the next table of the tokens and
// the pairs of neighbours that came up most.
type trainer struct {
	*writer
	pieces       []string // of all the text, shuffled
	textBytes    int
	weight       uint64
	next         int
	sample       texts
	table, spare *matcher
	pairs        []uint64 // a hash table of a count above two codes
	ranks        []uint64
}

// train makes a symbol table for text like t, of which there will be about
// expectedBytes in all. It doubles the table for as long as that makes the file smaller.
func (w *writer) train(t *texts, expectedBytes, maxTableBytes int) *matcher {
	r := trainer{writer: w, weight: earlyWeight, textBytes: len(t.bytes), pieces: shuffledPieces(t), table: new(matcher), spare: new(matcher)}
	r.table.reset(minCodeBits)
	r.spellSample(minCodeBits)
	r.improve(minCodeBits, firstRounds)
	var best *matcher
	bestBytes := 0
	for width := minCodeBits; width <= maxTrainedBits; width++ {
		r.improve(width, roundsPerWidth)
		size := len(w.codes)*width/8*expectedBytes/len(r.sample.bytes) + r.table.bytes()
		// A smaller table decodes faster, so it wins a near tie.
		if best != nil && (size >= bestBytes-bestBytes/100 || r.table.heldBytes() > 4*maxTableBytes) {
			break
		}
		best, bestBytes = r.table.clone(), size
	}
	if len(t.bytes) >= sampleBytes/4 {
		r.table, r.weight = best, lateWeight
		r.spellSample(best.bits)
		r.improve(best.bits, lastRounds)
		best = r.table.clone()
	}
	return best
}

func (r *trainer) improve(width, rounds int) {
	for range rounds {
		r.rebuild(width)
		r.spellSample(width)
	}
}

func shuffledPieces(t *texts) []string {
	pieces := make([]string, 0, len(t.ends))
	for row := range t.ends {
		for at, end := t.extent(row); at < end; at += pieceBytes {
			pieces = append(pieces, vector.AsString(t.bytes[at:min(end, at+pieceBytes)]))
		}
	}
	// The seed is fixed, so that the same rows give the same file.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

// spellSample spells other text than the table came from, where there is some.
func (r *trainer) spellSample(width int) {
	for r.sample.truncate(0); len(r.sample.bytes) < min(128<<width, sampleBytes/2, r.textBytes); r.next++ {
		r.sample.add(r.pieces[r.next%len(r.pieces)])
	}
	r.spell(&r.sample, r.table)
}

// rebuild makes a table of 2^width tokens from the codes of the sample. The most
// used come first, so that they share lines of the cache and none is refused.
func (r *trainer) rebuild(width int) {
	old := r.table
	r.ranks = vector.Resize(r.ranks, len(old.tokens))
	for code := range r.ranks {
		r.ranks[code] = uint64(code)<<16 | noCode
	}
	for _, code := range r.codes {
		r.ranks[code] += 1 << 32
	}
	r.ranks = slices.DeleteFunc(r.ranks, func(rank uint64) bool { return rank>>32 == 0 || uint16(rank>>16) < byteTokens })
	r.countPairs()
	for _, pair := range r.pairs {
		if pair>>32 >= mergeCount {
			r.ranks = append(r.ranks, pair)
		}
	}
	for i, rank := range r.ranks {
		length := old.lengths[uint16(rank>>16)]
		if right := uint16(rank); right != noCode {
			length += old.lengths[right]
		}
		r.ranks[i] = rank>>32*(r.weight+uint64(length))<<32 | uint64(uint32(rank))
	}
	slices.Sort(r.ranks)
	r.table, r.spare = r.spare, old
	r.table.reset(width)
	for _, rank := range slices.Backward(r.ranks) {
		if r.table.count == 1<<width {
			break
		}
		var text [2 * maxTokenBytes]byte
		length := old.put(text[:], uint16(rank>>16))
		if right := uint16(rank); right != noCode {
			length += old.put(text[length:], right)
		}
		r.table.add(kernels.TokenAt(text[:]), length)
	}
	r.table.complete()
}

// noCode stands for the second of a pair that is only one token.
const noCode = 1<<16 - 1

// countPairs counts the neighbours that would fit one token. Two pairs with one
// slot wear each other's count down, so that the commoner stays.
func (r *trainer) countPairs() {
	shift := uint(bits.LeadingZeros64(uint64(len(r.codes))))
	r.pairs = vector.Resize(r.pairs, 1<<(64-shift))
	clear(r.pairs)
	lengths, start := r.table.lengths, int64(0)
	for _, end := range r.numbers {
		for at := start + 1; at < end; at++ {
			left, right := r.codes[at-1], r.codes[at]
			if lengths[left]+lengths[right] > maxTokenBytes {
				continue
			}
			pair := uint64(left)<<16 | uint64(right)
			switch slot := &r.pairs[pair*0x9e3779b97f4a7c15>>shift]; {
			case uint32(*slot) == uint32(pair):
				*slot += 1 << 32
			case *slot>>32 <= 1:
				*slot = 1<<32 | pair
			default:
				*slot -= 1 << 32
			}
		}
		start = end
	}
}

// put writes a token and zeros after it, and gives its length.
func (t *symbolTable) put(dst []byte, code uint16) int {
	copy(dst, vector.Cast[byte](t.tokens[code:][:1]))
	return int(t.lengths[code])
}

func (m *matcher) clone() *matcher {
	tokens := slices.Clone(m.tokens)
	return &matcher{symbolTable{m.bits, tokens, slices.Clone(m.lengths)}, kernels.TokenTable{Tokens: tokens, Slots: slices.Clone(m.index.Slots)}, m.count}
}
