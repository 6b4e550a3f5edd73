package encoding

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// interner numbers distinct keys in the order that they appear. The key of a
// number is its lane.
type interner struct {
	keys  texts
	slots []uint64 // 32 bits of a hash above a code plus one, or 0
}

// internGroup is how many keys are hashed, and their slots fetched, before any is sought.
const internGroup = 128

func (in *interner) count() int { return len(in.keys.ends) }

// bytes is about the memory that in needs, for its keys and their slots.
func (in *interner) bytes() int { return len(in.keys.bytes) + 24*in.count() }

// heldBytes is the memory that in has.
func (in *interner) heldBytes() int {
	return cap(in.keys.bytes) + wordBytes*(cap(in.keys.ends)+len(in.slots))
}

// intern sets the code of each key. It gives up, with some keys added, once
// bytes passes the limit.
func (in *interner) intern(codes []int64, keys []string, limit int) bool {
	var hashes [internGroup]uint64
	for first := 0; first < len(keys); first += internGroup {
		group := keys[first:min(first+internGroup, len(keys))]
		for i, key := range group {
			hashes[i] = xxh3.HashString(key)
		}
		in.prepare(hashes[:len(group)])
		for i, key := range group {
			slot := in.seek(hashes[i], func(code int) bool { return in.keys.at(code) == key })
			if *slot == 0 && !in.add(slot, hashes[i], key, limit) {
				return false
			}
			codes[first+i] = int64(uint32(*slot)) - 1
		}
	}
	return true
}

// internWords is intern for keys of 8 bytes, in an interner that has no others.
func (in *interner) internWords(codes, keys []int64, limit int) bool {
	var hashes [internGroup]uint64
	for first := 0; first < len(keys); first += internGroup {
		group := keys[first:min(first+internGroup, len(keys))]
		kernels.Hash(hashes[:len(group)], group, 0)
		in.prepare(hashes[:len(group)])
		for i, key := range group {
			slot := in.seek(hashes[i], func(code int) bool { return int64(binary.LittleEndian.Uint64(in.keys.bytes[wordBytes*code:])) == key })
			if *slot == 0 && !in.add(slot, hashes[i], vector.AsString(vector.Cast[byte](group[i:i+1])), limit) {
				return false
			}
			codes[first+i] = int64(uint32(*slot)) - 1
		}
	}
	return true
}

// prepare makes room for keys with the hashes, and fetches their slots.
func (in *interner) prepare(hashes []uint64) {
	if need := in.count() + len(hashes); 2*need > len(in.slots) {
		in.rehash(1<<bits.Len(uint(2*need-1)), in.count())
	}
	const cachedSlots = 4096
	if len(in.slots) > cachedSlots {
		kernels.PrefetchSlots(in.slots, hashes)
	}
}

// seek gives the slot of a key, or the empty one where it belongs.
func (in *interner) seek(hash uint64, isKey func(code int) bool) *uint64 {
	for at := hash; ; at++ {
		if slot := &in.slots[at&uint64(len(in.slots)-1)]; *slot == 0 || uint32(*slot>>32) == uint32(hash) && isKey(int(uint32(*slot))-1) {
			return slot
		}
	}
}

func (in *interner) add(slot *uint64, hash uint64, key string, limit int) bool {
	if in.bytes()+len(key) > limit {
		return false
	}
	in.keys.add(key)
	*slot = hash<<32 | uint64(in.count())
	return true
}

// rehash moves the first count keys to new slots.
func (in *interner) rehash(size, count int) {
	// Which slots stay cannot be predicted, so they are gathered without a branch.
	kept := 0
	for _, slot := range in.slots {
		in.slots[kept] = slot
		kept += int((uint64(uint32(slot)-1) - uint64(count)) >> 63)
	}
	slots := make([]uint64, size)
	for _, slot := range in.slots[:kept] {
		at := int(slot>>32) & (size - 1)
		for slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		slots[at] = slot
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

// reset forgets every key, and keeps the memory.
func (in *interner) reset() {
	in.keys.truncate(0)
	clear(in.slots)
}

// laneKeys reuses keys as one for each lane.
func laneKeys(keys []string, lanes []byte, width int) []string {
	keys = vector.Resize(keys, len(lanes)/width)
	for i := range keys {
		keys[i] = vector.AsString(lanes[i*width : (i+1)*width])
	}
	return keys
}
