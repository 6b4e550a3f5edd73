package encoding

import (
	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/vector"
)

// interner numbers distinct keys in the order that they appear. The key of a
// number is its lane.
type interner struct {
	keys  texts
	slots []uint64 // 32 bits of a hash above a code plus one, or 0
}

func (in *interner) count() int { return len(in.keys.ends) }

// bytes is about the memory that in needs, for its keys and their slots.
func (in *interner) bytes() int { return len(in.keys.bytes) + 24*in.count() }

// intern sets the code of each key. It gives up, with some keys added, once
// bytes passes the limit.
func (in *interner) intern(codes []int64, keys []string, limit int) bool {
	if in.slots == nil {
		in.rehash(64, 0)
	}
	slots := in.slots
	for i, key := range keys {
		hash := xxh3.HashString(key) >> 32
		for at := hash; ; at++ {
			slot := &slots[at&uint64(len(slots)-1)]
			if code := int(uint32(*slot)) - 1; code >= 0 {
				if *slot>>32 != hash || in.keys.at(code) != key {
					continue
				}
				codes[i] = int64(code)
				break
			}
			if in.bytes()+len(key) > limit {
				return false
			}
			codes[i] = int64(in.count())
			in.keys.add(key)
			if *slot = hash<<32 | uint64(in.count()); 2*in.count() > len(slots) {
				in.rehash(2*len(slots), in.count())
				slots = in.slots
			}
			break
		}
	}
	return true
}

// rehash moves the first count keys to new slots.
func (in *interner) rehash(size, count int) {
	slots := make([]uint64, size)
	for _, slot := range in.slots {
		if slot != 0 && int(uint32(slot)) <= count {
			at := int(slot>>32) & (size - 1)
			for slots[at] != 0 {
				at = (at + 1) & (size - 1)
			}
			slots[at] = slot
		}
	}
	in.slots = slots
}

// truncate forgets all but the first count keys.
func (in *interner) truncate(count int) {
	switch {
	case count == 0:
		*in = interner{}
	case count < in.count():
		in.keys.truncate(count)
		in.rehash(len(in.slots), count)
	}
}

// laneKeys reuses keys as one for each lane.
func laneKeys(keys []string, lanes []byte, width int) []string {
	keys = vector.Resize(keys, len(lanes)/width)
	for i := range keys {
		keys[i] = vector.AsString(lanes[i*width : (i+1)*width])
	}
	return keys
}
