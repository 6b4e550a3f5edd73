package infer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/types"
)

// maxStructFields is the most keys that objects have between them as a struct.
// With more, the keys are taken for data, and the objects for maps.
const maxStructFields = 256

// nested is the part of a Profile that describes lists and objects.
type nested struct {
	element *Profile // of a list, or the values of a map
	isMap   bool
	Record
}

// Record is the profiles of a file's columns, or of an object's fields.
type Record struct {
	Fields []*Field
	byName map[string]*Field
}

// Field is one of them.
type Field struct {
	Profile
	Name string
	At   int64 // where it first came, which orders the fields
}

// Field finds a field, or adds it.
func (r *Record) Field(name string, at int64) *Field {
	f := r.byName[name]
	if f == nil {
		if r.byName == nil {
			r.byName = map[string]*Field{}
		}
		f = &Field{Name: strings.Clone(name), At: at}
		r.byName[f.Name], r.Fields = f, append(r.Fields, f)
	}
	return f
}

// Merge adds what another record has seen.
func (r *Record) Merge(other *Record) {
	for _, theirs := range other.Fields {
		ours := r.Field(theirs.Name, theirs.At)
		ours.At = min(ours.At, theirs.At)
		ours.Merge(&theirs.Profile)
	}
	slices.SortStableFunc(r.Fields, func(a, b *Field) int { return cmp.Compare(a.At, b.At) })
}

// AddList notes a list, and gives the profile of its elements.
func (p *Profile) AddList() *Profile {
	p.keep(asList)
	return p.elements()
}

// AddObject notes an object. Member takes its members.
func (p *Profile) AddObject() { p.keep(asRecord) }

// Member gives the profile of the values that objects have under a key.
func (p *Profile) Member(key string, at int64) *Profile {
	if !p.isMap {
		if f := p.Field(key, at); len(p.Fields) <= maxStructFields {
			return &f.Profile
		}
		p.becomeMap()
	}
	return p.elements()
}

func (p *Profile) elements() *Profile {
	if p.element == nil {
		p.element = &Profile{}
	}
	return p.element
}

func (p *Profile) becomeMap() {
	for _, f := range p.Fields {
		p.elements().Merge(&f.Profile)
	}
	p.isMap, p.Record = true, Record{}
}

func (p *Profile) mergeNested(q *Profile) {
	if q.element != nil {
		p.elements().Merge(q.element)
	}
	if p.Record.Merge(&q.Record); p.isMap || q.isMap || len(p.Fields) > maxStructFields {
		p.becomeMap()
	}
}

func (p *Profile) nestedType() types.Type {
	switch {
	case p.reads(asList):
		return types.List(p.elements().Type())
	case len(p.Fields) == 0:
		return types.Map(types.String, p.elements().Type())
	}
	fields := make([]types.Field, len(p.Fields))
	for i, f := range p.Fields {
		fields[i] = types.Field{Name: f.Name, Type: f.Type()}
	}
	return types.Struct(fields...)
}
