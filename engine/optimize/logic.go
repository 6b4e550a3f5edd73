package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/types"
)

// simplifyLogic builds a flat AND or OR of simple arguments.
func simplifyLogic(op expr.Op, args []*expr.Expr) *expr.Expr {
	neutral := op == expr.OpAnd
	flat := make([]*expr.Expr, 0, len(args))
	for _, arg := range args {
		switch {
		case arg.Op == op:
			flat = append(flat, arg.Args...)
		case !isConstant(arg) || !arg.Value.Valid:
			flat = append(flat, arg)
		case arg.Value.IsTrue() != neutral:
			return arg
		}
	}
	if op == expr.OpOr {
		flat = gatherSets(flat)
	}
	switch flat = withoutRepeats(flat); {
	case len(flat) == 0:
		return expr.Constant(types.BoolOf(neutral))
	case len(flat) == 1:
		return flat[0]
	case op == expr.OpOr:
		return factor(flat)
	}
	return expr.Test(op, flat...)
}

// members reads e as a test that a column is among constants.
func members(e *expr.Expr) (*expr.Column, []types.Value) {
	switch {
	case e.Op == expr.OpIn:
		return e.Args[0].Column, e.Set
	case e.Op == expr.OpEq && isEquality(e) && isConstant(e.Args[1]) && !e.Args[1].Type.IsNested():
		return e.Args[0].Column, []types.Value{e.Args[1].Value}
	}
	return nil, nil
}

// gatherSets turns the alternatives x = 1 and x = 2 into x IN (1, 2).
func gatherSets(alternatives []*expr.Expr) (out []*expr.Expr) {
	places, sets := map[*expr.Column]int{}, map[*expr.Column][]types.Value{}
	for _, e := range alternatives {
		column, values := members(e)
		if column == nil {
			out = append(out, e)
			continue
		}
		sets[column] = append(sets[column], values...)
		if i, seen := places[column]; seen {
			out[i] = in(e.Args[0], sets[column])
		} else {
			places[column], out = len(out), append(out, e)
		}
	}
	for column, i := range places {
		if out[i].Op == expr.OpIn {
			slices.SortFunc(sets[column], types.Compare)
			out[i] = simplifyIn(in(out[i].Args[0], slices.CompactFunc(sets[column], equalValues)))
		}
	}
	return out
}

func equalValues(a, b types.Value) bool { return types.Compare(a, b) == 0 }

func in(x *expr.Expr, set []types.Value) *expr.Expr {
	return &expr.Expr{Op: expr.OpIn, Type: types.Bool, Args: []*expr.Expr{x}, Set: set}
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), which frees join
// keys that every alternative repeats.
func factor(alternatives []*expr.Expr) *expr.Expr {
	first := expr.Conjuncts(alternatives[0])
	if len(first) > maxCompared {
		return or(alternatives...)
	}
	common, _ := partition(first, func(c *expr.Expr) bool {
		return every(alternatives[1:], func(other *expr.Expr) bool { return indexOf(expr.Conjuncts(other), c) >= 0 })
	})
	if common == nil {
		return or(alternatives...)
	}
	rests := mapped(alternatives, func(e *expr.Expr) *expr.Expr {
		_, rest := partition(expr.Conjuncts(e), func(c *expr.Expr) bool { return indexOf(common, c) >= 0 })
		return allOf(rest)
	})
	return simplifyLogic(expr.OpAnd, append(common, simplifyLogic(expr.OpOr, rests)))
}

// implied gives a condition on the given columns alone that is true wherever e
// is. At worst that is the constant true.
func implied(e *expr.Expr, columns columnSet) *expr.Expr {
	switch {
	case columns.covers(e):
		return e
	case e.Op == expr.OpAnd, e.Op == expr.OpOr:
		return simplifyLogic(e.Op, mapped(e.Args, func(arg *expr.Expr) *expr.Expr { return implied(arg, columns) }))
	}
	return always
}

// rejectsNulls reports whether the condition cannot be true when all the columns are NULL.
func rejectsNulls(condition *expr.Expr, columns columnSet) bool {
	rejects := func(e *expr.Expr) bool { return rejectsNulls(e, columns) }
	switch e := condition; {
	case e.Op == expr.OpAnd:
		return slices.ContainsFunc(e.Args, rejects)
	case e.Op == expr.OpOr:
		return every(e.Args, rejects)
	case e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull:
		return becomesNull(e.Args[0].Args[0], columns)
	}
	return becomesNull(condition, columns)
}

// becomesNull reports whether e is NULL when all the columns are.
func becomesNull(e *expr.Expr, columns columnSet) bool {
	becomes := func(e *expr.Expr) bool { return becomesNull(e, columns) }
	switch e.Op {
	case expr.OpColumn:
		return columns[e.Column]
	case expr.OpConstant:
		return !e.Value.Valid
	case expr.OpCoalesce, expr.OpAnd, expr.OpOr:
		return every(e.Args, becomes)
	case expr.OpCase:
		for i := 1; i < len(e.Args); i += 2 {
			if !becomes(e.Args[i]) {
				return false
			}
		}
		return becomes(e.Args[len(e.Args)-1])
	}
	return isStrict(e) && slices.ContainsFunc(e.Args, becomes)
}
