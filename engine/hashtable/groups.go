// Package hashtable finds packed keys: Groups numbers the distinct keys of a
// grouping as they come, and an Index finds the rows of a join's finished side.
package hashtable

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// Groups numbers distinct keys from zero. It is for one goroutine.
type Groups struct {
	// Keys has each group's key in the row of its number.
	Keys    *rows.Table
	account *memory.Account
	slots   []uint64

	added     []uint32 // the keys of this batch that began a group
	displaced []uint32
	checked   vector.Mask
	newKeys   rows.Packed
	verifier  verifier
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
	// Half the old slots are empty, at random, so they go before the loop that branches.
	taken := 0
	for _, slot := range g.slots {
		g.slots[taken] = slot
		taken += int(1 - isZero(slot))
	}
	mask := uint64(len(slots) - 1)
	for _, slot := range g.slots[:taken] {
		at := slot >> 32 & mask
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot
	}
	memory.Free(g.account, g.slots)
	g.slots = slots
	return nil
}

// Assign sets groups[i] to the number of key i, and adds the keys that are new.
// There must be room for all of them to be.
func (g *Groups) Assign(groups []uint32, keys *rows.Packed, hashes []uint64) error {
	const rarely = 32
	assign := g.assignByTag
	if rarely*len(g.added) < keys.Len { // in the batch before
		assign = g.assignKnown
	}
	g.added, g.checked = vector.Resize(g.added, keys.Len+1)[:0], g.checked.All(keys.Len)
	g.displaced = vector.Resize(g.displaced, keys.Len)
	inRounds(g.displaced, g.slots, hashes, func(displaced, listed []uint32, distance uint64) int {
		return assign(groups, hashes, displaced, listed, distance)
	})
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

// assignByTag is a probe that takes keys with one tag to be equal, and gives an
// empty slot to a new group. Here a tag is the low half of a hash, which is all
// that Grow needs to place it again.
func (g *Groups) assignByTag(groups []uint32, hashes []uint64, displaced, keys []uint32, distance uint64) (left int) {
	slots, added := g.slots, g.added[:cap(g.added)]
	mask, first, count := uint64(len(slots)-1), g.Keys.Len, len(g.added)
	for _, key := range keys {
		at, tag := (hashes[key]+distance)&mask, hashes[key]<<32
		isNew := isZero(slots[at])
		slot := slots[at] | makeSlot(tag, first+count)&-isNew
		slots[at], groups[key], added[count], displaced[left] = slot, slotRow(slot), key, key
		count += int(isNew)
		left += int(1 - isZero((slot^tag)>>32))
	}
	g.added = added[:count]
	return left
}

// assignKnown is assignByTag for keys that are seldom new. It writes to no
// other slot, for a later key would have to wait on that.
func (g *Groups) assignKnown(groups []uint32, hashes []uint64, displaced, keys []uint32, distance uint64) (left int) {
	slots := g.slots
	mask := uint64(len(slots) - 1)
	for _, key := range keys {
		at, tag := (hashes[key]+distance)&mask, hashes[key]<<32
		if slots[at] == 0 {
			slots[at], g.added = makeSlot(tag, g.Keys.Len+len(g.added)), append(g.added, key)
		}
		groups[key], displaced[left] = slotRow(slots[at]), key
		left += int(1 - isZero((slots[at]^tag)>>32))
	}
	return left
}

// keepAdded appends the keys that are listed in g.added.
func (g *Groups) keepAdded(keys *rows.Packed) error {
	keys = g.newKeys.Take(keys, g.added)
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
