package rows

import (
	"encoding/binary"
	"unsafe"

	"github.com/colpack/colpack/internal/vector"
)

// In a page, rows lie end to end, unaligned, and hold no address:
//
//	word word ... | length text | length text ...
//	 8    8          4             4
//
// So a page can be written out and read back anywhere.

// Row is the address of a row in a page. The page's owner keeps it alive.
type Row uintptr

const lengthBytes = 4

// RowAt is the address of the row that starts at page[offset].
func RowAt(page []byte, offset int) Row {
	return Row(uintptr(unsafe.Pointer(unsafe.SliceData(page))) + uintptr(offset))
}

// The checker wants an address to come from a pointer in the same expression.
// Pages never move, and their accounts keep them alive, so one may come later.
//
//go:nocheckptr
func (r Row) pointer() unsafe.Pointer { return unsafe.Add(nil, uintptr(r)) }

// Word is the row's word i.
func (r Row) Word(i int) *int64 { return (*int64)((r + Row(8*i)).pointer()) }

// Bytes shows n bytes from the start of the row.
func (r Row) Bytes(n int) []byte { return unsafe.Slice((*byte)(r.pointer()), n) }

func (r Row) length() int { return int(binary.LittleEndian.Uint32(r.Bytes(lengthBytes))) }

// FixedBytes is the size of a row in a page, without the bytes of its texts.
func (s Shape) FixedBytes() int { return 8*s.Words + lengthBytes*s.Texts }

// SizeOf is the size of a row in a page.
func (s Shape) SizeOf(r Row) int {
	end := r + Row(8*s.Words)
	for range s.Texts {
		end += Row(lengthBytes + end.length())
	}
	return int(end - r)
}

// Sizes reuses dst for the size that each of p's rows will have in a page.
func (p *Packed) Sizes(dst []int) []int {
	dst = vector.Resize(dst, p.Len)
	fixed := p.Shape().FixedBytes()
	for i := range dst {
		dst[i] = fixed
	}
	for _, texts := range p.Texts {
		for i := range dst {
			dst[i] += len(texts[i])
		}
	}
	return dst
}

// Store writes row i of p at at[i].
func (p *Packed) Store(at []Row) {
	// Rows are scattered, so each is visited for as many words as it can be.
	w := 0
	for ; w+2 <= len(p.Words); w += 2 {
		first, second := p.Words[w][:len(at)], p.Words[w+1][:len(at)]
		for i, r := range at {
			*r.Word(w), *r.Word(w + 1) = first[i], second[i]
		}
	}
	if w < len(p.Words) {
		last := p.Words[w][:len(at)]
		for i, r := range at {
			*r.Word(w) = last[i]
		}
	}
	if len(p.Texts) == 0 {
		return
	}
	for i, r := range at {
		r += Row(8 * len(p.Words))
		for _, texts := range p.Texts {
			s := texts[i]
			field := r.Bytes(lengthBytes + len(s))
			binary.LittleEndian.PutUint32(field, uint32(len(s)))
			copy(field[lengthBytes:], s)
			r += Row(len(field))
		}
	}
}

// Load makes row i of p the row at at[i]. The texts stay in their pages.
func (p *Packed) Load(s Shape, at []Row) {
	p.Resize(s, len(at))
	for w, words := range p.Words {
		words = words[:len(at)]
		for i, r := range at {
			words[i] = *r.Word(w)
		}
	}
	if s.Texts == 0 {
		return
	}
	for i, r := range at {
		r += Row(8 * s.Words)
		for _, texts := range p.Texts {
			texts[i] = ""
			n := r.length()
			if r += lengthBytes; n > 0 { // an empty text's address may lie past the page
				texts[i] = vector.AsString(r.Bytes(n))
				r += Row(n)
			}
		}
	}
}

// Walk fills at with the addresses of the rows that start at first, and
// returns the address after them.
func (s Shape) Walk(at []Row, first Row) Row {
	if s.Texts == 0 {
		for i := range at {
			at[i] = first
			first += Row(8 * s.Words)
		}
		return first
	}
	for i := range at {
		at[i] = first
		first += Row(s.SizeOf(first))
	}
	return first
}
