package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
)

// column binds a dotted name: to a column or an alias of this block, or else of one around it.
func (s *block) column(c *sql.Column) *expr.Expr {
	first := c.Parts[0]
	_, isParam := s.Params[first.Name]
	isParam = isParam && s.BareParams && len(c.Parts) == 1
	for owner := s; owner != nil; owner = owner.outer {
		e, fields := owner.resolve(c)
		if e == nil {
			continue
		}
		if isParam {
			s.invalidf(c, "%q is both a parameter and a column", first.Name)
		}
		if owner != s {
			e = owner.forSubquery(e)
		}
		for _, name := range fields {
			e = s.field(name, e)
		}
		return e
	}
	switch {
	case isParam:
		return s.param(&sql.Param{Pos: c.Pos, Name: first.Name})
	case len(c.Parts) == 1 && !first.Quoted && sql.IsNiladic(first.Name):
		return s.call(c, strings.ToLower(first.Name))
	}
	s.fail(c, s.unknownColumn(c))
	return nil
}

// resolve finds what the start of c names in this block, and returns the rest of c, which names
// fields. It returns nil if there is no such thing.
func (s *block) resolve(c *sql.Column) (*expr.Expr, []sql.Ident) {
	first := c.Parts[0]
	if len(c.Parts) > 1 {
		if column := s.findColumn(first, c.Parts[1]); column != nil {
			return s.mention(c, column), c.Parts[2:]
		}
		// Frames give a join's right columns names with a dot in them.
		if column := s.findColumn(sql.Ident{}, sql.Ident{Pos: c.Pos, Name: first.Name + "." + c.Parts[1].Name}); column != nil {
			return s.mention(c, column), c.Parts[2:]
		}
	}
	column := s.findColumn(sql.Ident{}, first)
	if column == nil || s.afterGrouping && s.grouping.hides(column) {
		if i := s.findOutput(first, true); i >= 0 {
			return s.useOutput(c, i), c.Parts[1:]
		}
	}
	if column != nil {
		return s.mention(c, column), c.Parts[1:]
	}
	if len(c.Parts) == 1 {
		return s.wholeRow(first), nil
	}
	return nil, nil
}

// findColumn returns the one column of FROM with the given name, or nil.
func (s *block) findColumn(table, name sql.Ident) *expr.Column {
	found := s.scope.find(table, name)
	if len(found) == 0 {
		return nil
	}
	if len(found) > 1 {
		spell := func(c namedColumn) string { return strings.TrimPrefix(c.table+"."+c.name, ".") }
		s.invalidf(name, "the column %q is ambiguous: it may be %s or %s", name.Name,
			spell(s.scope.columns[found[0]]), spell(s.scope.columns[found[1]]))
	}
	return s.scope.columns[found[0]].column
}

// findOutput returns the place in the select list of the column with the given name, or -1.
func (s *block) findOutput(name sql.Ident, aliasedOnly bool) int {
	found := s.outputIndex.find(name, len(s.outputs), func(i int) string { return s.outputs[i].name }, nil)
	for _, i := range slices.Backward(found) {
		if s.outputs[i].aliased {
			return i
		}
	}
	if aliasedOnly || len(found) == 0 {
		return -1
	}
	return found[0]
}

// mention is the value of a column of this block.
func (s *block) mention(at sql.Node, column *expr.Column) *expr.Expr {
	ref := expr.Ref(column)
	s.uses = append(s.uses, use{ref, at.Position(), s})
	return ref
}

// useOutput is the value of a column of the select list, for use in another expression.
func (s *block) useOutput(at sql.Node, i int) *expr.Expr {
	out := &s.outputs[i]
	out.expr = s.reusable(at, out.expr)
	for _, column := range expr.Columns(out.expr) {
		s.mention(at, column)
	}
	return out.expr
}

// wholeRow makes a struct of a table's columns. A table of one column stands for that column.
func (s *block) wholeRow(table sql.Ident) *expr.Expr {
	columns := s.scope.ofTable(table)
	values := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		values[i] = s.mention(table, c.column)
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return values[0]
	}
	return s.pack(table, namesOf(columns), values)
}

func (s *block) unknownColumn(c *sql.Column) error {
	first := c.Parts[0]
	var columns, tables []string
	for owner := s; owner != nil; owner = owner.outer {
		if own := owner.scope.ofTable(first); len(own) > 0 {
			return Unknown(fault.UnknownColumn, "column", c.Parts[1].Name, namesOf(own))
		}
		tables = append(tables, owner.scope.tables()...)
		columns = append(columns, namesOf(owner.scope.visible())...)
		for _, out := range owner.outputs {
			if out.aliased {
				columns = append(columns, out.name)
			}
		}
	}
	if len(c.Parts) == 1 {
		return Unknown(fault.UnknownColumn, "column", first.Name, columns)
	}
	if isDotted := func(name string) bool { return strings.Contains(name, ".") }; tables == nil || slices.ContainsFunc(columns, isDotted) {
		return Unknown(fault.UnknownColumn, "column", first.Name+"."+c.Parts[1].Name, columns)
	}
	return Unknown(fault.UnknownColumn, "table", first.Name, tables)
}

func (s *block) param(p *sql.Param) *expr.Expr {
	value, ok := s.Params[p.Name]
	if !ok {
		names := slices.Sorted(maps.Keys(s.Params))
		i := FindName(sql.Ident{Name: p.Name}, names)
		if i < 0 {
			s.fail(p, Unknown(fault.InvalidArgument, "parameter", p.Name, names))
		}
		value = s.Params[names[i]]
	}
	e := expr.Constant(value)
	if value.Type.IsInteger() { // or arithmetic would overflow for some values and not others
		s.computed[e] = true
	}
	return e
}
