package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
)

// Walk visits n and then the steps beneath it. It does not enter common plans.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(input, visit)
	}
}

// Commons lists the common plans that root reads, directly or not, each after
// those that it reads itself.
func Commons(root Node) []*Common {
	var commons []*Common
	seen := map[*Common]bool{}
	var visit func(Node)
	visit = func(n Node) {
		if shared, ok := n.(*Shared); ok && !seen[shared.Common] {
			seen[shared.Common] = true
			Walk(shared.Common.Plan, visit)
			commons = append(commons, shared.Common)
		}
	}
	Walk(root, visit)
	return commons
}

// MapInputs gives n over what change makes of each of its inputs. That is n
// itself if none changes.
func MapInputs(n Node, change func(Node) Node) Node {
	before := n.Inputs()
	inputs := mapSlice(before, change)
	if slices.Equal(before, inputs) {
		return n
	}
	return WithInputs(n, inputs...)
}

// WithInputs gives a copy of n over other inputs.
func WithInputs(n Node, inputs ...Node) Node {
	switch n := n.(type) {
	case *Filter:
		return edit(n, func(n *Filter) { n.Input = inputs[0] })
	case *Project:
		return edit(n, func(n *Project) { n.Input = inputs[0] })
	case *Sort:
		return edit(n, func(n *Sort) { n.Input = inputs[0] })
	case *Limit:
		return edit(n, func(n *Limit) { n.Input = inputs[0] })
	case *Unnest:
		return edit(n, func(n *Unnest) { n.Input = inputs[0] })
	case *Aggregate:
		return edit(n, func(n *Aggregate) { n.Input = inputs[0] })
	case *Window:
		return edit(n, func(n *Window) { n.Input = inputs[0] })
	case *Ordinal:
		return &Ordinal{inputs[0], n.Column}
	case *Check:
		return edit(n, func(n *Check) { n.Input = inputs[0] })
	case *Union:
		return &Union{Branches: inputs, Output: n.Output}
	case *Recursion:
		return edit(n, func(n *Recursion) { n.Seed, n.Step = inputs[0], inputs[1] })
	case *Join:
		return edit(n, func(n *Join) { n.Left, n.Right = inputs[0], inputs[1] })
	case *Apply:
		return edit(n, func(n *Apply) { n.Left, n.Right = inputs[0], inputs[1] })
	}
	return n
}

// Expressions lists the expressions of the step n alone.
func Expressions(n Node) (all []*expr.Expr) {
	MapExprs(n, func(e *expr.Expr) *expr.Expr {
		all = append(all, e)
		return e
	})
	return all
}

// MapExprs gives a copy of the step n with what change makes of each of its
// expressions. change never sees nil.
func MapExprs(n Node, change func(*expr.Expr) *expr.Expr) Node {
	return mapper{change, func(c *expr.Column) *expr.Column { return c }}.step(n)
}

// MapColumns gives a copy of the step n with what change makes of each column
// that it defines or uses.
func MapColumns(n Node, change func(*expr.Column) *expr.Column) Node {
	rename := func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn {
			return expr.Ref(change(e.Column))
		}
		return e
	}
	n = mapper{func(e *expr.Expr) *expr.Expr { return e.Rewrite(rename) }, change}.step(n)
	if scan, ok := n.(*Scan); ok {
		source := make(map[*expr.Column]int, len(scan.Source))
		for c, place := range scan.Source {
			source[change(c)] = place
		}
		scan.Source = source
	}
	return n
}

// mapper copies steps.
type mapper struct {
	changeExpr   func(*expr.Expr) *expr.Expr
	changeColumn func(*expr.Column) *expr.Column
}

