package infer

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// plainDate reads the ten characters of a date such as 2026-03-01.
func plainDate(s []byte) (days int64, ok bool) {
	// The hyphens become zeros as the digits become numbers.
	const zeros, hyphens = 0x2d_3030_2d_30303030, 0xff_0000_ff_00000000
	head, tens, ones := binary.LittleEndian.Uint64(s)^zeros, s[8]-'0', s[9]-'0'
	pairs := head*10 + head>>8
	year, month, day := int(byte(pairs))*100+int(byte(pairs>>16)), int(byte(pairs>>40)), int(tens)*10+int(ones)
	if (head+0x76*eachByte|head)&(0x80*eachByte)|head&hyphens != 0 || ones > 9 || uint(month-1) >= 12 || day == 0 || year == 0 {
		return 0, false
	}
	return types.DaysOf(year, month, day), day <= 28 || day <= types.DaysInMonth(year, month)
}

// readISO reads a date or timestamp that starts with a year of four digits.
func readISO(s string) (m types.Moment, ok bool) {
	if len(s) < 8 || s[4] != '-' && s[4] != '/' || s[0]-'0' > 9 || s[3]-'0' > 9 || s[:4] == "0000" {
		return m, false
	}
	m, ok = types.ParseMoment(s)
	return m, ok && m.Zone == "" && m.Places <= int(types.Nanoseconds)
}

// readMoment reads a date or timestamp in any common spelling. ordered says
// that only dayFirst told its day from its month. A year has four digits,
// since its century would otherwise be a guess.
func readMoment(s string, dayFirst bool, layout string) (m types.Moment, ordered, ok bool) {
	if layout != "" {
		if t, err := time.Parse(layout, s); err == nil {
			return momentOf(t, layout), false, true
		}
	}
	if m, ok = readISO(s); ok {
		return m, false, true
	}
	var parts [3]datePart
	for i := range parts {
		if i > 0 {
			rest := strings.TrimLeft(s, "-/., ")
			if parts[i].after, s = s[:len(s)-len(rest)], rest; parts[i].after == "" || len(parts[i].after) > 2 {
				return m, false, false
			}
		}
		s = parts[i].cut(s)
	}
	day, month, year := parts[0], parts[1], parts[2]
	switch spelled := day.named || month.named; {
	case !spelled && (parts[1].after != parts[2].after || len(parts[1].after) > 1 || strings.ContainsAny(parts[1].after, ", ")):
		return m, false, false
	case day.digits == 4:
		year, day = day, year
	case day.named || !spelled && !dayFirst:
		day, month, ordered = month, day, !spelled
	default:
		ordered = !spelled
	}
	if year.digits != 4 || year.n == 0 || day.named || day.digits > 2 || month.digits > 2 ||
		month.n < 1 || month.n > 12 || day.n < 1 || day.n > types.DaysInMonth(year.n, month.n) {
		return m, false, false
	}
	m = types.Moment{Days: types.DaysOf(year.n, month.n, day.n)}
	clock := strings.TrimLeft(s, "T, :")
	return m, ordered && day.n != month.n, s == "" || len(clock) < len(s) && readClock(&m, clock)
}

// datePart is a number or the name of a month.
type datePart struct {
	n, digits int
	named     bool
	after     string // the punctuation before it
}

func (p *datePart) cut(s string) (rest string) {
	for ; s != "" && s[0]-'0' <= 9 && p.digits <= 4; s, p.digits = s[1:], p.digits+1 {
		p.n = p.n*10 + int(s[0]-'0')
	}
	if p.digits > 0 {
		return s
	}
	letters := 0
	for letters < len(s) && s[letters]|0x20-'a' < 26 {
		letters++
	}
	for month := time.January; month <= time.December && letters >= 3; month++ {
		if name := month.String(); letters <= len(name) && strings.EqualFold(s[:letters], name[:letters]) {
			p.n, p.named = int(month), true
		}
	}
	return s[letters:]
}

// readClock reads a time of day, of 12 or 24 hours, into m.
func readClock(m *types.Moment, s string) bool {
	const hour = int64(time.Hour)
	half := ""
	if n := len(s) - 2; n > 0 && (strings.EqualFold(s[n:], "am") || strings.EqualFold(s[n:], "pm")) {
		s, half = strings.TrimRight(s[:n], " \u202f"), s[n:]
	}
	if !m.ParseClock(s) || m.Zone != "" || m.Places > int(types.Nanoseconds) {
		return false
	}
	if half != "" {
		if m.Nanos < hour || m.Nanos >= 13*hour {
			return false
		}
		if m.Nanos %= 12 * hour; half[0]|0x20 == 'p' {
			m.Nanos += 12 * hour
		}
	}
	return true
}

// readTime reads a time of day. It leaves 1:30, which is as likely a ratio or
// a duration, as text.
func readTime(s string) (micros int64, ok bool) {
	var m types.Moment
	ok = len(s) >= len("00:00") && readClock(&m, s) && !m.HasOffset && m.Places <= int(types.Microseconds)
	return m.Nanos / 1000, ok
}

func momentOf(t time.Time, layout string) types.Moment {
	_, offset := t.Zone()
	hour, minute, second := t.Clock()
	m := types.Moment{
		Days:      types.DaysOf(t.Year(), int(t.Month()), t.Day()),
		Nanos:     int64(hour*3600+minute*60+second)*1e9 + int64(t.Nanosecond()),
		HasClock:  strings.Contains(layout, "04") || strings.Contains(layout, "15"),
		HasOffset: strings.Contains(layout, "Z07"),
		Offset:    int64(offset),
	}
	if m.Nanos%1000 != 0 {
		m.Places = int(types.Nanoseconds)
	}
	return m
}

// dateLayout turns a format of strptime into a layout of package time.
func dateLayout(format string) (string, error) {
	layout := strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "01", "%-m", "1", "%d", "02", "%-d", "2", "%j", "002",
		"%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday", "%H", "15", "%I", "03", "%M", "04", "%S", "05",
		"%f", "999999999", "%p", "PM", "%z", "Z0700").Replace(format)
	if strings.Contains(layout, "%") || strings.ContainsAny(format, "0123456789") || format != "" && !strings.Contains(layout, "06") {
		return "", fault.New(fault.InvalidArgument,
			"the date format %q needs a year, and may use %%Y %%y %%m %%-m %%d %%-d %%j %%b %%B %%a %%A %%H %%I %%M %%S %%f %%p and %%z", format)
	}
	return layout, nil
}
