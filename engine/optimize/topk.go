package optimize

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// chooseTopK moves a limit below projections, and tells a sort beneath it how few rows it need keep.
func (o *optimizer) chooseTopK(n plan.Node) plan.Node {
	limit, ok := n.(*plan.Limit)
	if !ok || limit.Count == plan.NoLimit {
		return n
	}
	if limit.Count == 0 {
		return empty(n.Columns())
	}
	switch input := limit.Input.(type) {
	case *plan.Project:
		return project(o.chooseTopK(plan.WithInputs(limit, input.Input)), input.Definitions)
	case *plan.Sort:
		if input.Top > 0 {
			return n
		}
		top := &plan.Sort{Input: input.Input, Keys: input.Keys, Top: limit.Offset + limit.Count}
		if limit.Offset == 0 {
			return top
		}
		return plan.WithInputs(limit, top)
	}
	return n
}

// withRankLimit tells a window of ranks the greatest rank that the conditions above it keep.
func withRankLimit(n *plan.Window, conditions []*expr.Expr) *plan.Window {
	ranks := columnSet{}
	for _, c := range n.Calls {
		if c.Function != "row_number" && c.Function != "rank" {
			return n
		}
		ranks[c.Column] = true
	}
	window := *n
	for _, c := range conditions {
		if c.Op != expr.OpEq && c.Op != expr.OpLe && c.Op != expr.OpLt || !ranks[c.Args[0].Column] {
			continue
		}
		bound := c.Args[1].Value
		if top := bound.Int.Int64(); bound.Valid && bound.Type.IsInteger() && top > 0 && (window.Top == 0 || top < window.Top) {
			window.Top = top
		}
	}
	return &window
}
