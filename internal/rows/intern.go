package rows

import (
	"math/bits"
	"strings"
	"sync"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// A column with few distinct texts is packed as numbers that its Format hands
// out, and unpacks as codes. So it stays a few bits wide through joins, groups
// and sorts, whichever dictionaries it came in.
type interner struct {
	typ  types.Type
	bits int

	mu      sync.Mutex
	numbers map[string]uint32
	texts   []string
	dict    *vector.Dictionary // of the texts when it was last asked for
}

// InternedBytes is the memory that a format takes for a column of about
// b.Distinct texts, and that each of its packers may take again.
func InternedBytes(b types.Bounds) int64 {
	const entryBytes = 64
	return int64(b.Distinct) * int64(b.MaxBytes+entryBytes)
}

func newInterner(c Column) *interner {
	// The count is an estimate to a few percent, so this much room is safe.
	room := 8*c.Bounds.Distinct + 64
	return &interner{typ: c.Type, bits: bits.Len(uint(room)), numbers: map[string]uint32{"": 0}, texts: []string{""}}
}

// intern gives s's number, and a copy of s that lasts.
func (n *interner) intern(s string) (uint32, string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	number, ok := n.numbers[s]
	if !ok {
		if number = uint32(len(n.texts)); number>>n.bits != 0 {
			panic("a column has many times the distinct values that its statistics say")
		}
		n.texts = append(n.texts, strings.Clone(s))
		n.numbers[n.texts[number]] = number
	}
	return number, n.texts[number]
}

func (n *interner) dictionary() *vector.Dictionary {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.dict == nil || n.dict.Values.Len < len(n.texts) {
		n.dict = &vector.Dictionary{Values: &vector.Vector{Type: n.typ, Len: len(n.texts), Strings: n.texts}}
	}
	return n.dict
}

// internCache is what one packer knows of an interner, without its lock.
type internCache struct {
	numbers map[string]uint32
	dict    *vector.Dictionary
	byCode  []int64 // of dict; notInterned until a row uses the code
	missing vector.Mask
}

const notInterned = -1

func (c *internCache) number(n *interner, s string) int64 {
	number, ok := c.numbers[s]
	if !ok {
		if c.numbers == nil {
			c.numbers = map[string]uint32{}
		}
		number, s = n.intern(s)
		c.numbers[s] = number
	}
	return int64(number)
}

// pack sets dst to the numbers of v's texts. Those of NULLs are undefined.
func (c *internCache) pack(dst []int64, n *interner, v *vector.Vector) {
	if v.Form == vector.Constant {
		if !v.IsNull(0) {
			kernels.Fill(dst, c.number(n, v.Strings[0]))
		}
		return
	}
	c.missing = c.missing.All(v.Len)
	c.missing.And(v.Valid)
	if v.Form == vector.Flat {
		for row := range c.missing.Ones() {
			dst[row] = c.number(n, v.Strings[row])
		}
		return
	}
	entries := v.Dict.Values.Strings
	if c.dict != v.Dict {
		c.dict, c.byCode = v.Dict, vector.Resize(c.byCode, len(entries))
		kernels.Fill(c.byCode, notInterned)
	}
	lookUp(dst, c.byCode, v)
	kernels.InRange(c.missing, dst, notInterned, notInterned)
	for row := range c.missing.Ones() {
		code := v.Lane(row)
		if c.byCode[code] == notInterned {
			c.byCode[code] = c.number(n, entries[code])
		}
		dst[row] = c.byCode[code]
	}
}

func unpackInterned(v *vector.Vector, fd *field, p *Packed) {
	dict := fd.interner.dictionary()
	switch vector.WidthFor(0, int64(dict.Values.Len-1)) {
	case 1:
		extract(vector.Make[uint8](v, p.Len), p, fd.low)
	case 2:
		extract(vector.Make[uint16](v, p.Len), p, fd.low)
	default:
		extract(vector.Make[uint32](v, p.Len), p, fd.low)
	}
	v.Encode(dict)
}
