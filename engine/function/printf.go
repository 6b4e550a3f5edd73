package function

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// field is some text of a format, and then how to write an argument.
type field struct {
	before    string
	arg       int    // counted from 1, or 0 where there is only text
	flags     string // as package fmt has them
	align     byte   // '<', '>', '^', or 0 for the type's habit
	fill      string
	width     int
	precision string // with its point
	grouped   bool   // by thousands
	unsigned  bool   // in bases other than ten, as in C
	verb      byte   // or 0 for the type's habit
}

// fieldSyntax finds the fields of a format. Both kinds name their groups alike.
type fieldSyntax struct {
	pattern func() *regexp.Regexp
	align   byte
	isC     bool
	first   int // the number of the first argument
}

const sizePattern = `(?P<width>\d{1,6})?(?P<comma>,)?(?P<precision>\.\d{1,3})?`

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	percentFields = fieldSyntax{align: '>', isC: true, first: 1, pattern: lazyPattern(
		`(?P<twice>%%)|%(?:(?P<arg>\d{1,4})\$)?(?P<flags>[-+ #0]*)` + sizePattern + `[hl]*(?P<verb>[cdieEfFgGosxX])|(?P<bad>%)`)}
	braceFields = fieldSyntax{pattern: lazyPattern(
		`(?P<twice>\{\{|\}\})|\{(?P<arg>\d{1,4})?(?::(?:(?P<fill>[^{}])?(?P<align>[<>^]))?(?P<flags>[+ #0]*)` +
			sizePattern + `(?P<verb>[bcdeEfFgGosxX])?)?\}|(?P<bad>[{}])`)}
)

// parse gives nil for a format that is wrong, or needs more arguments.
func (s fieldSyntax) parse(format string, args int) (fields []field) {
	pattern, done, next := s.pattern(), 0, 1
	for _, match := range pattern.FindAllStringSubmatchIndex(format, -1) {
		group := func(name string) string {
			text, _ := groupOf(format, match, pattern.SubexpIndex(name))
			return text
		}
		d := field{before: format[done:match[0]], flags: group("flags"), precision: group("precision"), grouped: group("comma") != "", unsigned: s.isC}
		if done = match[1]; group("twice") != "" {
			fields = append(fields, field{before: d.before + group("twice")[1:]})
			continue
		}
		if n, err := strconv.Atoi(group("arg")); err == nil {
			d.arg = n + 1 - s.first
		} else {
			d.arg, next = next, next+1
		}
		if group("bad") != "" || d.arg < 1 || d.arg > args {
			return nil
		}
		d.width, _ = strconv.Atoi(group("width"))
		d.fill, d.verb, d.align = cmp.Or(group("fill"), " "), (group("verb") + "\x00")[0], (group("align") + string(s.align))[0]
		if strings.Contains(d.flags, "-") {
			d.align = '<'
		}
		fields = append(fields, d)
	}
	return append(fields, field{before: format[done:]})
}

var errFormat = fault.New(fault.BadValue, "the format does not fit the values")

func formatting(syntax fieldSyntax) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) == 0 || !fits(args[:1], types.String) {
			return nil, nil
		}
		params := typesOf(args)
		for i, t := range params {
			switch {
			case i > 0 && t.IsInteger():
			case i > 0 && t.IsNumber():
				params[i] = types.Float64
			default:
				params[i] = types.String
			}
		}
		return stateful(func() *Call {
			parse := lastOf(func(format string) []field { return syntax.parse(format, len(args)-1) })
			return eachValue(func(f *Frame, v []types.Value) types.Value {
				var text []byte
				fields := parse(v[0].Text)
				f.failUnless(fields != nil, errFormat)
				for _, d := range fields {
					if text = append(text, d.before...); d.arg > 0 {
						written, ok := d.write(v[d.arg])
						if !f.failUnless(ok, errFormat) || !f.mayBuild(len(text)+len(written)) {
							break
						}
						text = append(text, written...)
					}
				}
				return types.TextOf(types.String, vector.AsString(text))
			}, types.String, params...).fallible()
		}), nil
	}
}

// write spells a value, and reports whether the field takes its type.
func (d field) write(v types.Value) (string, bool) {
	verbs, align := "s", byte('<')
	var operand any = v.Text
	switch {
	case v.Type.IsInteger() && d.verb == 'c':
		verbs, operand = "c", v.Int.Int64()
	case v.Type.IsInteger() && v.Int.IsInt64() && d.unsigned && strings.IndexByte("oxX", d.verb) >= 0:
		verbs, align, operand = "oxX", '>', v.Int.Lo
	case v.Type.IsInteger():
		verbs, align, operand = "diboxX", '>', v.Int.Big()
	case v.Type == types.Float64:
		verbs, align, operand = "gGeEfF", '>', v.Float
	}
	verb := cmp.Or(d.verb, verbs[0])
	if strings.IndexByte(verbs, verb) < 0 {
		return "", false
	}
	if verb == 'i' {
		verb = 'd'
	}
	layout := "%" + strings.ReplaceAll(d.flags, "-", "")
	if strings.Contains(d.flags, "0") && d.align != '<' && d.width > 0 {
		layout += strconv.Itoa(d.width)
	}
	if d.precision == "" && (verb == 'g' || verb == 'G') {
		layout += ".6"
	}
	text := fmt.Sprintf(layout+d.precision+string(verb), operand)
	if v.Type == types.Float64 && (d.verb == 0 && d.precision == "" || !isFinite(v.Float)) {
		text = v.String()
	}
	if d.grouped && v.Type != types.String {
		text = groupThousands(text)
	}
	missing := max(d.width-int(characters(text)), 0)
	left := map[byte]int{'>': missing, '^': missing / 2}[cmp.Or(d.align, align)]
	return strings.Repeat(d.fill, left) + text + strings.Repeat(d.fill, missing-left), true
}

func groupThousands(number string) string {
	start := len(number) - len(strings.TrimLeft(number, "+- "))
	end := len(number) - len(strings.TrimLeft(number[start:], "0123456789"))
	for at := end - 3; at > start; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}
