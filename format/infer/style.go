package infer

import (
	"context"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
)

// File is a text file, whose types only its values tell.
type File interface {
	Input() *stream.Input
	Rules() *Rules
	// Columns is what the sample and any surveys have shown.
	Columns() *Record
	// Surveyed reports whether that comes from every row of a column.
	Surveyed(column int) bool
	Rows() (n int64, exact bool)
	// Survey reads every row of the requested columns. It may find new ones.
	Survey(ctx context.Context, r format.Request) error
	// Read reads the requested columns, each as its plan says. A value that
	// does not fit ends the pass with format.ErrRetyped, unless its plan is
	// final: then its row goes to the log.
	Read(ctx context.Context, r format.Request, plans []Plan, log *Log) (format.Cursor, error)
	// Notes says what was decided about the layout.
	Notes() []string
}

// Rules is what holds for all of one file.
type Rules struct {
	// PointIsDecimal says that 1.234 is not a thousand and more.
	PointIsDecimal bool
	// Strict takes only the spellings of JSON.
	Strict bool

	ruledOut  readings
	layout    string
	noMarkers bool
}

// NewRules applies the options.
func NewRules(o *format.Options) (*Rules, error) {
	layout, err := dateLayout(o.DateFormat)
	return &Rules{
		ruledOut: when(o.DecimalMark == '.', asCommaNumber) | when(o.DecimalMark == ',', asPointNumber) |
			when(o.DateOrder == "dmy", asMonthFirst) | when(o.DateOrder == "mdy", asDayFirst),
		layout:    layout,
		noMarkers: o.Nulls != nil,
	}, err
}

func (r *Rules) readStrictMoment(s string) (types.Moment, bool) {
	if r.layout == "" && !r.settles(asMoment) {
		m, ok := readISO(s)
		return m, ok && len(s) >= len("2026-03-01") && s == trim(s)
	}
	m, ordered, ok := readMoment(s, r.ruledOut&asDayFirst == 0, r.layout)
	return m, ok && (!ordered || r.settles(asMoment))
}

func (r *Rules) settles(family readings) bool { return r.ruledOut&family != 0 }

// Plan says how to read a column of a file.
type Plan struct {
	Type types.Type
	// Declared says that the type is the user's, so that any spelling of one
	// of its values will do.
	Declared bool
	// Final says that the type will not widen.
	Final bool
	Style Style
}

// Style is how a column spells numbers or dates. With the zero value, only
// those are read that have one meaning in every style.
type Style struct{ reading readings }

func (s Style) String() string {
	switch s.reading {
	case asCommaNumber:
		return "decimal commas"
	case asDayFirst:
		return "day-first dates"
	case asMonthFirst:
		return "month-first dates"
	}
	return ""
}

// Verdict is what a file's profiles say about one of its columns.
type Verdict struct {
	// Profile is the column's as read in its style. It merges with those of
	// other files, whatever their styles.
	Profile Profile
	Style   Style
	// Provisional says that values which fit could still change the verdict,
	// so that it stands only once every column has been surveyed.
	Provisional bool
	// Doubt is the error that reading the column as anything but text is.
	Doubt error
}

// Judge settles the style of each column of a file.
func Judge(f File) []Verdict {
	fields, rules := f.Columns().Fields, f.Rules()
	var elsewhere readings
	for _, field := range fields {
		if family, reading := rules.ownReading(&field.Profile); reading != family && !field.shows(hasMisfit) {
			elsewhere |= reading
		}
	}
	verdicts := make([]Verdict, len(fields))
	for i, field := range fields {
		v := &verdicts[i]
		v.Profile, v.Provisional = field.Profile, field.shows(hasEmptyText) && !field.shows(hasValue)
		family, reading := rules.ownReading(&field.Profile)
		switch {
		case field.IsText():
			continue
		case family == 0:
			v.Style.reading = when(rules.settles(asNumber), asNumber&^rules.ruledOut) | when(rules.settles(asMoment), asMoment&^rules.ruledOut)
			v.Style.reading &^= field.ruledOut
			continue
		case reading == 0:
			v.Provisional, v.Profile.facts = true, field.facts|hasMisfit
		case reading == family:
			if v.Provisional, reading = true, family&elsewhere; reading == 0 || reading == family {
				v.Doubt, reading = doubt(f.Input(), field, family), family&(asPointNumber|asDayFirst)
			}
		}
		if v.Style.reading = reading; reading == asCommaNumber {
			v.Profile.point = field.comma
		}
		v.Profile.ruledOut = anyReading &^ (family & (asPointNumber | asDayFirst))
	}
	return verdicts
}

// ownReading gives the readings among which a column's style chooses, or 0 if
// it has no style, and those of them that its own values allow.
func (r *Rules) ownReading(p *Profile) (family, reading readings) {
	switch {
	case p.reads(asMoment) && p.shows(hasOrderedDate):
		return asMoment, asMoment &^ p.ruledOut
	case !p.reads(asNumber) || !p.shows(hasPoint|hasComma):
		return 0, 0
	}
	reading = asNumber &^ p.ruledOut
	if r.PointIsDecimal && !r.settles(asNumber) && p.shows(hasPoint) && (reading == asNumber || !p.shows(hasComma)) {
		reading &= asPointNumber
	}
	return asNumber, reading
}

func doubt(in *stream.Input, f *Field, family readings) error {
	if family == asMoment {
		return in.FailAt(f.doubt.line, "the dates in column %q, such as %q, are ambiguous: they all read both day-first and month-first; "+
			"say which with --date-order dmy or --date-order mdy", f.Name, f.doubt.value)
	}
	return in.FailAt(f.doubt.line, "the numbers in column %q, such as %q, are ambiguous: they all read both as decimals and as thousands; "+
		"name the decimal mark with --decimal point or --decimal comma", f.Name, f.doubt.value)
}

// IsDeclared reports whether the options may give a column its type.
func IsDeclared(o *format.Options, name string) bool {
	return format.Find(o.Types, name) >= 0 || format.Find(o.Target, name) >= 0
}
