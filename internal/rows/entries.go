package rows

import (
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// packedEntries is the one or two words for each entry of a field's latest dictionary.
type packedEntries struct {
	dict      *vector.Dictionary
	rowsSeen  int
	low, high []int64
	room      int // the most entries that they have held
}

// fromDictionary looks up the words of coded texts, having had pack work out those
// of the entries. high may be nil. It declines until that repays itself.
func (p *Packer) fromDictionary(field int, v *vector.Vector, low, high []int64, pack func(low, high []int64, texts []string)) bool {
	if v.Form != vector.Coded {
		return false
	}
	if p.entries == nil {
		p.entries = make([]packedEntries, len(p.format.fields))
	}
	d, entries := &p.entries[field], v.Dict.Values.Strings
	if d.dict != v.Dict {
		d.dict, d.rowsSeen, d.low = v.Dict, 0, d.low[:0]
	}
	// Entries lie in order, which makes them about half as dear as rows.
	if d.rowsSeen += v.Len; len(d.low) == 0 {
		more := max(len(entries)-d.room, 0)
		if 2*d.rowsSeen < len(entries) || p.entriesRoom+more > maxPackedEntries {
			return false
		}
		d.room, p.entriesRoom = d.room+more, p.entriesRoom+more
		if d.low = vector.Resize(d.low, len(entries)); high != nil {
			d.high = vector.Resize(d.high, len(entries))
		}
		pack(d.low, d.high, entries)
	}
	lookUp(low, d.low, v)
	if high != nil {
		lookUp(high, d.high, v)
	}
	return true
}

// maxPackedEntries bounds, over all of a packer's fields, memory that no account counts.
const maxPackedEntries = 1 << 18

func lookUp(dst, table []int64, codes *vector.Vector) {
	switch codes.Width {
	case 1:
		kernels.Gather(dst, table, vector.Lanes[uint8](codes))
	case 2:
		kernels.Gather(dst, table, vector.Lanes[uint16](codes))
	default:
		kernels.Gather(dst, table, vector.Lanes[uint32](codes))
	}
}
