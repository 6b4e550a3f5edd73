package function

import (
	"math"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func timeFunctions() []definition {
	return []definition{
		{"date_trunc datetrunc", "part, t", "The start of the year, month, week, hour or other unit that holds `t`, as a timestamp.", withPart((*part).truncate)},
		{"time_bucket", "width, t[, origin]", "The start of the bucket that holds `t`. Buckets count from Monday 2000-01-03, or for months from 2000-01-01.", timeBucket},
		{"date_diff datediff", "part, start, end", "How many of the unit's boundaries lie between two moments.", counting((*part).boundaries, true)},
		{"date_sub datesub", "part, start, end", "How many whole units lie between two moments.", counting((*part).whole, false)},
		{"date_add", "t, interval", "`t + interval`.", temporalSums()},
		{"age", "end, start", "The difference in years, months, days and time.",
			overloads(ofMoments(types.Timestamp, age).typed(types.Interval), ofMoments(types.TimestampTZ, age).typed(types.Interval))},
		{"last_day", "t", "The last day of the month.", onMoment(func(t types.Type) *Call {
			return ofMoment(t, func(_ *Frame, days, _ int64) int64 {
				year, month, day := types.CivilOf(days)
				return days + int64(types.DaysInMonth(year, month)-day)
			}).typed(types.Date).fallible().rising(0).boundedIfFinite()
		})},
		{"dayname", "t", "The day of the week, in English.", onMoment(func(t types.Type) *Call {
			return ofMoment(t, func(_ *Frame, days, _ int64) string { return dayName(days) })
		})},
		{"monthname", "t", "The month, in English.", onMoment(func(t types.Type) *Call {
			return ofMoment(t, func(_ *Frame, days, _ int64) string { return time.Month(monthOf(days, 0)).String() })
		})},
		{"make_date", "year, month, day", "A date. With one argument, the date that many days after 1970-01-01.",
			overloads(each3((*Frame).date).typed(types.Date).fallible(), scaled(types.Int64, types.Date, types.Wide(1)).fallible())},
		{"make_time", "hour, minute, seconds", "A time.", overloads(each3((*Frame).clock).typed(types.Time).fallible())},
		{"make_timestamp", "year, month, day, hour, minute, seconds", "A timestamp. With one argument, from microseconds since 1970.",
			overloads(makeTimestamp(), relabel(types.Int64, types.Timestamp))},
		{"to_timestamp", "seconds", "The instant that many seconds after 1970 began.", overloads(each1(func(f *Frame, x float64) types.Int128 {
			return f.whole(math.RoundToEven(x * microsPerSecond))
		}).typed(types.TimestampTZ).fallible())},
		{"epoch", "t", "The seconds since 1970, or in a time or interval, as a DOUBLE.", epochSeconds},
		{"epoch_ms", "t", "The milliseconds since 1970. Given a number of them, the timestamp.",
			either(epochIn(types.Milliseconds), overloads(scaled(types.Int64, types.Timestamp, types.Wide(1000)).fallible().rising(0)))},
		{"epoch_us", "t", "The microseconds since 1970.", epochIn(types.Microseconds)},
		{"epoch_ns", "t", "The nanoseconds since 1970.", epochIn(types.Nanoseconds)},
		{"julian", "t", "The Julian day, with its fraction.", julianDay},
		{"timezone", "zone, t", "`t AT TIME ZONE zone`: an instant's wall clock in the zone, or the instant at which its clock shows a timestamp.",
			overloads(inZone(types.Timestamp), inZone(types.TimestampTZ))},
		{"strftime", "t, format", "Writes a date or timestamp by a constant [format](#formats-for-dates).", strftime},
		{"strptime", "text, format", "Reads a timestamp by a constant [format](#formats-for-dates), or by the first that fits of a list of them.", strptime(false)},
		{"try_strptime", "text, format", "`strptime`, or NULL where the text does not fit.", strptime(true)},
		{"now current_timestamp get_current_timestamp transaction_timestamp", "", "The instant at which the query was planned.", clockAs(types.TimestampTZ)},
		{"current_localtimestamp localtimestamp", "", "That instant as a timestamp in UTC.", clockAs(types.Timestamp)},
		{"current_date today", "", "Its date in UTC.", clockAs(types.Date)},
		{"current_time get_current_time current_localtime localtime", "", "Its time in UTC.", clockAs(types.Time)},
	}
}

func dayName(days int64) string { return time.Weekday(dayOfWeek(days, 0)).String() }

func clockAs(t types.Type) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) > 0 {
			return nil, nil
		}
		now, err := Cast(types.Timestamp, t).Apply(types.IntOf(types.Timestamp, time.Now().UnixMicro()))
		c := always(now)
		c.ReadsClock = true
		return c, err
	}
}

