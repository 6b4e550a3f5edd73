package order

import (
	"encoding/binary"
	"math"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Encoder turns columns into the rows of a Layout. It is for one goroutine.
type Encoder struct {
	layout  *Layout
	packer  *rows.Packer
	payload []*vector.Vector
	reader  vector.Reader
	lanes   []int64
	wides   []types.Int128
	words   rows.Packed // all of the key's, then the position
	tail    tailEncoder

	key, group, row rows.Packed
}

// NewEncoder makes an encoder for l.
func (l *Layout) NewEncoder() *Encoder { return &Encoder{layout: l, packer: l.payload.NewPacker()} }

// Encode packs n rows, whose positions count up from the one given. The result
// is valid until the next call, and no longer than the columns are.
func (e *Encoder) Encode(terms, payload []*vector.Vector, n int, position int64) *rows.Packed {
	l := e.layout
	e.words.Resize(rows.Shape{Words: len(l.usedBits) + 1}, n)
	e.words.Clear()
	e.lanes = vector.Resize(e.lanes, n)
	for i := range l.terms {
		e.encodeTerm(&l.terms[i], terms[i])
	}
	positions := e.words.Words[len(l.usedBits)]
	kernels.PrefixSum(positions, 1, position-1)

	e.key.Len, e.key.Words = n, append(append(e.key.Words[:0], e.words.Words[:l.keyWords]...), positions)
	if l.hasTail() {
		e.key.Texts = append(e.key.Texts[:0], e.tail.encode(l, terms, &e.words))
	}
	e.payload = e.payload[:0]
	for _, c := range l.packed {
		e.payload = append(e.payload, payload[c])
	}
	return e.row.Concat(&e.key, e.packer.Pack(e.payload, n))
}

// HashGroups reuses dst for a hash of the group of each row last encoded.
func (e *Encoder) HashGroups(dst []uint64, seed uint64) []uint64 {
	l := e.layout
	e.group.Len, e.group.Words = e.key.Len, append(e.group.Words[:0], e.words.Words[:min(l.groupWords, l.keyWords)]...)
	if last := l.groupWords - 1; l.groupSpelled > 0 {
		rows.Digest(e.lanes, e.tail.groups())
		e.group.Words = append(e.group.Words, e.lanes)
	} else if last >= 0 {
		kernels.Extract(e.lanes, e.group.Words[last], l.usedBits[last]-l.groupBits, l.groupBits)
		e.group.Words[last] = e.lanes
	}
	return e.group.Hash(dst, seed)
}

func (e *Encoder) encodeTerm(t *term, v *vector.Vector) {
	lanes, valid := e.lanes, e.reader.Valid(v)
	if t.nullFlag.bits > 0 {
		kernels.Fill(lanes, 1)
		e.deposit(t.nullFlag, valid, !t.NullsFirst)
	}
	if len(t.fields) == 0 {
		return
	}
	put := func(i int) { e.deposit(t.fields[i], valid, t.Descending) }
	switch class := t.Type.Class(); {
	case class == types.Float:
		for i, f := range e.reader.Floats(v) {
			lanes[i] = types.FloatKey(f) ^ math.MinInt64
		}
	case class == types.Text:
		texts := e.reader.Strings(v)
		for f, part := range t.fields[:len(t.fields)-1] {
			for i, s := range texts {
				lanes[i] = int64(bigEndian(s[min(8*f, len(s)):]) >> (64 - part.bits))
			}
			put(f)
		}
		for i, s := range texts {
			lanes[i] = int64(len(s))
		}
	case t.Bounds.Ranged:
		flat := e.reader.Flat(v)
		vector.ConvertLanes(lanes, flat, flat.Base-t.Bounds.Min)
	default:
		e.wides = append(e.wides[:0], e.reader.Wides(v)...)
		for i := range e.wides {
			e.wides[i] = ordinal(t.Type, e.wides[i])
			lanes[i] = e.wides[i].Hi
		}
		put(0)
		for i, n := range e.wides {
			lanes[i] = int64(n.Lo)
		}
	}
	put(len(t.fields) - 1)
}

// ordinal maps an exact number to one that orders as unsigned.
func ordinal(t types.Type, n types.Int128) types.Int128 {
	if t.Kind == types.KindInterval {
		n = types.UnpackSpan(n).Length()
	}
	n.Hi ^= math.MinInt64
	return n
}

// deposit adds e.lanes to the key, with zeros for NULLs.
func (e *Encoder) deposit(f field, valid vector.Mask, invert bool) {
	for i := range valid.Zeros(len(e.lanes)) {
		e.lanes[i] = 0
	}
	if invert {
		kernels.Affine(e.lanes, e.lanes, -1, 1<<f.bits-1)
	}
	kernels.MulAdd(e.words.Words[f.word], e.lanes, 1<<(e.layout.usedBits[f.word]-f.end))
}

// bigEndian reads the first 8 bytes of s, with zeros for those that it lacks.
func bigEndian(s string) uint64 {
	switch b, n := vector.AsBytes(s), len(s); {
	case n >= 8:
		return binary.BigEndian.Uint64(b)
	case n >= 4:
		return uint64(binary.BigEndian.Uint32(b))<<32 | uint64(binary.BigEndian.Uint32(b[n-4:]))<<(64-8*n)
	case n > 0:
		return uint64(b[0])<<56 | uint64(b[n/2])<<(56-8*(n/2)) | uint64(b[n-1])<<(64-8*n)
	}
	return 0
}
