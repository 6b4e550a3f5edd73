package function

import (
	"math"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// part is a field of a date, time or interval, or a unit of time.
type part struct {
	names   string // the functions that extract it
	aliases string // its other spellings as an argument
	summary string

	of     func(days, nanos int64) int64
	lo, hi int64 // its range, if it has one
	rises  bool  // it never falls as time goes on

	// As a unit it is some months, days or microseconds.
	months, days, micros int64
	ofSpan               func(s types.Span) int64
}

const nanosPerMinute = 1000 * microsPerMinute

func yearOf(days, _ int64) int64 {
	year, _, _ := types.CivilOf(days)
	return int64(year)
}

func monthOf(days, _ int64) int64 {
	_, month, _ := types.CivilOf(days)
	return int64(month)
}

func dayOf(days, _ int64) int64 {
	_, _, day := types.CivilOf(days)
	return int64(day)
}

func dayOfYear(days, _ int64) int64 { return days - types.DaysOf(int(yearOf(days, 0)), 1, 0) }

// daysSinceMonday relies on 1970-01-01 having been a Thursday.
func daysSinceMonday(days int64) int64 {
	_, rest := floorDiv(days+3, 7)
	return rest
}

func dayOfWeek(days, _ int64) int64 { return (daysSinceMonday(days) + 1) % 7 }

// An ISO week belongs to the year of its Thursday.
func isoYear(days, _ int64) int64 { return yearOf(days-daysSinceMonday(days)+3, 0) }

func isoWeek(days, _ int64) int64 { return (dayOfYear(days-daysSinceMonday(days)+3, 0)-1)/7 + 1 }

// ordinal numbers periods of some years from 1, and from -1 before year 1.
func ordinal(years int64) func(days, _ int64) int64 {
	return func(days, _ int64) int64 {
		year := yearOf(days, 0)
		if year > 0 {
			return (year-1)/years + 1
		}
		return year/years - 1
	}
}

func inMinute(micros int64) func(types.Span) int64 {
	return func(s types.Span) int64 { return s.Micros % microsPerMinute / micros }
}

func wholeMonths(months int64) func(types.Span) int64 {
	return func(s types.Span) int64 { return int64(s.Months) / months }
}

var parts = []part{
	{names: "millennium", aliases: "millennia mil", summary: "The millennium.",
		of: ordinal(1000), rises: true, months: 12_000, ofSpan: wholeMonths(12_000)},
	{names: "century", aliases: "centuries cent c", summary: "The century: 21 for 2001.",
		of: ordinal(100), rises: true, months: 1200, ofSpan: wholeMonths(1200)},
	{names: "decade", aliases: "dec", summary: "The year divided by 10.",
		of: func(days, _ int64) int64 { return yearOf(days, 0) / 10 }, rises: true, months: 120, ofSpan: wholeMonths(120)},
	{names: "year", aliases: "y yr", summary: "The year.", of: yearOf, rises: true, months: 12, ofSpan: wholeMonths(12)},
	{names: "quarter", summary: "From 1 to 4.", of: func(days, _ int64) int64 { return (monthOf(days, 0) + 2) / 3 },
		lo: 1, hi: 4, months: 3, ofSpan: func(s types.Span) int64 { return int64(s.Months%12/3 + 1) }},
	{names: "month", aliases: "mon", summary: "From 1 to 12.", of: monthOf,
		lo: 1, hi: 12, months: 1, ofSpan: func(s types.Span) int64 { return int64(s.Months % 12) }},
	{names: "week weekofyear", aliases: "w", summary: "The ISO week, from 1 to 53.", of: isoWeek, lo: 1, hi: 53, days: 7},
	{names: "day dayofmonth", aliases: "d", summary: "The day of the month.", of: dayOf,
		lo: 1, hi: 31, days: 1, ofSpan: func(s types.Span) int64 { return int64(s.Days) }},
	{names: "dayofweek weekday", aliases: "dow", summary: "From 0 for Sunday to 6.", of: dayOfWeek, hi: 6, days: 1},
	{names: "isodow", summary: "From 1 for Monday to 7.",
		of: func(days, _ int64) int64 { return daysSinceMonday(days) + 1 }, lo: 1, hi: 7, days: 1},
	{names: "dayofyear", aliases: "doy", summary: "From 1 to 366.", of: dayOfYear, lo: 1, hi: 366, days: 1},
	{names: "isoyear", summary: "The year that the ISO week belongs to.", of: isoYear, rises: true},
	{names: "yearweek", summary: "The ISO year and week, as 202409.", days: 7, of: func(days, _ int64) int64 {
		year, week := isoYear(days, 0), isoWeek(days, 0)
		if year <= 0 {
			week = -week
		}
		return year*100 + week
	}},
	{names: "era", summary: "1 from year 1 on, and 0 before.", of: func(days, _ int64) int64 { return min(max(yearOf(days, 0), 0), 1) }, hi: 1},
	{names: "hour", aliases: "h hr", summary: "From 0 to 23.", of: func(_, nanos int64) int64 { return nanos / (60 * nanosPerMinute) },
		hi: 24, micros: microsPerHour, ofSpan: func(s types.Span) int64 { return s.Micros / microsPerHour }},
	{names: "minute", aliases: "m min", summary: "From 0 to 59.", of: func(_, nanos int64) int64 { return nanos / nanosPerMinute % 60 },
		hi: 59, micros: microsPerMinute, ofSpan: func(s types.Span) int64 { return s.Micros / microsPerMinute % 60 }},
	{names: "second", aliases: "s sec", summary: "From 0 to 59.", of: func(_, nanos int64) int64 { return nanos / 1e9 % 60 },
		hi: 59, micros: microsPerSecond, ofSpan: inMinute(microsPerSecond)},
	{names: "millisecond", aliases: "ms msec msecond", summary: "The milliseconds since the minute began.",
		of: func(_, nanos int64) int64 { return nanos % nanosPerMinute / 1e6 }, hi: 59_999, micros: 1000, ofSpan: inMinute(1000)},
	{names: "microsecond", aliases: "us usec usecond", summary: "The microseconds since the minute began.",
		of: func(_, nanos int64) int64 { return nanos % nanosPerMinute / 1e3 }, hi: microsPerMinute - 1, micros: 1, ofSpan: inMinute(1)},
	{names: "nanosecond", summary: "The nanoseconds since the minute began.",
		of: func(_, nanos int64) int64 { return nanos % nanosPerMinute }, hi: nanosPerMinute - 1},
	{names: "timezone_hour timezone_minute", aliases: "timezone", summary: "0, because timestamps are shown in UTC.",
		of: func(_, _ int64) int64 { return 0 }, rises: true},
}

func partFunctions() []definition {
	list := []definition{
		{"date_part datepart", "part, t", "The part that a constant names: any in this table, `epoch` or `julian`. Also `extract(part FROM t)`.", datePart},
	}
	for _, p := range parts {
		list = append(list, definition{p.names, "t", p.summary, p.extract})
	}
	return list
}

// partNamed finds the part that the first argument names, in the singular or plural.
func partNamed(args []Argument) (*part, error) {
	given, ok := args[0].text()
	if !ok {
		return nil, fault.New(fault.TypeMismatch, "the part of a date must be named by a constant string, such as 'month'")
	}
	var known []string
	name := strings.ToLower(given)
	for i, p := range parts {
		spellings := strings.Fields(p.names + " " + p.aliases)
		singular := strings.TrimSuffix(name, "s")
		if slices.Contains(spellings, name) || len(singular) > 1 && slices.Contains(spellings, singular) {
			return &parts[i], nil
		}
		known = append(known, spellings[0])
	}
	return nil, fault.New(fault.BadValue, "%q is no part of a date; the parts are %s", given, strings.Join(known, ", "))
}

// withPart resolves a function whose first argument names a part.
func withPart(resolve func(p *part, rest []Argument) (*Call, error)) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) < 2 {
			return nil, nil
		}
		p, err := partNamed(args)
		if err != nil {
			return nil, err
		}
		c, err := resolve(p, args[1:])
		return afterConstant(c), err
	}
}