var (
	errNoSuchDate = fault.New(fault.BadValue, "there is no such date")
	errNoSuchTime = fault.New(fault.BadValue, "there is no such time")
)

func isDate(year, month, day int64) bool {
	const mostYears = 5_800_000 // that a DATE holds
	return -mostYears < year && year < mostYears && month >= 1 && month <= 12 &&
		day >= 1 && day <= int64(types.DaysInMonth(int(year), int(month)))
}

func (f *Frame) date(year, month, day int64) int64 {
	if !f.failUnless(isDate(year, month, day), errNoSuchDate) {
		return 0
	}
	return types.DaysOf(int(year), int(month), int(day))
}

func (f *Frame) clock(hour, minute int64, seconds float64) int64 {
	micros := hour*microsPerHour + minute*microsPerMinute + int64(math.Round(seconds*microsPerSecond))
	if !f.failUnless(uint64(hour) <= 24 && uint64(minute) < 60 && seconds >= 0 && seconds <= 60 && micros <= types.MicrosPerDay, errNoSuchTime) {
		return 0
	}
	return micros
}

func makeTimestamp() *Call {
	return rowWise(func(f *Frame) {
		year, month, day := read[int64](f, 0), read[int64](f, 1), read[int64](f, 2)
		hour, minute, seconds := read[int64](f, 3), read[int64](f, 4), read[float64](f, 5)
		out := results[int64](f)
		for _, row := range f.rows() {
			f.row = int(row)
			out[row] = f.timestamp(f.date(year.at(row), month.at(row), day.at(row)), f.clock(hour.at(row), minute.at(row), seconds.at(row)))
		}
		f.finish()
	}, types.Timestamp, append(repeated(types.Int64, 5), types.Float64)...).fallible()
}

// onClock is onMoment that also takes a time.
func onClock(args []Argument, build func(t types.Type) *Call) (*Call, error) {
	if len(args) == 1 && args[0].Type == types.Time {
		return build(types.Time), nil
	}
	return onMoment(build)(args)
}

func epochSeconds(args []Argument) (*Call, error) {
	if len(args) == 1 && args[0].Type == types.Interval {
		return pure1(func(n types.Int128) float64 {
			s := types.UnpackSpan(n)
			days := float64(float64(s.Months/12)*365.25) + float64(int64(s.Months%12)*daysPerMonth+int64(s.Days))
			return float64(days*secondsPerDay) + float64(s.Micros)/microsPerSecond
		}).typed(types.Float64, types.Interval), nil
	}
	return onClock(args, func(t types.Type) *Call {
		return ofMoment(t, func(_ *Frame, days, nanos int64) float64 {
			return types.Wide(days).Mul(types.Wide(types.MicrosPerDay)).Add(types.Wide(nanos/1000)).Float64() / microsPerSecond
		}).withShortcut(secondsOfMicros)
	})
}

