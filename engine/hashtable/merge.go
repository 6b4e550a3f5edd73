package hashtable

import (
	"slices"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// mergeIndex is one-word keys that ascend. It takes no memory and no time to
// build, and keys that ascend too are found by moving forward.
type mergeIndex struct {
	keys   []int64
	unique bool
}

// NewMerge indexes the keys, or reports that they do not ascend.
func NewMerge(p *rows.Packed) (Index, bool) {
	x := &mergeIndex{keys: p.Words[0][:p.Len], unique: true}
	for i, key := range x.keys[1:] {
		if key < x.keys[i] {
			return nil, false
		}
		x.unique = x.unique && key != x.keys[i]
	}
	return x, true
}

func (x *mergeIndex) Unique() bool { return x.unique }

func (x *mergeIndex) Find(keys *rows.Packed, mask vector.Mask, s *Scratch) []uint32 {
	s.leaders = s.leaders[:0]
	at := 0
	for i := range mask.Ones() {
		key := keys.Words[0][i]
		if at > 0 && x.keys[at-1] >= key {
			at = 0
		}
		if at = x.seek(at, key); at < len(x.keys) && x.keys[at] == key {
			s.leaders = append(s.leaders, uint32(at))
		} else {
			mask.Clear(i)
		}
	}
	return s.leaders
}

// seek gallops to the first row from at on whose key is not less than key.
func (x *mergeIndex) seek(at int, key int64) int {
	step := 1
	for at+step <= len(x.keys) && x.keys[at+step-1] < key {
		at += step
		step *= 2
	}
	if step == 1 {
		return at
	}
	offset, _ := slices.BinarySearch(x.keys[at:min(at+step-1, len(x.keys))], key)
	return at + offset
}
