package encoding

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Floats that are not short decimals are their IEEE 754 bits, of 32 or 64 as
// the type has, encoded as integers:
//
//	| integers |

func (w *writer) floats(values []float64, single bool) {
	first := len(w.out)
	plainBytes := 8 * len(values)
	if single {
		plainBytes /= 2
	}
	if w.decimals(values, single) && 2*(len(w.out)-first) < plainBytes {
		return
	}
	second := len(w.out)
	w.floatBits(values, single)
	if second == first || len(w.out)-second <= second-first {
		w.replace(first, second)
	} else {
		w.out = w.out[:second]
	}
}

func (w *writer) floatBits(values []float64, single bool) {
	body := w.begin(floatBitsScheme, 0)
	if single {
		w.numbers = vector.Resize(w.numbers, len(values))
		for i, value := range values {
			w.numbers[i] = int64(math.Float32bits(float32(value)))
		}
		w.ints(w.numbers)
	} else {
		w.ints(vector.Cast[int64](values))
	}
	w.end(body)
}

func checkFloatBits(r *Reader, n node) (bounds, error) {
	_, err := r.check(n.child(n.rows), intSchemes)
	return noBounds, err
}

func decodeFloatBits(r *Reader, n node, s selection) *vector.Vector {
	ints, v := r.decode(n.child(n.rows), s), r.temp(types.Float64)
	if ints.Form == vector.Constant {
		ints.Form, ints.Len = vector.Flat, 1
		defer v.Repeat(s.count)
	}
	bits := vector.Lanes[int64](r.widen(ints))
	if r.t.Kind != types.KindFloat32 {
		vector.Show(v, vector.Cast[float64](bits))
		return v
	}
	lanes := vector.Make[float64](v, len(bits))
	for i, b := range bits {
		lanes[i] = float64(math.Float32frombits(uint32(b)))
	}
	return v
}
