package hashtable

import (
	"math"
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
	hashes             []uint64
	words              []int64
	leaders, displaced []uint32
	verifier           verifier
}

// Build is what an index is built from.
type Build struct {
	Keys    *rows.Packed // not empty, and fewer than 2^32 rows
	Account *memory.Account
	// Each calls do with the first row of each batch of Keys, perhaps from
	// several goroutines, each with its own number.
	Each func(do func(worker, start, end int)) error
	// EachPart calls do for 0 to n-1, in the same way.
	EachPart func(n int, do func(part int)) error
	// Workers is the number of those goroutines.
	Workers int
}

// Keyless is the index of so many rows that have no keys, and so all match.
type Keyless int

// Unique implements Index.
func (n Keyless) Unique() bool { return n == 1 }

// Find implements Index.
func (Keyless) Find(_ *rows.Packed, mask vector.Mask, s *Scratch) []uint32 {
	s.leaders = vector.Resize(s.leaders, mask.Count())
	clear(s.leaders)
	return s.leaders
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
	// While it stays in the cache, an emptier table saves mispredicted branches.
	const roomySlots = 1 << 17
	slots, err := memory.AllocZero[uint64](b.Account, max(slotsFor(b.Keys.Len), min(4*slotsFor(b.Keys.Len), roomySlots)))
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

func (x *hashIndex) Find(keys *rows.Packed, mask vector.Mask, s *Scratch) []uint32 {
	s.hashes = keys.Hash(s.hashes, x.seed)
	s.leaders = vector.Resize(s.leaders, keys.Len)
	hashes, leaders := s.hashes, s.leaders
	s.displaced = vector.Resize(s.displaced, keys.Len)
	inRounds(s.displaced, x.slots, hashes, func(displaced, listed []uint32, distance uint64) int {
		return x.findByTag(leaders, hashes, displaced, listed, distance)
	})
	kernels.InRange(mask, leaders, 1, math.MaxUint32)
	for i, row := range leaders {
		leaders[i] = max(row, 1) - 1
	}
	for i := range s.verifier.mismatches(keys, x.keys, leaders, mask).Ones() {
		slot := x.slots[search(x.slots, hashes[i], hashes[i], func(row int) bool { return keys.Equal(i, x.keys, row) })]
		if leaders[i] = slotRow(slot); slot == 0 {
			mask.Clear(i)
		}
	}
	return leaders[:kernels.Compress(leaders, leaders, mask)]
}

// findByTag is a probe that finds one more than the row of the first slot with each tag, or 0.
func (x *hashIndex) findByTag(found []uint32, hashes []uint64, displaced, keys []uint32, distance uint64) (left int) {
	slots := x.slots
	mask := uint64(len(slots) - 1)
	for _, key := range keys {
		slot := slots[(hashes[key]+distance)&mask]
		found[key], displaced[left] = uint32(slot), key
		left += int(1 - isZero(min(slot, (slot^hashes[key])>>32)))
	}
	return left
}
