package bind

import (
	"math"
	"slices"
	"strconv"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// nested binds the expressions that make lists and structs, and that take them apart.
func (s *block) nested(e sql.Expr) *expr.Expr {
	switch e := e.(type) {
	case *sql.List:
		return s.call(e, "list_value", s.exprs(e.Items)...)
	case *sql.Struct:
		return s.writtenCall(&sql.Call{Pos: e.Pos, Name: "struct_pack", Named: e.Fields})
	case *sql.Row:
		names := make([]string, len(e.Items))
		for i := range names {
			names[i] = "v" + strconv.Itoa(i+1)
		}
		return s.pack(e, names, s.exprs(e.Items))
	case *sql.Field:
		return s.field(e.Name, s.expr(e.X))
	case *sql.Index:
		return s.index(e, s.expr(e.X), s.expr(e.Key))
	}
	slice := e.(*sql.Slice)
	args := []*expr.Expr{s.expr(slice.X), bigint(1), bigint(math.MaxInt32)}
	for i, bound := range []sql.Expr{slice.From, slice.To} {
		if bound != nil {
			args[i+1] = s.expr(bound)
		}
	}
	return s.call(e, "array_slice", args...)
}

func (b *binder) pack(at sql.Node, names []string, values []*expr.Expr) *expr.Expr {
	return b.callNamed(at, "struct_pack", values, names)
}

// field is a member of a struct, or the value of a key in a map.
func (b *binder) field(name sql.Ident, of *expr.Expr) *expr.Expr {
	if of.Type.Kind == types.KindMap {
		return b.index(name, of, text(name.Name))
	}
	if of.Type.Kind != types.KindStruct {
		b.failf(name, fault.TypeMismatch, "%s has no fields, so it has no %q", of.Type, name.Name)
	}
	names := fieldNames(of.Type.Fields())
	i := FindName(name, names)
	if i < 0 {
		b.fail(name, Unknown(fault.UnknownColumn, "field", name.Name, names))
	}
	return b.call(name, "struct_extract", of, text(names[i]))
}

func (b *binder) fields(at sql.Node, record *expr.Expr) (outputs []output) {
	for _, f := range record.Type.Fields() {
		value := b.call(at, "struct_extract", record, text(f.Name))
		outputs = append(outputs, output{name: f.Name, expr: value, at: at.Position()})
	}
	return outputs
}

func (b *binder) index(at sql.Node, of, key *expr.Expr) *expr.Expr {
	switch of.Type.Kind {
	case types.KindMap:
		return b.call(at, "map_extract_value", of, key)
	case types.KindStruct:
		v, fields := b.valueOf(at, key, "the key of a struct"), of.Type.Fields()
		if n := v.Int.Int64(); v.Type.IsInteger() && n >= 1 && n <= int64(len(fields)) {
			v.Text = fields[n-1].Name
		}
		return b.field(sql.Ident{Pos: at.Position(), Name: v.Text}, of)
	}
	return b.call(at, "list_extract", of, key)
}

// unnest stands for each element of a list in turn.
func (s *block) unnest(at sql.Node, list *expr.Expr) *expr.Expr {
	column := &expr.Column{Name: "unnest", Type: list.Type.Element()}
	return s.derive(&derived{kind: byUnnest, at: at.Position(), column: column, inputs: []**expr.Expr{&list}})
}

// unnestItem binds an unnest that is a whole item of the select list. There it can also spread a
// struct over columns, and go down through every level.
func (s *block) unnestItem(c *sql.Call, alias string) {
	s.checkArity(c, 1, 1)
	recursive := false
	for _, option := range c.Named {
		if !matches(option.Alias, "recursive") {
			s.unsupported(option.Alias, "the option "+option.Alias.Name+" of unnest")
		}
		recursive = s.constant(option.Expr, "an option").IsTrue()
	}
	item := output{name: alias, expr: s.expr(c.Args[0]), aliased: alias != "", at: c.Pos}
	if alias == "" {
		item.name = sql.Format(c)
	}
	if item.expr.Type.Kind != types.KindStruct {
		item.expr = s.unnest(c, s.asList(c.Args[0], item.expr))
		for recursive && item.expr.Type.Kind == types.KindList {
			item.expr = s.unnest(c, item.expr)
		}
		if !recursive || item.expr.Type.Kind != types.KindStruct {
			s.outputs = append(s.outputs, item)
			return
		}
	}
	s.spread(c, item.expr, recursive)
}

func (s *block) spread(at sql.Node, record *expr.Expr, recursive bool) {
	for _, field := range s.fields(at, s.reusable(at, record)) {
		if recursive && field.expr.Type.Kind == types.KindStruct {
			s.spread(at, field.expr, recursive)
		} else {
			s.outputs = append(s.outputs, field)
		}
	}
}

// unnests adds a step for each level of unnest. The lists of one level advance together.
func (s *block) unnests(node plan.Node) plan.Node {
	for waiting := s.derivedBy(byUnnest); len(waiting) > 0; {
		step := &plan.Unnest{}
		var level []*derived
		for _, d := range waiting {
			ready := true
			s.eachDerived(*d.inputs[0], func(below *derived) { ready = ready && !slices.Contains(waiting, below) })
			if ready {
				node, level = s.attachInputs(node, d), append(level, d)
				step.Lists = append(step.Lists, plan.Definition{Column: d.column, Expr: *d.inputs[0]})
			}
		}
		waiting = slices.DeleteFunc(waiting, func(d *derived) bool { return slices.Contains(level, d) })
		step.Input, node = node, step
	}
	return node
}
