// Package rows is the row store beneath joins, groups, sorts and windows.
//
// It reduces rows of any types to words and texts. A Format packs a batch's
// columns into as few words as their bounds allow, so that whatever hashes,
// compares, moves or spills rows is written once, for two types. Packed rows
// stand in columns while an operator works on them (Packed, Table), and row by
// row while they wait in a page (Store, Load).
package rows

import (
	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Shape is the number of words and texts in a row.
type Shape struct{ Words, Texts int }

// Plus is the shape of s followed by t.
func (s Shape) Plus(t Shape) Shape { return Shape{s.Words + t.Words, s.Texts + t.Texts} }

// Packed is Len rows, a slice for each word and each text. A Packed either
// owns its slices (Resize, Take, Filter) or shows those of others (Slice,
// Concat, Split); one value is not used both ways.
type Packed struct {
	Len   int
	Words [][]int64
	Texts [][]string
}

// Shape is the shape of p's rows.
func (p *Packed) Shape() Shape { return Shape{len(p.Words), len(p.Texts)} }

// Resize makes room for n rows with undefined contents.
func (p *Packed) Resize(s Shape, n int) {
	p.Len, p.Words, p.Texts = n, vector.Resize(p.Words, s.Words), vector.Resize(p.Texts, s.Texts)
	for i := range p.Words {
		p.Words[i] = vector.Resize(p.Words[i], n)
	}
	for i := range p.Texts {
		p.Texts[i] = vector.Resize(p.Texts[i], n)
	}
}

// Clear zeroes every row.
func (p *Packed) Clear() {
	for _, words := range p.Words {
		clear(words[:p.Len])
	}
	for _, texts := range p.Texts {
		clear(texts[:p.Len])
	}
}

// Take makes row i of p row index[i] of src, and returns p.
func (p *Packed) Take(src *Packed, index []uint32) *Packed {
	p.Resize(src.Shape(), len(index))
	for i, words := range src.Words {
		kernels.Gather(p.Words[i], words, index)
	}
	for i, texts := range src.Texts {
		dst := p.Texts[i][:len(index)]
		for row, from := range index {
			dst[row] = texts[from]
		}
	}
	return p
}

// Slice makes p show src's rows from start up to end, and returns p.
func (p *Packed) Slice(src *Packed, start, end int) *Packed {
	p.Len, p.Words, p.Texts = end-start, p.Words[:0], p.Texts[:0]
	for _, words := range src.Words {
		p.Words = append(p.Words, words[start:end])
	}
	for _, texts := range src.Texts {
		p.Texts = append(p.Texts, texts[start:end])
	}
	return p
}

// Concat makes p show each row of a followed by that of b, and returns p.
func (p *Packed) Concat(a, b *Packed) *Packed {
	p.Len = a.Len
	p.Words = append(append(p.Words[:0], a.Words...), b.Words...)
	p.Texts = append(append(p.Texts[:0], a.Texts...), b.Texts...)
	return p
}

// Split undoes Concat, given the shape of the first part.
func (p *Packed) Split(first Shape) (a, b Packed) {
	return Packed{p.Len, p.Words[:first.Words], p.Texts[:first.Texts]},
		Packed{p.Len, p.Words[first.Words:], p.Texts[first.Texts:]}
}

// Hash reuses dst for a hash of each row's words. Those of a key include a digest
// of its texts, which are thus read once however often the key is hashed.
func (p *Packed) Hash(dst []uint64, seed uint64) []uint64 {
	dst = vector.Resize(dst, p.Len)
	if len(p.Words) == 0 {
		kernels.Fill(vector.Cast[int64](dst), int64(seed))
	} else {
		kernels.Hash(dst, p.Words[0][:p.Len], seed)
		for _, words := range p.Words[1:] {
			kernels.HashMore(dst, words[:p.Len])
		}
	}
	return dst
}

// Digest sets each of dst to a hash of one text.
func Digest(dst []int64, texts []string) {
	for i, s := range texts[:len(dst)] {
		dst[i] = int64(xxh3.HashString(s))
	}
}

// Equal reports whether row i of p equals row j of q.
func (p *Packed) Equal(i int, q *Packed, j int) bool {
	for w, words := range p.Words {
		if words[i] != q.Words[w][j] {
			return false
		}
	}
	for t, texts := range p.Texts {
		if texts[i] != q.Texts[t][j] {
			return false
		}
	}
	return true
}

// TextBytes is the length of all of p's texts.
func (p *Packed) TextBytes() int {
	n := 0
	for _, texts := range p.Texts {
		for _, s := range texts[:p.Len] {
			n += len(s)
		}
	}
	return n
}
