// Package infer decides the types of columns that are spelled as text, and
// parses them.
//
// A Profile gathers what a column's values have in common, and gives the
// narrowest type that loses none of them. A Parser takes exactly the values
// that would leave that type as it is. So a pass in which every value fits the
// type of a sample proves it the type of all the data.
package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Cell is where a value lies in a block's text, less its quotes.
type Cell struct{ Start, End uint32 }

// In gives the cell's text.
func (c Cell) In(text []byte) string { return vector.AsString(text[c.Start:c.End]) }

// markers mean NULL in a column that is not text.
var markers = [...]string{"NA", "N/A", "null", "NULL"}

// readings is a set of ways to read a value.
type readings uint16

const (
	asBool readings = 1 << iota
	asPointNumber
	asCommaNumber
	asDayFirst
	asMonthFirst
	asTime
	asList
	asRecord

	asNumber   = asPointNumber | asCommaNumber
	asMoment   = asDayFirst | asMonthFirst
	anyReading = asRecord<<1 - 1
)

// facts is a set of things that some value showed.
type facts uint16

const (
	hasValue facts = 1 << iota
	hasMisfit
	hasEmptyText
	hasPoint
	hasComma
	hasOrderedDate
	hasClock
	hasOffset
	lacksOffset
	hasNanos
	pastNanoRange
)

// Profile is what is known of a column. The zero value has seen nothing.
type Profile struct {
	// Thorough keeps it learning the style of numbers and dates after a value
	// has shown the column to be text. That serves a column of a declared type.
	Thorough bool

	ruledOut     readings
	facts        facts
	point, comma digitRange
	doubt        example // the first value that reads in two ways

	nested
}

type example struct {
	line  int64
	value string
}

func (p *Profile) reads(r readings) bool { return p.ruledOut&r != r }
func (p *Profile) shows(f facts) bool    { return p.facts&f != 0 }

// IsText reports whether no later value can matter.
func (p *Profile) IsText() bool { return p.shows(hasMisfit) && !p.Thorough }

// keep notes a value that reads in the given ways.
func (p *Profile) keep(fits readings) {
	if p.facts |= hasValue; p.reads(fits) {
		p.ruledOut |= anyReading &^ fits
	} else {
		p.facts |= hasMisfit
	}
}

// AddEmptyText notes an empty string, which is NULL unless the column is text.
func (p *Profile) AddEmptyText() { p.facts |= hasEmptyText }

// Observer adds values to profiles.
type Observer struct {
	Rules  *Rules
	number number
}

// Add notes the values in cells, as people write them.
func (o *Observer) Add(p *Profile, b *stream.Block, cells []Cell) {
	text := b.Text[:cap(b.Text)]
	for _, c := range cells {
		if p.IsText() {
			return
		}
		if p.reads(asNumber) {
			n, whole, places := plainNumber(text, c)
			if whole > 0 && whole+places <= floatDigits && (places == 0 || p.shows(hasPoint) && !p.reads(asCommaNumber)) {
				p.keep(asNumber)
				if n < 0 {
					p.point.negative, p.comma.negative = true, true
				}
				p.point.whole, p.point.places, p.comma.whole = max(p.point.whole, whole), max(p.point.places, places), max(p.comma.whole, whole)
				continue
			}
		} else if c.End-c.Start == 10 && o.Rules.layout == "" {
			if days, ok := plainDate(text[c.Start:c.End]); ok {
				p.addMoment(types.Moment{Days: days}, asMoment)
				continue
			}
		}
		s := trim(c.In(text))
		if s == "" || o.Rules.marker(s) >= 0 {
			continue
		}
		if doubtful := o.addValue(p, s); doubtful && p.doubt.value == "" {
			p.doubt = example{b.LineAt(int(c.Start)), strings.Clone(s)}
		}
	}
}

// addValue reports whether s has a style.
func (o *Observer) addValue(p *Profile, s string) (styled bool) {
	if _, ok := readBool(s); ok {
		p.keep(asBool)
		return false
	}
	if p.reads(asMoment) {
		m, ordered, dayFirst := readMoment(s, true, o.Rules.layout)
		monthFirst := dayFirst
		if ordered || !dayFirst {
			var other types.Moment
			if other, _, monthFirst = readMoment(s, false, o.Rules.layout); monthFirst {
				m, ordered = other, true
			}
		}
		if fits := when(dayFirst, asDayFirst) | when(monthFirst, asMonthFirst); fits != 0 {
			p.facts |= when(ordered, hasOrderedDate)
			p.addMoment(m, fits&^o.Rules.ruledOut)
			return ordered
		}
	}
	fits := o.addNumber(p, s, '.', asPointNumber&^o.Rules.ruledOut) | o.addNumber(p, s, ',', asCommaNumber&^o.Rules.ruledOut)
	if fits != 0 {
		marks := when(strings.Contains(s, "."), hasPoint) | when(strings.Contains(s, ","), hasComma)
		p.facts |= marks
		p.keep(fits)
		return marks != 0
	}
	_, isTime := readTime(s)
	p.keep(when(isTime, asTime))
	return false
}

