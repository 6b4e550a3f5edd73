package hashtable

import (
	"unsafe"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// verifier compares keys with the rows that their hashes led to. A table first
// trusts the hashes of a whole batch and then verifies a column at a time, so
// that cache misses overlap and the comparisons run in SIMD.
type verifier struct {
	words []int64
	texts []string
	wrong vector.Mask
}

// mismatches gives the keys among checked that differ from known's row at[i].
// Every entry of at is some row.
func (v *verifier) mismatches(keys, known *rows.Packed, at []uint32, checked vector.Mask) vector.Mask {
	v.words, v.wrong = vector.Resize(v.words, len(at)), append(v.wrong[:0], checked...)
	equal := v.wrong
	for w, words := range keys.Words {
		kernels.Gather(v.words, known.Words[w], at)
		kernels.Compare(equal, kernels.Eq, v.words, words[:len(at)])
	}
	for t, texts := range keys.Texts {
		v.texts = vector.Resize(v.texts, len(at))
		for i, row := range at {
			v.texts[i] = known.Texts[t][row]
			v.words[i] = int64(uintptr(unsafe.Pointer(unsafe.StringData(v.texts[i]))))
		}
		addresses := vector.Cast[uintptr](v.words)
		for word := range equal {
			if next := 64 * (word + 1); next < len(at) {
				ahead := addresses[next:min(next+64, len(at))]
				kernels.Prefetch(ahead)
				for i := range ahead {
					ahead[i] += uintptr(len(v.texts[next+i])) // a text often spans two cache lines
				}
				kernels.Prefetch(ahead)
			}
			for i := range equal[word : word+1].Ones() {
				if row := 64*word + i; v.texts[row] != texts[row] {
					equal.Clear(row)
				}
			}
		}
	}
	for i := range equal {
		v.wrong[i] = checked[i] &^ equal[i]
	}
	return v.wrong
}
