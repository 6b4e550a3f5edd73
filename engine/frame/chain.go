// Package frame lowers the steps of a frame to the plan that SQL is bound to.
//
// Expressions go through the SQL binder. What frames add is a repeatable order,
// which is carried from step to step as sort keys over hidden columns, and
// becomes a sort only where a step or the caller can observe it. Otherwise the
// optimizer prunes those columns, with the work of making them.
package frame

import (
	"slices"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
)

// Step is one step of a frame. Its exported fields are its values, which Hash covers.
type Step interface {
	name() string
	apply(l *lowering, in rows) (rows, error)
}

// Chain is a source and some steps. It is an engine.Query.
type Chain struct {
	source engine.Query // at index 0
	text   string       // the source's SQL

	before *Chain
	step   Step
	index  int
	size   int // its steps, and those of the frames that it reads
}

// From gives q as a chain. text is its SQL, if it has any.
func From(q engine.Query, text string) *Chain {
	if c, ok := q.(*Chain); ok {
		return c
	}
	return &Chain{source: q, text: text}
}

// Then adds a step.
func (c *Chain) Then(s Step) *Chain {
	next := &Chain{before: c, step: s, index: c.index + 1, size: c.size + 1}
	switch s := s.(type) {
	case Join:
		next.size += s.With.size
	case Concat:
		for _, other := range s.Others {
			next.size += other.size
		}
	}
	return next
}

// maxSteps bounds a frame, which can double with each step that reads it twice.
const maxSteps = 10_000

// CheckSize refuses a chain that has too many steps.
func (c *Chain) CheckSize() error {
	if c.size <= maxSteps {
		return nil
	}
	err := fault.New(fault.OverLimit, "a frame can have at most %d steps, with those of the frames that it reads; collect a part of it first", maxSteps)
	return fault.InStep(err, c.index, "")
}

// Index is the number of the last step.
func (c *Chain) Index() int { return c.index }

// Bind implements engine.Query.
func (c *Chain) Bind(r *engine.Run) (bind.Relation, error) {
	out, err := c.lower(&lowering{run: r})
	if err != nil {
		return bind.Relation{}, err
	}
	return out.relation(), nil
}

// lowering is one binding of a chain.
type lowering struct {
	run    *engine.Run
	index  int      // of the step in hand
	text   string   // of the expression in hand
	traces []*trace // one for each step, where lineage is wanted
}

func (c *Chain) lower(l *lowering) (out rows, err error) {
	if c.step == nil {
		bound, err := c.source.Bind(l.run)
		if err != nil {
			return out, fault.InStep(err, c.index, c.text)
		}
		plan.Attribute(bound.Plan, c.index, c.text)
		out = rowsOf(bound)
	} else if out, err = c.before.lower(l); err != nil {
		return out, err
	} else {
		l.index, l.text = c.index, ""
		if out, err = c.step.apply(l, out); err != nil {
			return out, fault.InStep(err, c.index, l.text)
		}
	}
	if l.traces != nil {
		l.traces[c.index].note(out)
	}
	return out, nil
}

// input lowers another frame that the step in hand reads.
func (l *lowering) input(c *Chain) (rows, error) {
	in, err := c.lower(&lowering{run: l.run})
	if err == nil {
		plan.Attribute(in.sorted().node, l.index, "")
	}
	return in, err
}

// site is the step in hand, and the text of its expression in hand.
func (l *lowering) site() *fault.Site {
	return &fault.Site{Step: l.index, Text: l.text, Position: fault.NoPosition}
}

// own marks columns as made by the step in hand.
func (l *lowering) own(columns ...*expr.Column) {
	site := l.site()
	for _, c := range columns {
		c.Site = site
	}
}

// noted marks e as the work of the step in hand, so that lineage can find it.
func (l *lowering) noted(e *expr.Expr) *expr.Expr { return expr.Noted(e, expr.Note{Step: l.index}) }

// links lists the chain that ends at each step.
func (c *Chain) links() (links []*Chain) {
	for ; c != nil; c = c.before {
		links = append(links, c)
	}
	slices.Reverse(links)
	return links
}

// Named is a registered table, looked up at each run.
type Named struct{ Name string }

// Bind implements engine.Query.
func (n Named) Bind(r *engine.Run) (bind.Relation, error) {
	return bind.Query(selectFrom(n.Name), bind.Env{Catalog: r.Catalog()})
}

func invalid(format string, args ...any) error { return fault.New(fault.InvalidQuery, format, args...) }

// when is text if the condition holds, and else empty.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
