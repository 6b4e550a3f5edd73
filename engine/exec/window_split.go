package exec

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// A call with DISTINCT or an order of its own has to sort its frames and track
// their rows. The usual frames are spared that, at the price of one more sort.

// splitWindow gives steps that compute n with one such call fewer, or nil.
func splitWindow(n *plan.Window) plan.Node {
	for i, c := range n.Calls {
		rest := *n
		switch keys := ownOrder(c.AggregateCall); {
		case c.Distinct && c.Frame.Start.Kind == plan.UnboundedPreceding:
			rest.Calls = slices.Clone(n.Calls)
			rest.Input, rest.Calls[i] = takeFirstOfEach(n, c)
		case keys != nil && !plan.SameOrder(keys, n.Order) && n.SeesWholePartition(c.Frame):
			c.Frame = wholePartition
			rest.Input = &plan.Window{Input: n.Input, Partition: n.Partition, Order: keys, Calls: []plan.WindowCall{c}}
			if rest.Calls = slices.Concat(n.Calls[:i], n.Calls[i+1:]); len(rest.Calls) == 0 {
				return rest.Input
			}
		default:
			continue
		}
		return &plan.Project{Input: &rest, Definitions: plan.Pass(n.Columns())}
	}
	return nil
}

var wholePartition = plan.Frame{Start: plan.Edge{Kind: plan.UnboundedPreceding}, End: plan.Edge{Kind: plan.UnboundedFollowing}}

// takeFirstOfEach turns DISTINCT into a filter for the first row with each value.
func takeFirstOfEach(n *plan.Window, c plan.WindowCall) (plan.Node, plan.WindowCall) {
	number := plan.WindowCall{Function: "row_number", Frame: wholePartition}
	number.Column = &expr.Column{Name: "occurrence", Type: types.Int64}
	numbered := &plan.Window{Input: n.Input, Partition: slices.Clone(n.Partition), Order: n.Order, Calls: []plan.WindowCall{number}}
	for _, arg := range c.Args {
		numbered.Partition = append(numbered.Partition, guarded(arg, c.Filter))
	}
	if c.Filter != nil {
		numbered.Partition = append(numbered.Partition, c.Filter)
	}
	c.Distinct, c.Filter = false, expr.And(c.Filter, expr.Test(expr.OpEq, expr.Ref(number.Column), expr.Constant(types.IntOf(types.Int64, 1))))
	return numbered, c
}

// ownOrder is the order in which a call needs its rows, or nil if they will do
// as they come. It brings together the rows that DISTINCT takes as one.
func ownOrder(c plan.AggregateCall) []plan.SortKey {
	var keys []plan.SortKey
	byValue := c.Call != nil && c.Call.Holistic && !c.Call.Ordered
	for _, k := range c.Order {
		if k.Expr = guarded(k.Expr, c.Filter); !byValue {
			keys = append(keys, k)
		}
	}
	for i, arg := range c.Args {
		if byValue && i == 0 || c.Distinct && !byValue {
			keys = append(keys, plan.SortKey{Expr: guarded(arg, c.Filter)})
		}
	}
	return keys
}
