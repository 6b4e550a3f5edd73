package bind

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// subquery binds EXISTS, or a query that stands for one value.
func (s *block) subquery(sub *sql.Subquery) *expr.Expr {
	right, correlated := s.correlatedQuery(sub.Query)
	join := plan.Join{Kind: plan.Single, Right: right}
	if sub.Exists {
		join.Kind, join.Mark = plan.Mark, &expr.Column{Name: "exists", Type: types.Bool}
		return s.apply(sub, &join, join.Mark, correlated)
	}
	columns := right.Columns()
	if len(columns) != 1 {
		s.invalidf(sub, "a subquery that stands for a value must have one column, not %d", len(columns))
	}
	return s.apply(sub, &join, columns[0], correlated)
}

// correlatedQuery binds a query inside an expression, and lists the columns of s that it uses.
func (s *block) correlatedQuery(q *sql.Query) (plan.Node, []*expr.Expr) {
	firstUse := len(s.uses)
	node := s.query(q, s).Plan
	return node, s.ownUses(firstUse)
}

// ownUses lists the mentions of this block's columns since the given one.
func (s *block) ownUses(first int) (refs []*expr.Expr) {
	for _, u := range s.uses[first:] {
		if u.owner == s {
			refs = append(refs, u.ref)
		}
	}
	return refs
}

// apply notes a join that gives column, and that lacks its left side so far.
func (s *block) apply(at sql.Node, join *plan.Join, column *expr.Column, correlated []*expr.Expr) *expr.Expr {
	d := &derived{kind: byStep, at: at.Position(), column: column, inputs: append(pointersTo(correlated), &join.Test)}
	if len(correlated) > 0 && s.afterGrouping && s.grouping.hasSets {
		d.needs = byAggregate // it uses the keys as the grouping sets give them
	}
	d.step = func(input plan.Node) plan.Node {
		join.Left = input
		return &plan.Apply{Join: *join}
	}
	return s.derive(d)
}

var opposites = map[sql.Operator]sql.Operator{sql.Eq: sql.Ne, sql.Ne: sql.Eq, sql.Lt: sql.Ge, sql.Ge: sql.Lt, sql.Gt: sql.Le, sql.Le: sql.Gt}

// quantified binds ANY and ALL. x < ALL s is NOT (x >= ANY s).
func (s *block) quantified(q *sql.Quantified) *expr.Expr {
	if q.All {
		return not(s.quantified(&sql.Quantified{Pos: q.Pos, Op: opposites[q.Op], X: q.X, Set: q.Set}))
	}
	operands := []sql.Expr{q.X}
	var right plan.Node
	var correlated []*expr.Expr
	if sub, ok := q.Set.(*sql.Subquery); ok && !sub.Exists {
		right, correlated = s.correlatedQuery(sub.Query)
		if row, ok := q.X.(*sql.Row); ok && len(right.Columns()) > 1 {
			operands = row.Items
		}
	} else {
		list := s.asList(q.Set, s.expr(q.Set))
		if list.Op == expr.OpConstant && (q.Op == sql.Eq || len(list.Value.Items) == 0) {
			return s.among(q, s.expr(q.X), elements(list.Value))
		}
		right, correlated = s.elementRows(q, list)
	}
	columns := right.Columns()
	if len(columns) != len(operands) {
		s.invalidf(q.Set, "this subquery has %d columns, but is compared with %d", len(columns), len(operands))
	}
	if len(operands) > 1 && q.Op != sql.Eq && q.Op != sql.Ne {
		s.unsupported(q, "ordering a row against a subquery")
	}
	tests := make([]*expr.Expr, len(operands))
	for i, operand := range operands {
		tests[i] = s.compare(q, q.Op, s.reusable(operand, s.expr(operand)), expr.Ref(columns[i]))
	}
	mark := &expr.Column{Name: "any", Type: types.Bool}
	return s.apply(q, &plan.Join{Kind: plan.Mark, Right: right, Mark: mark, Test: chain(q.Op == sql.Ne, tests)}, mark, correlated)
}

func (s *block) asList(e sql.Expr, list *expr.Expr) *expr.Expr {
	if list.Type == types.Null {
		return s.cast(e, list, types.List(types.Null))
	}
	if list.Type.Kind != types.KindList {
		s.failf(e, fault.TypeMismatch, "expected a list, but this is %s", list.Type)
	}
	return list
}

// elementRows makes a subquery that has a row for each element of a list.
func (s *block) elementRows(at sql.Node, list *expr.Expr) (plan.Node, []*expr.Expr) {
	// The list gets a column of its own, because grouping cannot rewrite a subquery's plan.
	named := s.once(at, list)
	element := &expr.Column{Name: "element", Type: list.Type.Element()}
	return &plan.Unnest{Input: plan.OneRow(), Lists: []plan.Definition{{Column: element, Expr: named}}}, []*expr.Expr{named}
}

// chain joins conditions by OR or by AND.
func chain(or bool, conditions []*expr.Expr) *expr.Expr {
	if !or {
		return expr.And(conditions...)
	}
	if len(conditions) == 1 {
		return conditions[0]
	}
	var flat []*expr.Expr
	for _, c := range conditions {
		if c.Op == expr.OpOr {
			flat = append(flat, c.Args...)
		} else {
			flat = append(flat, c)
		}
	}
	return expr.Test(expr.OpOr, flat...)
}
