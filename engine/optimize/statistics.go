package optimize

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// answerFromStatistics replaces the totals of a whole table by what its statistics say.
func (o *optimizer) answerFromStatistics(n plan.Node) plan.Node {
	step, ok := n.(*plan.Aggregate)
	if !ok || len(step.Keys) > 0 || o.settings.NoPruning {
		return n
	}
	scan, ok := step.Input.(*plan.Scan)
	if !ok || scan.Filter != nil {
		return n
	}
	row := make([]*expr.Expr, len(step.Calls))
	for i, c := range step.Calls {
		v, ok := storedTotal(scan, c)
		if !ok {
			return n
		}
		row[i] = expr.Constant(v)
	}
	return &plan.Values{Output: step.Columns(), Rows: [][]*expr.Expr{row}}
}

func storedTotal(scan *plan.Scan, c plan.AggregateCall) (v types.Value, ok bool) {
	t := c.Column.Type
	rows, exact := scan.Table.Rows()
	switch {
	case !exact || c.Filter != nil || c.Distinct:
		return v, false
	case len(c.Args) == 0:
		return types.IntOf(t, rows), c.Call.Name == "count"
	case c.Args[0].Op != expr.OpColumn:
		return v, false
	}
	stats := scan.Table.Stats(scan.Source[c.Args[0].Column])
	if !stats.Exact {
		return v, false
	}
	switch c.Call.Name {
	case "count":
		return types.IntOf(t, rows-stats.Nulls), true
	case "min":
		return stats.Min, stats.Min.Valid && stats.Min.Type.Equal(t) && len(c.Args) == 1
	case "max":
		return stats.Max, stats.Max.Valid && stats.Max.Type.Equal(t) && len(c.Args) == 1
	case "sum":
		return types.WideOf(t, stats.Sum), stats.HasSum && stats.Nulls < rows && t.Class() == types.Exact && fits(stats.Sum, t)
	}
	return v, false
}
