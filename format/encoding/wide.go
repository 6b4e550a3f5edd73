package encoding

import (
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Wide integers are split into halves, each encoded as integers. Values that
// all fit an int64 are written as such instead.
//
//	| low halves | high halves |

func (w *writer) wides(values []types.Int128) {
	w.numbers = vector.Resize(w.numbers, len(values))
	for i, value := range values {
		w.numbers[i] = value.Int64()
	}
	if !slices.ContainsFunc(values, func(n types.Int128) bool { return !n.IsInt64() }) {
		w.ints(w.numbers)
		return
	}
	body := w.begin(wideScheme, 0)
	w.ints(w.numbers)
	for i, value := range values {
		w.numbers[i] = value.Hi
	}
	w.ints(w.numbers)
	w.end(body)
}

func checkWide(r *Reader, n node) (bounds, error) {
	for range 2 {
		if _, err := r.check(n.child(n.rows), intSchemes); err != nil {
			return noBounds, err
		}
	}
	return noBounds, nil
}

func decodeWide(r *Reader, n node, s selection) *vector.Vector {
	lows := vector.Lanes[int64](r.widen(r.decode(n.child(n.rows), s)))
	highs := vector.Lanes[int64](r.widen(r.decode(n.child(n.rows), s)))
	v := r.temp(types.HugeInt)
	lanes := vector.Make[types.Int128](v, s.count)
	for i := range lanes {
		lanes[i] = types.Int128{Lo: uint64(lows[i]), Hi: highs[i]}
	}
	return v
}
