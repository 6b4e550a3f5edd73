package frame

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

// Filter keeps the rows for which Condition is true.
type Filter struct{ Condition Expr }

func (Filter) name() string { return "filter" }

func (s Filter) apply(l *lowering, r rows) (rows, error) {
	condition, err := l.bind(&r, s.Condition, bind.Predicate)
	if err == nil {
		r.node = &plan.Filter{Input: r.node, Condition: l.noted(condition)}
	}
	return r, err
}

// Derive computes a column, at the end or in place of the one with its name.
type Derive struct {
	Name  string
	Value Expr
}

func (Derive) name() string { return "derive" }

func (s Derive) apply(l *lowering, r rows) (rows, error) {
	value, err := l.bind(&r, s.Value, bind.Scalar)
	if err != nil {
		return r, err
	}
	column := r.compute(s.Name, l.noted(value))
	l.own(column)
	if i := slices.Index(r.names, s.Name); i >= 0 {
		r.columns = slices.Clone(r.columns)
		r.columns[i] = column
	} else {
		r.show(s.Name, column)
	}
	return r, checkUnique([]string{s.Name})
}

// Select keeps only Items.
type Select struct{ Items []Expr }

func (Select) name() string { return "select" }

func (s Select) apply(l *lowering, r rows) (rows, error) {
	names, columns := make([]string, len(s.Items)), make([]*expr.Column, len(s.Items))
	var computed []plan.Definition
	for i, item := range s.Items {
		names[i], columns[i] = r.nameOf(item), r.bareColumn(item)
		if columns[i] == nil || slices.Contains(columns[:i], columns[i]) {
			value, err := l.bind(&r, item, bind.Scalar)
			if err != nil {
				return r, err
			}
			columns[i] = &expr.Column{Name: names[i], Type: value.Type, Site: l.site()}
			computed = append(computed, plan.Definition{Column: columns[i], Expr: value})
		}
	}
	if computed != nil {
		r.node = &plan.Project{Input: r.node, Definitions: append(plan.Pass(r.carried()), computed...)}
	}
	r.names, r.columns = names, columns
	return r, checkUnique(names)
}

// bareColumn is the column that e spells exactly, or nil.
func (r rows) bareColumn(e Expr) *expr.Column {
	if c, ok := e.Node.(*sql.Column); ok && e.Params == nil {
		if i := slices.Index(r.names, dotted(c)); i >= 0 {
			return r.columns[i]
		}
	}
	return nil
}

// nameOf is e's name, in which a column keeps its own letter case.
func (r rows) nameOf(e Expr) string {
	if c, ok := e.Node.(*sql.Column); ok && e.Alias == "" {
		if i := bind.FindName(sql.Ident{Name: dotted(c)}, r.names); i >= 0 {
			return r.names[i]
		}
	}
	return e.name()
}

// Drop leaves columns out.
type Drop struct{ Names []string }

func (Drop) name() string { return "drop" }

func (s Drop) apply(_ *lowering, r rows) (rows, error) {
	r.names, r.columns = slices.Clone(r.names), slices.Clone(r.columns)
	for _, name := range s.Names {
		i, err := r.find(name)
		if err != nil {
			return r, err
		}
		r.names, r.columns = slices.Delete(r.names, i, i+1), slices.Delete(r.columns, i, i+1)
	}
	if len(r.names) == 0 {
		return r, invalid("no column would be left")
	}
	return r, nil
}

// Rename renames a column.
type Rename struct{ From, To string }

func (Rename) name() string { return "rename" }

func (s Rename) apply(_ *lowering, r rows) (rows, error) {
	i, err := r.find(s.From)
	if err != nil {
		return r, err
	}
	r.names = slices.Clone(r.names)
	r.names[i] = s.To
	return r, checkUnique(r.names)
}

// Sort orders rows, stably. If Top is not plan.NoLimit, it keeps only so many.
type Sort struct {
	Keys []Expr
	Top  int64
}

func (s Sort) name() string { return cmp.Or(when(s.Top == plan.NoLimit, "sort"), "top-k") }

func (s Sort) apply(l *lowering, r rows) (rows, error) {
	// Each key goes in front of the order so far, so the last is first to go.
	for _, key := range slices.Backward(s.Keys) {
		value, err := l.bind(&r, key, bind.Scalar)
		if err != nil {
			return r, err
		}
		r.order = append([]plan.SortKey{{Expr: l.noted(r.sortable(value)), Descending: key.Descending, NullsFirst: key.NullsFirst}}, r.order...)
	}
	if s.Top == plan.NoLimit {
		return r, nil
	}
	return Limit{Count: s.Top}.apply(l, r)
}

// sortable gives a column of r that orders as e does.
func (r *rows) sortable(e *expr.Expr) *expr.Expr {
	if e = bind.Comparable(e); e.Op != expr.OpColumn {
		return expr.Ref(r.compute("key", e))
	}
	return e
}

// Unordered waives the order of the rows so far.
type Unordered struct{}

func (Unordered) name() string { return "unordered" }

func (Unordered) apply(_ *lowering, r rows) (rows, error) {
	r.order, r.streamed = nil, false
	return r, nil
}

// Concat adds the rows of other frames, by column name.
type Concat struct{ Others []*Chain }

func (Concat) name() string { return "concat" }

func (s Concat) apply(l *lowering, r rows) (rows, error) {
	parts := []bind.Relation{r.relation()}
	for _, other := range s.Others {
		part, err := l.input(other)
		if err != nil {
			return r, err
		}
		r.streamed = r.isOrdered() || part.isOrdered()
		parts = append(parts, part.relation())
	}
	united, err := bind.UnionByName(parts)
	if err != nil {
		return r, err
	}
	l.own(united.Plan.Columns()...)
	return rows{node: united.Plan, names: united.Names, columns: united.Plan.Columns(), streamed: r.isOrdered()}, nil
}

// zeroForNull makes a total of no values 0, wherever a projection uses it.
func zeroForNull(p *plan.Project, calls ...plan.AggregateCall) {
	for _, c := range calls {
		if c.Call == nil || c.Call.Name != "sum" && c.Call.Name != "count_if" {
			continue
		}
		zero := expr.Constant(types.Value{Type: c.Column.Type, Valid: true})
		for i, d := range p.Definitions {
			p.Definitions[i].Expr = d.Expr.Rewrite(func(e *expr.Expr) *expr.Expr {
				if e.Column == c.Column {
					return &expr.Expr{Op: expr.OpCoalesce, Type: e.Type, Args: []*expr.Expr{e, zero}}
				}
				return e
			})
			if d.Column == c.Column {
				p.Definitions[i].Column = &expr.Column{Name: d.Column.Name, Type: d.Column.Type}
			}
		}
	}
}

// Limit keeps Count rows, or all if that is plan.NoLimit, after the first Offset.
type Limit struct{ Count, Offset int64 }

func (s Limit) name() string { return cmp.Or(when(s.Count == plan.NoLimit, "offset"), "limit") }

func (s Limit) apply(_ *lowering, in rows) (rows, error) {
	out := in.sorted()
	limit := &plan.Limit{Input: out.node, Count: s.Count, Offset: s.Offset}
	if skip, ok := out.node.(*plan.Limit); ok && skip.Count == plan.NoLimit && s.Offset == 0 { // one step, for top-k
		limit.Input, limit.Offset = skip.Input, skip.Offset
	}
	if limit.Count+limit.Offset < plan.NoLimit { // the sum overflows
		limit.Count = plan.NoLimit
	}
	out.node = limit
	return out, nil
}
