package bind

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/unwind"
)

// Matching gives the last column of input, for the rows where a condition holds. The condition,
// which may be nil, sees the other columns as those of table.
func Matching(where sql.Expr, table string, input Relation, env Env) (matching Relation, err error) {
	defer unwind.Catch(&err)
	columns, last, rows := input.Plan.Columns(), len(input.Names)-1, input.Plan
	if where != nil {
		visible := Relation{&plan.Values{Output: columns[:last]}, input.Names[:last]}
		s := newBinder(env).newBlock(scopeOf(visible, table), nil)
		condition := s.perRow(s.predicate(where), "WHERE")
		rows = &plan.Filter{Input: s.attach(rows, condition), Condition: condition}
	}
	p := newProjection(rows.Columns())
	p.add(input.Names[last], expr.Ref(columns[last]))
	return Relation{&plan.Project{Input: rows, Definitions: p.definitions}, input.Names[last:]}, nil
}
