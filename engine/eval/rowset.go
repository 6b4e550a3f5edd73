package eval

import (
	"math/bits"

	"github.com/colpack/colpack/internal/vector"
)

// rowSet is a mask that is usually empty, and then has no words to loop over.
type rowSet []uint64

func (s *rowSet) reset() { *s = (*s)[:0] }

func (s rowSet) has(row int) bool { return len(s) > 0 && vector.Mask(s).Has(row) }

func (s rowSet) first() (row int, ok bool) {
	for i, w := range s {
		if w != 0 {
			return i*64 + bits.TrailingZeros64(w), true
		}
	}
	return 0, false
}

// words gives s as a mask of that many words.
func (s *rowSet) words(n int) vector.Mask {
	if len(*s) == 0 {
		*s = rowSet(vector.Mask(*s).None(n * 64))
	}
	return vector.Mask(*s)
}

func (s *rowSet) add(rows []uint64) {
	if len(rows) > 0 {
		s.words(len(rows)).Or(rows)
	}
}

// addCommon adds the rows that are in both a, which may be empty, and b.
func (s *rowSet) addCommon(a, b []uint64) {
	if len(a) > 0 {
		for i, words := 0, s.words(len(a)); i < len(a); i++ {
			words[i] |= a[i] & b[i]
		}
	}
}

// addMissing adds the rows of a that b lacks.
func (s *rowSet) addMissing(a, b []uint64) {
	for i, words := 0, s.words(len(a)); i < len(a); i++ {
		words[i] |= a[i] &^ b[i]
	}
}

func (s rowSet) keep(rows []uint64) {
	if len(s) > 0 {
		vector.Mask(s).And(rows)
	}
}

func (s rowSet) remove(rows []uint64) {
	if len(s) > 0 {
		vector.Mask(s).AndNot(rows)
	}
}

func hasRows(mask vector.Mask) bool {
	_, ok := rowSet(mask).first()
	return ok
}

// keepWhere clears the rows of mask that do not pass.
func keepWhere(mask vector.Mask, pass func(row int) bool) {
	for i, w := range mask {
		var kept uint64
		for ; w != 0; w &= w - 1 {
			bit := bits.TrailingZeros64(w)
			var passed uint64
			if pass(i*64 + bit) {
				passed = 1
			}
			kept |= passed << (bit & 63)
		}
		mask[i] = kept
	}
}
