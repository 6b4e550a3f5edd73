package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
)

// block is the state of one SELECT, or of anything else that binds expressions over a scope.
type block struct {
	*binder
	serial int // an outer block has a lower one
	outer  *block
	scope  *scope

	outputs     []output
	outputIndex nameIndex
	starRepeat  *starRepeat // nil where COLUMNS(...) cannot stand

	derived      map[*expr.Column]*derived
	derivedOrder []*derived
	aggregates   map[uint64][]*plan.AggregateCall // by the fingerprint of their inputs
	windowCalls  map[uint64][]*derived            // likewise
	namedWindows []sql.NamedWindow
	grouping     grouping

	// afterGrouping says that the clause at hand sees groups, not rows, if the block has groups.
	afterGrouping bool
}

// output is one column of a select list.
type output struct {
	name    string
	expr    *expr.Expr
	aliased bool
	at      sql.Pos
}

// derivation is a kind of step that computes a column for an expression. The kinds are bits.
type derivation uint8

const (
	byAggregate derivation = 1 << iota
	byWindow
	byUnnest
	// byStep is a step that can stand anywhere, so it goes just below its first use: a subquery,
	// or a volatile expression that must be computed once.
	byStep
)

var derivationNames = map[derivation]string{byAggregate: "an aggregate", byWindow: "a window function", byUnnest: "unnest"}

// derived is a column that waits for its step.
type derived struct {
	kind   derivation
	at     sql.Pos
	column *expr.Column
	// inputs points at the step's expressions over the block's rows, which grouping rewrites.
	inputs   []**expr.Expr
	needs    derivation // the kinds that it depends on, its own included
	attached bool

	aggregate *plan.AggregateCall             // for byAggregate, unless it is computed from the keys
	window    *plan.Window                    // for byWindow, with one call and no input
	step      func(input plan.Node) plan.Node // for byStep
}

func (b *binder) newBlock(columns *scope, outer *block) *block {
	b.blocks++
	return &block{binder: b, serial: b.blocks, outer: outer, scope: columns}
}

// derive notes d, and returns the value of its column.
func (s *block) derive(d *derived) *expr.Expr {
	d.needs |= d.kind
	for _, input := range d.inputs {
		s.eachDerived(*input, func(below *derived) { d.needs |= below.needs })
	}
	if s.derived == nil {
		s.derived = map[*expr.Column]*derived{}
	}
	s.derived[d.column] = d
	s.derivedOrder = append(s.derivedOrder, d)
	return expr.Ref(d.column)
}

// eachDerived visits the derived columns that e mentions.
func (s *block) eachDerived(e *expr.Expr, visit func(*derived)) {
	if s.derived == nil {
		return
	}
	e.Walk(func(e *expr.Expr) bool {
		if d := s.derived[e.Column]; d != nil {
			visit(d)
		}
		return true
	})
}

func (s *block) derivedBy(kind derivation) []*derived {
	return slices.DeleteFunc(slices.Clone(s.derivedOrder), func(d *derived) bool { return d.kind != kind })
}

// needs returns the kinds of step that e depends on.
func (s *block) needs(e *expr.Expr) (kinds derivation) {
	s.eachDerived(e, func(d *derived) { kinds |= d.needs })
	return kinds
}

// forbid returns e, unless it depends on a step of the given kinds.
func (s *block) forbid(e *expr.Expr, kinds derivation, place string) *expr.Expr {
	s.eachDerived(e, func(d *derived) {
		if found := d.needs & kinds; found != 0 {
			s.invalidf(d.at, "%s cannot contain %s", place, derivationNames[found&-found])
		}
	})
	return e
}

// perRow returns e, if one row is enough to compute it.
func (s *block) perRow(e *expr.Expr, place string) *expr.Expr {
	return s.forbid(e, byAggregate|byWindow|byUnnest, place)
}

// attach puts on node the steps that the expressions still wait for.
func (s *block) attach(node plan.Node, exprs ...*expr.Expr) plan.Node {
	for _, e := range exprs {
		s.eachDerived(e, func(d *derived) {
			if d.kind == byStep && !d.attached {
				d.attached = true
				node = d.step(s.attachInputs(node, d))
			}
		})
	}
	return node
}

func (s *block) attachInputs(node plan.Node, d *derived) plan.Node {
	for _, input := range d.inputs {
		node = s.attach(node, *input)
	}
	return node
}

// filter keeps the rows of node that meet condition, which may be nil.
func (s *block) filter(node plan.Node, condition *expr.Expr) plan.Node {
	if condition == nil {
		return node
	}
	return &plan.Filter{Input: s.attach(node, condition), Condition: condition}
}

// reusable returns an expression for the value of e that may stand in several places.
func (s *block) reusable(at sql.Node, e *expr.Expr) *expr.Expr {
	size, volatile := 0, false
	e.Walk(func(e *expr.Expr) bool {
		size++
		volatile = volatile || e.Op == expr.OpCall && e.Call.Volatile
		return true
	})
	if !volatile {
		s.repeat(at, size-1)
		return e
	}
	return s.once(at, e)
}

// once gives e a column of its own.
func (s *block) once(at sql.Node, e *expr.Expr) *expr.Expr {
	d := &derived{kind: byStep, at: at.Position(), column: &expr.Column{Name: "once", Type: e.Type}, inputs: []**expr.Expr{&e}}
	d.step = func(input plan.Node) plan.Node { return plan.Extend(input, plan.Definition{Column: d.column, Expr: e}) }
	return s.derive(d)
}

// define gives e a new column.
func define(name string, e *expr.Expr) plan.Definition {
	return plan.Definition{Column: &expr.Column{Name: name, Type: e.Type}, Expr: e}
}

func columnSet(columns []*expr.Column) map[*expr.Column]bool {
	set := make(map[*expr.Column]bool, len(columns))
	for _, c := range columns {
		set[c] = true
	}
	return set
}
