package exec

import (
	"math"
	"strings"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// keyCodes spares the hash table the rows whose keys are all dictionary codes or
// small numbers. Those combine into one code, and an array remembers each code's
// group for as long as the dictionaries stay the same.
type keyCodes struct {
	account  *memory.Account
	keys     []codedKey
	maxCodes int

	resting  int      // batches before fewGroups tries again
	rowsSeen int      // with the present dictionaries
	known    []uint32 // each code's group, or unknownGroup; empty until it pays

	codes, lanes, found []uint32
	rows, firsts        []uint32
	bytes               []uint8
	missing             vector.Mask
	newKeys             vector.Batch
	masked              []maskedGroup
	reader              vector.Reader
}

// codedKey is what one key's part of the code means.
type codedKey struct {
	bounds types.Bounds
	meaning
}

type meaning struct {
	dict     *vector.Dictionary
	constant string
	size     int // the number of values; NULL, if any, comes after them
}

// maskedGroup is the rows of a batch that are in one group.
type maskedGroup struct {
	group uint32
	rows  vector.Mask
}

const (
	unknownGroup = math.MaxUint32
	maxKeyCodes  = 1 << 20
	// Among at most maskedCodes codes, at most maskedGroups groups are summed
	// faster by a masked SIMD pass for each than by one scalar pass.
	maskedCodes  = 32
	maskedGroups = 8
	restBatches  = 16
)

func newKeyCodes(keys []rows.Column, bytes int64, account *memory.Account) keyCodes {
	c := keyCodes{account: account, maxCodes: int(min(maxKeyCodes, bytes/16))}
	for _, key := range keys {
		c.keys = append(c.keys, codedKey{bounds: key.Bounds})
	}
	return c
}

func (k *codedKey) meaningOf(v *vector.Vector) (meaning, bool) {
	span := uint64(k.bounds.Max - k.bounds.Min)
	switch {
	case v.Form == vector.Coded:
		return meaning{dict: v.Dict, size: v.Dict.Values.Len}, true
	case k.bounds.Ranged && span < maxKeyCodes:
		return meaning{size: int(span) + 1}, true
	case v.Form == vector.Constant && v.Type.Class() == types.Text:
		return meaning{constant: v.Strings[0], size: 1}, true
	}
	return meaning{}, false
}

func (k *codedKey) codes() int {
	if k.bounds.NotNull {
		return k.size
	}
	return k.size + 1
}

// load works out the code of each row, or reports that it cannot or should not.
func (c *keyCodes) load(keys *vector.Batch) (ok bool, err error) {
	size := 1
	for i, v := range keys.Columns {
		k := &c.keys[i]
		m, ok := k.meaningOf(v)
		if !ok {
			return false, nil
		}
		if m != k.meaning {
			m.constant = strings.Clone(m.constant)
			k.meaning = m
			c.forget()
		}
		if size *= k.codes(); size > c.maxCodes {
			return false, nil
		}
	}
	if c.rowsSeen += keys.Len; len(c.known) == 0 {
		if 8*c.rowsSeen < size {
			return false, nil
		}
		c.free()
		if c.known, err = memory.Alloc[uint32](c.account, size); err != nil {
			return false, err
		}
		kernels.Fill(c.known, unknownGroup)
	}
	c.combine(keys)
	return true, nil
}

func (c *keyCodes) combine(keys *vector.Batch) {
	c.codes, c.lanes = vector.Resize(c.codes, keys.Len), vector.Resize(c.lanes, keys.Len)
	stride := 1
	for i, v := range keys.Columns {
		k, lanes := &c.keys[i], c.lanes
		if i == 0 {
			lanes = c.codes
		}
		switch {
		case k.dict != nil:
			vector.ConvertLanes(lanes, v, 0)
		case k.bounds.Ranged:
			flat := c.reader.Flat(v)
			vector.ConvertLanes(lanes, flat, uint32(flat.Base-k.bounds.Min))
		default:
			clear(lanes)
		}
		for row := range c.reader.Valid(v).Zeros(keys.Len) {
			lanes[row] = uint32(k.size)
		}
		if i > 0 {
			kernels.MulAdd(c.codes, lanes, uint32(stride))
		}
		stride *= k.codes()
	}
}

// fewGroups splits the loaded rows by group, if that is wanted and they all lie
// in a handful of known groups. Otherwise it gives nil.
func (c *keyCodes) fewGroups(wanted bool) []maskedGroup {
	if c.resting = max(c.resting-1, 0); !wanted || len(c.known) > maskedCodes || c.resting > 0 {
		return nil
	}
	c.bytes = vector.Resize(c.bytes, len(c.codes))
	kernels.Convert(c.bytes, c.codes, 0)
	c.masked = vector.Resize(c.masked, maskedGroups+1)
	groups, covered := 0, 0
	for code, group := range c.known {
		if group == unknownGroup {
			continue
		}
		m := &c.masked[groups]
		m.group, m.rows = group, m.rows.All(len(c.bytes))
		kernels.InRange(m.rows, c.bytes, uint8(code), uint8(code))
		if count := m.rows.Count(); count > 0 {
			if groups, covered = groups+1, covered+count; groups > maskedGroups {
				c.resting = restBatches
				return nil
			}
		}
	}
	if covered < len(c.bytes) {
		return nil
	}
	return c.masked[:groups]
}

// groups gives the group of each loaded row, and asks assign for those of codes
// that it has not met.
func (c *keyCodes) groups(keys *vector.Batch, assign func(*vector.Batch) ([]uint32, error)) ([]uint32, error) {
	c.found, c.missing = vector.Resize(c.found, keys.Len), c.missing.All(keys.Len)
	kernels.Gather(c.found, c.known, c.codes)
	kernels.InRange(c.missing, c.found, unknownGroup, unknownGroup)
	if c.missing.Count() == 0 {
		return c.found, nil
	}
	// Only the first row with each new code goes to the table.
	c.rows, c.firsts = c.missing.Indexes(c.rows), vector.Resize(c.firsts, keys.Len)
	known, codes, count := c.known, c.codes, 0
	for _, row := range c.rows {
		code := codes[row]
		c.firsts[count] = row
		count += int(known[code] >> 31)
		known[code] = 0
	}
	assigned, err := assign(c.newKeys.Take(keys, c.firsts[:count]))
	if err != nil {
		return nil, err
	}
	for i, row := range c.firsts[:count] {
		known[codes[row]] = assigned[i]
	}
	kernels.Gather(c.found, known, codes)
	return c.found, nil
}

// forget is for when codes or groups change their meaning.
func (c *keyCodes) forget() { c.rowsSeen, c.known = 0, c.known[:0] }

func (c *keyCodes) free() {
	memory.Free(c.account, c.known)
	c.known = nil
}
