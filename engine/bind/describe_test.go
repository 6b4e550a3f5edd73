package bind

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// describe gives the steps of a plan on one line, innermost first. It fails the test if a step
// uses a column that is neither among its inputs' nor in outer.
func describe(t *testing.T, node plan.Node, outer []*expr.Column) string {
	var inputs []string
	visible := outer
	for _, input := range node.Inputs() {
		if _, isApply := node.(*plan.Apply); isApply {
			outer = visible
		}
		inputs = append(inputs, describe(t, input, outer))
		visible = slices.Concat(visible, input.Columns())
	}
	if columns := node.Columns(); len(columnSet(columns)) != len(columns) {
		t.Errorf("%T repeats a column", node)
	}
	name, exprs := step(node)
	for _, c := range expr.Columns(exprs...) {
		if !slices.Contains(visible, c) {
			t.Errorf("%s uses %s, which is out of its reach", name, c.Name)
		}
	}
	if shared, ok := node.(*plan.Shared); ok {
		inputs = []string{describe(t, shared.Common.Plan, nil)}
	}
	if shown := showAll(exprs); shown != "" {
		name += "(" + shown + ")"
	}
	if len(inputs) > 1 {
		return "{" + strings.Join(inputs, " ; ") + "} " + name
	}
	return strings.Join(append(inputs, name), " | ")
}

var kindNames = [...]string{plan.Inner: "inner", plan.Left: "left", plan.Right: "right", plan.Full: "full",
	plan.Semi: "semi", plan.Anti: "anti", plan.Single: "single", plan.Mark: "mark"}

func step(node plan.Node) (name string, exprs []*expr.Expr) {
	addKeys := func(keys []plan.SortKey) {
		for _, key := range keys {
			exprs = append(exprs, key.Expr)
		}
	}
	addCall := func(call plan.AggregateCall) {
		name, exprs = name+" "+call.Column.Name, append(append(exprs, call.Args...), call.Filter)
		addKeys(call.Order)
	}
	switch n := node.(type) {
	case *plan.Scan:
		return n.Name, nil
	case *plan.Values:
		return "values", slices.Concat(n.Rows...)
	case *plan.Filter:
		return "filter", []*expr.Expr{n.Condition}
	case *plan.Project:
		return "project", plan.Exprs(n.Definitions)
	case *plan.Unnest:
		return "unnest", plan.Exprs(n.Lists)
	case *plan.Limit:
		return fmt.Sprintf("limit %d offset %d", n.Count, n.Offset), nil
	case *plan.Union:
		return "union", nil
	case *plan.Shared:
		return "shared", nil
	case *plan.Sort:
		name = "sort"
		addKeys(n.Keys)
	case *plan.Aggregate:
		if name, exprs = "group", plan.Exprs(n.Keys); n.Sets != nil {
			name += fmt.Sprint(n.Sets)
		}
		for _, call := range n.Calls {
			addCall(call)
		}
	case *plan.Window:
		name, exprs = "window", slices.Clone(n.Partition)
		addKeys(n.Order)
		for _, call := range n.Calls {
			addCall(call.AggregateCall)
			exprs = append(exprs, call.Frame.Start.Offset, call.Frame.End.Offset)
		}
	case *plan.Apply:
		name, exprs = step(&n.Join)
		name = "apply " + name
	case *plan.Join:
		for _, key := range n.Keys {
			exprs = append(exprs, key.Left, key.Right)
		}
		return kindNames[n.Kind], append(exprs, n.Condition, n.Test, n.AsOf)
	}
	return name, exprs
}

var opNames = [...]string{expr.OpEq: "=", expr.OpNe: "!=", expr.OpLt: "<", expr.OpLe: "<=", expr.OpGt: ">", expr.OpGe: ">=",
	expr.OpSame: "same", expr.OpIsNull: "isnull", expr.OpIn: "in", expr.OpNot: "not", expr.OpAnd: "and", expr.OpOr: "or",
	expr.OpCase: "case", expr.OpCoalesce: "coalesce", expr.OpTryCast: "try"}

func showAll(exprs []*expr.Expr) string {
	var parts []string
	for _, e := range exprs {
		if e != nil {
			parts = append(parts, show(e))
		}
	}
	return strings.Join(parts, " ")
}

func show(e *expr.Expr) string {
	switch v := e.Value; {
	case e.Op == expr.OpColumn:
		return e.Column.Name
	case e.Op == expr.OpCast:
		return show(e.Args[0]) + "::" + e.Type.String()
	case e.Op == expr.OpCall:
		return e.Call.Name + "(" + showAll(e.Args) + ")"
	case e.Op != expr.OpConstant:
		args := slices.Concat(e.Args, elements(types.Value{Items: e.Set}))
		return opNames[e.Op] + "(" + showAll(args) + ")"
	case !v.Valid:
		return "NULL"
	case v.Type.IsNested():
		return "[" + showAll(elements(v)) + "]"
	case v.Type.Class() == types.Text:
		return "'" + v.Text + "'"
	case v.Type.Class() == types.Float:
		return fmt.Sprintf("%ge0", v.Float)
	}
	return e.Value.Int.String()
}
