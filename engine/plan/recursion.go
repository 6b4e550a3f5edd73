package plan

import "github.com/colpack/colpack/engine/expr"

// Loop ties a Recursion to the Earlier steps within it. Its address is its identity.
type Loop struct {
	Name string
	// Distinct says that the rounds' rows are all kept, for an Earlier that has All.
	Distinct bool
}

// Recursion gives rows in rounds, until a round has none. The first round is First over the rows
// of Seed, and each other is Next over the rows of Step.
type Recursion struct {
	Loop        *Loop
	Seed, Step  Node
	First, Next []*expr.Expr // by place in Output
	Output      []*expr.Column
}

// Earlier reads the last round of the Recursion whose Step it is in, or with All every round so far.
type Earlier struct {
	Loop   *Loop
	All    bool
	Output []*expr.Column
}

func (n *Recursion) Columns() []*expr.Column { return n.Output }
func (n *Earlier) Columns() []*expr.Column   { return n.Output }

func (n *Recursion) Inputs() []Node { return []Node{n.Seed, n.Step} }
func (n *Earlier) Inputs() []Node   { return nil }