func epochIn(unit types.Unit) resolver {
	perDay, nanosPerUnit := types.Wide(secondsPerDay*unit.PerSecond()), (types.Nanoseconds - unit).PerSecond()
	return func(args []Argument) (*Call, error) {
		if len(args) == 1 && args[0].Type == types.Interval {
			return pure1(func(n types.Int128) types.Int128 {
				n, _ = types.UnpackSpan(n).Length().Mul(types.Wide(1000)).QuoRem(types.Wide(nanosPerUnit))
				return n
			}).typed(types.Int64, types.Interval).fallible(), nil
		}
		return onClock(args, func(t types.Type) *Call {
			return ofMoment(t, func(_ *Frame, days, nanos int64) types.Int128 {
				switch { // half away from zero, as in a cast
				case t == types.Time:
				case days < 0:
					nanos += (nanosPerUnit - 1) / 2
				default:
					nanos += nanosPerUnit / 2
				}
				return types.Wide(days).Mul(perDay).Add(types.Wide(nanos / nanosPerUnit))
			}).typed(types.Int64).fallible().rising(0).boundedIfFinite()
		})
	}
}

func julianDay(args []Argument) (*Call, error) {
	const ofEpoch = 2_440_588
	return onMoment(func(t types.Type) *Call {
		return ofMoment(t, func(_ *Frame, days, nanos int64) float64 {
			return float64(days+ofEpoch) + float64(nanos/1000)/types.MicrosPerDay
		})
	})(args)
}

// inZone turns a timestamp of type t into one of the other sort.
func inZone(t types.Type) *Call {
	return stateful(func() *Call {
		zoneOf := lastOf(zoneNamed)
		return each2(func(f *Frame, name string, n int64) types.Int128 {
			zone := zoneOf(name)
			if !f.failUnless(zone != nil, errZone) || isInfinite(t, n) {
				return types.Wide(n)
			}
			seconds, _ := floorDiv(n, microsPerSecond)
			if t.Zoned {
				return types.Wide(n).Add(types.Wide(offsetAt(zone, seconds) * microsPerSecond))
			}
			return types.Wide(n).Sub(types.Wide(offsetOfClock(zone, seconds) * microsPerSecond))
		}).typed(types.TimestampOf(types.Microseconds, !t.Zoned), types.String, t).fallible()
	})
}

var errBucket = fault.New(fault.BadValue, "a bucket must be positive, and either months or else days and time")

func timeBucket(args []Argument) (*Call, error) {
	if len(args) < 2 || len(args) > 3 || !fits(args[:1], types.Interval) {
		return nil, nil
	}
	t, ok := momentType(args[1])
	if t != types.Date {
		t = types.TimestampOf(types.Microseconds, t.Zoned)
	}
	if !ok || len(args) == 3 && !fits(args[2:], t) {
		return nil, nil
	}
	split := splitter(t)
	at := func(n types.Int128) moment {
		days, nanos := split(n.Int64())
		return moment{days, nanos / 1000}
	}
	monday, january := moment{days: types.DaysOf(2000, 1, 3)}, moment{days: types.DaysOf(2000, 1, 1)}
	return eachMany(func(f *Frame, values []types.Int128) int64 {
		width, origin := types.UnpackSpan(values[0]), monday
		if len(values) == 3 {
			origin = at(values[2])
		} else if width.Months != 0 {
			origin = january
		}
		if isInfinite(t, values[1].Int64()) {
			return values[1].Int64()
		}
		start := f.bucket(width, at(values[1]), origin)
		if t == types.Date {
			return start.days
		}
		return f.timestamp(start.days, start.micros)
	}, []types.Type{types.Interval, t, t}[:len(args)]...).typed(t).fallible(), nil
}

func (f *Frame) bucket(width types.Span, m, origin moment) moment {
	if width.Months > 0 && width.Days == 0 && width.Micros == 0 {
		_, past := floorDiv(monthsOf(m.days)-monthsOf(origin.days), int64(width.Months))
		return moment{days: addMonths(m.days-dayOf(m.days, 0)+1, -past)}
	}
	length := width.Length()
	if !f.failUnless(width.Months == 0 && length.Sign() > 0 && length.IsInt64(), errBucket) {
		return m
	}
	_, past := floorDiv(f.timestamp(m.days-origin.days, m.micros-origin.micros), length.Int64())
	days, micros := floorDiv(m.micros-past, types.MicrosPerDay)
	return moment{m.days + days, micros}
}
