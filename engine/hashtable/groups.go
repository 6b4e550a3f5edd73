// Package hashtable finds packed keys: Groups numbers the distinct keys of a
// grouping as they come, and an Index finds the rows of a join's finished side.
package hashtable

import (
	"math/bits"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/kernels"
)

// A slot is the low half of a key's hash over its row number plus one, or zero
// if it is empty. Tables are open-addressed and at most half full.
func makeSlot(hash uint64, row int) uint64 { return hash<<32 | uint64(row+1) }
func slotRow(slot uint64) uint32           { return uint32(slot) - 1 }
func slotHas(slot, hash uint64) bool       { return uint32(slot>>32) == uint32(hash) }

func slotsFor(rows int) int { return 2 << bits.Len(uint(max(rows, 2)-1)) }

// SlotBytes is about the memory that slots take for each key.
const SlotBytes = 24

const (
	// Tables with more slots than this miss the cache.
	cachedSlots = 1 << 16
	// prefetchRows is how many slots are asked for at once.
	prefetchRows = 128
)

// inStrides calls visit for ranges that cover hashes, with the slots of each
// range prefetched while the one before it is visited.
func inStrides(slots, hashes []uint64, visit func(start, end int)) {
	if len(slots) <= cachedSlots {
		visit(0, len(hashes))
		return
	}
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
func (g *Groups) Assign(groups []uint32, keys *rows.Packed, hashes []uint64) (err error) {
	firstNew := g.Keys.Len
	inStrides(g.slots, hashes, func(start, end int) {
		if keys.Shape() == (rows.Shape{Words: 1}) {
			g.assignWords(groups[start:end], keys.Words[0][start:end], hashes[start:end])
		} else {
			g.assignRows(groups, keys, hashes[:end], start)
		}
	})
	for _, texts := range g.Keys.Texts {
		for row := firstNew; row < g.Keys.Len && err == nil; row++ {
			texts[row], err = g.Keys.Arena.Keep(texts[row])
		}
	}
	return err
}

func (g *Groups) assignWords(groups []uint32, keys []int64, hashes []uint64) {
	slots, known, count := g.slots, g.Keys.Words[0], g.Keys.Len
	mask := uint64(len(slots) - 1)
	groups, keys = groups[:len(hashes)], keys[:len(hashes)]
	for i, hash := range hashes {
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				slots[at], known[count], groups[i] = makeSlot(hash, count), keys[i], uint32(count)
				count++
				break
			}
			if slotHas(slot, hash) && known[slotRow(slot)] == keys[i] {
				groups[i] = slotRow(slot)
				break
			}
		}
	}
	g.Keys.Len = count
}

// assignRows leaves new texts where they are, for Assign to copy.
func (g *Groups) assignRows(groups []uint32, keys *rows.Packed, hashes []uint64, start int) {
	slots, known := g.slots, &g.Keys.Packed
	mask := uint64(len(slots) - 1)
	for i := start; i < len(hashes); i++ {
		hash := hashes[i]
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				slots[at], groups[i] = makeSlot(hash, known.Len), uint32(known.Len)
				for w, words := range keys.Words {
					known.Words[w][known.Len] = words[i]
				}
				for t, texts := range keys.Texts {
					known.Texts[t][known.Len] = texts[i]
				}
				known.Len++
				break
			}
			if slotHas(slot, hash) && keys.Equal(i, known, int(slotRow(slot))) {
				groups[i] = slotRow(slot)
				break
			}
		}
	}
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
