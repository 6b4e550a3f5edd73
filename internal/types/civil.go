package types

import "math"

// The numbers that stand for the date and timestamp "infinity". Their
// negatives stand for "-infinity".
const (
	InfiniteDate      = math.MaxInt32
	InfiniteTimestamp = math.MaxInt64
)

const (
	secondsPerDay = 86_400
	daysPerEra    = 146_097 // 400 years
	// The calendar is counted from 1 March of a year so long ago that every
	// date is positive and a leap day ends its year.
	erasBack    = 1 << 30
	daysToEpoch = erasBack*daysPerEra + 719_468
)

// DaysOf is the days from 1970-01-01 to a Gregorian date. Year 0 is 1 BC. The
// month is from 1 to 12; the day may lie outside it.
func DaysOf(year, month, day int) int64 {
	y, m := uint64(int64(year)+erasBack*400), uint64(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	century := y / 100
	return int64(y*1461/4-century+century/4+(153*m-457)/5) + int64(day) - 1 - daysToEpoch
}

// CivilOf undoes DaysOf.
func CivilOf(days int64) (year, month, day int) {
	quarters := 4*uint64(days+daysToEpoch) + 3
	century, inCentury := quarters/daysPerEra, uint32(quarters%daysPerEra)|3
	inYear := inCentury % 1461 / 4
	m := (5*inYear + 461) / 153
	year, day = int(int64(100*century)+int64(inCentury/1461)-erasBack*400), int(inYear-(153*m-457)/5+1)
	if m > 12 {
		return year + 1, int(m - 12), day
	}
	return year, int(m), day
}

// DaysInMonth is the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// SplitTimestamp gives a timestamp's date and the units since its midnight.
func SplitTimestamp(n int64, unit Unit) (days, rest int64) {
	perDay := secondsPerDay * unit.PerSecond()
	if days, rest = n/perDay, n%perDay; rest < 0 {
		return days - 1, rest + perDay
	}
	return days, rest
}
