package function

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Band is band(x, lo, hi), for the planner: which of so many bands, from the
// constant lo to the constant hi, holds x. It never falls as x rises, whatever
// x is. Bands are narrower near lo, where skewed values crowd.
func Band(t types.Type, count int) *Call {
	last := float64(count - 1)
	c := vectorised(func(f *Frame) {
		lo := read[float64](f, 1).at(0)
		scale := float64(count*count) / (read[float64](f, 2).at(0) - lo)
		bands := vector.Make[uint16](f.out, f.n)
		if t.Class() == types.Float {
			fillBands(bands, f.readers[0].Floats(f.args[0]), lo, scale, last)
		} else {
			fillBands(bands, f.readers[0].Ints(f.args[0]), lo, scale, last)
		}
		f.out.SetRange(0, 0, int64(last))
	}, types.Int32, t, types.Float64, types.Float64).between(0, int64(last))
	c.Name = "band"
	return c
}

func fillBands[T int64 | float64](bands []uint16, values []T, lo, scale, last float64) {
	for i, x := range values[:len(bands)] {
		switch square := (float64(x) - lo) * scale; {
		case float64(x) <= lo:
			bands[i] = 0
		case square < last*last:
			bands[i] = uint16(math.Sqrt(square))
		default: // NaN too, which is the greatest
			bands[i] = uint16(last)
		}
	}
}
