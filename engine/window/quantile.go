package window

import (
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

// quantiles is median, quantile_cont or quantile_disc. For each frame it is told
// the rows in order of value, and it then reads the one or two that it needs.
type quantiles struct {
	fractions  []float64 // negative to count from the greatest
	isList     bool
	continuous bool

	low, high   *picker
	lows, highs []int
	weights     []float64 // of the highs
	frames      int
	a, b        vector.Reader
	values, out *vector.Vector
}

func (s *source) newQuantiles(call *Call) *quantiles {
	q := &quantiles{fractions: []float64{0.5}, low: s.newPicker(call.Args[0]), high: s.newPicker(call.Args[0]), out: vector.New(call.Result)}
	t := call.Result
	if len(call.Aggregate.Params) > 1 {
		q.fractions = unwind.Must(Fractions(*call.Args[1].Constant))
		if q.isList = call.Args[1].Type.IsNested(); q.isList {
			t = t.Element()
		}
	}
	q.values = vector.New(t)
	q.continuous = call.Aggregate.Name != "quantile_disc" && (t.IsNumber() || t.Kind == types.KindTimestamp || t == types.Time || t == types.Interval)
	return q
}

// Fractions checks and lists the second argument of a quantile.
func Fractions(v types.Value) ([]float64, error) {
	items := []types.Value{v}
	if v.Valid && v.Type.IsNested() {
		items = v.Items
	}
	fractions := make([]float64, len(items))
	for i, item := range items {
		if fractions[i] = item.Float; !item.Valid || !(math.Abs(item.Float) <= 1) {
			return nil, fault.New(fault.InvalidQuery, "a quantile must be from -1 to 1, not %s", item)
		}
	}
	return fractions, nil
}

// newSortedQuantile is for frames whose rows are in order of value.
func (s *source) newSortedQuantile(call *Call) reducer {
	if len(call.Args) > len(call.Aggregate.Params) {
		return s.newWeightedQuantile(call)
	}
	q := s.newQuantiles(call)
	atStart, atEnd, chosen := s.newTaken(call, true), s.newTaken(call, true), s.newTaken(call, true)
	return func(starts, ends []int) *vector.Vector {
		for i := 0; i < len(starts) && !q.isFull(); i++ {
			if i > 0 && starts[i] == starts[i-1] && ends[i] == ends[i-1] {
				q.repeat()
				continue
			}
			before := atStart.count(starts[i])
			q.add(atEnd.count(ends[i])-before, func(k int) int { return chosen.row(before + k) })
		}
		return q.finish()
	}
}

// newWeightedQuantile is for groups in order of value, whose rows each stand for
// as many values as the last argument says.
func (s *source) newWeightedQuantile(call *Call) reducer {
	q, args := s.newQuantiles(call), s.newArguments(call, false)
	var reader vector.Reader
	var weights []int64
	weightOf := func(row int) int {
		if !args.has(row) {
			args.loadFrom(row - row%s.Step) // the search goes both ways
			weights = reader.Ints(args.values[len(call.Args)-1])
		}
		return int(weights[row-args.start])
	}
	return func(starts, ends []int) *vector.Vector {
		for i := 0; i < len(starts) && !q.isFull(); i++ {
			total := 0
			for row := starts[i]; row < ends[i]; row++ {
				total += weightOf(row)
			}
			row, before := starts[i], 0
			q.add(total, func(k int) int {
				for ; before > k; before -= weightOf(row) {
					row--
				}
				for ; before+weightOf(row) <= k; row++ {
					before += weightOf(row)
				}
				return row
			})
		}
		return q.finish()
	}
}

func (q *quantiles) isFull() bool { return len(q.lows) >= vector.MaxRows }

// add takes a frame of n values, given the row of the one that has k below it.
func (q *quantiles) add(n int, row func(k int) int) {
	q.frames++
	for _, fraction := range q.fractions {
		low, high, weight := noRow, noRow, 0.0
		if n > 0 {
			if low, high, weight = q.locate(n, math.Abs(fraction)); fraction < 0 {
				low, high = n-1-low, n-1-high
			}
			if low == high {
				low = row(low)
				high = low
			} else {
				low, high = row(low), row(high)
			}
		}
		q.lows, q.highs, q.weights = append(q.lows, low), append(q.highs, high), append(q.weights, weight)
	}
}

func (q *quantiles) locate(n int, fraction float64) (low, high int, weight float64) {
	if q.continuous {
		at := float64(n-1) * fraction
		return int(at), int(math.Ceil(at)), at - math.Floor(at)
	}
	// A fraction such as 0.55 is a little more as a float than as written.
	const slack = 1 - 1e-15
	k := max(int(math.Ceil(float64(n)*fraction*slack)), 1) - 1
	return k, k, 0
}

// repeat takes the last frame again.
func (q *quantiles) repeat() {
	q.frames++
	last := len(q.lows) - len(q.fractions)
	q.lows, q.highs, q.weights = append(q.lows, q.lows[last:]...), append(q.highs, q.highs[last:]...), append(q.weights, q.weights[last:]...)
}

func (q *quantiles) finish() *vector.Vector {
	values := q.low.pick(q.lows)
	if q.continuous {
		values = q.interpolate(values, q.high.pick(q.highs))
	}
	if q.isList {
		ranges, elements := q.out.MakeList(q.frames)
		elements.Alias(values)
		for i, size := 0, len(q.fractions); i < q.frames; i++ {
			if ranges[i] = vector.Range(i*size, (i+1)*size); size > 0 && q.lows[i*size] == noRow {
				q.out.SetNull(i)
			}
		}
		values = q.out
	}
	q.frames, q.lows, q.highs, q.weights = 0, q.lows[:0], q.highs[:0], q.weights[:0]
	return values
}

func (q *quantiles) interpolate(low, high *vector.Vector) *vector.Vector {
	out := q.values
	switch {
	case low.Type.Class() == types.Float:
		dst, highs := vector.Make[float64](out, low.Len), q.b.Floats(high)
		for i, a := range q.a.Floats(low) {
			if dst[i] = betweenFloats(a, highs[i], q.weights[i]); out.Type == types.Float32 {
				dst[i] = float64(float32(dst[i]))
			}
		}
	case out.Type.Class() == types.Float:
		dst, highs := vector.Make[float64](out, low.Len), q.b.Wides(high)
		for i, a := range q.a.Wides(low) {
			dst[i] = betweenFloats(a.Float64(), highs[i].Float64(), q.weights[i])
		}
	default:
		dst, highs := vector.Make[types.Int128](out, low.Len), q.b.Wides(high)
		for i, a := range q.a.Wides(low) {
			dst[i] = between(low.Type, a, highs[i], q.weights[i])
		}
		out.Shrink()
	}
	out.KeepValid(q.a.Valid(low))
	return out
}

func betweenFloats(a, b, weight float64) float64 {
	if a == b {
		return a
	}
	return float64(a*(1-weight)) + float64(b*weight)
}

// between interpolates decimals, which it truncates, and times, which it rounds.
func between(t types.Type, a, b types.Int128, weight float64) types.Int128 {
	switch t.Kind {
	case types.KindDate:
		a, b = midnight(a), midnight(b)
	case types.KindInterval:
		if a == b {
			return a
		}
		length := between(types.HugeInt, types.UnpackSpan(a).Length(), types.UnpackSpan(b).Length(), weight)
		days, micros := length.QuoRem(types.Wide(types.MicrosPerDay))
		return types.Span{Months: int32(days.Int64() / 30), Days: int32(days.Int64() % 30), Micros: micros.Int64()}.Pack()
	}
	if b.Less(a) {
		a, b, weight = b, a, 1-weight
	}
	if t.Kind == types.KindDate || t.Kind == types.KindTimestamp {
		for _, end := range []types.Int128{a, b} {
			if end.Abs() == types.Wide(types.InfiniteTimestamp) {
				return end
			}
		}
	}
	step, rest := math.Modf((b.Float64() - a.Float64()) * weight)
	if gap, ok := b.CheckedSub(a); ok {
		step, rest = math.Modf(gap.Float64() * weight)
	}
	at := a.Add(wideOfFloat(step))
	if t.IsNumber() && rest > 0 && at.Sign() < 0 || !t.IsNumber() && (rest > 0.5 || rest == 0.5 && at.Sign() >= 0) {
		at = at.Add(types.Wide(1))
	}
	return at
}

func midnight(day types.Int128) types.Int128 {
	if day.Abs() == types.Wide(types.InfiniteDate) {
		return types.Wide(int64(day.Sign()) * types.InfiniteTimestamp)
	}
	return day.Mul(types.Wide(types.MicrosPerDay))
}

// wideOfFloat takes a whole number that is not negative, and wraps past 2^127.
func wideOfFloat(f float64) types.Int128 {
	high := math.Floor(f / (1 << 64))
	return types.Int128{Hi: int64(uint64(high)), Lo: uint64(f - high*(1<<64))}
}
