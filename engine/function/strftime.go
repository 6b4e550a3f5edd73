package function

import (
	"strconv"
	"strings"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// directive is a piece of a format for dates: some text, or else a field.
type directive struct {
	text   string
	letter byte
	digits int // to which a number is padded, unless bare
	bare   bool
}

// fieldDigits has each letter of a format, and the width of those that are numbers.
var fieldDigits = map[byte]int{
	'Y': 4, 'G': 4, 'y': 2, 'm': 2, 'd': 2, 'j': 3, 'U': 2, 'W': 2, 'V': 2, 'w': 1, 'u': 1,
	'H': 2, 'I': 2, 'M': 2, 'S': 2, 'g': 3, 'f': 6, 'n': 9,
	'a': 0, 'A': 0, 'b': 0, 'h': 0, 'B': 0, 'p': 0, 'z': 0, 'Z': 0,
}

var shorthands = map[byte]string{'c': "%Y-%m-%d %H:%M:%S", 'x': "%Y-%m-%d", 'X': "%H:%M:%S", 'T': "%H:%M:%S"}

func parseFormat(format string) (list []directive, _ error) {
	for rest := format; ; {
		text, after, found := strings.Cut(rest, "%")
		if text != "" {
			list = append(list, directive{text: text})
		}
		if !found {
			return list, nil
		}
		after, bare := strings.CutPrefix(after, "-")
		if after == "" {
			return nil, fault.New(fault.BadValue, "the format %q ends inside a field", format)
		}
		letter := after[0]
		rest = after[1:]
		switch digits, known := fieldDigits[letter]; {
		case known:
			list = append(list, directive{letter: letter, digits: digits, bare: bare})
		case letter == '%':
			list = append(list, directive{text: "%"})
		case shorthands[letter] != "":
			rest = shorthands[letter] + rest
		default:
			return nil, fault.New(fault.BadValue, "the format %q has the unknown field %q", format, "%"+after[:1])
		}
	}
}

var errVaryingFormat = fault.New(fault.TypeMismatch, "the format of a date must be a constant string")

func strftime(args []Argument) (*Call, error) {
	if len(args) != 2 {
		return nil, nil
	}
	if args[0].Type == types.String && isDated(args[1].Type) {
		c, err := strftime([]Argument{args[1], args[0]})
		if c != nil {
			c = swapped(c)
		}
		return c, err
	}
	t, ok := momentType(args[0])
	if !ok || !fits(args[1:], types.String) {
		return nil, nil
	}
	text, ok := args[1].text()
	if !ok && !args[1].isNull() {
		return nil, errVaryingFormat
	}
	format, err := parseFormat(text)
	split := splitter(t)
	c := each2(func(f *Frame, n int64, _ string) string {
		if isInfinite(t, n) {
			return f.keep(types.AppendDate(f.text[:0], infinity(types.Date, n)))
		}
		days, nanos := split(n)
		return f.keep(appendFormatted(f.text[:0], format, days, nanos, t.Zoned))
	}).typed(types.String, t)
	if t.Kind == types.KindTimestamp {
		c.Step = resolution(format) * t.Unit.PerSecond()
	}
	return c, err
}

// resolution is the seconds for which a format's text stays the same, or 0 if it shows their fractions.
func resolution(format []directive) int64 {
	seconds := int64(secondsPerDay)
	for _, d := range format {
		switch d.letter {
		case 'H', 'I', 'p':
			seconds = min(seconds, 3600)
		case 'M':
			seconds = min(seconds, 60)
		case 'S':
			seconds = 1
		case 'g', 'f', 'n':
			return 0
		}
	}
	return seconds
}

func appendFormatted(dst []byte, format []directive, days, nanos int64, zoned bool) []byte {
	year, month, day := types.CivilOf(days)
	seconds := nanos / 1e9
	for _, d := range format {
		var n int64
		text := d.text
		switch d.letter {
		case 'Y':
			n = int64(year)
		case 'G':
			n = isoYear(days, 0)
		case 'y':
			n = int64(max(year, -year) % 100)
		case 'm':
			n = int64(month)
		case 'd':
			n = int64(day)
		case 'j':
			n = dayOfYear(days, 0)
		case 'U':
			n = (dayOfYear(days, 0) + 6 - dayOfWeek(days, 0)) / 7
		case 'W':
			n = (dayOfYear(days, 0) + 6 - daysSinceMonday(days)) / 7
		case 'V':
			n = isoWeek(days, 0)
		case 'w':
			n = dayOfWeek(days, 0)
		case 'u':
			n = daysSinceMonday(days) + 1
		case 'H':
			n = seconds / 3600
		case 'I':
			n = (seconds/3600+11)%12 + 1
		case 'M':
			n = seconds / 60 % 60
		case 'S':
			n = seconds % 60
		case 'g', 'f', 'n':
			n = nanos % 1e9 / types.Pow10(9-d.digits).Int64()
		case 'a':
			text = dayName(days)[:3]
		case 'A':
			text = dayName(days)
		case 'b', 'h':
			text = time.Month(month).String()[:3]
		case 'B':
			text = time.Month(month).String()
		case 'p':
			text = [...]string{"AM", "PM"}[seconds/(12*3600)]
		case 'z':
			text = "+00"
		case 'Z':
			if zoned {
				text = "UTC"
			}
		}
		if d.digits == 0 {
			dst = append(dst, text...)
			continue
		}
		for digits := d.digits - 1; !d.bare && digits > 0 && n >= 0 && n < types.Pow10(digits).Int64(); digits-- {
			dst = append(dst, '0')
		}
		dst = strconv.AppendInt(dst, n, 10)
	}
	return dst
}
