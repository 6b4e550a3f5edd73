package aggregate

import (
	"math"
	"math/bits"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// sketch estimates a distinct count by HyperLogLog, to about 3%. Its registers
// are the bytes of a text, which it changes in place.
type sketch struct {
	packer *rows.Packer
	hashes []uint64
}

const (
	registerBits = 10
	registers    = 1 << registerBits
)

var emptyRegisters [registers]byte

func startSketch(spec Spec, _ limits) accumulator {
	// Without bounds, a value's hash is the same in every plan.
	return &sketch{packer: rows.NewKeyFormat([]rows.Column{{Type: spec.Call.Params[0]}}).NewPacker()}
}

func (*sketch) shape() rows.Shape { return rows.Shape{Texts: 1} }
func (*sketch) needsCount() bool  { return false }
func (*sketch) zeroWhenEmpty()    {}

func registersOf(s state, g uint32) (_ []byte, err error) {
	if s.texts[0][g] == "" {
		s.texts[0][g], err = s.arena.Keep(vector.AsString(emptyRegisters[:]))
	}
	return vector.AsBytes(s.texts[0][g]), err
}

func (a *sketch) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	a.hashes = a.packer.Pack(args, len(groups)).Hash(a.hashes, 0)
	for i, h := range a.hashes {
		r, err := registersOf(s, groups[i])
		if err != nil {
			return err
		}
		r[h%registers] = max(r[h%registers], byte(bits.LeadingZeros64(h|(registers-1))+1))
	}
	return nil
}

func (*sketch) merge(s state, groups []uint32, from state) error {
	for i, g := range groups {
		r, err := registersOf(s, g)
		if err != nil {
			return err
		}
		for at, rank := range vector.AsBytes(from.texts[0][i]) {
			r[at] = max(r[at], rank)
		}
	}
	return nil
}

func (*sketch) result(out *vector.Vector, s state, _ []int64, n int) error {
	counts := vector.Make[int64](out, n)
	for g := range counts {
		counts[g] = int64(math.Round(estimateDistinct(vector.AsBytes(s.texts[0][g]))))
	}
	out.Tighten()
	return nil
}

func estimateDistinct(ranks []byte) float64 {
	if len(ranks) == 0 {
		return 0
	}
	var harmonic, empty float64
	for _, rank := range ranks {
		if harmonic += 1 / float64(uint64(1)<<rank); rank == 0 {
			empty++
		}
	}
	const bias = 0.7213 / (1 + 1.079/registers)
	if estimate := bias * registers * registers / harmonic; estimate > 2.5*registers || empty == 0 {
		return estimate
	}
	return registers * math.Log(registers/empty) // few values: count by the registers left empty
}
