package rows

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Unpacker turns packed rows back into columns. It is for one goroutine.
type Unpacker struct {
	format    *Format
	columns   []*vector.Vector
	low, high []int64
	flags     []uint8
	values    []types.Value
}

// NewUnpacker makes an unpacker for f.
func (f *Format) NewUnpacker() *Unpacker {
	u := &Unpacker{format: f}
	for _, fd := range f.fields {
		u.columns = append(u.columns, vector.New(fd.Type))
	}
	return u
}

// Unpack gives p's rows as vectors with the narrowest lanes. They are valid
// until the next call, and no longer than p is.
func (u *Unpacker) Unpack(p *Packed) []*vector.Vector {
	for i := range u.format.fields {
		fd, v := &u.format.fields[i], u.columns[i]
		u.unpackValues(v, fd, p)
		if fd.nullFlag.bits > 0 {
			u.flags = vector.Resize(u.flags, p.Len)
			extract(u.flags, p, fd.nullFlag)
			if _, highest := kernels.MinMax(u.flags, nil); highest > 0 {
				kernels.InRange(v.MakeValid(), u.flags, 0, 0)
			}
		}
	}
	return u.columns
}

func (u *Unpacker) unpackValues(v *vector.Vector, fd *field, p *Packed) {
	n := p.Len
	switch fd.form {
	case narrowForm:
		unpackNarrow(v, fd, p)
	case wideForm:
		low, high := p.Words[fd.low.word], p.Words[fd.high.word]
		wides := vector.Make[types.Int128](v, n)
		for i := range wides {
			wides[i] = types.Int128{Lo: uint64(low[i]), Hi: high[i]}
		}
		v.Shrink()
	case floatForm:
		words := p.Words[fd.low.word][:n]
		if !u.format.isKey {
			vector.Show(v, vector.Cast[float64](words))
			break
		}
		floats := vector.Make[float64](v, n)
		for i, key := range words {
			if floats[i] = types.FloatOfKey(key); key == math.MaxInt64 {
				floats[i] = math.NaN()
			}
		}
	case internedForm:
		unpackInterned(v, fd, p)
	case shortTextForm:
		u.unpackShort(v, fd, p)
	case textForm:
		copy(v.MakeStrings(n), p.Texts[fd.text])
	case nestedForm:
		u.values = vector.Resize(u.values, n)
		for i := range u.values {
			u.values[i], _ = readValue(p.Texts[fd.text][i], fd.Type)
		}
		v.SetValues(u.values)
	}
}

func unpackNarrow(v *vector.Vector, fd *field, p *Packed) {
	base := fd.base
	switch n := p.Len; {
	case fd.low.bits <= 8:
		extract(vector.Make[uint8](v, n), p, fd.low)
	case fd.low.bits <= 16:
		extract(vector.Make[uint16](v, n), p, fd.low)
	case fd.low.bits <= 32:
		extract(vector.Make[uint32](v, n), p, fd.low)
	default:
		lanes := vector.Make[int64](v, n)
		extract(lanes, p, fd.low)
		kernels.Convert(lanes, lanes, base)
		// A full word holds 0 for a NULL, which the bounds may leave out.
		v.Tighten()
		return
	}
	v.SetRange(base, fd.Bounds.Min, fd.Bounds.Max)
}

func extract[T kernels.Lane](dst []T, p *Packed, b bitField) {
	if b.bits == 0 {
		clear(dst)
		return
	}
	kernels.Extract(dst, p.Words[b.word][:len(dst)], b.shift, b.bits)
}
