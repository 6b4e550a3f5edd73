package optimize

import "github.com/colpack/colpack/engine/plan"

// Size is a guess at what a step gives.
type Size struct{ Rows, Bytes float64 }

// Sizes guesses the size of each step of an optimized plan, and of its common plans.
func Sizes(root plan.Node) map[plan.Node]Size {
	e := newEstimator()
	e.estimate(root)
	sizes := make(map[plan.Node]Size, len(e.known))
	for n, guess := range e.known {
		sizes[n] = Size{guess.rows, guess.rows * max(e.width(n.Columns()), 1)}
	}
	return sizes
}
