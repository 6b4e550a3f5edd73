package frame

import (
	"fmt"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// whereabouts is where the optimized plan has the work of each step.
type whereabouts struct {
	links    []*Chain
	computes map[int]bool  // the steps that still have a column of their own
	places   map[int][]use // the expressions that each step marked with a note
}

// use is an expression in the optimized plan.
type use struct {
	node plan.Node
	// within is the step whose work it is part of.
	within int
	// below is the first step that it was written after and now runs before, or 0.
	below int
}

func findSteps(links []*Chain, root plan.Node) whereabouts {
	w := whereabouts{links, map[int]bool{}, map[int][]use{}}
	w.visit(root, nil)
	return w
}

// visit takes the steps of the joins, groupings, windows and unions above n, outermost first.
func (w whereabouts) visit(n plan.Node, above []int) {
	step := 0
	if site := plan.SiteOf(n); site != nil {
		step = site.Step
	}
	for _, c := range n.Columns() {
		w.computes[stepOf(c)] = true
	}
	note := func(whole *expr.Expr, within int) {
		whole.Walk(func(e *expr.Expr) bool {
			if i := e.Note.Step; i > 0 {
				u := use{node: n, within: within}
				for _, passed := range above {
					if passed < i {
						u.below = passed
					}
				}
				w.places[i] = append(w.places[i], u)
			}
			return true
		})
	}
	if p, ok := n.(*plan.Project); ok {
		for _, d := range p.Definitions {
			note(d.Expr, stepOf(d.Column))
		}
	} else {
		for _, e := range plan.Expressions(n) {
			for _, c := range expr.Conjuncts(e) {
				note(c, max(step, c.Note.Step))
			}
		}
	}
	if step > 0 {
		above = append(slices.Clip(above), step)
	}
	for _, input := range n.Inputs() {
		w.visit(input, above)
	}
}

func stepOf(c *expr.Column) int {
	if c.Site == nil {
		return 0
	}
	return c.Site.Step
}

// of says what became of a step, or nothing if it runs where it was written.
func (w whereabouts) of(i int) string {
	const unused = "left out: no later step needs its column"
	var notes []string
	switch s := w.links[i].step.(type) {
	case Filter:
		for _, u := range w.places[i] {
			notes = append(notes, u.ofFilter())
		}
	case Derive:
		for _, u := range w.places[i] {
			notes = append(notes, when(u.within > i, fmt.Sprint("inlined into step ", u.within)))
		}
		if notes == nil && !w.computes[i] {
			return unused
		}
	case Window:
		return when(!w.computes[i], unused)
	case Sort:
		if s.Top == plan.NoLimit {
			return w.ofSort(i)
		}
	}
	slices.Sort(notes)
	return strings.TrimPrefix(strings.Join(slices.Compact(notes), "; "), "; ")
}

func (u use) ofFilter() string {
	below := when(u.below > 0, fmt.Sprint("moved below step ", u.below))
	switch n := u.node.(type) {
	case *plan.Scan:
		return "moved " + when(below != "", fmt.Sprint("below step ", u.below, ", ")) + "into the scan of " + n.Name
	case *plan.Join:
		return fmt.Sprint("merged into a join", when(below != "", ", and "), below)
	}
	return below
}

func (w whereabouts) ofSort(i int) string {
	uses := w.places[i]
	if uses == nil {
		return "left out: no later step sees its order"
	}
	sort, ok := uses[0].node.(*plan.Sort)
	if !ok {
		return fmt.Sprint("merged into step ", uses[0].within)
	}
	for _, later := range w.links[i+1:] {
		if name := later.step.name(); sort.Top > 0 && (name == "limit" || name == "top-k") {
			return fmt.Sprintf("merged into step %d, as a top-k", later.index)
		}
	}
	return ""
}
