package function

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const daysPerMonth = 30 // where an interval has to be measured

func intervalFunctions() []definition {
	count := func(months, days, micros int64) resolver {
		return overloads(each1(func(f *Frame, n int64) types.Int128 {
			return f.scaledSpan(types.Span{Months: int32(months), Days: int32(days), Micros: micros}, n)
		}).typed(types.Interval).fallible())
	}
	measure := func(micros float64) resolver {
		return overloads(each1(func(f *Frame, x float64) types.Int128 {
			return f.span(0, 0, f.whole(math.RoundToEven(x*micros)))
		}).typed(types.Interval).fallible())
	}
	return []definition{
		{"to_millennia", "n", "An interval of `n` millennia.", count(12_000, 0, 0)},
		{"to_centuries", "n", "An interval of `n` centuries.", count(1200, 0, 0)},
		{"to_decades", "n", "An interval of `n` decades.", count(120, 0, 0)},
		{"to_years", "n", "An interval of `n` years.", count(12, 0, 0)},
		{"to_quarters", "n", "An interval of `n` quarters.", count(3, 0, 0)},
		{"to_months", "n", "An interval of `n` months.", count(1, 0, 0)},
		{"to_weeks", "n", "An interval of `n` weeks.", count(0, 7, 0)},
		{"to_days", "n", "An interval of `n` days.", count(0, 1, 0)},
		{"to_hours", "n", "An interval of `n` hours.", count(0, 0, microsPerHour)},
		{"to_minutes", "n", "An interval of `n` minutes.", count(0, 0, microsPerMinute)},
		{"to_seconds", "x", "An interval of `x` seconds.", measure(microsPerSecond)},
		{"to_milliseconds", "x", "An interval of `x` milliseconds.", measure(1000)},
		{"to_microseconds", "n", "An interval of `n` microseconds.", count(0, 0, 1)},
		{"interval_length", "interval", "Its microseconds, with months of 30 days. Intervals compare by this.",
			overloads(pure1(func(n types.Int128) types.Int128 { return types.UnpackSpan(n).Length() }).typed(types.HugeInt, types.Interval))},
	}
}

// whole converts a float that has no fraction, or fails.
func (f *Frame) whole(x float64) types.Int128 {
	n, ok := WholeOf(x)
	f.failUnless(ok, errOverflow)
	return n
}

// span makes an interval, or fails.
func (f *Frame) span(months, days int64, micros types.Int128) types.Int128 {
	f.failUnless(months == int64(int32(months)) && days == int64(int32(days)) && micros.IsInt64(), errOverflow)
	return types.Span{Months: int32(months), Days: int32(days), Micros: micros.Int64()}.Pack()
}

func (f *Frame) scaledSpan(s types.Span, n int64) types.Int128 {
	small := min(max(n, -1<<32+1), 1<<32-1) // overflows an int32 if n does, but not an int64
	return f.span(int64(s.Months)*small, int64(s.Days)*small, types.Wide(s.Micros).Mul(types.Wide(n)))
}

