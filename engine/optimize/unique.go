package optimize

import (
	"maps"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// uniqueOn reports whether it is certain that no two rows of n agree on all the keys.
func uniqueOn(n plan.Node, keys []*expr.Expr) bool {
	known := columnSet{}
	for _, key := range keys {
		if key.Op == expr.OpColumn {
			known[key.Column] = true
		}
	}
	for {
		before := len(known)
		if known.fixRow(n) {
			return true
		}
		if len(known) == before {
			return false
		}
	}
}

// matchesOnce reports whether it is certain that no left row matches two right rows.
func matchesOnce(n *plan.Join) bool {
	var keys []*expr.Expr
	s := sidesOf(n)
	for _, c := range expr.Conjuncts(n.Condition) {
		if key, ok := s.key(c); ok {
			keys = append(keys, key.Right)
		}
	}
	return atMostOneRow(n.Right) || uniqueOn(n.Right, keys)
}

// fixRow reports whether the values of the known columns fix one row of node.
// It adds to them some of the columns that they fix.
func (known columnSet) fixRow(node plan.Node) (fixed bool) {
	switch n := node.(type) {
	case *plan.Scan:
		for c, place := range n.Source {
			fixed = fixed || known[c] && n.Table.Stats(place).Unique
		}
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window:
		fixed = known.fixRow(n.Inputs()[0])
	case *plan.Project:
		fixed = known.fixThrough(n.Definitions, n.Input)
	case *plan.Aggregate:
		known.fixThrough(n.Keys, n.Input)
		fixed = every(plan.Defined(n.Keys), known.has)
	case *plan.Join:
		fixed = known.fixPair(normalJoin(*n))
	}
	if fixed {
		maps.Copy(known, setOf(node.Columns()))
	}
	return fixed
}

func (known columnSet) fixThrough(definitions []plan.Definition, input plan.Node) bool {
	for _, d := range definitions {
		if known[d.Column] && d.Expr.Op == expr.OpColumn {
			known[d.Expr.Column] = true
		}
	}
	fixed := known.fixRow(input)
	for _, d := range definitions {
		if known[d.Expr.Column] {
			known[d.Column] = true
		}
	}
	return fixed
}

func (known columnSet) fixPair(n *plan.Join) bool {
	switch n.Kind {
	case plan.Inner:
		known.followEqualities(n.Condition)
		left, right := known.fixRow(n.Left), known.fixRow(n.Right)
		return left && right
	case plan.Left:
		if !known.fixRow(n.Left) {
			return false
		}
		// The equalities hold only where there is a match.
		matched := setOf(n.Left.Columns())
		matched.followEqualities(n.Condition)
		return matched.fixRow(n.Right)
	case plan.Semi, plan.Anti, plan.Single, plan.Mark:
		return known.fixRow(n.Left)
	}
	return false
}

func (known columnSet) followEqualities(condition *expr.Expr) {
	for _, c := range expr.Conjuncts(condition) {
		if !isEquality(c) {
			continue
		}
		if a, b := c.Args[0].Column, c.Args[1].Column; a != nil && b != nil && (known[a] || known[b]) {
			known[a], known[b] = true, true
		}
	}
}

// withoutGrouping gives a projection in place of an aggregate whose every group
// is one row, or else nil.
func withoutGrouping(n *plan.Aggregate) plan.Node {
	if len(n.Keys) == 0 || !every(n.Calls, decomposes) || !uniqueOn(n.Input, plan.Exprs(n.Keys)) {
		return nil
	}
	definitions := append([]plan.Definition{}, n.Keys...)
	for _, c := range n.Calls {
		counted := c.Filter
		var value *expr.Expr
		if countsRows(c) {
			counted = allOf(append(expr.Conjuncts(counted), mapped(c.Args, func(arg *expr.Expr) *expr.Expr { return not(isNull(arg)) })...))
			value = &expr.Expr{Op: expr.OpCase, Type: types.Int64, Args: []*expr.Expr{counted, bigint(1), bigint(0)}}
		} else if value = expr.Cast(c.Args[0], c.Column.Type); counted != nil {
			value = expr.When(counted, value)
		}
		definitions = append(definitions, plan.Definition{Column: c.Column, Expr: simplify(value)})
	}
	return project(n.Input, definitions)
}
