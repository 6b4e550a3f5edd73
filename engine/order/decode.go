package order

import (
	"slices"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Decoder gives columns of the payload. It is for one goroutine.
type Decoder struct {
	layout   *Layout
	unpacker *rows.Unpacker
	terms    []*term // for each column, or nil where it is packed
	columns  []*vector.Vector
	packed   rows.Packed
	flags    []uint8
}

// NewDecoder makes a decoder of the given columns.
func (l *Layout) NewDecoder(columns []int) *Decoder {
	d := &Decoder{layout: l, terms: make([]*term, len(columns)), columns: make([]*vector.Vector, len(columns))}
	var packed []int
	for i, c := range columns {
		if place, ok := slices.BinarySearch(l.packed, c); ok {
			packed = append(packed, place)
		} else {
			d.terms[i] = l.termFor(c)
			d.columns[i] = vector.New(d.terms[i].Type)
		}
	}
	d.unpacker = l.payload.Select(packed).NewUnpacker()
	return d
}

// Decode gives the columns of the rows at the given addresses. They are valid
// until the next call, and no longer than the rows are.
func (d *Decoder) Decode(at []rows.Row) []*vector.Vector {
	d.packed.Load(d.layout.Shape, at)
	_, payload := d.packed.Split(d.layout.keyShape())
	unpacked := d.unpacker.Unpack(&payload)
	for i, t := range d.terms {
		if t == nil {
			d.columns[i], unpacked = unpacked[0], unpacked[1:]
		} else {
			d.decodeTerm(d.columns[i], t)
		}
	}
	return d.columns
}

func (d *Decoder) decodeTerm(v *vector.Vector, t *term) {
	n := d.packed.Len
	if t.fields == nil {
		copy(v.MakeStrings(n), d.packed.Texts[0])
	} else {
		d.decodeNumber(v, t)
	}
	if t.nullFlag.bits > 0 {
		d.flags = vector.Resize(d.flags, n)
		extract(d, d.flags, t.nullFlag, !t.NullsFirst)
		if least, _ := kernels.MinMax(d.flags, nil); least == 0 {
			kernels.InRange(v.MakeValid(), d.flags, 1, 1)
		}
	}
}

func (d *Decoder) decodeNumber(v *vector.Vector, t *term) {
	f, lo, hi := t.fields[0], t.Bounds.Min, t.Bounds.Max
	switch n := d.packed.Len; vector.WidthFor(lo, hi) {
	case 1:
		extract(d, vector.Make[uint8](v, n), f, t.Descending)
	case 2:
		extract(d, vector.Make[uint16](v, n), f, t.Descending)
	case 4:
		extract(d, vector.Make[uint32](v, n), f, t.Descending)
	default:
		lanes := vector.Make[int64](v, n)
		extract(d, lanes, f, t.Descending)
		kernels.Convert(lanes, lanes, lo)
		v.SetRange(0, lo, hi)
		return
	}
	v.SetRange(lo, lo, hi)
}

// extract undoes Encoder.deposit.
func extract[T kernels.Lane](d *Decoder, dst []T, f field, inverted bool) {
	kernels.Extract(dst, d.packed.Words[f.word], d.layout.usedBits[f.word]-f.end, f.bits)
	if inverted {
		kernels.Affine(dst, dst, ^T(0), T(1)<<f.bits-1)
	}
}
