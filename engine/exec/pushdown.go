package exec

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

func isTestable(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && !e.Type.IsNested() && e.Type != types.Interval && e.Type != types.Null
}

// asTest gives a condition as a test of one column, or nil if it is not one.
func asTest(e *expr.Expr) (*expr.Column, *predicate.Test) {
	switch {
	case isTestable(e):
		return e.Column, &predicate.Test{Low: types.BoolOf(true), High: types.BoolOf(true)}
	case e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull && isTestable(e.Args[0].Args[0]):
		return e.Args[0].Args[0].Column, &predicate.Test{}
	case len(e.Args) == 0 || !isTestable(e.Args[0]):
		return nil, nil
	}
	column := e.Args[0].Column
	switch e.Op {
	case expr.OpIsNull:
		return column, &predicate.Test{Nulls: true, NoValues: true}
	case expr.OpIn:
		return column, setTest(e.Set)
	case expr.OpEq, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe:
		if bound := e.Args[1]; bound.Op == expr.OpConstant && bound.Value.Valid && bound.Type.Equal(column.Type) {
			return column, rangeTest(e.Op, bound.Value)
		}
	}
	return nil, nil
}

func setTest(values []types.Value) *predicate.Test {
	set := slices.DeleteFunc(slices.Clone(values), func(v types.Value) bool { return !v.Valid })
	if len(set) == 0 {
		return &predicate.Test{NoValues: true}
	}
	slices.SortFunc(set, types.Compare)
	set = slices.CompactFunc(set, func(a, b types.Value) bool { return types.Compare(a, b) == 0 })
	return &predicate.Test{Low: set[0], High: set[len(set)-1], Set: set}
}

func rangeTest(op expr.Op, bound types.Value) *predicate.Test {
	test := &predicate.Test{LowOpen: op == expr.OpGt, HighOpen: op == expr.OpLt}
	if op != expr.OpLt && op != expr.OpLe {
		test.Low = bound
	}
	if op != expr.OpGt && op != expr.OpGe {
		test.High = bound
	}
	return test
}

// addTest adds a test, or makes one range of it and the other end's.
func addTest(tests []scan.Test, column int, test *predicate.Test) []scan.Test {
	for _, other := range tests {
		switch have := other.Test; {
		case other.Column != column || have.Low.Valid == have.High.Valid:
		case !have.Low.Valid && test.Low.Valid && !test.High.Valid:
			have.Low, have.LowOpen = test.Low, test.LowOpen
			return tests
		case !have.High.Valid && test.High.Valid && !test.Low.Valid:
			have.High, have.HighOpen = test.High, test.HighOpen
			return tests
		}
	}
	return append(tests, scan.Test{Column: column, Test: test})
}

// restrict tells the scans beneath n that rows whose e fails live are of no use
// to the caller, who will reject any that still arrive. It comes before n runs,
// and reports whether any scan listens.
func (q *query) restrict(n plan.Node, e *expr.Expr, live *predicate.Live) bool {
	heard := q.restrictInputs(n, e, live)
	if heard && q.Profile != nil {
		q.Profile.thinned.Store(n, true)
	}
	return heard
}

func (q *query) restrictInputs(n plan.Node, e *expr.Expr, live *predicate.Live) bool {
	for e.Op == expr.OpCast && e.Type.IsInteger() && e.Args[0].Type.IsInteger() && !mayNotFit(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	if q.Settings.NoPruning || !isTestable(e) || needsWholeGroups(n) {
		return false
	}
	definedAs := func(input plan.Node, definitions []plan.Definition) bool {
		i := slices.IndexFunc(definitions, func(d plan.Definition) bool { return d.Column == e.Column })
		return i >= 0 && q.restrict(input, definitions[i].Expr, live)
	}
	switch n := n.(type) {
	case *plan.Scan:
		q.live[n] = append(q.live[n], scan.Live{Column: n.Source[e.Column], Test: live})
		return true
	case *plan.Filter:
		return q.restrict(n.Input, e, live)
	case *plan.Sort:
		return n.Top == 0 && q.restrict(n.Input, e, live)
	case *plan.Project:
		return definedAs(n.Input, n.Definitions)
	case *plan.Aggregate:
		return definedAs(n.Input, n.Keys)
	case *plan.Window:
		return slices.ContainsFunc(n.Partition, func(key *expr.Expr) bool { return expr.Equal(key, e) }) && q.restrict(n.Input, e, live)
	case *plan.Union:
		heard, i := false, slices.Index(n.Output, e.Column)
		for _, branch := range n.Branches {
			heard = q.restrict(branch, expr.Ref(branch.Columns()[i]), live) || heard
		}
		return heard
	case *plan.Join:
		return q.restrictJoin(n, e, live)
	}
	return false
}

// needsWholeGroups reports whether n could fail on a total of part of a group, as
// by dividing by it. A scan applies a live test to only some rows.
func needsWholeGroups(n plan.Node) bool {
	fails := false
	for _, e := range plan.Expressions(n) {
		e.Walk(func(e *expr.Expr) bool {
			fails = fails || e.Op == expr.OpCall && e.Call.Fallible && !slices.Contains([]string{"+", "-", "*"}, e.Call.Name)
			return !fails
		})
	}
	return fails && slices.ContainsFunc(n.Inputs(), hasTotals)
}

func hasTotals(n plan.Node) bool {
	switch n.(type) {
	case *plan.Aggregate, *plan.Window:
		return true
	}
	return slices.ContainsFunc(n.Inputs(), hasTotals)
}

func mayNotFit(from, to types.Type) bool {
	fromLo, fromHi := from.Limits()
	toLo, toHi := to.Limits()
	return fromLo.Less(toLo) || toHi.Less(fromHi)
}

// restrictJoin restricts the side that has the column, and the other side too
// if the column is a key. Removing rows must not leave the other side's rows
// unmatched, where those would show.
func (q *query) restrictJoin(n *plan.Join, e *expr.Expr, live *predicate.Live) (heard bool) {
	own, other, onLeft := n.Left, n.Right, slices.Contains(n.Left.Columns(), e.Column)
	switch {
	case onLeft && n.Kind.KeepsRight(), !onLeft && (n.Kind.KeepsLeft() || n.AsOf != nil):
		return false
	case !onLeft:
		own, other = other, own
	}
	for _, k := range n.Keys {
		if !onLeft {
			k.Left, k.Right = k.Right, k.Left
		}
		if expr.Equal(k.Left, e) {
			heard = q.restrict(other, k.Right, live) || heard
		}
	}
	return q.restrict(own, e, live) || heard
}
