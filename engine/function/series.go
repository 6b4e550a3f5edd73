package function

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// maxSeries is the most elements in a series.
const maxSeries = types.MaxValueBytes / 8

var errStep = fault.New(fault.BadValue, "the fields of the step must have one sign")

// series resolves a function that lists the steps from a start to a stop.
func series(inclusive bool) resolver {
	// steps appends the values that next gives, until one passes stop.
	steps := func(f *Frame, dst []int64, n, stop int64, sign int, next func(int64) (int64, bool)) []int64 {
		first := len(dst)
		for ok := sign != 0; ok && (cmp.Compare(stop, n) == sign || inclusive && n == stop); n, ok = next(n) {
			if !f.failUnless(len(dst)-first < maxSeries, errTooLong) {
				return dst[:first]
			}
			f.spend(8)
			dst = append(dst, n)
		}
		return dst
	}
	integers := func(f *Frame, dst []int64, args []types.Int128) []int64 {
		start, stop, step := int64(0), args[0].Int64(), int64(1)
		if len(args) > 1 {
			start, stop = stop, args[1].Int64()
		}
		if len(args) > 2 {
			step = args[2].Int64()
		}
		if length := (float64(stop) - float64(start)) / float64(step); step != 0 && length >= 1 && length <= maxSeries {
			f.expect(8 * int(length))
			dst = slices.Grow(dst, int(length)+1)
		}
		return steps(f, dst, start, stop, cmp.Compare(step, 0), func(n int64) (int64, bool) { return n + step, n+step > n == (step > 0) })
	}
	timestamps := func(f *Frame, dst []int64, args []types.Int128) []int64 {
		step := types.UnpackSpan(args[2])
		rises, falls := step.Months > 0 || step.Days > 0 || step.Micros > 0, step.Months < 0 || step.Days < 0 || step.Micros < 0
		if !f.failUnless(!rises || !falls, errStep) {
			return dst
		}
		return steps(f, dst, args[0].Int64(), args[1].Int64(), step.Length().Sign(), func(n int64) (int64, bool) {
			days, micros := floorDiv(n, types.MicrosPerDay)
			return f.moved(moment{days, micros}, step, 1), len(f.failed) == 0 || !f.failed.Has(f.row)
		})
	}
	return overloads(
		intLists(integers, types.Int64), intLists(integers, types.Int64, types.Int64), intLists(integers, repeated(types.Int64, 3)...),
		intLists(timestamps, types.Timestamp, types.Timestamp, types.Interval),
		intLists(timestamps, types.TimestampTZ, types.TimestampTZ, types.Interval))
}

// intLists adapts a function that appends a row's list, of its first argument's type, to dst.
func intLists(fn func(f *Frame, dst []int64, args []types.Int128) []int64, params ...types.Type) *Call {
	return rowWise(func(f *Frame) {
		var inputs [3]input[types.Int128]
		for i := range params {
			inputs[i] = read[types.Int128](f, i)
		}
		ranges, elements := f.out.MakeList(f.n)
		clear(ranges)
		all, args := f.scratch[:0], make([]types.Int128, len(params))
		for _, row := range f.rows() {
			for i := range args {
				args[i] = inputs[i].at(row)
			}
			start := len(all)
			f.row = int(row)
			all = fn(f, all, args)
			ranges[row] = vector.Range(start, len(all))
		}
		f.scratch = all
		vector.Show(elements, all)
		elements.Tighten()
	}, types.List(params[0]), params...).fallible()
}
