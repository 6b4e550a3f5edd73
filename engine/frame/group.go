package frame

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
)

// Group gives a row for each group, in key order, or one row if it has no keys.
type Group struct {
	Keys, Aggregates []Expr
	KeepNullKeys     bool
}

func (s Group) name() string { return cmp.Or(when(len(s.Keys) == 0, "totals"), "group-by") }

func (s Group) apply(l *lowering, r rows) (rows, error) {
	var present []*expr.Expr
	for _, key := range s.Keys {
		value, err := l.bind(&r, key, bind.Scalar)
		if err != nil {
			return r, err
		}
		present = append(present, expr.Test(expr.OpNot, expr.Test(expr.OpIsNull, value)))
	}
	switch {
	case present == nil:
	case l.traces == nil && !s.KeepNullKeys:
		r.node = &plan.Filter{Input: r.node, Condition: expr.And(present...)}
	case l.traces != nil && mayBeNull(r.node, present):
		r.node = &plan.Filter{Input: r.node, Condition: l.traces[l.index].countNullKeys(expr.And(present...), s.KeepNullKeys)}
	}

	items := slices.Concat(s.Keys, s.Aggregates)
	view, input := r.view()
	bound, err := l.query(input, items, len(s.Keys))
	if err != nil {
		return r, err
	}
	top, grouping := bound.Plan.(*plan.Project), firstAbove[*plan.Aggregate](bound.Plan, view)
	if grouping == nil {
		return r, invalid("totals need an aggregate")
	}
	l.own(plan.Defined(grouping.Keys)...)
	zeroForNull(top, grouping.Calls...)
	if slices.ContainsFunc(grouping.Calls, seesOrder) {
		view.Input = r.sorted().node
	}
	out := rows{node: top, columns: top.Columns(), streamed: len(s.Keys) == 0}
	for i, item := range items {
		out.names = append(out.names, r.nameOf(item))
		if out.columns[i].Name = out.names[i]; i < len(s.Keys) {
			out.order = append(out.order, plan.SortKey{Expr: out.sortable(expr.Ref(out.columns[i]))})
		}
	}
	return out, checkUnique(out.names)
}

func seesOrder(c plan.AggregateCall) bool {
	return c.Call.Ordered || c.Call.Name == "arg_min" || c.Call.Name == "arg_max" || c.Call.Name == "mode"
}

// firstAbove finds the topmost step of a kind between n and the input that it was bound over.
func firstAbove[T plan.Node](n, input plan.Node) (found T) {
	for ; n != input; n = n.Inputs()[0] {
		if found, ok := n.(T); ok {
			return found
		}
	}
	return found
}

// Distinct keeps the first row of each combination of some columns, or of all.
type Distinct struct{ Names []string }

func (Distinct) name() string { return "distinct" }

func (s Distinct) apply(l *lowering, r rows) (rows, error) {
	isKey := slices.Repeat([]bool{len(s.Names) == 0}, len(r.columns))
	for _, name := range s.Names {
		i, err := r.find(name)
		if err != nil {
			return r, err
		}
		isKey[i] = true
	}
	r = r.sorted().numbered()
	grouping, out := &plan.Aggregate{Input: r.node}, rows{names: r.names}
	var err error
	call := func(name string, args ...*expr.Expr) *expr.Column {
		arguments := make([]function.Argument, len(args))
		for i, arg := range args {
			arguments[i].Type = arg.Type
		}
		resolved, resolveErr := aggregate.Resolve(name, arguments)
		column := &expr.Column{Name: args[0].Column.Name, Type: args[0].Type}
		grouping.Calls, err = append(grouping.Calls, plan.AggregateCall{Column: column, Call: resolved, Args: args}), cmp.Or(err, resolveErr)
		return column
	}
	for i, c := range r.columns {
		value := expr.Ref(c)
		key := bind.Comparable(value)
		column := &expr.Column{Name: c.Name, Type: key.Type}
		if isKey[i] {
			grouping.Keys = append(grouping.Keys, plan.Definition{Column: column, Expr: key})
		}
		if !isKey[i] || key != value {
			column = call("first", value)
		}
		out.columns = append(out.columns, column)
	}
	if r.isOrdered() {
		out.order = []plan.SortKey{ascending(call("min", r.order[0].Expr))}
	}
	l.own(grouping.Columns()...)
	out.node = grouping
	return out, err
}
