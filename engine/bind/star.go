package bind

import (
	"regexp"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func isStar(item sql.Item) bool {
	_, ok := item.Expr.(*sql.Star)
	return ok
}

// selectItem adds the columns of one item to the select list.
func (s *block) selectItem(item sql.Item) {
	at, alias := item.Expr.Position(), item.Alias.Name
	if star, ok := item.Expr.(*sql.Star); ok && !star.Columns {
		if alias != "" {
			s.invalidf(item.Alias, "a star cannot have an alias")
		}
		s.outputs = append(s.outputs, s.expand(star)...)
		return
	}
	if call, ok := item.Expr.(*sql.Call); ok && call.Name == "unnest" {
		s.unnestItem(call, alias)
		return
	}
	s.eachStarColumn(item.Expr, s.expr, func(e *expr.Expr, name string) {
		switch {
		case alias != "":
			name = alias
		case name == "":
			name = s.nameOf(item.Expr, e)
		}
		s.outputs = append(s.outputs, output{name, e, alias != "", at})
	})
}

// nameOf names a column that has no alias.
func (s *block) nameOf(written sql.Expr, bound *expr.Expr) string {
	c, ok := written.(*sql.Column)
	if !ok {
		return sql.Format(written)
	}
	last := c.Parts[len(c.Parts)-1]
	for _, table := range []sql.Ident{{}, c.Parts[0]} {
		for _, i := range s.scope.find(table, last) {
			if s.scope.columns[i].column == bound.Column {
				return s.scope.columns[i].name
			}
		}
	}
	if len(c.Parts) == 2 && len(s.scope.find(sql.Ident{}, sql.Ident{Name: c.Parts[0].Name + "." + last.Name})) > 0 {
		return c.Parts[0].Name + "." + last.Name
	}
	return last.Name
}

// starRepeat is the progress through the columns of a COLUMNS(...).
type starRepeat struct {
	star    *sql.Star // nil until one is met
	columns []output
	next    int
}

// eachStarColumn binds e once for each column of the COLUMNS(...) in it, and gives that column's
// name. Without one, it binds e once and gives no name.
func (s *block) eachStarColumn(e sql.Expr, bind func(sql.Expr) *expr.Expr, yield func(bound *expr.Expr, name string)) {
	repeat := &starRepeat{}
	s.starRepeat = repeat
	defer func() { s.starRepeat = nil }()
	bound := bind(e)
	if repeat.star == nil {
		yield(bound, "")
		return
	}
	yield(bound, repeat.columns[0].name)
	s.expanding++
	for repeat.next = 1; repeat.next < len(repeat.columns); repeat.next++ {
		yield(bind(e), repeat.columns[repeat.next].name)
	}
	s.expanding--
}

// star binds a star that stands in an expression.
func (s *block) star(star *sql.Star) *expr.Expr {
	repeat := s.starRepeat
	if !star.Columns || repeat == nil {
		s.invalidf(star, "a star cannot stand here")
	}
	if repeat.star == nil {
		s.starRepeat = nil
		repeat.star, repeat.columns = star, s.expand(star)
		s.starRepeat = repeat
		if len(repeat.columns) == 0 {
			s.invalidf(star, "COLUMNS matches no column")
		}
	}
	if star != repeat.star {
		s.starRepeat = nil
		same := func(a, b output) bool { return expr.Equal(a.expr, b.expr) }
		if !slices.EqualFunc(s.expand(star), repeat.columns, same) {
			s.invalidf(star, "each COLUMNS in an expression must match the same columns")
		}
		s.starRepeat = repeat
	}
	return repeat.columns[repeat.next].expr
}

// expand lists the columns that a star stands for.
func (s *block) expand(star *sql.Star) []output {
	columns, values := s.starSource(star)
	outputs := make([]output, len(columns))
	for i, c := range columns {
		outputs[i] = output{name: c.name, expr: values[i], at: star.Pos}
	}
	source := newScope(columns)
	find := func(parts []sql.Ident) []int {
		var table sql.Ident
		name := parts[len(parts)-1]
		if len(parts) > 1 {
			table = parts[len(parts)-2]
		}
		found := source.find(table, name)
		if len(found) == 0 {
			s.fail(name, Unknown(fault.UnknownColumn, "column", name.Name, namesOf(columns)))
		}
		return found
	}
	for _, item := range star.Replace {
		outputs[find([]sql.Ident{item.Alias})[0]].expr = s.expr(item.Expr)
	}
	for _, item := range star.Rename {
		for _, i := range find(item.Expr.(*sql.Column).Parts) {
			outputs[i].name, outputs[i].aliased = item.Alias.Name, true
		}
	}
	for _, c := range star.Exclude {
		for _, i := range find(c.Parts) {
			outputs[i].expr = nil
		}
	}
	if star.Pattern != "" {
		pattern, err := regexp.Compile(star.Pattern)
		if err != nil {
			s.invalidf(star, "COLUMNS: %w", err)
		}
		outputs = slices.DeleteFunc(outputs, func(out output) bool { return !pattern.MatchString(out.name) })
	}
	return slices.DeleteFunc(outputs, func(out output) bool { return out.expr == nil })
}

// starSource gives the names and values of the columns of FROM, of a table, or of a struct.
func (s *block) starSource(star *sql.Star) (columns []namedColumn, values []*expr.Expr) {
	switch len(star.Qualifier) {
	case 0:
		if columns = s.scope.visible(); len(columns) == 0 {
			s.invalidf(star, "a star needs a FROM")
		}
	case 1:
		table := star.Qualifier[0]
		if columns = s.scope.ofTable(table); len(columns) == 0 && len(s.scope.find(sql.Ident{}, table)) == 0 {
			s.fail(star, Unknown(fault.UnknownColumn, "table", table.Name, s.scope.tables()))
		}
	}
	for i, c := range columns {
		columns[i].hidden, values = false, append(values, s.mention(star, c.column))
	}
	if len(columns) > 0 {
		return columns, values
	}
	record := s.column(&sql.Column{Pos: star.Pos, Parts: star.Qualifier})
	if record.Type.Kind != types.KindStruct {
		s.failf(star, fault.TypeMismatch, "only a table or a struct has a star, and this is %s", record.Type)
	}
	for _, out := range s.fields(star, record) {
		columns, values = append(columns, namedColumn{name: out.name}), append(values, out.expr)
	}
	return columns, values
}
