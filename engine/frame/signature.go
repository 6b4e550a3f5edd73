package frame

import (
	"hash/maphash"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// signer hashes what decides the number of a node's rows, and ignores their
// columns and order. So nodes of two optimizations of one binding that have the
// same signature give as many rows.
type signer struct {
	seed  maphash.Seed
	nodes map[plan.Node]uint64
	// computed has the hash of each column's expression, so that it does not
	// matter whether that was inlined.
	computed map[*expr.Column]uint64
}

func newSigner(seed maphash.Seed) *signer {
	return &signer{seed, map[plan.Node]uint64{}, map[*expr.Column]uint64{}}
}

func (s *signer) mix(kind string, a, b uint64) uint64 {
	return maphash.Comparable(s.seed, [3]uint64{maphash.String(s.seed, kind), a, b})
}

func (s *signer) sign(n plan.Node) uint64 {
	signature, ok := s.nodes[n]
	if !ok {
		signature = s.signAnew(n)
		s.nodes[n] = signature
	}
	return signature
}

func (s *signer) signAnew(node plan.Node) uint64 {
	var inputs uint64 // a sum, wherever order is no matter
	for _, input := range node.Inputs() {
		inputs += s.sign(input)
	}
	switch n := node.(type) {
	case *plan.Scan:
		return s.mix("scan", maphash.Comparable(s.seed, n.Site), s.all(expr.Conjuncts(n.Filter)))
	case *plan.Values:
		return s.mix("values", uint64(len(n.Rows)), 0)
	case *plan.Shared:
		return s.sign(n.Common.Plan)
	case *plan.Project:
		s.define(n.Definitions)
		return inputs
	case *plan.Ordinal, *plan.Check:
		return inputs
	case *plan.Sort:
		return s.limited("limit", inputs, n.Top)
	case *plan.Window:
		return s.limited("rank", inputs, n.Top)
	case *plan.Limit:
		return s.mix("limit", s.limited("offset", inputs, n.Offset), uint64(n.Count))
	case *plan.Aggregate:
		s.define(n.Keys)
		return s.limited("enough", s.mix("group", inputs, s.all(plan.Exprs(n.Keys))), n.Enough)
	case *plan.Join:
		return s.join(n, inputs)
	case *plan.Filter:
		return s.mix("filter", inputs, s.all(expr.Conjuncts(n.Condition)))
	}
	return s.mix("other", inputs, s.all(plan.Expressions(node)))
}

func (s *signer) limited(kind string, input uint64, rows int64) uint64 {
	if rows == 0 {
		return input
	}
	return s.mix(kind, input, uint64(rows))
}

// join gives the same whichever side is held.
func (s *signer) join(n *plan.Join, inputs uint64) uint64 {
	conditions := s.all(expr.Conjuncts(n.Condition)) + s.all(expr.Conjuncts(n.AsOf))
	for _, k := range n.Keys {
		conditions += s.mix(when(k.NullsMatch, "same"), s.expr(k.Left)+s.expr(k.Right), 0)
	}
	side := func(input plan.Node, shown, kept bool) uint64 {
		return s.mix(when(shown, "shown")+when(kept, "kept"), s.sign(input), 0)
	}
	if n.Kind == plan.Mark {
		return s.sign(n.Left)
	}
	sides := side(n.Left, n.Kind.ShowsLeft(), n.Kind.KeepsLeft()) + side(n.Right, n.Kind.ShowsRight(), n.Kind.KeepsRight())
	return s.mix("join", inputs+sides, conditions)
}

func (s *signer) define(definitions []plan.Definition) {
	for _, d := range definitions {
		s.computed[d.Column] = s.expr(d.Expr)
	}
}

func (s *signer) all(exprs []*expr.Expr) (sum uint64) {
	for _, e := range exprs {
		sum += s.expr(e)
	}
	return sum
}

func (s *signer) expr(e *expr.Expr) uint64 {
	if e.Op == expr.OpColumn {
		if hash, ok := s.computed[e.Column]; ok {
			return hash
		}
		return maphash.Comparable(s.seed, e.Column)
	}
	hash := s.mix(e.Type.String(), uint64(e.Op), 0)
	switch e.Op {
	case expr.OpCall:
		hash = s.mix(e.Call.Name, hash, 0)
	case expr.OpConstant:
		hash = s.mix(e.Value.String(), hash, 0)
	}
	for _, v := range e.Set {
		hash = s.mix(v.String(), hash, 0)
	}
	for _, arg := range e.Args {
		hash = s.mix("", hash, s.expr(arg))
	}
	return hash
}
