package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// maxExhaustive is the most trees among which every order is tried.
const maxExhaustive = 10

// orderJoins rebuilds each tree of joins in its cheapest order, and leaves
// estimates for the executor.
func (o *optimizer) orderJoins(node plan.Node) plan.Node {
	if _, projects := node.(*plan.Project); !projects && o.reorderable(node, true) {
		g := &joinGraph{optimizer: o, owners: map[*expr.Column]relations{}, defined: substitution{}}
		g.add(node, maxRelations, true)
		g.settle()
		joined := filterAbove(g.build(g.search()), g.last)
		if len(g.defined) == 0 {
			return joined
		}
		return plan.MapExprs(project(joined, plan.Pass(node.Columns())), g.defined.apply)
	}
	switch n := plan.MapInputs(node, o.orderJoins).(type) {
	case *plan.Aggregate:
		estimated := *o.mergeProjections(n).(*plan.Aggregate)
		estimated.InputRows = o.estimate(estimated.Input).rows
		estimated.Groups = o.groups(plan.Exprs(estimated.Keys), estimated.InputRows)
		if split := o.aggregateEarly(&estimated); split != nil {
			return split
		}
		return &estimated
	case *plan.Join:
		if n.Kind == plan.Full && !pinned(n) && o.estimate(n.Left).rows < o.estimate(n.Right).rows {
			return join(n.Kind, n.Right, n.Left, n.Condition)
		}
		return n
	default:
		return n
	}
}

// search finds a cheap tree for the whole graph.
func (g *joinGraph) search() *tree {
	trees := make([]*tree, len(g.relations))
	for i, r := range g.relations {
		guess := g.estimate(r.node)
		trees[i] = &tree{set: 1 << i, streamed: 1 << i, estimate: guess, cost: guess.work, width: g.width(r.node.Columns())}
	}
	for len(trees) > 1 {
		if len(trees) <= maxExhaustive {
			trees = g.joinConnected(trees)
		}
		if len(trees) > 1 {
			trees = g.joinBestPair(trees)
		}
	}
	return trees[0]
}

// joinConnected joins the trees that conditions connect, by dynamic
// programming over their subsets. What is left needs cross products.
func (g *joinGraph) joinConnected(trees []*tree) (joined []*tree) {
	best := make([]*tree, 1<<len(trees))
	for i, t := range trees {
		best[1<<i] = t
	}
	var ways []pairing
	for subset := 3; subset < len(best); subset++ {
		// The part without the lowest member names each split once.
		others := subset & (subset - 1)
		ways = ways[:0]
		for part := others; part > 0; part = (part - 1) & others {
			if best[part] != nil && best[subset^part] != nil {
				if way, ok := g.pair(best[subset^part], best[part]); ok && way.connected {
					ways = append(ways, way)
				}
			}
		}
		if len(ways) > 0 {
			best[subset] = g.cheapest(ways)
		}
	}
	for left := len(best) - 1; left > 0; {
		largest := 0
		for part := left; part > 0; part = (part - 1) & left {
			if best[part] != nil && bits.OnesCount(uint(part)) > bits.OnesCount(uint(largest)) {
				largest = part
			}
		}
		joined, left = append(joined, best[largest]), left^largest
	}
	return joined
}

// pairing is two trees that can be joined, with any dependent relation second.
type pairing struct {
	a, b *tree
	link
}

func (g *joinGraph) pair(a, b *tree) (pairing, bool) {
	if a.set.single() && a.set&g.dependents != 0 {
		a, b = b, a
	}
	l, ok := g.link(a.set, b.set)
	return pairing{a, b, l}, ok
}

// cheapest picks among ways to join one set of relations, which all give the same rows.
func (g *joinGraph) cheapest(ways []pairing) *tree {
	rows := g.rows(ways[0])
	for _, way := range ways[1:] {
		if g.narrowsSparseKey(way.a, way.b.set) || g.narrowsSparseKey(way.b, way.a.set) {
			rows = max(rows, g.rows(way))
		}
	}
	best := ways[0].join(rows)
	for _, way := range ways[1:] {
		if t := way.join(rows); t.cost < best.cost {
			best = t
		}
	}
	return &best
}

// joinBestPair joins the two trees that give the fewest rows, and two that are connected if there are any.
func (g *joinGraph) joinBestPair(trees []*tree) []*tree {
	var best tree
	var connected bool
	for i := range trees {
		for j := range i {
			way, ok := g.pair(trees[j], trees[i])
			if !ok || connected && !way.connected {
				continue
			}
			t := way.join(g.rows(way))
			if best.set == 0 || way.connected != connected || cmp.Or(cmp.Compare(t.rows, best.rows), cmp.Compare(t.cost, best.cost)) < 0 {
				best, connected = t, way.connected
			}
		}
	}
	return append(slices.DeleteFunc(trees, func(t *tree) bool { return t.set&best.set != 0 }), &best)
}

// build makes the plan of a tree.
func (g *joinGraph) build(t *tree) plan.Node {
	if t.left == nil {
		return g.relations[t.set.first()].node
	}
	j := join(t.kind, g.build(t.left), g.build(t.right))
	var conditions []*expr.Expr
	for i := range g.classes {
		if k := &g.classes[i]; k.uses&t.left.set != 0 && k.uses&t.right.set != 0 {
			left, right := k.termIn(t.left), k.termIn(t.right)
			conditions = append(conditions, expr.Test(k.op, left, right))
			g.equate(left, right)
		}
	}
	for i := range g.edges {
		if e := &g.edges[i]; e.joins(t.left.set, t.right.set, g.dependents) {
			conditions = append(conditions, e.condition)
		}
	}
	if t.set == 1<<len(g.relations)-1 {
		conditions = withoutCopies(conditions) // the originals come next
	}
	var node plan.Node = j
	if t.kind == plan.Inner {
		j.Condition = expr.And(conditions...)
	} else {
		side := t.right
		if t.kind == plan.Right || !t.kind.ShowsLeft() {
			side = t.left
		}
		original := g.relations[side.set.first()].dependent
		j.Condition, j.Mark, j.Test = original.Condition, original.Mark, original.Test
		node = filter(j, conditions)
	}
	g.known[j], g.known[node] = t.estimate, t.estimate
	return node
}

// termIn gives a term of the class in t, if it can from the streamed relation,
// whose columns need not be held.
func (k *keyClass) termIn(t *tree) *expr.Expr {
	return cmp.Or(k.termOf(t.streamed), k.termOf(t.set)).expr
}

// equate notes that two columns now have only the values that both had.
func (e *estimator) equate(a, b *expr.Expr) {
	if a.Column == nil || b.Column == nil {
		return
	}
	p, q := e.profile(a, maxRows), e.profile(b, maxRows)
	p.distinct = min(p.distinct, q.distinct)
	q.distinct = p.distinct
	e.profiles[a.Column], e.profiles[b.Column] = p, q
}