func (o *Observer) addNumber(p *Profile, s string, mark byte, reading readings) readings {
	if !p.reads(reading) || !o.number.scan(s, mark) || o.number.padded && !p.Thorough {
		return 0
	}
	p.facts |= when(o.number.padded, hasMisfit)
	if mark == '.' {
		p.point.add(&o.number)
	} else {
		p.comma.add(&o.number)
	}
	return reading
}

func (p *Profile) addMoment(m types.Moment, fits readings) {
	const nanoRangeDays = 106_749
	p.facts |= when(m.HasClock, hasClock) | when(m.HasOffset, hasOffset) | when(!m.HasOffset, lacksOffset) |
		when(m.Places > int(types.Microseconds), hasNanos) | when(max(m.Days, -m.Days) > nanoRangeDays, pastNanoRange)
	p.keep(fits)
}

// AddLiteral notes a number or a boolean of JSON.
func (o *Observer) AddLiteral(p *Profile, b *stream.Block, c Cell) {
	if n, whole, places := plainNumber(b.Text[:cap(b.Text)], c); whole > 0 && whole+places <= floatDigits {
		p.point.negative = p.point.negative || n < 0
		p.point.whole, p.point.places = max(p.point.whole, whole), max(p.point.places, places)
		p.keep(asPointNumber)
	} else if _, ok := readBool(c.In(b.Text)); ok {
		p.keep(asBool)
	} else {
		p.keep(o.addNumber(p, c.In(b.Text), '.', asPointNumber))
	}
}

// AddString notes a string of JSON, which is text unless it is a date.
func (o *Observer) AddString(p *Profile, s string) {
	if m, ok := o.Rules.readStrictMoment(s); ok {
		p.addMoment(m, asDayFirst)
	} else {
		p.keep(0)
	}
}

// Merge adds what q has seen.
func (p *Profile) Merge(q *Profile) {
	p.ruledOut, p.facts = p.ruledOut|q.ruledOut, p.facts|q.facts
	p.facts |= when(!p.reads(anyReading), hasMisfit)
	p.point.merge(q.point)
	p.comma.merge(q.comma)
	if q.doubt.value != "" && (p.doubt.value == "" || q.doubt.line < p.doubt.line) {
		p.doubt = q.doubt
	}
	p.mergeNested(q)
}

// Type is the narrowest type that holds every value, with numbers read by
// their points.
func (p *Profile) Type() types.Type {
	switch {
	case !p.shows(hasValue | hasEmptyText):
		return types.Null
	case !p.shows(hasValue) || p.shows(hasMisfit):
		return types.String
	case p.reads(asBool):
		return types.Bool
	case p.reads(asPointNumber):
		return p.point.narrowestType()
	case p.reads(asCommaNumber):
		return p.comma.narrowestType()
	case p.reads(asTime):
		return types.Time
	case p.reads(asList | asRecord):
		return p.nestedType()
	case p.shows(hasOffset) && p.shows(lacksOffset), p.shows(hasNanos) && p.shows(pastNanoRange):
		return types.String
	case p.shows(hasClock):
		return types.TimestampOf(cmp.Or(when(p.shows(hasNanos), types.Nanoseconds), types.Microseconds), p.shows(hasOffset))
	}
	return types.Date
}

// Fits reports whether the values are exact numbers, and t has digits enough for any like them.
func (p *Profile) Fits(t types.Type) bool {
	own, digits := p.Type(), p.point
	if !own.IsNumber() || own.Class() != types.Exact || !t.IsNumber() || t.Class() != types.Exact {
		return false
	}
	if !p.reads(asPointNumber) {
		digits = p.comma
	}
	lo, _ := t.Limits()
	return digits.places <= int(t.Scale) && digits.whole <= wholeDigits(t) && (!digits.negative || lo.Less(types.Int128{}))
}

// wholeDigits is how many digits before the point an exact type always holds.
func wholeDigits(t types.Type) int {
	if t.Kind == types.KindDecimal {
		return int(t.Precision - t.Scale)
	}
	_, hi := t.Limits()
	return len(hi.String()) - 1
}

// TypeOfMost is Type without the values that make a Thorough profile text.
func (p *Profile) TypeOfMost() types.Type {
	most := *p
	most.facts &^= hasMisfit
	return most.Type()
}

func when[T any](condition bool, value T) (zero T) {
	if condition {
		return value
	}
	return zero
}

func trim(s string) string {
	if s != "" && s[0]-'!' <= '~'-'!' && s[len(s)-1]-'!' <= '~'-'!' {
		return s
	}
	return strings.TrimSpace(s)
}

func readBool(s string) (value, ok bool) {
	value = len(s) == 4 && strings.EqualFold(s, "true")
	return value, value || len(s) == 5 && strings.EqualFold(s, "false")
}

// marker is the index of s in markers, or -1.
func (r *Rules) marker(s string) int {
	if r.noMarkers || s[0]|0x20 != 'n' {
		return -1
	}
	return slices.Index(markers[:], s)
}
