package optimize

import (
	"math/bits"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// relations is a set of a graph's relations, a bit for each.
type relations uint64

// maxRelations is the most that one graph holds. Larger joins are ordered in pieces.
const maxRelations = 64

func (s relations) includes(t relations) bool { return t&^s == 0 }
func (s relations) single() bool              { return s&(s-1) == 0 }
func (s relations) first() int                { return bits.TrailingZeros64(uint64(s)) }

// relation is an input of a tree of joins.
type relation struct {
	node plan.Node
	// dependent is the join, of another kind than Inner, whose right side the
	// relation is. It can be joined to any set that includes needs.
	dependent *plan.Join
	needs     relations
	match     matching
	integer   bool      // its keys are
	scanned   relations // those whose scans give its keys
}

// edge is a condition that is not part of a class.
type edge struct {
	condition *expr.Expr
	uses      relations
	sides     [2]relations // of an equality, or empty
	share     float64
}

// term is a member of a class.
type term struct {
	expr     *expr.Expr
	relation relations
	profile  profile
}

// keyClass is expressions over single relations that are all equal.
type keyClass struct {
	op      expr.Op
	terms   []term
	uses    relations
	scanned relations // those in which the term is a column that a scan gives
	integer bool
}

// joinGraph is a tree of joins taken apart.
type joinGraph struct {
	*optimizer
	relations  []relation
	owners     map[*expr.Column]relations
	dependents relations
	// defined holds the columns of the projections that stood between the joins.
	defined substitution
	equal   classes
	classes []keyClass
	edges   []edge
	last    []*expr.Expr // conditions that wait for all joins
}

// reorderable reports whether n is a join that a graph can take apart, perhaps under steps that it can lift.
func (o *optimizer) reorderable(node plan.Node, mayCompute bool) bool {
	switch n := node.(type) {
	case *plan.Join:
		return !pinned(n) && n.Kind != plan.Full && !exactlyOneRow(n)
	case *plan.Filter:
		return !isVolatile(n.Condition) && o.reorderable(n.Input, mayCompute)
	case *plan.Project:
		exprs := plan.Exprs(n.Definitions)
		if every(exprs, isLeaf) {
			return o.reorderable(n.Input, mayCompute)
		}
		return mayCompute && o.reorderable(n.Input, false) &&
			every(exprs, func(e *expr.Expr) bool { return size(e) < maxInlined && !isVolatile(e) && !o.canFail(n.Input, e) })
	}
	return false
}

// add takes node apart into at most room relations, and gives them. Only one
// computing projection on each path is lifted, so that expressions stay small.
func (g *joinGraph) add(node plan.Node, room int, mayCompute bool) (added relations) {
	if room < 2 || !g.reorderable(node, mayCompute) {
		return g.addRelation(node)
	}
	switch n := node.(type) {
	case *plan.Project:
		added = g.add(n.Input, room, mayCompute && every(plan.Exprs(n.Definitions), isLeaf))
		for c, e := range definitionsOf(n.Definitions) {
			g.defined[c] = g.defined.apply(e)
		}
	case *plan.Filter:
		added = g.add(n.Input, room, mayCompute)
		g.addConditions(n.Input, n.Condition, false)
	case *plan.Join:
		n = normalJoin(*n)
		added = g.addSide(n, n.Left, room-1, mayCompute)
		if n.Kind != plan.Inner {
			return added | g.addDependent(n, added)
		}
		added |= g.addSide(n, n.Right, room-bits.OnesCount64(uint64(added)), mayCompute)
		g.addConditions(n, n.Condition, true)
	}
	return added
}

func (g *joinGraph) addSide(j *plan.Join, side plan.Node, room int, mayCompute bool) relations {
	if g.needsItsRows(j, side) {
		return g.addRelation(side)
	}
	return g.add(side, room, mayCompute)
}

func (g *joinGraph) addRelation(n plan.Node) relations {
	if _, ordered := g.known[n]; !ordered {
		n = g.orderJoins(n)
		g.estimate(n)
	}
	bit := relations(1) << len(g.relations)
	g.relations = append(g.relations, relation{node: n})
	for _, c := range n.Columns() {
		g.owners[c] = bit
	}
	return bit
}

func (g *joinGraph) addDependent(n *plan.Join, left relations) relations {
	bit := g.addRelation(n.Right)
	r := &g.relations[bit.first()]
	j := plan.MapExprs(n, g.defined.apply).(*plan.Join)
	if !j.Kind.ShowsRight() {
		r.node = g.distinctEarly(r.node, j)
		g.estimate(r.node)
	}
	r.dependent, r.needs = j, (g.uses(j.Condition)|g.uses(j.Test))&^bit
	// A second match, like any failure, is an error only for a row that got this far.
	risky := !every(expr.Conjuncts(expr.And(n.Condition, n.Test)), func(c *expr.Expr) bool { return isEquality(c) || !g.canFail(pairs(n), c) })
	if r.needs == 0 || n.Kind == plan.Single || risky {
		r.needs = left
	}
	// The left side is not built yet, so only its columns are given.
	columns := expr.Columns(j.Condition)
	columns, _ = partition(columns, func(c *expr.Column) bool { return g.owners[c] != bit })
	r.match = g.match(join(j.Kind, empty(columns), r.node, j.Condition), maxRows, g.estimate(r.node).rows)
	for _, key := range r.match.keys {
		r.integer = key.Left.Type.Class() == types.Exact
		for _, side := range []*expr.Expr{key.Left, key.Right} {
			if g.profile(side, maxRows).scanned {
				r.scanned |= g.uses(side)
			}
		}
	}
	if j.Mark != nil {
		g.owners[j.Mark] = bit
	}
	g.dependents |= bit
	return bit
}

func (g *joinGraph) uses(e *expr.Expr) (used relations) {
	e.Walk(func(e *expr.Expr) bool {
		used |= g.owners[e.Column]
		return true
	})
	return used
}

func (g *joinGraph) addConditions(over plan.Node, condition *expr.Expr, ofJoin bool) {
	for _, original := range expr.Conjuncts(condition) {
		c := g.defined.inline(original)
		e := edge{condition: c, uses: g.uses(c)}
		if isEquality(c) {
			e.sides = [2]relations{g.uses(c.Args[0]), g.uses(c.Args[1])}
		}
		l, r := e.sides[0], e.sides[1]
		isKey := l != 0 && r != 0 && l&r == 0
		switch {
		case e.uses == 0 || isVolatile(c):
			g.last = append(g.last, c)
			continue
		case isKey && l.single() && r.single() && e.uses&g.dependents == 0:
			g.equal.unite(c)
			continue
		case (!isKey || !ofJoin) && g.canFail(over, original):
			g.last, e.sides = append(g.last, c), [2]relations{}
			e.condition = expr.Test(expr.OpUnlessFailed, c)
		}
		e.share = g.remainingShare(c, e.uses)
		g.edges = append(g.edges, e)
	}
}

// remainingShare is the selectivity of a condition among rows that have passed
// what it implies for each relation.
func (g *joinGraph) remainingShare(c *expr.Expr, uses relations) float64 {
	share := g.selectivity(c)
	for rest := uses; c.Op == expr.OpOr && !uses.single() && rest != 0; rest &= rest - 1 {
		if part := implied(c, setOf(g.relations[rest.first()].node.Columns())); !isTrue(part) {
			share /= max(g.selectivity(part), share)
		}
	}
	return share
}

// settle turns the equalities into classes with one term for each relation, and
// gives each relation the conditions that use no other.
func (g *joinGraph) settle() {
	for _, c := range g.equal {
		k := keyClass{op: c.op, integer: c.members[0].Type.Class() == types.Exact}
		for _, member := range c.members {
			t := term{member, g.uses(member), profile{}}
			if k.uses&t.relation != 0 {
				g.filterRelation(t.relation, expr.Test(c.op, k.termOf(t.relation).expr, member))
				continue
			}
			t.profile = g.profile(member, g.estimate(g.relations[t.relation.first()].node).rows)
			if k.terms, k.uses = append(k.terms, t), k.uses|t.relation; t.profile.scanned {
				k.scanned |= t.relation
			}
		}
		g.classes = append(g.classes, k)
	}
	local, others := partition(g.edges, func(e edge) bool { return e.uses.single() && e.uses&g.dependents == 0 })
	g.edges = others
	for _, e := range local {
		if e.condition.Op != expr.OpUnlessFailed { // a copy was pushed there before
			g.filterRelation(e.uses, e.condition)
		}
	}
}

func (g *joinGraph) filterRelation(which relations, condition *expr.Expr) {
	r := &g.relations[which.first()]
	r.node = filter(r.node, []*expr.Expr{condition})
}

// termOf gives the first term of a relation in the set.
func (k *keyClass) termOf(set relations) *term {
	for i := range k.terms {
		if k.terms[i].relation&set != 0 {
			return &k.terms[i]
		}
	}
	return nil
}
