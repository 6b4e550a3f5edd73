package optimize

import "github.com/colpack/colpack/engine/plan"

// What the executor takes, in nanoseconds for a row unless the name says a byte.
const (
	decodeByteCost   = 0.1
	holdCost         = 10
	holdKeyCost      = 4 // where only the keys are held
	holdByteCost     = 0.4
	integerProbeCost = 2
	hashProbeCost    = 10
	pairCost         = 1
	pairByteCost     = 0.1
	groupRowCost     = 5
	groupCost        = 15
	sortCost         = 40

	// cachedRows is how many held rows stay in the cache. Reaching others takes twice as long.
	cachedRows = 100_000
	// sentKeysSaving is the part of a row's work that is saved when its scan drops it.
	sentKeysSaving = 0.9
)

// tree is one way to join a set of relations.
type tree struct {
	set         relations
	left, right *tree // streamed and held, or nil for one relation
	kind        plan.JoinKind
	estimate
	cost  float64
	width float64
	// streamed is the relation at the bottom of the left sides.
	streamed relations
}

// link is what the conditions between two sets amount to.
type link struct {
	kind      plan.JoinKind
	connected bool
	keys      int
	integer   bool      // every key is
	scanned   relations // those whose scans can take the other side's keys
	match     *matching // for a dependent relation
}

// link says how a and b join, with b on the right. It reports false if they cannot yet.
func (g *joinGraph) link(a, b relations) (l link, ok bool) {
	if a.single() && a&g.dependents != 0 {
		return l, false
	}
	l.integer = true
	if b.single() && b&g.dependents != 0 {
		r := &g.relations[b.first()]
		l.kind, l.connected, l.keys, l.match = r.dependent.Kind, true, len(r.match.keys), &r.match
		l.integer, l.scanned = r.integer, r.scanned
		return l, a.includes(r.needs)
	}
	for i := range g.classes {
		if k := &g.classes[i]; k.uses&a != 0 && k.uses&b != 0 {
			l.keys, l.integer, l.scanned = l.keys+1, l.integer && k.integer, l.scanned|k.scanned
		}
	}
	for i := range g.edges {
		if e := &g.edges[i]; e.joins(a, b, 0) {
			l.connected = true
			if x, y := e.sides[0], e.sides[1]; x != 0 && y != 0 && (a.includes(x) && b.includes(y) || a.includes(y) && b.includes(x)) {
				l.keys++
			}
		}
	}
	l.connected = l.connected || l.keys > 0
	return l, true
}

// joins reports whether the edge is first tested where a meets b. A dependent
// relation has tested nothing alone.
func (e *edge) joins(a, b, dependents relations) bool {
	tested := func(s relations) bool { return s.includes(e.uses) && (!s.single() || s&dependents == 0) }
	return (a | b).includes(e.uses) && !tested(a) && !tested(b)
}

// rows guesses the size of a join.
func (g *joinGraph) rows(p pairing) (rows float64) {
	a, b := p.a, p.b
	if p.match != nil {
		rows = p.match.rows(p.kind, a.rows, b.rows)
	} else {
		rows = a.rows * b.rows * keySelectivity(g.keyPairs(a, b))
	}
	for i := range g.edges {
		if e := &g.edges[i]; e.joins(a.set, b.set, g.dependents) {
			rows *= e.share
		}
	}
	return min(max(rows, 1), maxRows)
}

// keyPairs picks, in each class between a and b, the two terms that best tell
// the size of the join: those of a composite key, or else with the fewest values.
func (g *joinGraph) keyPairs(a, b *tree) (pairs []keyPair) {
	for i := range g.classes {
		k := &g.classes[i]
		if k.uses&a.set == 0 || k.uses&b.set == 0 {
			continue
		}
		var best keyPair
		mostShared := 0
		for x := range k.terms {
			if k.terms[x].relation&a.set == 0 {
				continue
			}
			for y := range k.terms {
				left, right := &k.terms[x], &k.terms[y]
				if right.relation&b.set == 0 {
					continue
				}
				pair, shared := keyPair{left.profile, right.profile}, g.classesOf(left.relation|right.relation)
				pair.left.distinct, pair.right.distinct = min(pair.left.distinct, a.rows), min(pair.right.distinct, b.rows)
				if shared > mostShared || shared == mostShared && pair.values() < best.values() {
					best, mostShared = pair, shared
				}
			}
		}
		pairs = append(pairs, best)
	}
	return pairs
}

// narrowsSparseKey reports whether the joins within t leave few values of a key
// that has many more than the other side's. Those left are then likely the ones
// in use, as are the days that a query picks from a calendar.
func (g *joinGraph) narrowsSparseKey(t *tree, other relations) bool {
	if t.set.single() {
		return false
	}
	for i := range g.classes {
		if k := &g.classes[i]; k.uses&t.set != 0 && k.uses&other != 0 {
			own := k.termOf(t.set).profile.distinct
			if own > 2*t.rows && own > 2*k.termOf(other).profile.domain {
				return true
			}
		}
	}
	return false
}

// classesOf counts the classes that have a term in each of the relations.
func (g *joinGraph) classesOf(set relations) (n int) {
	for i := range g.classes {
		if g.classes[i].uses.includes(set) {
			n++
		}
	}
	return n
}

// join costs the join, which gives so many rows, with the better side held.
func (p pairing) join(rows float64) tree {
	t := costJoin(p.a, p.b, p.kind, p.link, rows)
	if kind, ok := mirrored[p.kind]; ok && (p.keys > 0 || kind == plan.Inner) {
		if swapped := costJoin(p.b, p.a, kind, p.link, rows); swapped.cost < t.cost {
			return swapped
		}
	}
	return t
}

func costJoin(left, right *tree, kind plan.JoinKind, l link, rows float64) tree {
	t := tree{set: left.set | right.set, left: left, right: right, kind: kind, streamed: left.streamed}
	if kind.ShowsLeft() {
		t.width += left.width
	}
	hold := float64(holdKeyCost)
	if kind.ShowsRight() || l.match.share < l.match.keyShare {
		hold = holdCost + right.width*holdByteCost
	}
	if kind.ShowsRight() {
		t.width += right.width
	}
	probe, pair := float64(hashProbeCost), pairCost+t.width*pairByteCost
	switch {
	case l.keys == 0:
		probe = right.rows * pairCost
	case l.keys == 1 && l.integer:
		probe = integerProbeCost
	}
	if right.rows > cachedRows {
		probe, pair = 2*probe, 2*pair
	}
	if l.keys > 0 { // to index a row is to look for its key, and then to write
		hold += probe
	}
	pairs := rows
	if l.match != nil {
		pairs = left.rows * right.rows * l.match.keyShare
	}

	// The held keys thin out the streamed side at its scans.
	kept := 1.0
	if !kind.KeepsLeft() && l.scanned&left.set != 0 {
		kept = 1 - sentKeysSaving*(1-min(pairs/left.rows, 1))
		if kind == plan.Semi {
			kept = 1 - sentKeysSaving*(1-min(rows/left.rows, 1))
		}
	}
	own := left.rows*kept*probe + rows*pair
	t.rows, t.work = rows, left.work*kept+own
	t.cost = left.cost - left.work*(1-kept) + right.cost + right.rows*hold + own
	return t
}
