package infer

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Parser turns the cells of one column into a vector of any scalar type but
// VARCHAR, whose quoting is each format's own.
type Parser struct {
	Plan
	// Misfits lists the rows since Begin that the type cannot hold. They are NULL.
	Misfits []int
	// Marked has bit i set once markers[i] has been read as NULL.
	Marked uint32

	rules       *Rules
	out         *vector.Vector
	lo, hi      types.Int128
	wholeDigits int
	number      number
}

// NewParser makes a parser that fills out.
func NewParser(plan Plan, rules *Rules, out *vector.Vector) *Parser {
	p := &Parser{Plan: plan, rules: rules, out: out}
	p.lo, p.hi = plan.Type.Limits()
	p.wholeDigits = wholeDigits(plan.Type)
	return p
}

// Begin starts a vector of n rows.
func (p *Parser) Begin(n int) {
	p.Misfits = p.Misfits[:0]
	switch {
	case p.Type.Class() == types.Text:
		p.out.MakeStrings(n)
	case p.Type.IsWide():
		vector.Make[types.Int128](p.out, n)
	default:
		vector.Make[int64](p.out, n)
	}
}

// Parse fills the rows from first on. Empty cells are NULL. The text is a block's.
func (p *Parser) Parse(text []byte, cells []Cell, first int) {
	text = text[:cap(text)]
	mostPlaces := when(p.Style.reading == asPointNumber || p.rules.Strict, intDigits)
	switch t := p.Type; {
	case t.Kind == types.KindInt64:
		p.parseDecimals(text, cells, first, intDigits+1, 0)
	case t.IsNumber() && t.Class() == types.Exact && !t.IsWide() && p.lo.Less(types.Int128{}):
		p.parseDecimals(text, cells, first, p.wholeDigits, min(int(t.Scale), mostPlaces))
	case t.Kind == types.KindFloat64:
		floats := vector.Lanes[float64](p.out)[first:][:len(cells)]
		for i, c := range cells {
			if n, whole, places := plainNumber(text, c); whole > 0 && whole+places <= floatDigits && places <= mostPlaces && n != 0 {
				floats[i] = float64(n) / float64(powersOf10[places])
			} else {
				p.parseAny(c.In(text), first+i)
			}
		}
	case t.Kind == types.KindDate && p.rules.layout == "":
		days := vector.Lanes[int64](p.out)[first:][:len(cells)]
		for i, c := range cells {
			ok := c.End-c.Start == 10
			if ok {
				days[i], ok = plainDate(text[c.Start:c.End])
			}
			if !ok {
				p.parseAny(c.In(text), first+i)
			}
		}
	default:
		for i, c := range cells {
			p.parseAny(c.In(text), first+i)
		}
	}
}

func (p *Parser) parseDecimals(text []byte, cells []Cell, first, mostWhole, mostPlaces int) {
	lanes, scale := vector.Lanes[int64](p.out)[first:][:len(cells)], int(p.Type.Scale)
	for i, c := range cells {
		if n, whole, places := plainNumber(text, c); uint(whole-1) < uint(mostWhole) && places <= mostPlaces {
			lanes[i] = n * powersOf10[scale-places]
		} else {
			p.parseAny(c.In(text), first+i)
		}
	}
}

// parseAny takes every spelling.
func (p *Parser) parseAny(s string, row int) {
	var n types.Int128
	s = trim(s)
	missing, ok := s == "", false
	if !missing && !p.rules.Strict {
		if marker := p.rules.marker(s); marker >= 0 {
			p.Marked, missing = p.Marked|1<<marker, true
		}
	}
	switch {
	case p.Type.Class() == types.Text:
		b, isBinary := types.ParseBinary(nil, s)
		p.out.Strings[row], ok = vector.AsString(b), isBinary
	case missing:
	case p.Type.Class() == types.Float:
		n.Lo, ok = p.readFloat(s)
	default:
		n, ok = p.readExact(s)
	}
	if missing || !ok {
		n = types.Int128{}
		if p.out.SetNull(row); !missing {
			p.Misfits = append(p.Misfits, row)
		}
	}
	if p.out.Width == 16 {
		vector.Lanes[types.Int128](p.out)[row] = n
	} else if p.Type.Class() != types.Text {
		vector.Lanes[int64](p.out)[row] = n.Int64()
	}
}

func (p *Parser) scanNumber(s string) bool {
	n, mark := &p.number, byte('.')
	if p.Style.reading&asCommaNumber != 0 {
		mark = ','
	}
	return n.scan(s, mark) && (p.Declared || !n.padded) && (!n.marked || p.Style.reading&asNumber != 0 || p.rules.Strict)
}

func (p *Parser) readFloat(s string) (bits uint64, ok bool) {
	if !p.scanNumber(s) {
		return 0, false
	}
	var f float64
	if p.Declared {
		f, ok = types.ParseFloat(vector.AsString(p.number.plain), 32<<(p.Type.Kind-types.KindFloat32))
	} else {
		f, ok = p.number.float()
	}
	return math.Float64bits(f), ok
}

func (p *Parser) readExact(s string) (n types.Int128, ok bool) {
	switch t := p.Type; {
	case t.IsNumber():
		if !p.scanNumber(s) || !p.Declared && (p.number.floating || p.number.places > int(t.Scale)) {
			return n, false
		}
		n, ok = p.number.scaled(int(t.Scale))
		return n, ok && !n.Less(p.lo) && !p.hi.Less(n)
	case t.Kind == types.KindDate || t.Kind == types.KindTimestamp:
		count, ok := p.readMoment(s)
		return types.Wide(count), ok
	case t.Kind == types.KindTime:
		micros, ok := readTime(s)
		return types.Wide(micros), ok
	case t.Kind == types.KindBool && !p.Declared:
		value, ok := readBool(s)
		return types.BoolOf(value).Int, ok
	}
	return types.ParseExact(p.Type, s)
}

func (p *Parser) readMoment(s string) (count int64, ok bool) {
	var m types.Moment
	if p.rules.Strict {
		m, ok = p.rules.readStrictMoment(s)
	} else {
		var ordered bool
		m, ordered, ok = readMoment(s, p.Style.reading&asMonthFirst == 0, p.rules.layout)
		ok = ok && (!ordered || p.Style.reading&asMoment != 0)
	}
	t := p.Type
	if t.Kind == types.KindDate {
		return m.Days, ok && (!m.HasClock || p.Declared && m.Nanos == 0 && !m.HasOffset)
	}
	count, fits := m.Timestamp(t.Unit)
	if p.Declared { // where a zone is wanted and none is given, it is UTC
		return count, ok && fits && m.Nanos%powersOf10[9-t.Unit] == 0 && (t.Zoned || !m.HasOffset)
	}
	return count, ok && fits && m.Places <= int(t.Unit) && m.HasOffset == t.Zoned
}

// End completes the vector.
func (p *Parser) End() {
	v := p.out
	if p.Type.Class() != types.Exact {
		return
	}
	if v.Shrink(); v.Valid == nil || v.Width == 16 {
		return
	}
	if lo, hi := v.MinMax(v.Valid); lo <= hi {
		lanes := vector.Lanes[int64](v)
		for row := range v.Valid.Zeros(v.Len) {
			lanes[row] = lo
		}
		v.SetRange(0, lo, hi)
	}
}
