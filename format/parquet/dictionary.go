package parquet

import "github.com/colpack/colpack/internal/vector"

// mostCodes is the size past which a dictionary costs more time than it saves bytes.
const mostCodes = 1 << 14

// dictionary gives codes to the distinct values of a column chunk.
type dictionary[K int64 | string] struct {
	keys   []K
	hashes []uint64
	slots  []uint16 // a code plus one, or 0
}

// encode fills codes, and appends to fresh the rows that brought new values,
// whose keys the caller makes lasting. It fails once there would be more than most.
func (d *dictionary[K]) encode(codes []uint16, values []K, hashes []uint64, most int, fresh []uint32) (_ []uint32, ok bool) {
	for row, value := range values {
		if 4*len(d.keys) >= len(d.slots) {
			d.grow()
		}
		mask := uint64(len(d.slots) - 1)
		at := hashes[row] & mask
		for d.slots[at] != 0 && d.keys[d.slots[at]-1] != value {
			at = (at + 1) & mask
		}
		if d.slots[at] == 0 {
			if len(d.keys) >= most {
				return fresh, false
			}
			d.keys, d.hashes, fresh = append(d.keys, value), append(d.hashes, hashes[row]), append(fresh, uint32(row))
			d.slots[at] = uint16(len(d.keys))
		}
		codes[row] = d.slots[at] - 1
	}
	return fresh, true
}

func (d *dictionary[K]) grow() {
	d.slots = vector.Resize(d.slots, max(2*len(d.slots), 64))
	clear(d.slots)
	mask := uint64(len(d.slots) - 1)
	for code, at := range d.hashes {
		for d.slots[at&mask] != 0 {
			at++
		}
		d.slots[at&mask] = uint16(code + 1)
	}
}
