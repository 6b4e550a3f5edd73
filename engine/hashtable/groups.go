// Package hashtable finds packed keys: Groups numbers the distinct keys of a
// grouping as they come, and an Index finds the rows of a join's finished side.
package hashtable

import (
	"math/bits"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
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

// Groups numbers distinct keys from zero. It is for one goroutine.
type Groups struct {
	// Keys has each group's key in the row of its number.
	Keys    *rows.Table
	account *memory.Account
	slots   []uint64

	added    []uint32 // the keys of this batch that began a group
	checked  vector.Mask
	newKeys  rows.Packed
	verifier verifier
}

// NewGroups makes an empty table.
func NewGroups(account *memory.Account, keys rows.Shape) *Groups {
	return &Groups{Keys: rows.NewTable(account, keys), account: account}
}

// Grow makes room for capacity groups in all.
func (g *Groups) Grow(capacity int) error {
	if err := g.Keys.Grow(capacity); err != nil || slotsFor(capacity) <= len(g.slots) {
		return err
	}
	slots, err := memory.AllocZero[uint64](g.account, slotsFor(capacity))
	if err != nil {
		return err
	}
	mask := uint64(len(slots) - 1)
	for _, slot := range g.slots {
		if slot != 0 {
			at := slot >> 32 & mask
			for slots[at] != 0 {
				at = (at + 1) & mask
			}
			slots[at] = slot
		}
	}
	memory.Free(g.account, g.slots)
	g.slots = slots
	return nil
}

// Assign sets groups[i] to the number of key i, and adds the keys that are new.
// There must be room for all of them to be.
func (g *Groups) Assign(groups []uint32, keys *rows.Packed, hashes []uint64) error {
	g.added, g.checked = vector.Resize(g.added, keys.Len)[:0], g.checked.All(keys.Len)
	inStrides(g.slots, hashes, func(start, end int) { g.assignByHash(groups, hashes[:end], start) })
	if err := g.keepAdded(keys); err != nil || len(g.added) == keys.Len {
		return err
	}
	for i := range g.verifier.mismatches(keys, &g.Keys.Packed, groups[:keys.Len], g.checked).Ones() {
		at := search(g.slots, hashes[i], hashes[i]<<32, func(row int) bool { return keys.Equal(i, &g.Keys.Packed, row) })
		if g.slots[at] == 0 {
			g.slots[at], g.added = makeSlot(hashes[i]<<32, g.Keys.Len), append(g.added[:0], uint32(i))
			if err := g.keepAdded(keys); err != nil {
				return err
			}
		}
		groups[i] = slotRow(g.slots[at])
	}
	return nil
}

// assignByHash takes keys with one tag to be equal. Here a tag is the low half
// of a hash, which is all that Grow needs to place it again.
func (g *Groups) assignByHash(groups []uint32, hashes []uint64, start int) {
	slots, groups := g.slots, groups[:len(hashes)]
	mask, first := uint64(len(slots)-1), g.Keys.Len
	added, count := g.added[:len(hashes)], len(g.added)
	for i := start; i < len(hashes); i++ {
		at, tag := hashes[i]&mask, hashes[i]<<32
		slot := slots[at]
		for min(slot, (slot^tag)>>32) != 0 {
			at = (at + 1) & mask
			slot = slots[at]
		}
		// Whether a key is new cannot be predicted, so both cases do the same.
		_, isNew := bits.Sub64(slot, 1, 0)
		slot |= makeSlot(tag, first+count) & -isNew
		slots[at], groups[i], added[count] = slot, slotRow(slot), uint32(i)
		count += int(isNew)
	}
	g.added = added[:count]
}

// keepAdded appends the keys that are listed in g.added.
func (g *Groups) keepAdded(keys *rows.Packed) error {
	if len(g.added) < keys.Len {
		keys = g.newKeys.Take(keys, g.added)
	}
	g.Keys.Len += keys.Len
	return g.Keys.Put(g.Keys.Len-keys.Len, keys, &g.Keys.Arena)
}

// Reset forgets every group and keeps the room.
func (g *Groups) Reset() {
	if g.Keys.Len > 0 {
		clear(g.slots)
		g.Keys.Reset()
	}
}

// Free forgets every group and gives back the room.
func (g *Groups) Free() {
	memory.Free(g.account, g.slots)
	g.slots = nil
	g.Keys.Free()
}
