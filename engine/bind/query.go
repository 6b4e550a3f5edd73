package bind

import (
	"fmt"
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// query binds q, which may use the columns of outer and of the blocks around that.
func (b *binder) query(q *sql.Query, outer *block) Relation {
	b.descend(q)
	defer b.ascend()
	defer b.declare(q.With, outer)()
	if body, ok := q.Body.(*sql.Select); ok {
		return b.selectQuery(body, q, outer)
	}
	r := b.body(q.Body, outer)
	if q.OrderBy == nil {
		return Relation{b.limit(r.Plan, q), r.Names}
	}
	s := b.newBlock(scopeOf(r, ""), outer)
	for _, c := range s.scope.columns {
		s.outputs = append(s.outputs, output{name: c.name, expr: expr.Ref(c.column)})
	}
	order := s.orderBy(s.withOrdinals(q.OrderBy, q.Body))
	for _, key := range order {
		s.perRow(key.Expr, "this ORDER BY")
	}
	return s.finish(r.Plan, &sql.Select{}, nil, order, q)
}

func (b *binder) body(body sql.Body, outer *block) Relation {
	switch body := body.(type) {
	case *sql.Select:
		return b.query(&sql.Query{Pos: body.Pos, Body: body}, outer)
	case *sql.Values:
		return b.values(body, outer)
	case *sql.SetOp:
		return b.setOp(body, outer)
	}
	return b.query(body.(*sql.Query), outer)
}

func (b *binder) limit(node plan.Node, q *sql.Query) plan.Node {
	limit := &plan.Limit{Input: node, Count: b.rowCount(q.Limit, "LIMIT", plan.NoLimit), Offset: b.rowCount(q.Offset, "OFFSET", 0)}
	if limit.Count > math.MaxInt64-limit.Offset { // later steps add the two
		limit.Count = plan.NoLimit
	}
	if limit.Count == plan.NoLimit && limit.Offset == 0 {
		return node
	}
	return limit
}

// rowCount is the value of a constant that counts rows, or absent if it is nil or NULL.
func (b *binder) rowCount(e sql.Expr, place string, absent int64) int64 {
	if e == nil {
		return absent
	}
	n := b.constant(&sql.Cast{Pos: e.Position(), X: e, Type: &sql.Type{Name: "bigint"}}, place)
	if !n.Valid {
		return absent
	}
	if n.Int.Sign() < 0 {
		b.invalidf(e, "%s cannot be negative", place)
	}
	return n.Int.Int64()
}

// values binds VALUES. Each column takes the type that all its rows fit.
func (b *binder) values(v *sql.Values, outer *block) Relation {
	s := b.newBlock(newScope(nil), outer)
	firstUse := len(b.uses)
	node := &plan.Values{Rows: make([][]*expr.Expr, len(v.Rows))}
	width := len(v.Rows[0])
	for i, row := range v.Rows {
		if len(row) != width {
			b.invalidf(row[0], "this row of VALUES has %d values, but the first has %d", len(row), width)
		}
		node.Rows[i] = s.exprs(row)
	}
	names := make([]string, width)
	cells := make([]*expr.Expr, len(v.Rows))
	for j := range names {
		for i, row := range node.Rows {
			cells[i] = s.perRow(row[j], "VALUES")
		}
		names[j] = fmt.Sprint("col", j)
		t := s.commonType(v.Rows[0][j], "a column of VALUES", cells)
		node.Output = append(node.Output, &expr.Column{Name: names[j], Type: t})
		for i, row := range node.Rows {
			row[j] = s.cast(v.Rows[i][j], row[j], t)
		}
	}
	if len(b.uses) == firstUse && s.derived == nil {
		return Relation{node, names}
	}
	// A Values step uses no column, so rows with outer columns or subqueries are a step each.
	union := &plan.Union{Output: node.Output}
	for _, row := range node.Rows {
		project := &plan.Project{Input: s.attach(plan.OneRow(), row...)}
		for j, cell := range row {
			project.Definitions = append(project.Definitions, define(names[j], cell))
		}
		union.Branches = append(union.Branches, project)
	}
	return Relation{union, names}
}

func (b *binder) checkWidth(at sql.Node, columns int) {
	// A join of two of the widest tables is still allowed.
	if limit := 2 * types.MaxColumns; columns > limit {
		b.failf(at, fault.OverLimit, "a query can have at most %d columns", limit)
	}
}
