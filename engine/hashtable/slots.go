package hashtable

import (
	"math/bits"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// A slot is the high half of a key's tag over its row number plus one, or zero
// if it is empty. Tables are open-addressed and at most half full.
func makeSlot(tag uint64, row int) uint64 { return tag>>32<<32 | uint64(row+1) }
func slotRow(slot uint64) uint32          { return uint32(slot) - 1 }
func slotHas(slot, tag uint64) bool       { return (slot^tag)>>32 == 0 }

// search gives the place of the slot whose row is the one sought, or else of the
// empty slot where it belongs.
func search(slots []uint64, hash, tag uint64, sought func(row int) bool) uint64 {
	mask := uint64(len(slots) - 1)
	at := hash & mask
	for slots[at] != 0 && (!slotHas(slots[at], tag) || !sought(int(slotRow(slots[at])))) {
		at = (at + 1) & mask
	}
	return at
}

func slotsFor(rows int) int { return 2 << bits.Len(uint(max(rows, 2)-1)) }

// SlotBytes is about the memory that slots take for each key.
const SlotBytes = 24

const (
	// Tables with more slots than this miss the cache.
	cachedSlots = 1 << 15
	// prefetchRows is how many slots are asked for at once.
	prefetchRows = 32
)

// inStrides calls visit for ranges that cover hashes, with the slots of each
// range prefetched while the one before it is visited.
func inStrides(slots, hashes []uint64, visit func(start, end int)) {
	if len(slots) <= cachedSlots {
		visit(0, len(hashes))
		return
	}
	kernels.PrefetchSlots(slots, hashes[:min(prefetchRows, len(hashes))])
	for start := 0; start < len(hashes); start += prefetchRows {
		end := min(start+prefetchRows, len(hashes))
		kernels.PrefetchSlots(slots, hashes[end:min(end+prefetchRows, len(hashes))])
		visit(start, end)
	}
}

// probe looks at one slot for each of the listed keys: the one that lies distance
// past the key's own. It lists in displaced, which may be keys, those that found
// another tag there, and returns their number.
type probe func(displaced, keys []uint32, distance uint64) int

// inRounds probes until each key has found its tag or an empty slot. A loop that
// followed one key to its end would take a branch that cannot be predicted.
func inRounds(displaced []uint32, slots, hashes []uint64, next probe) {
	left := 0
	inStrides(slots, hashes, func(start, end int) { left += next(displaced[left:], vector.EveryRow[start:end], 0) })
	for distance := uint64(1); left > 0; distance++ {
		left = next(displaced, displaced[:left], distance)
	}
}

// isZero is 1 or 0, without a branch.
func isZero(word uint64) uint64 {
	_, borrow := bits.Sub64(word, 1, 0)
	return borrow
}
