// Package order sorts packed rows, in memory and beyond it.
//
// A row's terms are normalised into a key of unsigned words and, where a term
// has no bound on its length, one text, the tail. The row's position in the
// input comes last, so the sort is stable and no two keys are equal.
//
// There is one algorithm, a radix sort of the addresses of rows. It makes runs,
// and it also merges them: a Merge cuts the runs into ranges of keys that fit
// the cache, and each range is sorted afresh by whichever worker takes it.
package order

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Term is one column of an order.
type Term struct {
	rows.Column
	Descending, NullsFirst bool
	// Carried is the column of the payload that has the same values, or NotCarried.
	Carried int
}

// NotCarried is for a term that is not among the payload.
const NotCarried = -1

// Layout says where the key and the payload lie in a row:
//
//	key words | position | payload words | tail | payload texts
//
// It is immutable.
type Layout struct {
	Shape   rows.Shape
	payload *rows.Format
	packed  []int // the columns of the payload that the key cannot give back
	terms   []term
	// usedBits is how much of each word of the key is taken. The first
	// keyWords of them stand in the row, and the rest are spelled in the tail.
	usedBits    []int
	keyWords    int
	closedWords int   // take no more fields
	spelled     []int // the terms in the tail

	// The leading terms, which make a group, end with groupBits of word
	// groupWords-1, or else after groupSpelled terms of the tail.
	groupWords, groupBits, groupSpelled int
}

// term is a Term and its place in the key.
type term struct {
	Term
	nullFlag field
	fields   []field // from the most significant; none for a spelled term
	// wordsBefore is the number of words that precede a spelled term.
	wordsBefore int
}

// field is some bits of a word, which end so many bits from its first.
type field struct{ word, end, bits int }

// maxFixedText is the longest text that is held in words.
const maxFixedText = 23

const textLengthBits = 5

// NewLayout lays out rows that carry the payload and sort by the terms. Rows
// that are equal in the first groupTerms of them are a group.
func NewLayout(terms []Term, groupTerms int, payload []rows.Column) *Layout {
	l := &Layout{}
	for i, t := range terms {
		l.place(t)
		if i+1 == groupTerms {
			l.groupWords, l.groupSpelled = len(l.usedBits), len(l.spelled)
			if l.groupWords > 0 {
				l.groupBits = l.usedBits[l.groupWords-1]
			}
			if l.groupSpelled > 0 {
				l.closeWord()
			}
		}
	}
	if l.keyWords = len(l.usedBits); l.hasTail() {
		l.keyWords = l.terms[l.spelled[0]].wordsBefore
	}
	var rest []rows.Column
	for i, c := range payload {
		if l.termFor(i) == nil {
			l.packed, rest = append(l.packed, i), append(rest, c)
		}
	}
	l.payload = rows.NewFormat(rest)
	l.Shape = l.keyShape().Plus(l.payload.Shape)
	return l
}

// termFor finds a term from which a column of the payload can be read back.
func (l *Layout) termFor(column int) *term {
	for i := range l.terms {
		t := &l.terms[i]
		isNumber := t.Bounds.Ranged && len(t.fields) == 1 && t.fields[0].word < l.keyWords
		if t.Carried == column && (isNumber || l.tailIsText() && i == l.spelled[0]) {
			return t
		}
	}
	return nil
}

// tailIsText reports whether the tail is one text that spells itself, as it can
// with nothing after it.
func (l *Layout) tailIsText() bool {
	if len(l.spelled) != 1 || l.spelled[0] != len(l.terms)-1 || l.groupSpelled > 0 {
		return false
	}
	t := &l.terms[l.spelled[0]]
	return t.Type.Class() == types.Text && !t.Descending
}

func (l *Layout) hasTail() bool { return len(l.spelled) > 0 }

func (l *Layout) keyShape() rows.Shape {
	return rows.Shape{Words: l.keyWords + 1, Texts: min(len(l.spelled), 1)}
}

func (l *Layout) place(given Term) {
	t := term{Term: given}
	if t.Bounds = t.Bounds.Within(t.Type); t.Type == types.Interval {
		t.Bounds.Ranged = false // the bounds are not those of its length
	}
	if !t.Bounds.NotNull {
		t.nullFlag = l.takeBits(1)
	}
	switch class, length := t.Type.Class(), t.Bounds.MaxBytes; {
	case class == types.Exact && t.Bounds.Ranged:
		if width := bits.Len64(uint64(t.Bounds.Max - t.Bounds.Min)); width > 0 {
			t.fields = []field{l.takeBits(width)}
		}
	case class == types.Exact:
		t.fields = []field{l.takeBits(64), l.takeBits(64)}
	case class == types.Float:
		t.fields = []field{l.takeBits(64)}
	case class == types.Text && length > 0 && length <= maxFixedText:
		for ; length > 0; length -= 8 {
			t.fields = append(t.fields, l.takeBits(8*min(length, 8)))
		}
		t.fields = append(t.fields, l.takeBits(textLengthBits))
	default:
		t.wordsBefore = len(l.usedBits)
		l.spelled = append(l.spelled, len(l.terms))
		l.closeWord()
	}
	l.terms = append(l.terms, t)
}

func (l *Layout) takeBits(n int) field {
	if last := len(l.usedBits) - 1; last < l.closedWords || l.usedBits[last]+n > 64 {
		l.usedBits = append(l.usedBits, 0)
	}
	word := len(l.usedBits) - 1
	l.usedBits[word] += n
	return field{word, l.usedBits[word], n}
}

// closeWord makes the next field start a word.
func (l *Layout) closeWord() { l.closedWords = len(l.usedBits) }

// key is a row's key, or a bound between two of them.
type key struct {
	words    []uint64
	tail     string
	position int64
}

// keyOf shows the key of r.
func (l *Layout) keyOf(r rows.Row) key {
	k := key{words: vector.Cast[uint64](r.Bytes(8 * l.keyWords)), position: l.Position(r)}
	if l.hasTail() {
		k.tail = l.Shape.FirstText(r)
	}
	return k
}

func (k key) compare(other key) int {
	if c := slices.Compare(k.words, other.words); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(k.tail, other.tail), cmp.Compare(k.position, other.position))
}

// Position is the number that r was encoded with.
func (l *Layout) Position(r rows.Row) int64 { return *r.Word(l.keyWords) }

// HasGroups reports whether rows can be in different groups.
func (l *Layout) HasGroups() bool { return l.groupWords > 0 || l.groupSpelled > 0 }

// Peers reports whether two rows are equal in every term.
func (l *Layout) Peers(a, b rows.Row) bool {
	return sameWords(a, b, l.keyWords) && (!l.hasTail() || l.Shape.FirstText(a) == l.Shape.FirstText(b))
}

// SameGroup reports whether two rows are equal in the terms that make a group.
func (l *Layout) SameGroup(a, b rows.Row) bool {
	if l.groupSpelled > 0 {
		return sameWords(a, b, l.keyWords) && groupOf(l.Shape.FirstText(a)) == groupOf(l.Shape.FirstText(b))
	}
	last := l.groupWords - 1
	return last < 0 || uint64(*a.Word(last)^*b.Word(last))>>(l.usedBits[last]-l.groupBits) == 0 && sameWords(a, b, last)
}

func sameWords(a, b rows.Row, n int) bool {
	for w := range n {
		if *a.Word(w) != *b.Word(w) {
			return false
		}
	}
	return true
}
