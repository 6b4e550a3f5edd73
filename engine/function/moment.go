package function

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must resolve on a machine that has no zone files

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

const (
	secondsPerDay   = 86_400
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
)

// infinity is the date or timestamp at the end of time that sign points to.
func infinity(t types.Type, sign int64) int64 {
	n := int64(types.InfiniteTimestamp)
	if t.Kind == types.KindDate {
		n = types.InfiniteDate
	}
	if sign < 0 {
		return -n
	}
	return n
}

// isInfinite also takes the one number below -infinity for it.
func isInfinite(t types.Type, n int64) bool { return n >= infinity(t, 1) || n <= infinity(t, -1) }

func floorDiv(n, d int64) (quotient, rest int64) {
	if quotient, rest = n/d, n%d; rest < 0 {
		return quotient - 1, rest + d
	}
	return quotient, rest
}

// splitter takes apart a date, time or timestamp of type t.
func splitter(t types.Type) func(n int64) (days, nanos int64) {
	switch {
	case t == types.Date:
		return func(n int64) (int64, int64) { return n, 0 }
	case t == types.Time:
		return func(n int64) (int64, int64) { return 0, n * 1000 }
	case t.Unit == types.Microseconds: // dividing by a constant is much quicker
		return func(n int64) (int64, int64) {
			days, micros := floorDiv(n, types.MicrosPerDay)
			return days, micros * 1000
		}
	}
	perDay, nanosPerUnit := secondsPerDay*t.Unit.PerSecond(), (types.Nanoseconds - t.Unit).PerSecond()
	return func(n int64) (int64, int64) {
		days, rest := floorDiv(n, perDay)
		return days, rest * nanosPerUnit
	}
}

// timestamp joins days and up to a few days of microseconds, or fails.
func (f *Frame) timestamp(days, micros int64) int64 {
	const safeDays = 100_000_000 // with a day or two of microseconds
	if -safeDays < days && days < safeDays {
		return days*types.MicrosPerDay + micros
	}
	n := types.Wide(days).Mul(types.Wide(types.MicrosPerDay)).Add(types.Wide(micros))
	f.failUnless(n.IsInt64() && !isInfinite(types.Timestamp, n.Int64()), errOverflow)
	return n.Int64()
}

var (
	errZone = fault.New(fault.BadValue, "the time zone is unknown; zones have names such as Europe/Paris")
	zones   sync.Map // of *time.Location by name
)

// zoneNamed gives nil for an unknown name, and for those of the machine's own zone.
func zoneNamed(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name == "localtime" || strings.ContainsAny(name, ".") {
		return nil
	}
	zones.Store(strings.Clone(name), zone)
	return zone
}

// offsetAt is the seconds east of UTC at an instant.
func offsetAt(zone *time.Location, seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

// offsetOfClock is the offset with which to read a wall clock. As in DuckDB, a
// time that occurs twice is the later one, and a skipped time is read with the
// offset from before the change.
func offsetOfClock(zone *time.Location, seconds int64) int64 {
	if after := offsetAt(zone, seconds+secondsPerDay); offsetAt(zone, seconds-after) == after {
		return after
	}
	return offsetAt(zone, seconds-secondsPerDay)
}

// isDated reports whether t is a date or a timestamp.
func isDated(t types.Type) bool { return t == types.Date || t.Kind == types.KindTimestamp }

// momentType is the type in which a function of dates and timestamps takes an
// argument. A date stays one, because dates are few enough for look-up tables.
func momentType(arg Argument) (types.Type, bool) {
	if isDated(arg.Type) {
		return arg.Type, true
	}
	return types.Timestamp, arg.Type == types.Null || arg.isStringLiteral()
}

func allFinite(t types.Type, lo, hi int64) bool {
	return !isDated(t) || !isInfinite(t, lo) && !isInfinite(t, hi)
}

// ifFinite is fast for a batch whose bounds rule out infinite dates and
// timestamps, and otherwise careful.
func ifFinite(fast, careful *Call) *Call {
	fastKernel, carefulKernel := fast.newKernel(), careful.newKernel()
	c := vectorised(func(f *Frame) {
		for i := range f.args {
			if v := f.uncoded(i); v.Width == 16 || !allFinite(v.Type, v.Min, v.Max) {
				carefulKernel(f)
				return
			}
		}
		fastKernel(f)
	}, fast.Result, fast.Params...).fallible()
	c.Bounds = fast.Bounds
	return c.boundedIfFinite()
}

// boundedIfFinite says that an infinite argument may give NULL, or a value
// outside the call's bounds.
func (c *Call) boundedIfFinite() *Call {
	if bounds := c.Bounds; bounds != nil {
		c.Bounds = func(args []types.Bounds) types.Bounds {
			for i, arg := range args {
				if arg = arg.Within(c.Params[i]); !allFinite(c.Params[i], arg.Min, arg.Max) {
					return types.Bounds{}
				}
			}
			return bounds(args)
		}
	}
	return c
}

// ofMoment adapts a function of the two halves of a date, time or timestamp.
// It gives NULL for an infinite one.
func ofMoment[R scalar](t types.Type, fn func(f *Frame, days, nanos int64) R) *Call {
	split, end := splitter(t), infinity(t, 1)
	return each1(func(f *Frame, n int64) (zero R) {
		if n >= end || n <= -end {
			f.null()
			return zero
		}
		days, nanos := split(n)
		return fn(f, days, nanos)
	}).typed(typeOf[R](), t)
}

// onMoment resolves a function of one date or timestamp.
func onMoment(build func(t types.Type) *Call) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) == 1 {
			if t, ok := momentType(args[0]); ok {
				return build(t), nil
			}
		}
		return nil, nil
	}
}
