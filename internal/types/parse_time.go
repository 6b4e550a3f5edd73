package types

import (
	"math"
	"strings"
)

const nanosPerSecond = 1_000_000_000

// Moment is a date and time as some text spelled it.
type Moment struct {
	Days      int64
	Nanos     int64 // since midnight
	Places    int   // digits in the fraction of a second
	HasClock  bool
	HasOffset bool
	Offset    int64  // seconds east of UTC
	Zone      string // a name other than UTC's, which the caller has to resolve
}

// cutNumber reads from 1 to most digits.
func cutNumber(s string, most int) (n, digits int, rest string) {
	for ; digits < most && digits < len(s) && isDigit(s[digits]); digits++ {
		n = n*10 + int(s[digits]-'0')
	}
	return n, digits, s[digits:]
}

// ParseMoment reads a date with its year first, then perhaps a time and a zone.
func ParseMoment(s string) (m Moment, ok bool) {
	s, negative := cutSign(trimSpace(s))
	year, yearDigits, s := cutNumber(s, 7)
	if yearDigits < 2 || s == "" || s[0] != '-' && s[0] != '/' && s[0] != ' ' && s[0] != '\\' {
		return m, false
	}
	separator := s[0]
	month, _, s := cutNumber(s[1:], 2)
	if s == "" || s[0] != separator {
		return m, false
	}
	day, _, s := cutNumber(s[1:], 2)
	if negative {
		year = -year
	} else if len(s) >= 5 && s[1] == '(' && strings.EqualFold(s[:5], " (BC)") {
		year, s = 1-year, s[5:]
	}
	if month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month) {
		return m, false
	}
	if m.Days = DaysOf(year, month, day); s == "" {
		return m, true
	}
	return m, (s[0] == 'T' || s[0] == ' ') && m.ParseClock(trimSpace(s[1:]))
}

// ParseClock reads a time of day, then perhaps a zone, into m.
func (m *Moment) ParseClock(s string) bool {
	hour, digits, s := cutNumber(s, 2)
	if digits == 0 || s == "" || s[0] != ':' {
		return false
	}
	minute, digits, s := cutNumber(s[1:], 2)
	var second, nanos int
	if digits > 0 && s != "" && s[0] == ':' {
		if second, digits, s = cutNumber(s[1:], 2); s != "" && s[0] == '.' {
			nanos, m.Places, s = cutNumber(s[1:], 9)
			nanos *= int(Pow10(9 - m.Places).Lo)
			for ; s != "" && isDigit(s[0]); s = s[1:] {
				m.Places++
			}
		}
	}
	m.HasClock, m.Nanos = true, int64(hour*3600+minute*60+second)*nanosPerSecond+int64(nanos)
	return digits > 0 && minute < 60 && second < 60 && m.Nanos <= secondsPerDay*nanosPerSecond &&
		(s == "" || m.parseZone(s))
}

func (m *Moment) parseZone(s string) bool {
	name := trimSpace(s)
	offset, negative := cutSign(name)
	if len(offset) == len(name) {
		if m.HasOffset = name == "Z" || name == "z" || strings.EqualFold(name, "UTC") || name == "GMT"; !m.HasOffset {
			m.Zone = name
		}
		return m.HasOffset || name != "" && s[0] == ' ' && !isDigit(name[0])
	}
	for _, seconds := range [...]int64{3600, 60, 1} {
		n, digits, rest := cutNumber(offset, 2)
		if digits != 2 || n > 59 {
			return false
		}
		if negative {
			n = -n
		}
		if m.Offset += int64(n) * seconds; rest == "" {
			m.HasOffset = true
			return true
		}
		offset = strings.TrimPrefix(rest, ":")
	}
	return false
}

// Timestamp counts m in unit, less its offset, and reports whether that fits.
// Places past the sixth are dropped, and coarser units round.
func (m Moment) Timestamp(unit Unit) (int64, bool) {
	perUnit, nanos := Pow10(9-int(unit)).Int64(), m.Nanos
	if unit < Microseconds {
		nanos += perUnit / 2
	}
	n := Wide(m.Days*secondsPerDay - m.Offset).Mul(Pow10(int(unit))).Add(Wide(nanos / perUnit))
	return n.Int64(), n.IsInt64()
}

// parseSpecial reads the words that are dates.
func parseSpecial(s string, infinity int64) (int64, bool) {
	s, negative := cutSign(trimSpace(s))
	if negative {
		infinity = -infinity
	}
	if strings.EqualFold(s, "infinity") || strings.EqualFold(s, "inf") {
		return infinity, true
	}
	return 0, strings.EqualFold(s, "epoch")
}

