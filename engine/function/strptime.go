package function

import (
	"strings"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

var errMisfit = fault.New(fault.BadValue, "the text is not a date in that format")

func strptime(orNull bool) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) != 2 || !fits(args[:1], types.String) {
			return nil, nil
		}
		given, result := args[1], types.Timestamp
		if given.Constant == nil {
			return nil, errVaryingFormat
		}
		texts := []types.Value{*given.Constant}
		if given.Type.Equal(types.List(types.String)) {
			texts = given.Constant.Items
		} else if !fits(args[1:], types.String) {
			return nil, nil
		}
		var formats [][]directive
		for _, text := range texts {
			format, err := parseFormat(text.Text)
			if err != nil {
				return nil, err
			}
			for _, d := range format {
				switch d.letter {
				case 'z', 'Z':
					result.Zoned = true
				case 'n':
					result.Unit = types.Nanoseconds
				case 'G', 'V', 'U', 'W':
					return nil, fault.New(fault.Unsupported, "strptime cannot read the week field %%%c", d.letter)
				}
			}
			formats = append(formats, format)
		}
		c := each1(func(f *Frame, s string) int64 {
			for _, format := range formats {
				if n, ok := parseFormatted(s, format, result.Unit); ok {
					return n
				}
			}
			if orNull {
				f.null()
			} else {
				f.fail(errMisfit)
			}
			return 0
		})
		c.Params, c.Result, c.Fallible = []types.Type{types.String, given.Type}, result, !orNull
		return c, nil
	}
}

// reading is the fields of a timestamp, as far as they have been read.
type reading struct {
	rest                 string
	year, month, day     int64
	dayOfYear            int64 // or 0
	hour, minute, second int64
	nanos                int64
	halfDay              int64 // 0 for AM, 1 for PM, or -1
	offset               int64
	zone                 *time.Location
}

func skipSpaces(s string) string {
	for s != "" && (s[0] == ' ' || '\t' <= s[0] && s[0] <= '\r') {
		s = s[1:]
	}
	return s
}

func parseFormatted(s string, format []directive, unit types.Unit) (int64, bool) {
	r := reading{rest: skipSpaces(s), year: 1900, month: 1, day: 1, halfDay: -1}
	for _, d := range format {
		if !r.read(d) {
			return 0, false
		}
	}
	if skipSpaces(r.rest) != "" || !isDate(r.year, r.month, r.day) || r.halfDay >= 0 && r.hour > 12 {
		return 0, false
	}
	if r.halfDay >= 0 {
		r.hour = r.hour%12 + 12*r.halfDay
	}
	days, seconds := types.DaysOf(int(r.year), int(r.month), int(r.day)), r.hour*3600+r.minute*60+r.second
	if r.dayOfYear > 0 {
		if days = types.DaysOf(int(r.year), 1, int(r.dayOfYear)); yearOf(days, 0) != r.year {
			return 0, false
		}
	}
	if r.zone != nil {
		r.offset = offsetOfClock(r.zone, days*secondsPerDay+seconds)
	}
	return types.Moment{Days: days, Nanos: seconds*1e9 + r.nanos, Offset: r.offset}.Timestamp(unit)
}

func (r *reading) read(d directive) (ok bool) {
	var ignored int64
	switch d.letter {
	case 'Y':
		return r.number(&r.year, d.digits, 0, 9999)
	case 'y':
		ok = r.number(&r.year, d.digits, 0, 99)
		r.year = 1969 + (r.year+31)%100
	case 'm':
		return r.number(&r.month, d.digits, 1, 12)
	case 'd':
		return r.number(&r.day, d.digits, 1, 31)
	case 'j':
		return r.number(&r.dayOfYear, d.digits, 1, 366)
	case 'w', 'u':
		return r.number(&ignored, d.digits, 0, 7)
	case 'H':
		return r.number(&r.hour, d.digits, 0, 23)
	case 'I':
		return r.number(&r.hour, d.digits, 1, 12)
	case 'M':
		return r.number(&r.minute, d.digits, 0, 59)
	case 'S':
		return r.number(&r.second, d.digits, 0, 59)
	case 'g', 'f', 'n':
		before := len(r.rest)
		ok = r.number(&r.nanos, d.digits, 0, 1e9)
		r.nanos *= types.Pow10(9 - (before - len(r.rest))).Int64()
	case 'a', 'A':
		return r.name(&ignored, 0, 6, d.letter == 'a', func(i int) string { return time.Weekday(i).String() })
	case 'b', 'h', 'B':
		return r.name(&r.month, 1, 12, d.letter != 'B', func(i int) string { return time.Month(i).String() })
	case 'p':
		return r.name(&r.halfDay, 0, 1, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case 'z':
		return r.readOffset()
	case 'Z':
		name, _, _ := strings.Cut(r.rest, " ")
		r.rest, r.zone = r.rest[len(name):], zoneNamed(name)
		return r.zone != nil
	default:
		return r.literal(d.text)
	}
	return ok
}

// literal lets a run of spaces in the format stand for any run of them.
func (r *reading) literal(text string) bool {
	for text != "" {
		switch rest := skipSpaces(text); {
		case len(rest) < len(text):
			before := len(r.rest)
			if text, r.rest = rest, skipSpaces(r.rest); len(r.rest) == before {
				return false
			}
		case r.rest == "" || r.rest[0] != text[0]:
			return false
		default:
			text, r.rest = text[1:], r.rest[1:]
		}
	}
	return true
}

func (r *reading) number(into *int64, mostDigits int, lo, hi int64) bool {
	n, digits := int64(0), 0
	for ; digits < min(mostDigits, len(r.rest)) && r.rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(r.rest[digits]-'0')
	}
	*into, r.rest = n, r.rest[digits:]
	return digits > 0 && lo <= n && n <= hi
}

func (r *reading) name(into *int64, first, last int, short bool, nameOf func(int) string) bool {
	for i := first; i <= last; i++ {
		name := nameOf(i)
		if short {
			name = name[:3]
		}
		if len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
			*into, r.rest = int64(i), r.rest[len(name):]
			return true
		}
	}
	return false
}

// readOffset reads Z, +01, +0130 or +01:30.
func (r *reading) readOffset() bool {
	if r.literal("Z") {
		return true
	}
	var hours, minutes int64
	west := r.literal("-")
	if !west && !r.literal("+") || !r.number(&hours, 2, 0, 23) {
		return false
	}
	if (r.literal(":") || r.rest != "" && r.rest[0]-'0' <= 9) && !r.number(&minutes, 2, 0, 59) {
		return false
	}
	if r.offset = hours*3600 + minutes*60; west {
		r.offset = -r.offset
	}
	return true
}