// stretched applies scale to each field of s. The fraction of a month becomes
// days and that of a day becomes time, each to six places, as in DuckDB.
func (f *Frame) stretched(s types.Span, scale func(float64) float64) types.Int128 {
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthsLeft := math.Modf(scale(float64(s.Months)))
	days, daysLeft := math.Modf(scale(float64(s.Days)))
	moreDays, moreLeft := math.Modf(sixPlaces(monthsLeft * daysPerMonth))
	seconds := sixPlaces((daysLeft + moreLeft) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	days, seconds = days+moreDays+carried, seconds-float64(carried*secondsPerDay)
	micros := math.RoundToEven(float64(scale(float64(s.Micros))) + float64(seconds*microsPerSecond))
	if !f.failUnless(math.Abs(months) < 1<<32 && math.Abs(days) < 1<<32, errOverflow) {
		return types.Int128{}
	}
	return f.span(int64(months), int64(days), f.whole(micros))
}

func intervalProducts() resolver {
	byInteger := each2(func(f *Frame, s types.Int128, n int64) types.Int128 {
		return f.scaledSpan(types.UnpackSpan(s), n)
	}).typed(types.Interval, types.Interval).fallible()
	byFloat := each2(func(f *Frame, s types.Int128, factor float64) types.Int128 {
		return f.stretched(types.UnpackSpan(s), func(x float64) float64 { return x * factor })
	}).typed(types.Interval, types.Interval).fallible()
	return overloads(byInteger, byFloat, swapped(byInteger), swapped(byFloat))
}

func intervalQuotient() resolver {
	return overloads(each2(func(f *Frame, s types.Int128, divisor float64) (n types.Int128) {
		if !f.failUnless(divisor != 0, errByZero) {
			return n
		}
		return f.stretched(types.UnpackSpan(s), func(x float64) float64 { return x / divisor })
	}).typed(types.Interval, types.Interval).fallible())
}

// addMonths keeps the day of the month, or gives the last day of a shorter month.
func addMonths(days, months int64) int64 {
	if months == 0 {
		return days
	}
	year, month, day := types.CivilOf(days)
	years, inYear := floorDiv(int64(year*12+month-1)+months, 12)
	year, month = int(years), int(inYear)+1
	return types.DaysOf(year, month, min(day, types.DaysInMonth(year, month)))
}

// moved adds an interval, times sign, to a date or a timestamp in microseconds.
func (f *Frame) moved(m moment, s types.Span, sign int64) int64 {
	days := addMonths(m.days, sign*int64(s.Months)) + sign*(int64(s.Days)+s.Micros/types.MicrosPerDay)
	return f.timestamp(days, m.micros+sign*(s.Micros%types.MicrosPerDay))
}

// shifts are the overloads that add an interval, times sign, to something.
func shifts(sign int64) []*Call {
	calls := []*Call{each2(func(f *Frame, x, y types.Int128) types.Int128 {
		a, b := types.UnpackSpan(x), types.UnpackSpan(y)
		micros := types.Wide(a.Micros).Add(types.Wide(b.Micros).Mul(types.Wide(sign)))
		return f.span(int64(a.Months)+sign*int64(b.Months), int64(a.Days)+sign*int64(b.Days), micros)
	}).typed(types.Interval, types.Interval, types.Interval).fallible()}
	for _, t := range []types.Type{types.Timestamp, types.TimestampTZ, types.Date} {
		split, result := splitter(t), types.TimestampOf(types.Microseconds, t.Zoned)
		c := each2(func(f *Frame, n int64, s types.Int128) int64 {
			if isInfinite(t, n) {
				return infinity(result, n)
			}
			days, nanos := split(n)
			return f.moved(moment{days, nanos / 1000}, types.UnpackSpan(s), sign)
		}).typed(result, t, types.Interval).fallible()
		if t != types.Date {
			c = byFixedLength(c, sign)
		}
		calls = append(calls, c)
	}
	return append(calls, pure2(func(n int64, s types.Int128) int64 {
		_, micros := floorDiv(n+sign*(types.UnpackSpan(s).Micros%types.MicrosPerDay), types.MicrosPerDay)
		return micros
	}).typed(types.Time, types.Time, types.Interval))
}

// byFixedLength gives a shift of timestamps the speed of a sum of integers,
// where the interval is a constant without months.
func byFixedLength(general *Call, sign int64) *Call {
	byCalendar, c := general.newKernel(), *general
	c.newKernel = func() kernel {
		length := vector.New(types.Int64)
		return func(f *Frame) {
			if v := f.flat(0); f.args[1].Form == vector.Constant && allFinite(v.Type, v.Min, v.Max) {
				s := types.UnpackSpan(read[types.Int128](f, 1).at(0))
				vector.Make[types.Int128](length, 1)[0] = s.Length().Mul(types.Wide(sign))
				length.Shrink()
				if length.Repeat(f.n); s.Months == 0 && f.unchecked(add, v, length) {
					return
				}
			}
			byCalendar(f)
		}
	}
	return &c
}

// shiftByDays adds days to a date, or subtracts them.
func shiftByDays(op ringOp) *Call {
	return ifFinite(exactArithmetic(op, types.Date, types.Date, types.Int64), each2(func(f *Frame, date, days int64) types.Int128 {
		if isInfinite(types.Date, date) {
			return types.Wide(date)
		}
		n, _ := op.checked(types.Wide(date), types.Wide(days))
		return n
	}))
}

func temporalSums() resolver {
	calls := append(shifts(1), shiftByDays(add), each2(func(f *Frame, date, micros int64) int64 {
		if isInfinite(types.Date, date) {
			return infinity(types.Timestamp, date)
		}
		return f.timestamp(date, micros)
	}).typed(types.Timestamp, types.Date, types.Time).fallible())
	for _, c := range calls[1:] {
		calls = append(calls, swapped(c))
	}
	return overloads(calls...)
}

func temporalDifferences() resolver {
	calls := []*Call{exactArithmetic(subtract, types.Int64, types.Date, types.Date), shiftByDays(subtract)}
	calls = append(calls, shifts(-1)...)
	for _, t := range []types.Type{types.Timestamp, types.TimestampTZ} {
		calls = append(calls, each2(func(f *Frame, a, b int64) types.Int128 {
			micros := types.Wide(a).Sub(types.Wide(b))
			f.failUnless(micros.IsInt64() && !isInfinite(t, a) && !isInfinite(t, b), errOverflow)
			return types.Span{Days: int32(micros.Int64() / types.MicrosPerDay), Micros: micros.Int64() % types.MicrosPerDay}.Pack()
		}).typed(types.Interval, t, t).fallible())
	}
	return overloads(append(calls, each1(func(f *Frame, s types.Int128) types.Int128 {
		return f.scaledSpan(types.UnpackSpan(s), -1)
	}).typed(types.Interval, types.Interval).fallible())...)
}

// age is the calendar's difference: months, days and time that all have one sign.
func age(f *Frame, a, b moment) types.Int128 {
	if a.days < b.days || a.days == b.days && a.micros < b.micros {
		return age(f, b, a).Neg()
	}
	year, month, day := types.CivilOf(b.days)
	months, days, micros := monthsOf(a.days)-monthsOf(b.days), dayOf(a.days, 0)-int64(day), a.micros-b.micros
	if micros < 0 {
		days, micros = days-1, micros+types.MicrosPerDay
	}
	if days < 0 {
		months, days = months-1, days+int64(types.DaysInMonth(year, month))
	}
	return f.span(months, days, types.Wide(micros))
}