func (m mapper) step(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return edit(n, func(n *Scan) { n.Output, n.Filter = m.columns(n.Output), m.expr(n.Filter) })
	case *Values:
		return &Values{Output: m.columns(n.Output), Rows: mapSlice(n.Rows, m.exprs)}
	case *Filter:
		return edit(n, func(n *Filter) { n.Condition = m.expr(n.Condition) })
	case *Project:
		return edit(n, func(n *Project) { n.Definitions = mapSlice(n.Definitions, m.definition) })
	case *Sort:
		return edit(n, func(n *Sort) { n.Keys = mapSlice(n.Keys, m.sortKey) })
	case *Union:
		return edit(n, func(n *Union) { n.Output = m.columns(n.Output) })
	case *Recursion:
		return edit(n, func(n *Recursion) { n.First, n.Next, n.Output = m.exprs(n.First), m.exprs(n.Next), m.columns(n.Output) })
	case *Earlier:
		return edit(n, func(n *Earlier) { n.Output = m.columns(n.Output) })
	case *Unnest:
		return edit(n, func(n *Unnest) { n.Lists = mapSlice(n.Lists, m.definition) })
	case *Shared:
		return edit(n, func(n *Shared) { n.Output = m.columns(n.Output) })
	case *Aggregate:
		return edit(n, func(n *Aggregate) {
			n.Keys, n.Calls, n.SetIndex = mapSlice(n.Keys, m.definition), mapSlice(n.Calls, m.call), m.column(n.SetIndex)
		})
	case *Window:
		return edit(n, func(n *Window) {
			n.Partition, n.Order, n.Calls = m.exprs(n.Partition), mapSlice(n.Order, m.sortKey), mapSlice(n.Calls, m.windowCall)
		})
	case *Ordinal:
		return &Ordinal{n.Input, m.column(n.Column)}
	case *Check:
		return edit(n, func(n *Check) { n.Ascending = m.exprs(n.Ascending) })
	case *Join:
		return edit(n, m.join)
	case *Apply:
		return edit(n, func(n *Apply) { m.join(&n.Join) })
	}
	return n
}

func (m mapper) join(n *Join) {
	n.Keys = mapSlice(n.Keys, func(k JoinKey) JoinKey { return JoinKey{m.expr(k.Left), m.expr(k.Right), k.NullsMatch} })
	n.Condition, n.Test, n.AsOf = m.expr(n.Condition), m.expr(n.Test), m.expr(n.AsOf)
	n.Mark, n.Output = m.column(n.Mark), m.columns(n.Output)
}

func (m mapper) expr(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return m.changeExpr(e)
}

func (m mapper) column(c *expr.Column) *expr.Column {
	if c == nil {
		return nil
	}
	return m.changeColumn(c)
}

func (m mapper) exprs(list []*expr.Expr) []*expr.Expr       { return mapSlice(list, m.expr) }
func (m mapper) columns(list []*expr.Column) []*expr.Column { return mapSlice(list, m.column) }

func (m mapper) definition(d Definition) Definition {
	return Definition{m.column(d.Column), m.expr(d.Expr)}
}

func (m mapper) sortKey(k SortKey) SortKey {
	k.Expr = m.expr(k.Expr)
	return k
}

func (m mapper) call(c AggregateCall) AggregateCall {
	c.Column, c.Args, c.Filter, c.Order = m.column(c.Column), m.exprs(c.Args), m.expr(c.Filter), mapSlice(c.Order, m.sortKey)
	return c
}

func (m mapper) windowCall(c WindowCall) WindowCall {
	c.AggregateCall = m.call(c.AggregateCall)
	c.Frame.Start.Offset, c.Frame.End.Offset = m.expr(c.Frame.Start.Offset), m.expr(c.Frame.End.Offset)
	return c
}

// edit changes a copy of a step.
func edit[T any](n *T, change func(*T)) *T {
	clone := *n
	change(&clone)
	return &clone
}

// mapSlice keeps a nil list nil.
func mapSlice[T any](list []T, change func(T) T) []T {
	out := slices.Clone(list)
	for i := range out {
		out[i] = change(out[i])
	}
	return out
}
