package predicate

import (
	"math/bits"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// maxSetBitmapBits keeps the bitmap of a set within the second-level cache.
const maxSetBitmapBits = 1 << 22

// valueSet is a Test's Set in the form that is quickest to look up.
type valueSet struct {
	bitmap     vector.Mask // exact numbers that lie close together
	bitmapBase int64
	numbers    map[int64]struct{} // other exact numbers that fit, or float keys
	texts      map[string]struct{}
	// glances has a bit for the glance of each text, so that most others need no look-up.
	glances vector.Mask
}

func newValueSet(values []types.Value) (s valueSet) {
	if len(values) == 0 {
		return s
	}
	class := values[0].Type.Class()
	first, last := values[0].Int, values[len(values)-1].Int
	switch {
	case class == types.Text:
		s.texts = make(map[string]struct{}, len(values))
		s.glances = s.glances.None(glanceCount)
		for i := range values {
			s.texts[values[i].Text] = struct{}{}
			s.glances.Set(glance(values[i].Text))
		}
	case class == types.Exact && first.IsInt64() && last.IsInt64() && last.Lo-first.Lo < maxSetBitmapBits:
		s.bitmap, s.bitmapBase = s.bitmap.None(int(last.Lo-first.Lo)+1), first.Int64()
		for i := range values {
			s.bitmap.Set(int(values[i].Int.Lo - first.Lo))
		}
	default:
		s.numbers = make(map[int64]struct{}, len(values))
		for i := range values {
			if v := &values[i]; class == types.Float {
				s.numbers[types.FloatKey(v.Float)] = struct{}{}
			} else if v.Int.IsInt64() {
				s.numbers[v.Int.Int64()] = struct{}{}
			}
		}
	}
	return s
}

func keepMembers[T comparable](mask vector.Mask, values []T, set map[T]struct{}) {
	for row := range mask.Ones() {
		if _, found := set[values[row]]; !found {
			mask.Clear(row)
		}
	}
}

const glanceCount = 1 << 15

// glance is a poor but quick hash, of the length and two bytes.
func glance(text string) int {
	n := len(text)
	if n == 0 {
		return 0
	}
	return (n<<9 ^ int(text[n/2])<<5 ^ int(text[n-1])) % glanceCount
}

func (s *valueSet) keepTexts(mask vector.Mask, values []string) {
	for i, word := range mask {
		var kept uint64
		for ; word != 0; word &= word - 1 {
			bit := bits.TrailingZeros64(word)
			at := glance(values[i<<6+bit])
			kept |= s.glances[at>>6] >> (at & 63) & 1 << bit
		}
		mask[i] = kept
	}
	keepMembers(mask, values, s.texts)
}
