package rows

import (
	"encoding/binary"

	"github.com/colpack/colpack/internal/vector"
)

// A column whose texts are all short is packed into words, where it hashes and
// compares as fast as numbers do. Texts of up to 7 bytes take the low field, as
// bytes<<4 | length. Longer ones put their first 8 bytes there, and the rest in
// the high field in the same way.
const (
	maxShortText    = 15
	shortLengthBits = 4
)

func packShortTexts(low, high []int64, texts []string) {
	for i, s := range texts {
		b, length := vector.AsBytes(s), int64(len(s)&maxShortText)
		switch {
		case high == nil:
			low[i] = loadFew(b)<<shortLengthBits | length
		case len(b) < 8:
			low[i], high[i] = loadFew(b), length
		default:
			low[i], high[i] = int64(binary.LittleEndian.Uint64(b)), loadFew(b[8:])<<shortLengthBits|length
		}
	}
}

// loadFew reads up to 7 bytes as a little-endian number, with overlapping loads.
func loadFew(b []byte) int64 {
	switch n := len(b); {
	case n >= 4:
		return int64(binary.LittleEndian.Uint32(b)) | int64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4))
	case n > 0:
		return int64(b[0]) | int64(b[n/2])<<(8*(n/2)) | int64(b[n-1])<<(8*(n-1))
	}
	return 0
}

func (u *Unpacker) unpackShort(v *vector.Vector, fd *field, p *Packed) {
	u.low, u.high = vector.Resize(u.low, p.Len), vector.Resize(u.high, p.Len)
	extract(u.low, p, fd.low)
	texts, last, stride := v.MakeStrings(p.Len), u.low, 8
	if fd.high.bits > 0 {
		extract(u.high, p, fd.high)
		last, stride = u.high, 16
	}
	bytes := v.Heap().Alloc(stride * p.Len)
	for i := range texts {
		text := bytes[stride*i:][:stride]
		binary.LittleEndian.PutUint64(text, uint64(u.low[i]))
		binary.LittleEndian.PutUint64(text[stride-8:], uint64(last[i])>>shortLengthBits)
		texts[i] = vector.AsString(text[:last[i]&maxShortText])
	}
}