func datePart(args []Argument) (*Call, error) {
	if len(args) == 2 {
		name, _ := args[0].text()
		if resolve := map[string]resolver{"epoch": epochSeconds, "julian": julianDay}[strings.ToLower(name)]; resolve != nil {
			c, err := resolve(args[1:])
			return afterConstant(c), err
		}
	}
	return withPart((*part).extract)(args)
}

func (p *part) extract(args []Argument) (*Call, error) {
	if len(args) != 1 {
		return nil, nil
	}
	t, ok := momentType(args[0])
	switch given := args[0].Type; {
	case given == types.Interval && p.ofSpan != nil:
		return pure1(func(n types.Int128) int64 { return p.ofSpan(types.UnpackSpan(n)) }).typed(types.Int64, given), nil
	case given == types.Time && p.micros > 0:
		t = given
	case !ok:
		return nil, nil
	}
	c := ofMoment(t, func(_ *Frame, days, nanos int64) int64 { return p.of(days, nanos) })
	c.Step = p.stepIn(t)
	switch {
	case p.rises:
		c.rising(0).boundedIfFinite()
	case p.hi > 0:
		c.between(p.lo, p.hi).boundedIfFinite()
	}
	return c, nil
}

// stepIn is the Call.Step of a function of type t that ignores all below p.
func (p *part) stepIn(t types.Type) int64 {
	switch {
	case t.Kind != types.KindTimestamp:
	case p.months+p.days > 0:
		return secondsPerDay * t.Unit.PerSecond()
	case p.micros >= microsPerSecond:
		return p.micros / microsPerSecond * t.Unit.PerSecond()
	}
	return 0
}

func (p *part) checkUnit() error {
	if p.months+p.days+p.micros == 0 {
		return fault.New(fault.BadValue, "%s is no unit of time", strings.Fields(p.names)[0])
	}
	return nil
}

