package plan

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/fault"
)

// Attribute puts a plan that has just been bound down to one step of a frame.
// text is the SQL that it was bound from, if any. With fault.NoStep, it makes
// the plan's failures point nowhere.
func Attribute(root Node, step int, text string) {
	whole := &fault.Site{Step: step, Position: fault.NoPosition}
	move := func(s *fault.Site) *fault.Site {
		switch {
		case s == nil || step == fault.NoStep:
			return whole
		case s.Step == fault.NoStep:
			return &fault.Site{Step: step, Text: text, Position: s.Position}
		}
		return &fault.Site{Step: step, Text: s.Text, Position: s.Position}
	}
	visit := func(n Node) {
		if scan, ok := n.(*Scan); ok {
			scan.Site = whole.At(fault.NoPosition)
		}
		for _, c := range n.Columns() {
			if c.Site == nil || c.Site.Step != step || step == fault.NoStep {
				c.Site = move(c.Site)
			}
		}
		for _, e := range Expressions(n) {
			e.Walk(func(e *expr.Expr) bool {
				if e.Site != nil {
					e.Site = move(e.Site)
				}
				if e.Note.Step > 0 {
					e.Note.Step = max(step, 0)
				}
				return true
			})
		}
	}
	Walk(root, visit)
	for _, common := range Commons(root) {
		Walk(common.Plan, visit)
	}
}

// SiteOf is where a step was written that can fail apart from its expressions.
// It is nil for any other.
func SiteOf(n Node) *fault.Site {
	switch n := n.(type) {
	case *Scan:
		return cmp.Or(n.Site, fault.Nowhere)
	case *Aggregate:
		if len(n.Calls) == 1 && n.Calls[0].Column.Site != nil {
			return n.Calls[0].Column.Site
		}
	case *Window:
		if len(n.Calls) == 1 {
			return cmp.Or(n.Calls[0].Column.Site, fault.Nowhere)
		}
	case *Join:
		return latestSite(slices.Concat(n.Left.Columns(), n.Right.Columns()))
	case *Union:
	default:
		return nil
	}
	return latestSite(n.Columns())
}

// latestSite is the last step of a frame that made one of the columns.
func latestSite(columns []*expr.Column) *fault.Site {
	step := fault.NoStep
	for _, c := range columns {
		if c.Site != nil {
			step = max(step, c.Site.Step)
		}
	}
	return &fault.Site{Step: step, Position: fault.NoPosition}
}
