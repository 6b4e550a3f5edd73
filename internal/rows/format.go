package rows

import (
	"math/bits"

	"github.com/colpack/colpack/internal/types"
)

// Column is what a Format needs to know of a column.
type Column struct {
	Type   types.Type
	Bounds types.Bounds
	// Intern asks that a text with Bounds.Distinct be packed as a number.
	Intern bool
}

// Format says where each column lies in a packed row. It is safe for many
// goroutines, and fixed for a whole query, whatever widths and dictionaries batches come in.
type Format struct {
	Shape  Shape
	fields []field
	// usedBits is how much of each word is taken.
	usedBits []int
	// isKey says that values which compare equal must pack alike.
	isKey bool
	// digest is the word of a key that holds a hash of its texts, if it has any.
	digest bitField
}

// form is how a column's values are packed.
type form uint8

const (
	narrowForm    form = iota // the number less base, in as few bits as its bounds allow
	wideForm                  // two words
	floatForm                 // one word
	internedForm              // the number that the interner gave the text
	shortTextForm             // up to 15 bytes and their length, in one or two bit fields
	textForm                  // a text
	nestedForm                // a text that spells the value
)

type field struct {
	Column
	form     form
	base     int64
	low      bitField
	high     bitField
	text     int
	interner *interner
	nullFlag bitField // has no bits where the column has no NULL
}

// bitField is some of the bits of one word.
type bitField struct{ word, shift, bits int }

// NewFormat lays out columns that are only carried.
func NewFormat(columns []Column) *Format { return newFormat(columns, false) }

// NewKeyFormat lays out columns so that two rows pack alike exactly when their
// values are not distinct. The price is that -0 unpacks as 0.
func NewKeyFormat(columns []Column) *Format { return newFormat(columns, true) }

func newFormat(columns []Column, isKey bool) *Format {
	f := &Format{isKey: isKey, fields: make([]field, len(columns))}
	for i, c := range columns {
		c.Bounds = c.Bounds.Within(c.Type)
		f.fields[i] = f.place(c)
	}
	if isKey && f.Shape.Texts > 0 {
		f.digest = f.takeBits(64)
	}
	f.Shape.Words = len(f.usedBits)
	return f
}

func (f *Format) place(c Column) field {
	fd := field{Column: c}
	switch class, length := c.Type.Class(), c.Bounds.MaxBytes; {
	case class == types.Exact && c.Bounds.Ranged:
		if fd.low = f.takeBits(bits.Len64(uint64(c.Bounds.Max - c.Bounds.Min))); fd.low.bits < 64 {
			fd.base = c.Bounds.Min
		}
	case class == types.Exact:
		fd.form, fd.low, fd.high = wideForm, f.takeBits(64), f.takeBits(64)
	case class == types.Float:
		fd.form, fd.low = floatForm, f.takeBits(64)
	case c.Intern:
		fd.form, fd.interner = internedForm, newInterner(c)
		fd.low = f.takeBits(fd.interner.bits)
	case class == types.Text && length > 0 && length <= maxShortText:
		fd.form = shortTextForm
		if length < 8 {
			fd.low = f.takeBits(8*length + shortLengthBits)
		} else {
			fd.low, fd.high = f.takeBits(64), f.takeBits(8*(length-8)+shortLengthBits)
		}
	default:
		if fd.form = textForm; class != types.Text {
			fd.form = nestedForm
		}
		fd.text = f.Shape.Texts
		f.Shape.Texts++
	}
	if !c.Bounds.NotNull {
		fd.nullFlag = f.takeBits(1)
	}
	return fd
}

// takeBits finds room in one of the last few words, or adds a word.
func (f *Format) takeBits(n int) bitField {
	const lookBack = 8
	if n == 0 {
		return bitField{}
	}
	word := max(len(f.usedBits)-lookBack, 0)
	for word < len(f.usedBits) && f.usedBits[word]+n > 64 {
		word++
	}
	if word == len(f.usedBits) {
		f.usedBits = append(f.usedBits, 0)
	}
	f.usedBits[word] += n
	return bitField{word, f.usedBits[word] - n, n}
}

// Domain reports, for rows that pack into one word below 2^62 and no text, a
// number above every such word.
func (f *Format) Domain() (size int64, ok bool) {
	if f.Shape != (Shape{Words: 1}) || f.usedBits[0] > 62 {
		return 0, false
	}
	size = 1 << f.usedBits[0]
	for _, fd := range f.fields {
		if fd.form == narrowForm && fd.low.bits > 0 && fd.low.shift+fd.low.bits == f.usedBits[0] {
			size = (fd.Bounds.Max - fd.Bounds.Min + 1) << fd.low.shift
		}
	}
	return size, true
}