// floor gives the start of the unit that holds a moment.
func (p *part) floor(days, micros int64) (_, _ int64) {
	switch {
	case p.micros > 0:
		return days, micros - micros%p.micros
	case p.days == 1:
		return days, 0
	case p.days == 7:
		return days - daysSinceMonday(days), 0
	}
	year, month, _ := types.CivilOf(days)
	if p.months < 12 {
		return types.DaysOf(year, month-(month-1)%int(p.months), 1), 0
	}
	return types.DaysOf(year-year%int(p.months/12), 1, 1), 0
}

func (p *part) truncate(args []Argument) (*Call, error) {
	if err := p.checkUnit(); err != nil || len(args) != 1 {
		return nil, err
	}
	if args[0].Type == types.Interval {
		return pure1(p.truncateSpan).typed(types.Interval, types.Interval), nil
	}
	t, ok := momentType(args[0])
	if !ok {
		return nil, nil
	}
	split, result := splitter(t), types.TimestampOf(types.Microseconds, t.Zoned)
	c := each1(func(f *Frame, n int64) int64 {
		if isInfinite(t, n) {
			return infinity(result, n)
		}
		days, nanos := split(n)
		return f.timestamp(p.floor(days, nanos/1000))
	}).typed(result, t).fallible()
	c.Step = p.stepIn(t)
	if p.months > 12 { // years before 1 round up
		return c, nil
	}
	return c.rising(0), nil
}

func (p *part) truncateSpan(n types.Int128) types.Int128 {
	s := types.UnpackSpan(n)
	switch {
	case p.micros > 0:
		s.Micros -= s.Micros % p.micros
	case p.days > 0:
		s.Days, s.Micros = s.Days-s.Days%int32(p.days), 0
	default:
		s = types.Span{Months: s.Months - s.Months%int32(p.months)}
	}
	return s.Pack()
}

// moment is a date and the microseconds since its midnight.
type moment struct{ days, micros int64 }

// monthsOf counts months from the start of year 0.
func monthsOf(days int64) int64 {
	year, month, _ := types.CivilOf(days)
	return int64(year*12 + month - 1)
}

// boundaries counts the starts of a unit after a, up to b.
func (p *part) boundaries(a, b moment) int64 {
	switch {
	case p.micros > 0:
		return (b.days-a.days)*(types.MicrosPerDay/p.micros) + b.micros/p.micros - a.micros/p.micros
	case p.days > 0:
		return (b.days - a.days) / p.days
	case p.months >= 12:
		from, _ := floorDiv(monthsOf(a.days), 12)
		to, _ := floorDiv(monthsOf(b.days), 12)
		return to/(p.months/12) - from/(p.months/12)
	}
	return monthsOf(b.days)/p.months - monthsOf(a.days)/p.months
}

// whole counts the complete units from a to b.
func (p *part) whole(a, b moment) int64 {
	if b.days < a.days || b.days == a.days && b.micros < a.micros {
		return -p.whole(b, a)
	}
	if p.months == 0 {
		return ((b.days-a.days)*types.MicrosPerDay + b.micros - a.micros) / (p.days*types.MicrosPerDay + p.micros)
	}
	months := monthsOf(b.days) - monthsOf(a.days)
	if then := addMonths(a.days, months); then > b.days || then == b.days && a.micros > b.micros {
		months--
	}
	return months / p.months
}

// counting resolves a function that counts a unit between two moments.
func counting(count func(p *part, a, b moment) int64, ofStarts bool) resolver {
	return withPart(func(p *part, args []Argument) (*Call, error) {
		if err := p.checkUnit(); err != nil || len(args) != 2 {
			return nil, err
		}
		t, ok := Common(args...)
		if t == types.Null || args[0].isStringLiteral() && args[1].isStringLiteral() {
			t = types.Timestamp
		}
		if t.Kind == types.KindTimestamp && t.Unit == types.Nanoseconds { // which reach only a few centuries
			t = types.TimestampOf(types.Microseconds, t.Zoned)
		}
		if !ok || !isDated(t) && (t != types.Time || p.micros == 0) {
			return nil, nil
		}
		// No int64 counts the microseconds of more days than this.
		const mostDays = math.MaxInt64/types.MicrosPerDay - 1
		c := ofMoments(t, func(f *Frame, a, b moment) int64 {
			f.failUnless(max(a.days-b.days, b.days-a.days) < mostDays, errOverflow)
			return count(p, a, b)
		}).fallible()
		if ofStarts && t.Kind == types.KindTimestamp && t.Unit == types.Microseconds && p.months == 0 && p.days <= 1 {
			c.withShortcut(unitsApart(p.days*types.MicrosPerDay + p.micros))
		}
		return c, nil
	})
}

// ofMoments is ofMoment for two of one type.
func ofMoments[R scalar](t types.Type, fn func(f *Frame, a, b moment) R) *Call {
	split := splitter(t)
	return each2(func(f *Frame, a, b int64) (zero R) {
		if isInfinite(t, a) || isInfinite(t, b) {
			f.null()
			return zero
		}
		daysA, nanosA := split(a)
		daysB, nanosB := split(b)
		return fn(f, moment{daysA, nanosA / 1000}, moment{daysB, nanosB / 1000})
	}).typed(typeOf[R](), t, t)
}
