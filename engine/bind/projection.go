package bind

import (
	"hash/maphash"
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// projection collects the definitions of a step that gives each of them a column of its own.
type projection struct {
	definitions []plan.Definition
	passable    map[*expr.Column]bool // the input's columns that have not passed through yet
	places      map[uint64][]int      // by fingerprint
}

func newProjection(passable []*expr.Column) *projection {
	return &projection{passable: columnSet(passable), places: map[uint64][]int{}}
}

func (p *projection) add(name string, e *expr.Expr) int {
	definition := plan.Definition{Column: e.Column, Expr: e}
	if p.passable[e.Column] {
		delete(p.passable, e.Column)
	} else {
		definition = define(name, e)
	}
	key, place := fingerprint(e), len(p.definitions)
	p.places[key], p.definitions = append(p.places[key], place), append(p.definitions, definition)
	return place
}

// find returns the place of the first definition of e, or -1.
func (p *projection) find(e *expr.Expr) int {
	for _, i := range p.places[fingerprint(e)] {
		if expr.Equal(p.definitions[i].Expr, e) {
			return i
		}
	}
	return -1
}

func (p *projection) findOrAdd(e *expr.Expr) *expr.Column {
	i := p.find(e)
	if i < 0 {
		i = p.add("key", e)
	}
	return p.definitions[i].Column
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is the same for equal lists of expressions, so that finding a repeat among thousands
// does not compare each pair. It looks only at their first few nodes.
func fingerprint(exprs ...*expr.Expr) (sum uint64) {
	type node struct {
		before, number uint64
		column         *expr.Column
		text           string
	}
	for _, e := range exprs {
		nodes := 32
		e.Walk(func(e *expr.Expr) bool {
			sum = maphash.Comparable(fingerprintSeed, node{sum, e.Value.Int.Lo ^ math.Float64bits(e.Value.Float), e.Column, e.Value.Text})
			nodes--
			return nodes > 0
		})
	}
	return sum
}
