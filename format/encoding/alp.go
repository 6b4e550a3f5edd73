package encoding

import (
	"math"
	"math/bits"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Floats that began as decimals are integers over 10^param, as in ALP
// (Afroozeh, Kuffó and Boncz, 2023). One correctly rounded division gives what
// parsing the decimal gave. The rest, NaN and -0 among them, are patches of
// float64 bits.
//
//	| patches | integers |

// maxExponent is that of the last power of ten that a float64 holds exactly.
const maxExponent = 22

// asDecimal gives the integer that stands for value, if one does.
func asDecimal(value, scale float64, single bool) (int64, bool) {
	scaled := math.RoundToEven(value * scale)
	if !(math.Abs(scaled) < 1<<53) {
		return 0, false
	}
	back := float64(int64(scaled)) / scale
	if single {
		back = float64(float32(back))
	}
	return int64(scaled), math.Float64bits(back) == math.Float64bits(value)
}

// bestExponent gives the exponent that makes a sample smallest, if any makes
// it smaller than plain floats.
func bestExponent(values []float64, single bool) (best int, ok bool) {
	sampleRows := min(len(values), 128)
	bestBits := 64 * sampleRows
	for exponent := range maxExponent + 1 {
		b, misses := noBounds, 0
		for i := range sampleRows {
			if n, exact := asDecimal(values[i*len(values)/sampleRows], math.Pow10(exponent), single); exact {
				b = b.union(bounds{n, n})
			} else {
				misses++
			}
		}
		if size := sampleRows*bits.Len64(uint64(b.hi-b.lo)) + misses*8*patchBytes; size < bestBits {
			best, bestBits, ok = exponent, size, true
		}
		if misses == 0 {
			break
		}
	}
	return best, ok
}

// decimals writes values if enough of them are decimals.
func (w *writer) decimals(values []float64, single bool) bool {
	exponent, ok := bestExponent(values, single)
	if !ok {
		return false
	}
	scale := math.Pow10(exponent)
	w.numbers = vector.Resize(w.numbers, len(values))
	w.inexact.reset()
	for row, value := range values {
		if w.numbers[row], ok = asDecimal(value, scale, single); !ok {
			w.inexact.add(row, int64(math.Float64bits(value)))
		}
	}
	exact := w.changes.All(len(values))
	for _, row := range w.inexact.rows {
		exact.Clear(int(row))
	}
	w.changes = exact
	fillGaps(w.numbers, exact)
	body := w.begin(alpScheme, exponent)
	w.patches(w.inexact)
	w.ints(w.numbers)
	w.end(body)
	return true
}

func checkALP(r *Reader, n node) (bounds, error) {
	p := n.patches()
	if n.param > maxExponent {
		return damaged("an exponent is out of range")
	}
	_, err := r.check(n.child(n.rows), intSchemes)
	if err == nil {
		_, err = p.check(n.rows)
	}
	return noBounds, err
}

func decodeALP(r *Reader, n node, s selection) *vector.Vector {
	p := n.patches().within(s)
	ints, v := r.decode(n.child(n.rows), s), r.temp(types.Float64)
	if ints.Form == vector.Constant && len(p.rows) == 0 {
		ints.Form, ints.Len = vector.Flat, 1
		defer v.Repeat(s.count)
	}
	ints = r.flat(ints)
	lanes, scale := vector.Make[float64](v, ints.Len), math.Pow10(n.param)
	switch ints.Width {
	case 1:
		kernels.ToFloats(lanes, vector.Lanes[uint8](ints), ints.Base, scale)
	case 2:
		kernels.ToFloats(lanes, vector.Lanes[uint16](ints), ints.Base, scale)
	case 4:
		kernels.ToFloats(lanes, vector.Lanes[uint32](ints), ints.Base, scale)
	default:
		kernels.ToFloats(lanes, vector.Lanes[int64](ints), 0, scale)
	}
	if r.t.Kind == types.KindFloat32 {
		for i, lane := range lanes {
			lanes[i] = float64(float32(lane))
		}
	}
	p.apply(vector.Cast[int64](lanes), s)
	return v
}