// ParseDate gives the days of a date, and ignores a time after it.
func ParseDate(s string) (int64, bool) {
	if m, ok := ParseMoment(s); ok {
		return m.Days, max(m.Days, -m.Days) < InfiniteDate
	}
	return parseSpecial(s, InfiniteDate)
}

// ParseTime gives the microseconds of a time, and ignores a date before it.
func ParseTime(s string) (int64, bool) {
	var m Moment
	ok := m.ParseClock(trimSpace(s))
	if !ok {
		m, ok = ParseMoment(s)
	}
	return m.Nanos / 1000, ok && m.Zone == ""
}

// ParseTimestamp counts a timestamp in unit. Only a zoned one heeds an offset.
// It refuses the name of a zone, for which there is ParseMoment.
func ParseTimestamp(s string, unit Unit, zoned bool) (int64, bool) {
	m, ok := ParseMoment(s)
	if !ok || m.Zone != "" {
		return parseSpecial(s, InfiniteTimestamp)
	}
	if !zoned {
		m.Offset = 0
	}
	return m.Timestamp(unit)
}

// spanUnit is the length of the unit with the given name in lower case.
func spanUnit(name string) (Span, bool) {
	if len(name) > 2 {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "millennium", "millennia", "mil":
		return Span{Months: 12_000}, true
	case "century", "centurie", "cent", "c":
		return Span{Months: 1200}, true
	case "decade", "dec":
		return Span{Months: 120}, true
	case "year", "yr", "y":
		return Span{Months: 12}, true
	case "quarter":
		return Span{Months: 3}, true
	case "month", "mon":
		return Span{Months: 1}, true
	case "week", "w":
		return Span{Days: 7}, true
	case "day", "d":
		return Span{Days: 1}, true
	case "hour", "hr", "h":
		return Span{Micros: 3600e6}, true
	case "minute", "min", "m":
		return Span{Micros: 60e6}, true
	case "second", "sec", "s", "":
		return Span{Micros: 1e6}, true
	case "millisecond", "msec", "ms":
		return Span{Micros: 1000}, true
	case "microsecond", "usec", "us":
		return Span{Micros: 1}, true
	}
	return Span{}, false
}

// ParseSpan reads an interval such as 1 year 2.5 days 04:05:06, perhaps "ago".
func ParseSpan(s string) (Span, bool) {
	s, ago := strings.CutSuffix(strings.ToLower(trimSpace(strings.TrimPrefix(trimSpace(s), "@"))), " ago")
	const places = 9
	one := Pow10(places)
	var months, days, micros Int128
	ok := s != ""
	for ok && s != "" {
		rest := strings.TrimLeft(s, "+-.0123456789")
		number := s[:len(s)-len(rest)]
		amount, isNumber := ParseDecimal(number, places)
		if !isNumber || strings.TrimLeft(number, "+-")[0] == '.' || amount.Abs().Hi > 1<<30 {
			return Span{}, false
		}
		if strings.HasPrefix(rest, ":") {
			// The hours of an interval have no limit, so only the rest is a clock.
			clock, after, _ := strings.Cut(rest, " ")
			var m Moment
			if ok = m.ParseClock("0"+clock) && !m.HasOffset; number[0] == '-' {
				m.Nanos = -m.Nanos
			}
			hours, _ := amount.QuoRem(one)
			micros, s = micros.Add(hours.Mul(Wide(3600e6))).Add(Wide(m.Nanos/1000)), trimSpace(after)
			continue
		}
		rest = trimSpace(rest)
		s = strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz")
		var unit Span
		unit, ok = spanUnit(rest[:len(rest)-len(s)])
		ok = ok && (len(s) < len(rest) || s == "")
		wholeMonths, part := amount.Mul(Wide(int64(unit.Months))).QuoRem(one)
		if unit.Months > 3 {
			part = Int128{} // a fraction of a year counts in whole months
		}
		wholeDays, part := amount.Mul(Wide(int64(unit.Days))).Add(part.Mul(Wide(30))).QuoRem(one)
		wholeMicros, _ := amount.Mul(Wide(unit.Micros)).Add(part.Mul(Wide(MicrosPerDay))).QuoRem(one)
		months, days, micros, s = months.Add(wholeMonths), days.Add(wholeDays), micros.Add(wholeMicros), trimSpace(s)
	}
	if ago {
		months, days, micros = months.Neg(), days.Neg(), micros.Neg()
	}
	limit := Wide(math.MaxInt32)
	ok = ok && !limit.Less(months.Abs()) && !limit.Less(days.Abs()) && micros.IsInt64()
	return Span{Months: int32(months.Lo), Days: int32(days.Lo), Micros: micros.Int64()}, ok
}
