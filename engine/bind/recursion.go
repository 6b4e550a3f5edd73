package bind

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
)

// recursion is a CTE whose last branch is being bound, and may read the rows before it.
type recursion struct {
	loop *plan.Loop
	seed Relation
	read bool
}

// mayRecur gives the union that a definition is, if it has the form of a recursive CTE.
func mayRecur(c sql.CTE) (*sql.SetOp, bool) {
	q := c.Query
	op, ok := q.Body.(*sql.SetOp)
	return op, ok && c.Recursive && op.Op == sql.Union && !op.ByName && q.OrderBy == nil && q.Limit == nil && q.Offset == nil
}

func (r *recursion) columns() []*expr.Column {
	columns := make([]*expr.Column, len(r.seed.Names))
	for i, c := range r.seed.Plan.Columns() {
		columns[i] = &expr.Column{Name: r.seed.Names[i], Type: c.Type}
	}
	return columns
}

func (r *recursion) lastRound() Relation {
	r.read = true
	return Relation{&plan.Earlier{Loop: r.loop, Output: r.columns()}, r.seed.Names}
}

// recursiveQuery binds the union of a CTE. Its columns have the types of the branches before the
// last, if that reads the CTE.
func (b *binder) recursiveQuery(c *cte, op *sql.SetOp) Relation {
	defer b.declare(c.Query.With, c.outer)()
	last, first, firstUse := op.Inputs[len(op.Inputs)-1], op.Inputs[0], len(b.uses)
	if len(op.Inputs) > 2 {
		first = &sql.SetOp{Pos: op.Pos, Op: op.Op, All: op.All, Inputs: op.Inputs[:len(op.Inputs)-1]}
	}
	lastOuter := b.blocks
	r := &recursion{loop: &plan.Loop{Name: c.Name.Name, Distinct: !op.All}, seed: b.renamed(b.body(first, c.outer), c.Alias)}
	c.recursion = r
	step := b.body(last, c.outer)
	c.recursion = nil
	pair := &sql.SetOp{Pos: op.Pos, Op: op.Op, All: op.All, Inputs: []sql.Body{first, last}}
	if !r.read {
		return b.combine(pair, []Relation{r.seed, step})
	}
	if b.usesOuter(firstUse, lastOuter) {
		b.unsupported(c.Name, "a recursive CTE that uses the columns of an outer query")
	}
	_, values := b.align(pair, []Relation{r.seed, step})
	n := &plan.Recursion{Loop: r.loop, Seed: r.seed.Plan, Output: r.columns()}
	typed := &plan.Project{Input: step.Plan}
	for i, column := range n.Output {
		typed.Definitions = append(typed.Definitions, define(column.Name, b.cast(last, values[1][i], column.Type)))
	}
	if n.Step = typed; !op.All {
		n.Seed = b.distinct(op, n.Seed)
		n.Step = b.intersectOrExcept(&sql.SetOp{Pos: op.Pos, Op: sql.Except}, typed, &plan.Earlier{Loop: r.loop, All: true, Output: r.columns()})
	}
	n.First, n.Next = expr.Refs(n.Seed.Columns()), expr.Refs(n.Step.Columns())
	return Relation{n, r.seed.Names}
}
