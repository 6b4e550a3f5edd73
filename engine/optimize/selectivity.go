package optimize

import (
	"math"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// The shares of rows that conditions are taken to keep, where statistics say nothing.
const (
	unknownShare    = 0.5
	comparisonShare = 0.3
	patternShare    = 0.1
)

// unknownValues is the guess at how many values a condition picks one from, where statistics say nothing.
const unknownValues = 50

// narrow guesses the share of rows that meet a condition, and narrows the
// profiles of the columns that it compares with constants.
func (e *estimator) narrow(condition *expr.Expr) float64 {
	share := 1.0
	for _, c := range expr.Conjuncts(condition) {
		part := e.selectivity(c)
		share *= part
		if len(c.Args) == 0 || c.Args[0].Column == nil || !every(c.Args[1:], isConstant) {
			continue
		}
		column := c.Args[0].Column
		p := e.profile(c.Args[0], maxRows)
		if isComparison(c) {
			p.min, p.max, _ = p.cut(c)
		}
		p.domain, p.nulls = max(p.domain*min(part/max(1-p.nulls, part), 1), 1), 0
		e.profiles[column] = p
	}
	return share
}

// cut gives the part of p's range that meets a comparison with a constant.
func (p profile) cut(c *expr.Expr) (lo, hi float64, ok bool) {
	at, ok := number(c.Args[1].Value)
	if !ok || !p.ranged {
		return p.min, p.max, false
	}
	switch step := stepOf(c.Args[0].Type); c.Op {
	case expr.OpEq:
		return max(p.min, at), min(p.max, at), true
	case expr.OpLt:
		return p.min, min(p.max, at-step), true
	case expr.OpLe:
		return p.min, min(p.max, at), true
	case expr.OpGt:
		return max(p.min, at+step), p.max, true
	case expr.OpGe:
		return max(p.min, at), p.max, true
	}
	return p.min, p.max, true
}

// stepOf is the least gap between two values.
func stepOf(t types.Type) float64 {
	if t.Class() == types.Exact {
		return 1
	}
	return math.SmallestNonzeroFloat32
}

// selectivity guesses the share of rows that meet a condition.
func (e *estimator) selectivity(c *expr.Expr) float64 {
	switch c.Op {
	case expr.OpAnd:
		before := map[*expr.Column]profile{}
		for _, column := range expr.Columns(c) {
			before[column] = e.profile(expr.Ref(column), maxRows)
		}
		share := e.narrow(c)
		for column, p := range before {
			e.profiles[column] = p
		}
		return share
	case expr.OpOr:
		rejected := 1.0
		for _, arg := range c.Args {
			rejected *= 1 - e.selectivity(arg)
		}
		return 1 - rejected
	case expr.OpNot:
		return max(1-e.selectivity(c.Args[0]), 0.01)
	case expr.OpUnlessFailed:
		return e.selectivity(c.Args[0])
	case expr.OpIsNull:
		return max(e.profile(c.Args[0], maxRows).nulls, 0.01)
	case expr.OpIn:
		return e.amongShare(c.Args[0], len(c.Set))
	case expr.OpCall:
		return patternShare
	case expr.OpEq, expr.OpSame:
		if isConstant(c.Args[1]) {
			return e.amongShare(c.Args[0], 1)
		}
		return 1 / max(min(e.profile(c.Args[0], maxRows).distinct, e.profile(c.Args[1], maxRows).distinct, 1000), 1)
	case expr.OpNe:
		return max(1-e.selectivity(expr.Test(expr.OpEq, c.Args...)), unknownShare)
	case expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe:
		p, step := e.profile(c.Args[0], maxRows), stepOf(c.Args[0].Type)
		if lo, hi, ok := p.cut(c); ok && p.max >= p.min {
			return (1 - p.nulls) * min(max((hi-lo+step)/(p.max-p.min+step), 1/p.origin.all), 1)
		}
		if at, ok := number(c.Args[1].Value); ok && p.mean > 0 && (c.Op == expr.OpGt || c.Op == expr.OpGe) {
			return min(max(math.Exp(-at/p.mean), 0.01), 1) // totals have a long, thin tail
		}
		return comparisonShare
	}
	return unknownShare
}

// amongShare guesses the share of rows in which x is one of n constants.
func (e *estimator) amongShare(x *expr.Expr, n int) float64 {
	p := e.profile(x, maxRows)
	if x.Op != expr.OpColumn || p.uncounted { // a function may merge many values
		p.domain = min(p.domain, unknownValues)
	}
	return (1 - p.nulls) * min(float64(n)/p.domain, 1)
}

// keyPair is the two sides of an equality between relations.
type keyPair struct{ left, right profile }

// values guesses how many values the two sides draw theirs from.
func (k keyPair) values() float64 {
	l, r := k.left, k.right
	shared := min(l.domain, r.domain)
	if l.ranged && r.ranged {
		// A calendar has far more days than the facts that refer to it.
		overlap := max(min(l.max, r.max)-max(l.min, r.min), 0) + 1
		shared = max(l.domain*min(overlap/(max(l.max-l.min, 0)+1), 1), r.domain*min(overlap/(max(r.max-r.min, 0)+1), 1))
	}
	if l.uncounted || r.uncounted { // most joins follow a foreign key to the smaller table
		return min(l.domain, r.domain)
	}
	return max(shared, l.distinct, r.distinct)
}

// keySelectivity guesses the share of all pairs of rows in which the keys are
// equal. Keys between the same two tables are one composite key, and far from independent.
func keySelectivity(keys []keyPair) float64 {
	share := 1.0
	for len(keys) > 0 {
		first := keys[0]
		var composite []keyPair
		composite, keys = partition(keys, func(k keyPair) bool {
			return k.left.origin == first.left.origin && k.right.origin == first.right.origin
		})
		values, most, alike := 1.0, 1.0, true
		for _, k := range composite {
			values, most = min(values*k.values(), maxRows), max(most, k.values())
			alike = alike && (k.left.uncounted || k.right.uncounted || min(k.left.domain, k.right.domain) > 0.85*max(k.left.domain, k.right.domain))
		}
		// Where each part has the same values on both sides, the larger table refers to the smaller.
		combinations := max(first.left.origin.all, first.right.origin.all)
		if alike {
			combinations = min(first.left.origin.all, first.right.origin.all)
		}
		share /= max(min(values, combinations), most)
	}
	return share
}

// matching is a guess at how the rows of a join's sides pair up.
type matching struct {
	keys     []plan.JoinKey
	keyShare float64 // of all pairs, those with equal keys
	share    float64 // of all pairs, those that match
	// rightKeys counts the distinct keys on the right.
	rightKeys float64
}

func (e *estimator) match(n *plan.Join, leftRows, rightRows float64) matching {
	m, s := matching{keys: slices.Clip(n.Keys), share: 1}, sidesOf(n)
	for _, c := range expr.Conjuncts(n.Condition) {
		if key, ok := s.key(c); ok {
			m.keys = append(m.keys, key)
		} else {
			m.share *= e.selectivity(c)
		}
	}
	m.keyShare = keySelectivity(mapped(m.keys, func(k plan.JoinKey) keyPair {
		return keyPair{e.profile(k.Left, leftRows), e.profile(k.Right, rightRows)}
	}))
	m.share *= m.keyShare
	m.rightKeys = e.groups(mapped(m.keys, func(k plan.JoinKey) *expr.Expr { return k.Right }), rightRows)
	return m
}

// rows guesses the size of a join of the given kind.
func (m matching) rows(kind plan.JoinKind, left, right float64) float64 {
	inner, matched := left*right*m.share, min(m.rightKeys*m.keyShare, right*m.share, 1)
	switch kind {
	case plan.Inner:
		return inner
	case plan.Semi:
		return left * matched
	case plan.Anti:
		return left * max(1-matched, patternShare)
	case plan.Single, plan.Mark:
		return left
	case plan.Left:
		return max(inner, left)
	case plan.RightSemi:
		return min(inner, right)
	case plan.RightAnti:
		return right
	}
	return max(inner, left, right)
}
