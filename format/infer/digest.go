package infer

// Digest is what of a Profile decides its Type, in a form that can be sent to another process.
type Digest struct {
	RuledOut, Facts uint16
	Digits          [2]digitsDigest // by point, and by comma
	IsMap           bool
	Element         *Digest
	Fields          []fieldDigest
}

type digitsDigest struct {
	Whole, Places                            int
	Floating, PastInt64, PastFloat, Negative bool
}

type fieldDigest struct {
	Name   string
	At     int64
	Digest Digest
}

// Digest describes p.
func (p *Profile) Digest() Digest {
	d := Digest{RuledOut: uint16(p.ruledOut), Facts: uint16(p.facts), IsMap: p.isMap}
	for i, r := range []digitRange{p.point, p.comma} {
		d.Digits[i] = digitsDigest{r.whole, r.places, r.floating, r.pastInt64, r.pastFloat, r.negative}
	}
	if p.element != nil {
		d.Element = new(p.element.Digest())
	}
	for _, f := range p.Fields {
		d.Fields = append(d.Fields, fieldDigest{f.Name, f.At, f.Digest()})
	}
	return d
}

// Profile gives a profile that merges as the one described would.
func (d *Digest) Profile() *Profile {
	p := &Profile{ruledOut: readings(d.RuledOut), facts: facts(d.Facts), nested: nested{isMap: d.IsMap}}
	for i, r := range []*digitRange{&p.point, &p.comma} {
		s := d.Digits[i]
		*r = digitRange{s.Whole, s.Places, s.Floating, s.PastInt64, s.PastFloat, s.Negative}
	}
	if d.Element != nil {
		p.element = d.Element.Profile()
	}
	for _, f := range d.Fields {
		p.Field(f.Name, f.At).Profile = *f.Digest.Profile()
	}
	return p
}
