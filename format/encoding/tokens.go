package encoding

import (
	"slices"
	"unsafe"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Tokens spell strings with the column's symbol table, as in OnPair (Gargiulo
// and Venturini, 2025). The offsets count codes, each as wide as the table
// says, so that any row decodes alone.
//
//	| bytes of text | count of codes | offsets | codes, as kernels.Pack lays them out |
type tokens struct {
	count   int
	offsets node
	codes   []byte
}

// A symbol table has 2^bits entries, so that no code can point outside it:
//
//	| 16 bytes for each token | length of each token, u8 |
type symbolTable struct {
	bits    int // 0 if there is no table
	tokens  []token
	lengths []uint8
}

const (
	maxTokenBytes = kernels.TokenBytes
	minCodeBits   = 9
	maxCodeBits   = 16
)

type token = kernels.Token

func (n *node) symbolTable(bits int) symbolTable {
	if bits == 0 {
		return symbolTable{}
	}
	return symbolTable{bits, vector.Cast[token](n.bytes(maxTokenBytes << bits)), n.bytes(1 << bits)}
}

func (t *symbolTable) bytes() int { return len(t.tokens) * (maxTokenBytes + 1) }

// tokens writes t if that is smaller than plain strings.
func (w *writer) tokens(t *texts, m *matcher) bool {
	w.spell(t, m)
	codeBytes := (len(w.codes)*m.bits + 7) / 8
	// Text is most of a file, so a small saving will do.
	if 8*codeBytes >= 7*len(t.bytes) {
		return false
	}
	body := w.begin(tokensScheme, 0)
	w.word(uint64(len(t.bytes)))
	w.word(uint64(len(w.codes)))
	w.offsets(w.numbers)
	kernels.Pack(w.array(codeBytes), w.codes, m.bits)
	w.end(body)
	return true
}

func (n *node) tokens() tokens {
	n.count()
	count := n.count()
	return tokens{count, n.child(n.rows), n.bytes((count*n.shared.symbols.bits + 7) / 8)}
}

func checkTokens(r *Reader, n node) (bounds, error) {
	t := n.tokens()
	if n.cut {
		return damaged(cutShort)
	}
	if n.shared.symbols.bits == 0 {
		return damaged("its symbol table is missing")
	}
	return noBounds, r.checkOffsets(t.offsets, t.count)
}

// tokenScratch is a reader's memory for decoding tokens.
type tokenScratch struct {
	codes     []uint16
	positions []uint32 // of the codes to unpack, and then of the tokens in text
	text      []byte
}

func decodeTokens(r *Reader, n node, s selection) *vector.Vector {
	t, table, scratch := n.tokens(), &n.shared.symbols, &r.text
	starts, ends := r.extents(t.offsets, s)
	first := starts[0] &^ 7 // where a code starts a byte
	if !s.sparserThan(3) {
		scratch.codes = vector.Resize(scratch.codes, int(ends[len(ends)-1]-first))
		kernels.Unpack(scratch.codes, t.codes[int(first)/8*table.bits:], table.bits)
	} else {
		first = 0
		scratch.pickCodes(t.codes, table.bits, starts, ends)
	}
	text, v := scratch.expand(table), r.temp(types.String)
	values, positions := v.MakeStrings(s.count), scratch.positions
	for i := range values {
		values[i] = text[positions[starts[i]-first]:positions[ends[i]-first]]
	}
	return v
}

// pickCodes unpacks the codes of some rows, and moves their extents to match.
func (s *tokenScratch) pickCodes(packed []byte, bits int, starts, ends []uint32) {
	positions := s.positions[:0]
	for i, end := range ends {
		at := starts[i]
		starts[i] = uint32(len(positions))
		for ; at < end; at++ {
			positions = append(positions, at)
		}
		ends[i] = uint32(len(positions))
	}
	s.positions, s.codes = positions, vector.Resize(s.codes, len(positions))
	kernels.UnpackAt(s.codes, packed, bits, positions)
}

// expand gives the text of s.codes, and notes where each token starts and
// where the last one ends.
func (s *tokenScratch) expand(table *symbolTable) string {
	const pieceCodes = 1024 // bounds the room set aside for the longest tokens
	s.positions, s.text = vector.Resize(s.positions, len(s.codes)+1), s.text[:0]
	s.positions[0] = 0
	for at := 0; at < len(s.codes); at += pieceCodes {
		codes := s.codes[at:min(at+pieceCodes, len(s.codes))]
		if room := maxTokenBytes * len(codes); cap(s.text)-len(s.text) < room {
			// The text so far foretells the rest, which spares many copies.
			s.text = slices.Grow(s.text, room+len(s.text)*(len(s.codes)-at)/max(at, 1))
		}
		s.text = s.text[:copyTokens(s.text, s.positions[at+1:], codes, table)]
	}
	return vector.AsString(s.text)
}

// copyTokens appends to text, which has room for tokens of the greatest length,
// and gives its new length. It checks no bounds: codes are no wider than the
// table, whose lengths were validated.
func copyTokens(text []byte, ends []uint32, codes []uint16, table *symbolTable) uintptr {
	dst, at := unsafe.Pointer(unsafe.SliceData(text)), uintptr(len(text))
	tokens, lengths := unsafe.Pointer(&table.tokens[0]), unsafe.Pointer(&table.lengths[0])
	ends = ends[:len(codes)]
	for i, code := range codes {
		*(*[maxTokenBytes]byte)(unsafe.Add(dst, at)) = *(*[maxTokenBytes]byte)(unsafe.Add(tokens, uintptr(code)*maxTokenBytes))
		at += uintptr(*(*uint8)(unsafe.Add(lengths, code)))
		ends[i] = uint32(at)
	}
	return at
}
