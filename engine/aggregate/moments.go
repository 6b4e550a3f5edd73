package aggregate

import (
	"math"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// moments keeps means and centred sums, which stay accurate where the values
// are large and close together. For one argument, y is x and only the first
// three words are kept.
type moments struct {
	words  int
	finish finisher
	x, y   vector.Reader

	dx, dy, spare []float64
}

// sample is the state of one group.
type sample struct{ n, meanX, xx, meanY, yy, xy float64 }

const sampleWords = 6

func (a sample) words() [sampleWords]float64 {
	return [...]float64{a.n, a.meanX, a.xx, a.meanY, a.yy, a.xy}
}

// finisher gives the result for a sample that is not empty, or false for NULL.
type finisher func(sample) (float64, bool)

func sampleCovariance(s sample) (float64, bool)     { return s.xy / (s.n - 1), s.n > 1 }
func populationCovariance(s sample) (float64, bool) { return s.xy / s.n, true }

func correlation(s sample) (float64, bool) {
	return s.xy / s.n / (math.Sqrt(s.xx/s.n) * math.Sqrt(s.yy/s.n)), true
}

func rootOf(f finisher) finisher {
	return func(s sample) (float64, bool) {
		variance, ok := f(s)
		return math.Sqrt(variance), ok
	}
}

func startMoments(finish finisher) func(Spec, limits) accumulator {
	return func(spec Spec, _ limits) accumulator {
		m := &moments{words: 3 * len(spec.Call.Params), finish: finish}
		switch {
		case spec.Call.Result == types.Binary:
			return momentsPart{m}
		case spec.Call.Params[0] == types.Binary:
			m.words = sampleWords
			return momentsOfParts{m, m}
		}
		return m
	}
}

func (m *moments) shape() rows.Shape { return rows.Shape{Words: m.words} }
func (*moments) needsCount() bool    { return false }

func (m *moments) update(s state, groups []uint32, args []*vector.Vector, _ int64) error {
	n, meanX, xx := floatsOf(s.words[0]), floatsOf(s.words[1]), floatsOf(s.words[2])
	xs := m.x.Floats(args[0])
	if len(args) == 1 {
		for i, g := range groups {
			n[g]++
			dx := xs[i] - meanX[g]
			meanX[g] += dx / n[g]
			xx[g] += dx * (xs[i] - meanX[g])
		}
		return nil
	}
	meanY, yy, xy := floatsOf(s.words[3]), floatsOf(s.words[4]), floatsOf(s.words[5])
	ys := m.y.Floats(args[1])
	for i, g := range groups {
		n[g]++
		dx, dy := xs[i]-meanX[g], ys[i]-meanY[g]
		meanX[g] += dx / n[g]
		meanY[g] += dy / n[g]
		xx[g] += dx * (xs[i] - meanX[g])
		yy[g] += dy * (ys[i] - meanY[g])
		xy[g] += dx * (ys[i] - meanY[g])
	}
	return nil
}

func (m *moments) load(s state, g int) sample {
	at := func(word int) float64 { return math.Float64frombits(uint64(s.words[word][g])) }
	if m.words == 3 {
		return sample{at(0), at(1), at(2), at(1), at(2), at(2)}
	}
	return sample{at(0), at(1), at(2), at(3), at(4), at(5)}
}

func (a sample) plus(b sample) sample {
	if a.n == 0 {
		return b
	}
	n, dx, dy := a.n+b.n, b.meanX-a.meanX, b.meanY-a.meanY
	share := b.n / n
	return sample{
		n:     n,
		meanX: a.meanX + dx*share,
		meanY: a.meanY + dy*share,
		xx:    a.xx + b.xx + dx*dx*a.n*share,
		yy:    a.yy + b.yy + dy*dy*a.n*share,
		xy:    a.xy + b.xy + dx*dy*a.n*share,
	}
}

func (m *moments) merge(s state, groups []uint32, from state) error {
	for i, g := range groups {
		if b := m.load(from, i); b.n > 0 {
			m.add(s, g, b)
		}
	}
	return nil
}

func (m *moments) add(s state, g uint32, b sample) {
	words := m.load(s, int(g)).plus(b).words()
	for w, f := range words[:m.words] {
		s.words[w][g] = int64(math.Float64bits(f))
	}
}

// reduce takes two passes, for the mean and for the deviations from it.
func (m *moments) reduce(s state, group uint32, args []*vector.Vector, mask vector.Mask, count int) bool {
	b := sample{n: float64(count)}
	m.dx, b.meanX = m.centre(m.dx, m.x.Floats(args[0]), mask)
	b.xx = m.dot(m.dx, m.dx)
	if len(args) > 1 {
		m.dy, b.meanY = m.centre(m.dy, m.y.Floats(args[1]), mask)
		b.yy, b.xy = m.dot(m.dy, m.dy), m.dot(m.dx, m.dy)
	}
	m.add(s, group, b)
	return true
}

// centre reuses dst for the masked values less their mean. It measures from the
// first value, so that equal values deviate by exactly zero.
func (m *moments) centre(dst, values []float64, mask vector.Mask) (deviations []float64, mean float64) {
	if dst = vector.Resize(dst, len(values)); mask != nil {
		dst = dst[:kernels.Compress(vector.Cast[int64](dst), vector.Cast[int64](values), mask)]
		values = dst
	}
	subtract := func(from []float64, x float64) {
		m.spare = vector.Resize(m.spare, len(dst))
		kernels.Fill(vector.Cast[int64](m.spare), int64(math.Float64bits(x)))
		kernels.SubFloats(dst, from, m.spare)
	}
	first := values[0]
	subtract(values, first)
	offset := kernels.SumFloats(dst, nil) / float64(len(dst))
	subtract(dst, offset)
	return dst, first + offset
}

func (m *moments) dot(a, b []float64) float64 {
	kernels.MulFloats(m.spare, a, b)
	return kernels.SumFloats(m.spare, nil)
}

func (m *moments) result(out *vector.Vector, s state, _ []int64, n int) error {
	results := vector.Make[float64](out, n)
	for g := range results {
		var ok bool
		if results[g], ok = m.finish(m.load(s, g)); !ok {
			out.SetNull(g)
		}
	}
	return nil
}
