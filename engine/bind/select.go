package bind

import (
	"slices"
	"strconv"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

// selectQuery binds a SELECT with the ORDER BY and LIMIT of the query around it.
func (b *binder) selectQuery(sel *sql.Select, q *sql.Query, outer *block) Relation {
	node, columns := plan.OneRow(), newScope(nil)
	if sel.From != nil {
		node, columns = b.from(sel.From, outer)
	}
	s := b.newBlock(columns, outer)
	s.namedWindows = sel.Windows
	s.grouping.written = sel.GroupBy != nil
	s.grouping.hasSets = slices.ContainsFunc(sel.GroupBy, func(g sql.Grouping) bool { return g.Kind != sql.GroupKeys })

	// The select list comes first, because every other clause may use its aliases.
	s.afterGrouping = true
	for _, item := range sel.Items {
		s.selectItem(item)
		b.checkWidth(item.Expr, len(s.outputs))
	}
	if len(s.outputs) == 0 {
		b.invalidf(sel, "the select list has no columns")
	}
	s.afterGrouping = false
	node = s.filter(node, s.perRow(s.condition(sel.Where), "WHERE"))
	s.groupBy(sel)

	s.afterGrouping = true
	having := s.forbid(s.condition(sel.Having), byWindow|byUnnest, "HAVING")
	qualify := s.forbid(s.condition(sel.Qualify), byUnnest, "QUALIFY")
	if qualify != nil && len(s.derivedBy(byWindow)) == 0 {
		b.invalidf(sel.Qualify, "QUALIFY needs a window function, in itself or in the select list")
	}
	var distinctOn []*expr.Expr
	for _, e := range sel.DistinctOn {
		distinctOn = append(distinctOn, s.outputOrExpr(e, "DISTINCT ON"))
	}
	order := s.orderBy(q.OrderBy)

	if s.grouping.grouped || len(s.derivedBy(byAggregate)) > 0 {
		later := slices.Concat([]**expr.Expr{&having, &qualify}, pointersTo(distinctOn), pointersToKeys(order))
		for i := range s.outputs {
			later = append(later, &s.outputs[i].expr)
		}
		node = s.aggregate(sel, node, later)
	}
	node = s.filter(s.windows(s.filter(node, having)), qualify)
	return s.finish(s.unnests(node), sel, distinctOn, order, q)
}

// finish adds the steps for DISTINCT, ORDER BY, LIMIT and the select list.
func (s *block) finish(node plan.Node, sel *sql.Select, distinctOn []*expr.Expr, order []plan.SortKey, q *sql.Query) Relation {
	p := newProjection(node.Columns())
	names := make([]string, len(s.outputs))
	for i, out := range s.outputs {
		names[i] = out.name
		p.add(out.name, out.expr)
	}
	outputs := plan.Defined(p.definitions)
	for _, key := range slices.Concat(pointersToKeys(order), pointersTo(distinctOn)) {
		*key = expr.Ref(p.findOrAdd(*key))
	}
	for i := range order {
		order[i].Expr = s.comparable(q, order[i].Expr)
	}
	node = &plan.Project{Input: s.attach(node, plan.Exprs(p.definitions)...), Definitions: p.definitions}
	switch {
	case distinctOn != nil:
		node = firstRows(node, s.comparables(sel, distinctOn), order)
	case sel.Distinct && len(p.definitions) > len(outputs): // the order uses more than the result shows
		node = firstRows(node, s.comparables(sel, expr.Refs(outputs)), order)
	case sel.Distinct:
		node = s.distinct(sel, node)
		for _, key := range pointersToKeys(order) {
			*key = replaceColumns(*key, outputs, node.Columns())
		}
		outputs = node.Columns()
	}
	if order != nil {
		node = &plan.Sort{Input: node, Keys: order}
	}
	return Relation{plan.Keep(s.limit(node, q), outputs), names}
}

func replaceColumns(e *expr.Expr, from, to []*expr.Column) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if i := slices.Index(from, e.Column); i >= 0 {
			return expr.Ref(to[i])
		}
		return e
	})
}

// numberRows adds a last column that counts the rows of each partition from 1.
func numberRows(node plan.Node, partition []*expr.Expr, order []plan.SortKey) *plan.Window {
	call := plan.WindowCall{Function: "row_number", Frame: defaultFrame}
	call.Column = &expr.Column{Name: "row_number", Type: types.Int64}
	return &plan.Window{Input: node, Partition: partition, Order: order, Calls: []plan.WindowCall{call}}
}

// firstRows keeps the first row of each partition.
func firstRows(node plan.Node, partition []*expr.Expr, order []plan.SortKey) plan.Node {
	numbered := numberRows(node, partition, slices.Clone(order))
	return &plan.Filter{Input: numbered, Condition: expr.Test(expr.OpEq, expr.Ref(numbered.Calls[0].Column), bigint(1))}
}

func (s *block) orderBy(keys []sql.Order) (order []plan.SortKey) {
	for _, key := range keys {
		star, ok := key.Expr.(*sql.Star)
		switch {
		case !ok:
			order = append(order, sortKey(s.outputOrExpr(key.Expr, "ORDER BY"), key))
		case star.Columns || star.Qualifier != nil || star.Exclude != nil:
			for _, out := range s.expand(star) {
				order = append(order, sortKey(out.expr, key))
			}
		default:
			for _, out := range s.outputs {
				order = append(order, sortKey(out.expr, key))
			}
		}
	}
	return order
}

func sortKey(e *expr.Expr, key sql.Order) plan.SortKey {
	return plan.SortKey{Expr: e, Descending: key.Desc, NullsFirst: key.Nulls == sql.NullsFirst}
}

// sortKeys binds the order of a window or an aggregate, where a number is only a number.
func (s *block) sortKeys(keys []sql.Order) (order []plan.SortKey) {
	for _, key := range keys {
		order = append(order, sortKey(s.comparable(key.Expr, s.expr(key.Expr)), key))
	}
	return order
}

// outputOrExpr binds e, in which a bare name means a column of the result before one of FROM.
func (s *block) outputOrExpr(e sql.Expr, place string) *expr.Expr {
	if i := s.outputNamedBy(e, place); i >= 0 {
		return s.outputs[i].expr
	}
	return s.expr(e)
}

// outputNamedBy returns the place in the select list that e gives by number or name, or -1.
func (s *block) outputNamedBy(e sql.Expr, place string) int {
	switch e := e.(type) {
	case *sql.Column:
		if len(e.Parts) == 1 {
			return s.findOutput(e.Parts[0], false)
		}
	case *sql.Literal:
		if e.Kind == sql.String && place == "ORDER BY" {
			s.invalidf(e, "ORDER BY a string has no effect; a name is quoted with \"")
		}
		if n, err := strconv.Atoi(e.Text); err == nil && e.Kind == sql.Number {
			if n < 1 || n > len(s.outputs) {
				s.invalidf(e, "%s %d is out of range: the select list has columns 1 to %d", place, n, len(s.outputs))
			}
			return n - 1
		}
	}
	return -1
}

func pointersTo(exprs []*expr.Expr) []**expr.Expr {
	pointers := make([]**expr.Expr, len(exprs))
	for i := range exprs {
		pointers[i] = &exprs[i]
	}
	return pointers
}

func pointersToKeys(keys []plan.SortKey) []**expr.Expr {
	pointers := make([]**expr.Expr, len(keys))
	for i := range keys {
		pointers[i] = &keys[i].Expr
	}
	return pointers
}
