package encoding

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Shared is what the blocks of one column of a file have in common. Open one
// for each query: it keeps the dictionary that it decodes. Workers may share it.
//
// Its bytes are empty if there is nothing to share. Otherwise they have this
// for each scalar in the column's type, depth first, where a count of 0 means
// that what it counts is left out:
//
//	| bits of a token's code | count of entries | symbol table | entries |
type Shared struct {
	t        types.Type
	symbols  symbolTable
	entries  node
	children []*Shared
	// mostDecodedBytes, unless 0, is the size past which no dictionary is decoded whole.
	mostDecodedBytes int

	dictionary func() *vector.Dictionary // decodes the entries, once
	decoded    atomic.Bool
	pickedRows atomic.Int64 // read before that
}

// maxEntries is the most in a shared dictionary.
const maxEntries = 1 << 24

// OpenShared shows the bytes that Encoder.Finish gave. It reads them in place,
// and kernels.Padding readable bytes must follow them.
func OpenShared(t types.Type, data []byte) (*Shared, error) {
	fields := node{body: data}
	s := fields.sharedPart(t, len(data) == 0)
	if fields.cut {
		_, err := damaged("its column's dictionary is cut short")
		return nil, err
	}
	return s, nil
}

func (n *node) sharedPart(t types.Type, empty bool) *Shared {
	s := &Shared{t: t}
	s.entries.shared = s
	for _, f := range t.Fields() {
		s.children = append(s.children, n.sharedPart(f.Type, empty))
	}
	if empty || t.IsNested() {
		return s
	}
	codeBits, count := n.count(), n.count()
	if codeBits > maxCodeBits || count > maxEntries {
		n.cut = true
		return s
	}
	s.symbols = n.symbolTable(codeBits)
	if n.shared = s; count > 0 {
		s.entries = n.child(count)
		s.dictionary = sync.OnceValue(func() *vector.Dictionary {
			s.decoded.Store(true)
			return NewReader(t).decodeEntries(s.entries)
		})
	}
	return s
}

// Validate is Block.Validate for the shared bytes.
func (s *Shared) Validate() error {
	if s.symbols.bits > 0 && slices.Max(s.symbols.lengths) > maxTokenBytes {
		_, err := damaged("a token is too long")
		return err
	}
	if s.entries.rows > 0 {
		r, entries := NewReader(s.t), s.entries
		if entries.scheme == zstdScheme {
			entries = r.inflate(entries)
		}
		if _, err := r.checkTyped(entries, entrySchemes(s.t)); err != nil {
			return err
		}
	}
	for _, child := range s.children {
		if err := child.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// LimitDecoding has readers pick values out of a dictionary that would take more
// than so many bytes, which is slower. It precedes all reading.
func (s *Shared) LimitDecoding(bytes int) {
	s.mostDecodedBytes = max(bytes, 1)
	for _, child := range s.children {
		child.LimitDecoding(bytes)
	}
}

// DecodedBytes estimates the memory that s takes once blocks have been read.
func (s *Shared) DecodedBytes() int {
	total := 0
	if !isOnlyPicked(s.entries) { // or else each reader has its own scratch
		total = decodedBytes(s.entries)
	}
	for _, child := range s.children {
		total += child.DecodedBytes()
	}
	return total
}
