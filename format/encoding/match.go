package encoding

import (
	"encoding/binary"
	"math/bits"
)

// matcher finds the longest token that text starts with. Codes below 256 are
// the single bytes.
//
// The low bytes of a product depend only on the low bytes of its factors, so
// two multiplications hash all of a text's first 16 prefixes. Each is looked up
// in a filter, with no branch and none waiting for another. Only the longest
// that passes is then sought in a hash table, and it is nearly always there.
type matcher struct {
	symbolTable
	filter [1 << 16]uint8 // bit (length-1)%8 is set at each token's hash
	slots  []uint16       // codes, or 0
	shift  uint           // from a hash to a slot
}

const (
	byteTokens = 256
	loFactor   = 0x9e3779b97f4a7c15
	hiFactor   = 0xc2b2ae3d27d4eb4f
)

// prefixMasks keep the first bytes of a token.
var prefixMasks = func() (masks [maxTokenBytes + 1]token) {
	for length := range masks {
		masks[length] = token{1<<(8*min(length, 8)) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()

// tokenAt reads the maxTokenBytes from the start of text, within its capacity.
func tokenAt(text []byte) token {
	text = text[:maxTokenBytes]
	return token{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
}

func (t token) prefix(length int) token {
	return token{t.lo & prefixMasks[length].lo, t.hi & prefixMasks[length].hi}
}

// reset leaves m with the single bytes, and room for 2^codeBits tokens.
func (m *matcher) reset(codeBits int) {
	m.bits, m.tokens, m.lengths = codeBits, m.tokens[:0], m.lengths[:0]
	for b := range byteTokens {
		m.tokens, m.lengths = append(m.tokens, token{lo: uint64(b)}), append(m.lengths, 1)
	}
	clear(m.filter[:])
	m.slots, m.shift = make([]uint16, 4<<codeBits), uint(64-2-codeBits)
}

func (m *matcher) full() bool { return len(m.tokens) == 1<<m.bits }

// find gives the slot that holds a token, or the empty one where it belongs.
func (m *matcher) find(t token, length int) *uint16 {
	for at := ((t.lo+uint64(length))*loFactor + t.hi*hiFactor) >> (m.shift & 63); ; at++ {
		slot := &m.slots[at&uint64(len(m.slots)-1)]
		if code := *slot; code == 0 || m.tokens[code] == t && int(m.lengths[code]) == length {
			return slot
		}
	}
}

// add gives the code of a token of at least two bytes, which may be new.
func (m *matcher) add(t token, length int) uint16 {
	slot := m.find(t, length)
	if *slot == 0 {
		*slot = uint16(len(m.tokens))
		m.tokens, m.lengths = append(m.tokens, t), append(m.lengths, uint8(length))
		lo, hi := t.lo*loFactor, t.hi*hiFactor
		var hash uint16
		if length <= 8 {
			hash = uint16(lo >> (8*length - 16))
		} else {
			hash = uint16(hi<<(128-8*length)>>48) ^ uint16(lo>>48)
		}
		m.filter[hash] |= 1 << ((length - 1) % 8)
	}
	return *slot
}

// spell appends the codes of text, which has maxTokenBytes of spare capacity.
func (m *matcher) spell(codes []uint16, text []byte) []uint16 {
	for len(text) > 0 {
		code, length := m.longest(tokenAt(text), len(text))
		codes, text = append(codes, code), text[length:]
	}
	return codes
}

// longest matches the start of t, and no more than limit bytes of it.
func (m *matcher) longest(t token, limit int) (code uint16, length int) {
	f, lo, hi := &m.filter, t.lo*loFactor, t.hi*hiFactor
	head := uint16(lo >> 48)
	short := (f[uint16(lo)]&2 | f[uint16(lo>>8)]&4) | (f[uint16(lo>>16)]&8 | f[uint16(lo>>24)]&16) |
		(f[uint16(lo>>32)]&32 | f[uint16(lo>>40)]&64 | f[head]&128)
	long := (f[uint16(hi<<8)^head]&1 | f[uint16(hi)^head]&2) | (f[uint16(hi>>8)^head]&4 | f[uint16(hi>>16)^head]&8) |
		((f[uint16(hi>>24)^head]&16 | f[uint16(hi>>32)^head]&32) | (f[uint16(hi>>40)^head]&64 | f[uint16(hi>>48)^head]&128))
	candidates := (uint32(short) | uint32(long)<<8) & (1<<(min(limit, maxTokenBytes)&31) - 1)
	for candidates != 0 {
		length = bits.Len32(candidates)
		if code = *m.find(t.prefix(length), length); code != 0 {
			return code, length
		}
		candidates &^= 1 << ((length - 1) & 31)
	}
	return uint16(uint8(t.lo)), 1
}
