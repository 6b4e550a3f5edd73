package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// InParts splits a variance, a covariance or the like. part gives the state of some rows as a
// BINARY value, and whole merges such values as exactly as workers merge their states. For any
// other aggregate, both are nil.
func (c *Call) InParts() (part, whole *Call) {
	switch c.Name {
	case "var_samp", "var_pop", "stddev_samp", "stddev_pop", "covar_samp", "covar_pop", "corr":
		return &Call{Name: c.Name, Params: c.Params, Result: types.Binary}, &Call{Name: c.Name, Params: []types.Type{types.Binary}, Result: c.Result}
	}
	return nil, nil
}

// momentsPart gives its samples unfinished.
type momentsPart struct{ *moments }

func (m momentsPart) result(out *vector.Vector, s state, _ []int64, n int) error {
	texts := out.MakeStrings(n)
	for g := range texts {
		text := out.Heap().Alloc(8 * sampleWords)
		for w, f := range m.load(s, g).words() {
			binary.LittleEndian.PutUint64(text[8*w:], math.Float64bits(f))
		}
		texts[g] = vector.AsString(text)
	}
	return nil
}

// momentsOfParts takes what momentsPart gives. It is no reducer.
type momentsOfParts struct {
	accumulator
	moments *moments
}

func (m momentsOfParts) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	texts := m.moments.x.Strings(args[0])
	for i, g := range groups {
		at := func(w int) float64 {
			return math.Float64frombits(binary.LittleEndian.Uint64(vector.AsBytes(texts[i][8*w:])))
		}
		m.moments.add(s, g, sample{at(0), at(1), at(2), at(3), at(4), at(5)})
	}
	return nil
}
