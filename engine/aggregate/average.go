package aggregate

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

type summer interface {
	accumulator
	reducer
}

// average is a sum, divided at the end.
type average struct {
	summer
	argument types.Type
	sums     *vector.Vector
	reader   vector.Reader
}

func startAverage(spec Spec, l limits) accumulator {
	a := &average{summer: startSum(spec, l).(summer), argument: spec.Call.Params[0], sums: vector.New(types.HugeInt)}
	if a.argument.Class() == types.Float {
		a.sums.Type = types.Float64
	}
	return a
}

func (*average) needsCount() bool { return true }

func (a *average) result(out *vector.Vector, s state, counts []int64, n int) error {
	if err := a.summer.result(a.sums, s, counts, n); err != nil {
		return err
	}
	switch {
	case a.argument.Class() == types.Float:
		means := vector.Make[float64](out, n)
		for i, sum := range a.reader.Floats(a.sums) {
			means[i] = sum / float64(counts[i])
		}
	case out.Type.Class() == types.Float:
		means, unit := vector.Make[float64](out, n), types.Pow10(int(a.argument.Scale)).Float64()
		for i, sum := range a.reader.Wides(a.sums) {
			means[i] = sum.Float64() / (float64(counts[i]) * unit)
		}
	default:
		means := vector.Make[types.Int128](out, n)
		for i, sum := range a.reader.Wides(a.sums) {
			means[i] = meanTime(out.Type, sum, max(counts[i], 1))
		}
		out.Shrink()
	}
	return nil
}

// meanTime divides a sum of instants, rounding, or of intervals, carrying what
// is left of months into days and of days into microseconds.
func meanTime(t types.Type, sum types.Int128, n int64) types.Int128 {
	if t != types.Interval {
		mean, _ := sum.Add(types.Wide(int64(sum.Sign()) * (n / 2))).QuoRem(types.Wide(n))
		return mean
	}
	span := types.UnpackSpan(sum)
	days := int64(span.Days) + int64(span.Months)%n*30
	micros, _ := types.Wide(days % n).Mul(types.Wide(types.MicrosPerDay)).Add(types.Wide(span.Micros)).QuoRem(types.Wide(n))
	return types.Span{Months: int32(int64(span.Months) / n), Days: int32(days / n), Micros: micros.Int64()}.Pack()
}
