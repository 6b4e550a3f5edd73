package files

import (
	"strings"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// union is the table that the files make, by what is known of them so far. It
// never changes: a survey leads to a new one.
type union struct {
	schema  types.Schema
	origins []map[int]*origin // by file, then by column of the schema; none means NULL
	rows    int64
	exact   bool
	guessed bool
	// findings is set where the files are a share of a table's.
	findings Findings
}

// origin is where one file has a column's values.
type origin struct {
	column int         // in the file, or -1 for a label
	label  types.Value // the same in every row
	plan   infer.Plan  // for text; otherwise only its Type, as the file has it
	// unsettled says that every column of the file must be surveyed first.
	unsettled bool
	doubt     error
}

// uniter gathers the columns of one file after another.
type uniter struct {
	union
	profiles     []*infer.Profile // of what text files have
	byName, fold map[string]int
	typed        map[int]bool // the columns that some file stores with a type
}

func newUniter() *uniter {
	return &uniter{union: union{exact: true}, byName: map[string]int{}, fold: map[string]int{}, typed: map[int]bool{}}
}

// newUnion takes what is known of all files of the table, if parts are only a share of them.
func newUnion(parts []*part, o *format.Options, all *Findings) (*union, error) {
	u := newUniter()
	if all != nil {
		u.addFindings(*all)
	}
	for _, p := range parts {
		u.origins = append(u.origins, map[int]*origin{})
		u.addFile(p, u.origins[len(u.origins)-1])
	}
	for i, p := range parts {
		for _, l := range p.labels {
			if at, ok := u.fold[strings.ToLower(l.name)]; ok && u.origins[i][at] != nil {
				continue // the file's own column says the same, and has a type
			}
			u.add(u.origins[i], l.name, l.value.Type, &origin{column: -1, label: l.value}, nil)
		}
	}
	if all != nil {
		u.findings = u.found()
	}
	if o.Filename {
		if _, taken := u.fold["filename"]; taken {
			return nil, fault.New(fault.InvalidArgument, "the column filename cannot be added, because there is one already")
		}
		for i, p := range parts {
			name := types.TextOf(types.String, strings.ToValidUTF8(p.in.Name, "\ufffd"))
			u.add(u.origins[i], "filename", types.String, &origin{column: -1, label: name}, nil)
		}
	}
	if len(u.schema) > types.MaxColumns {
		return nil, fault.New(fault.OverLimit, "the files have more than %d columns between them", types.MaxColumns)
	}
	for _, f := range o.Types {
		if format.Find(u.schema, f.Name) < 0 && !u.guessed && all == nil {
			return nil, fault.New(fault.UnknownColumn, "a type is given for the column %q, which %s does not have", f.Name, parts[0].in.Name)
		}
	}
	u.decideTypes(parts, o)
	return &u.union, nil
}

func (u *uniter) addFile(p *part, origins map[int]*origin) {
	rows, exact := p.rows()
	u.rows, u.exact = u.rows+rows, u.exact && exact
	names := map[string]bool{}
	if p.text == nil {
		for _, f := range p.typed.Schema() {
			names[f.Name] = true
		}
		for i, f := range p.typed.Schema() {
			u.typed[u.add(origins, f.Name, f.Type, &origin{column: i, plan: infer.Plan{Type: f.Type}}, names)] = true
		}
		return
	}
	fields, whole := p.text.Columns().Fields, p.text.Surveyed(0)
	for i, f := range fields {
		names[f.Name], whole = true, whole && p.text.Surveyed(i)
	}
	for i, verdict := range infer.Judge(p.text) {
		from := &origin{column: i, plan: infer.Plan{Style: verdict.Style, Final: p.text.Surveyed(i)}, doubt: verdict.Doubt}
		from.unsettled = verdict.Provisional && !whole
		u.profiles[u.add(origins, fields[i].Name, types.Null, from, names)].Merge(&verdict.Profile)
	}
	u.guessed = u.guessed || !whole
}

// add joins a file's column to the one of the same name, in any letter case
// unless the file has that spelling too, and gives its index.
func (u *uniter) add(origins map[int]*origin, name string, t types.Type, from *origin, names map[string]bool) int {
	at, found := u.byName[name]
	if found && origins[at] != nil {
		return u.add(origins, name+"_1", t, from, names)
	}
	if !found {
		at, found = u.fold[strings.ToLower(name)]
		found = found && origins[at] == nil && !names[u.schema[at].Name]
	}
	if !found {
		at = len(u.schema)
		u.byName[name], u.fold[strings.ToLower(name)] = at, at
		u.schema, u.profiles = append(u.schema, types.Field{Name: name}), append(u.profiles, &infer.Profile{})
	}
	origins[at], u.schema[at].Type = from, unite(u.schema[at].Type, t)
	return at
}

func (u *uniter) decideTypes(parts []*part, o *format.Options) {
	declared := make([]bool, len(u.schema))
	for at := range u.schema {
		f := &u.schema[at]
		guess, stored := u.profiles[at].Type(), f.Type.Kind != types.KindNull
		if o.AllText && !stored {
			guess = types.String
		}
		f.Type, declared[at] = unite(f.Type, guess), stored
		if i := format.Find(o.Types, f.Name); i >= 0 {
			f.Type, declared[at] = o.Types[i].Type, true
		} else if i := format.Find(o.Target, f.Name); i >= 0 && !stored && u.profiles[at].Fits(o.Target[i].Type) {
			f.Type = o.Target[i].Type
		} else if i >= 0 && !mayWiden(o.Target[i].Type, f.Type) && !u.typed[at] {
			// The error is to name the value that is no number, not one that only widens.
			f.Type, declared[at] = o.Target[i].Type, true
			if most := u.profiles[at].TypeOfMost(); f.Type.IsNumber() && mayWiden(f.Type, most) {
				f.Type = unite(f.Type, most)
			}
		}
	}
	for i, p := range parts {
		for at, from := range u.origins[i] {
			if t := u.schema[at].Type; p.text != nil {
				from.plan.Type, from.plan.Declared = t, declared[at]
			}
		}
	}
}

// mayWiden reports whether a table's column can take values of the guessed
// type by becoming wider, without turning into another kind of thing.
func mayWiden(have, guess types.Type) bool {
	isExact := func(t types.Type) bool { return t.IsNumber() && t.Class() == types.Exact }
	return have.Kind == types.KindNull || isExact(have) && isExact(guess) || have.IsNested() && have.Kind == guess.Kind
}
