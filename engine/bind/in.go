package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

func (s *block) in(e *sql.In) *expr.Expr {
	row, isRow := e.X.(*sql.Row)
	notRow := func(item sql.Expr) bool { _, ok := item.(*sql.Row); return !ok }
	if !isRow || len(e.List) == 0 || slices.ContainsFunc(e.List, notRow) {
		return s.among(e, s.expr(e.X), s.exprs(e.List))
	}
	values, tests := s.exprs(row.Items), make([]*expr.Expr, len(e.List))
	for i, item := range e.List {
		tests[i] = s.compareRows(item, sql.Eq, values, item.(*sql.Row))
	}
	return chain(true, tests)
}

// among tests whether x equals any of the items. Each is compared as = would compare it, and the
// constants that are compared with the same form of x make one set.
func (s *block) among(at sql.Node, x *expr.Expr, items []*expr.Expr) *expr.Expr {
	if len(items) == 0 {
		return s.typed(types.BoolOf(false))
	}
	x = s.reusable(at, x)
	var sets, others []*expr.Expr
	for _, item := range items {
		test := s.compare(at, sql.Eq, x, item)
		left, right := test.Args[0], test.Args[1]
		if right.Op != expr.OpConstant || !left.Type.Equal(right.Type) || left.Type.IsNested() {
			s.reusable(at, x)
			others = append(others, test)
			continue
		}
		i := slices.IndexFunc(sets, func(set *expr.Expr) bool { return expr.Equal(set.Args[0], left) })
		if i < 0 {
			i, sets = len(sets), append(sets, expr.Test(expr.OpIn, left))
		}
		sets[i].Set = append(sets[i].Set, right.Value)
	}
	return chain(true, append(sets, others...))
}

// member binds x IN y, where y is a list, a map or a string.
func (s *block) member(e *sql.Member) *expr.Expr {
	x, of := s.expr(e.X), s.expr(e.Of)
	if of.Op != expr.OpConstant || !of.Value.Valid || of.Type.Kind != types.KindList {
		return s.call(e, "contains", of, x)
	}
	items := slices.DeleteFunc(elements(of.Value), func(item *expr.Expr) bool { return !item.Value.Valid })
	return s.among(e, x, items)
}

// elements makes a literal of each element of a list.
func elements(list types.Value) []*expr.Expr {
	items := make([]*expr.Expr, len(list.Items))
	for i, item := range list.Items {
		items[i] = expr.Constant(item)
	}
	return items
}
