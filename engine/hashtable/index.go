package hashtable

import (
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Index finds keys among rows that no longer change. Of the rows with one key,
// one is the leader, and stands for them all.
type Index interface {
	// Find clears in mask the keys that are absent. If it was built with
	// leaders, it returns the leader for each that is left, in order.
	Find(keys *rows.Packed, mask vector.Mask, s *Scratch) []uint32
	// Unique reports whether no key repeats.
	Unique() bool
}

// Scratch is one goroutine's buffers for Find. The zero value is ready.
type Scratch struct {
	hashes  []uint64
	words   []int64
	leaders []uint32
}

// Build is what an index is built from.
type Build struct {
	Keys    *rows.Packed // not empty, and fewer than 2^32 rows
	Account *memory.Account
	// Each calls do with the first row of each batch of Keys, perhaps from
	// several goroutines, each with its own number.
	Each func(do func(worker, start, end int)) error
	// Workers is the number of those goroutines.
	Workers int
}

// hashIndex serves any keys.
type hashIndex struct {
	keys    *rows.Packed
	slots   []uint64
	seed    uint64
	repeats atomic.Bool
}

// NewHash builds a hash table.
func NewHash(b Build, seed uint64) (Index, error) {
	slots, err := memory.AllocZero[uint64](b.Account, slotsFor(b.Keys.Len))
	if err != nil {
		return nil, err
	}
	x := &hashIndex{keys: b.Keys, slots: slots, seed: seed}
	hashes := make([][]uint64, b.Workers)
	return x, b.Each(func(worker, first, end int) {
		var part rows.Packed
		hashes[worker] = part.Slice(b.Keys, first, end).Hash(hashes[worker], seed)
		inStrides(slots, hashes[worker], func(start, end int) { x.insert(hashes[worker][start:end], first+start) })
	})
}

func (x *hashIndex) insert(hashes []uint64, first int) {
	mask := uint64(len(x.slots) - 1)
	for i, hash := range hashes {
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := atomic.LoadUint64(&x.slots[at])
			if slot == 0 {
				if atomic.CompareAndSwapUint64(&x.slots[at], 0, makeSlot(hash, first+i)) {
					break
				}
				slot = atomic.LoadUint64(&x.slots[at])
			}
			if slotHas(slot, hash) && x.keys.Equal(first+i, x.keys, int(slotRow(slot))) {
				if !x.repeats.Load() {
					x.repeats.Store(true)
				}
				break
			}
		}
	}
}

func (x *hashIndex) Unique() bool { return !x.repeats.Load() }

// Find first takes for each key the first slot with its hash, and only then
// compares keys, so that the cache misses of each pass overlap.
func (x *hashIndex) Find(keys *rows.Packed, mask vector.Mask, s *Scratch) []uint32 {
	s.hashes = keys.Hash(s.hashes, x.seed)
	s.leaders = vector.Resize(s.leaders, keys.Len)
	slots, hashes, leaders := x.slots, s.hashes, s.leaders
	last := uint64(len(slots) - 1)
	inStrides(slots, hashes, func(start, end int) {
		for i := start; i < end; i++ {
			at := hashes[i] & last
			for slots[at] != 0 && !slotHas(slots[at], hashes[i]) {
				at = (at + 1) & last
			}
			leaders[i] = slotRow(slots[at])
		}
	})
	kernels.InRange(mask, leaders, 0, absent-1)
	oneWord := keys.Shape() == rows.Shape{Words: 1}
	for i := range mask.Ones() {
		if oneWord && keys.Words[0][i] == x.keys.Words[0][leaders[i]] || keys.Equal(i, x.keys, int(leaders[i])) {
			continue
		}
		if leaders[i] = x.search(keys, i, hashes[i]); leaders[i] == absent {
			mask.Clear(i)
		}
	}
	return leaders[:kernels.Compress(leaders, leaders, mask)]
}

// absent is the row of an empty slot.
const absent = 1<<32 - 1

func (x *hashIndex) search(keys *rows.Packed, i int, hash uint64) uint32 {
	mask := uint64(len(x.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		if slot := x.slots[at]; slot == 0 || slotHas(slot, hash) && keys.Equal(i, x.keys, int(slotRow(slot))) {
			return slotRow(slot)
		}
	}
}
