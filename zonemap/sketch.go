package zonemap

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	sketchBits = 11
	// SketchBytes is the size of a Sketch.
	SketchBytes = 1 << sketchBits
	// sketchSeed is part of the file format, as are both hash functions.
	sketchSeed = 0x9e3779b97f4a7c15
	// maxRank is that of a hash whose bits are all zero, but for those that
	// pick the register.
	maxRank = 64 - sketchBits + 1
)

// Sketch is a HyperLogLog that counts distinct values, with a standard error of
// 2.3%. The zero value has seen none.
type Sketch [SketchBytes]uint8

func (k *Sketch) add(hash uint64) {
	register, rank := &k[hash%SketchBytes], uint8(bits.LeadingZeros64(hash|(SketchBytes-1))+1)
	if rank > *register {
		*register = rank
	}
}

// Merge adds the values that other has seen.
func (k *Sketch) Merge(other *Sketch) {
	for i, rank := range other {
		k[i] = max(k[i], rank)
	}
}

// Estimate is about the number of distinct values. It is Ertl's estimator
// ("New cardinality estimation algorithms for HyperLogLog sketches", 2017),
// which has no bias to correct at small counts.
func (k *Sketch) Estimate() float64 {
	var counts [maxRank + 1]int
	for _, rank := range k {
		counts[min(rank, maxRank)]++
	}
	if counts[0] == SketchBytes {
		return 0
	}
	sum := 0.0
	for rank := maxRank; rank > 0; rank-- {
		sum = (sum + float64(counts[rank])) / 2
	}
	empty := float64(counts[0]) / SketchBytes
	sigma := empty
	for weight := 1.0; empty > 1e-18; weight *= 2 {
		empty *= empty
		sigma += empty * weight
	}
	return SketchBytes * SketchBytes / (2 * math.Ln2) / (sum + SketchBytes*sigma)
}

// Append adds k's stored form to dst: its registers or, if that is shorter, a
// u16 index and a rank for each one in use.
func (k *Sketch) Append(dst []byte) []byte {
	start := len(dst)
	for i, rank := range k {
		if rank != 0 {
			dst = append(le.AppendUint16(dst, uint16(i)), rank)
		}
	}
	if len(dst)-start >= SketchBytes {
		return append(dst[:start], k[:]...)
	}
	return dst
}

// ReadSketch undoes Append. Any bytes make some sketch.
func ReadSketch(src []byte) *Sketch {
	k := new(Sketch)
	if len(src) >= SketchBytes {
		copy(k[:], src)
		return k
	}
	for ; len(src) >= 3; src = src[3:] {
		k[le.Uint16(src)%SketchBytes] = src[2]
	}
	return k
}

// Sketch adds the values of v to k. It leaves out nested values.
func (z *Summarizer) Sketch(k *Sketch, v *vector.Vector) {
	if v.Type.IsNested() {
		return
	}
	valid := z.reader.Valid(v)
	if z.markEntries(v) {
		v, valid = v.Dict.Values, z.mask
	}
	if z.sketchRange(k, v, valid) {
		return
	}
	piece := vector.New(v.Type)
	for start := 0; start < v.Len; start += vector.MaxRows {
		piece.Slice(v, start, min(start+vector.MaxRows, v.Len))
		for row, hash := range z.Hashes(piece) {
			if valid == nil || valid.Has(start+row) {
				k.add(hash)
			}
		}
	}
}

// sketchRange hashes each distinct value once, if v is integers in a short range.
func (z *Summarizer) sketchRange(k *Sketch, v *vector.Vector, valid vector.Mask) bool {
	if v.Form != vector.Flat || v.Type.Class() != types.Exact || v.Width != 8 || valid != nil || v.Len == 0 {
		return false
	}
	values := vector.Lanes[int64](v)
	lo, hi := kernels.MinMax(values, nil)
	if uint64(hi-lo) >= uint64(v.Len/4) {
		return false
	}
	z.seen = vector.Resize(z.seen, int(hi-lo)+1)
	seen := z.seen
	clear(seen)
	for _, n := range values {
		seen[n-lo] = 1
	}
	for i, isSeen := range seen {
		if isSeen != 0 {
			k.add(kernels.HashOne(lo+int64(i), sketchSeed))
		}
	}
	return true
}

// Hashes gives a hash of each value that is the same in every process, and is
// undefined for a NULL. The slice is valid until z's next call.
func (z *Summarizer) Hashes(v *vector.Vector) []uint64 {
	v = z.reader.Flat(v)
	z.hashes = vector.Resize(z.hashes, v.Len)
	switch {
	case v.Type.IsNested():
		for i := range z.hashes {
			z.hashes[i] = xxh3.HashString(v.Value(i).String())
		}
	case v.Type.Class() == types.Text:
		for i, text := range v.Strings {
			z.hashes[i] = xxh3.HashString(text)
		}
	case v.Type.Class() == types.Float:
		for i, f := range vector.Lanes[float64](v) {
			z.hashes[i] = kernels.HashOne(types.FloatKey(f), sketchSeed)
		}
	case v.Width == 16:
		for i, n := range vector.Lanes[types.Int128](v) {
			if z.hashes[i] = kernels.HashOne(n.Int64(), sketchSeed); !n.IsInt64() {
				z.hashes[i] = kernels.HashOne(n.Hi, z.hashes[i])
			}
		}
	default:
		kernels.Hash(z.hashes, z.reader.Ints(v), sketchSeed)
	}
	return z.hashes
}
