package exec

import (
	"errors"
	"sync"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// grouping is what the workers of one Aggregate share.
type grouping struct {
	*query
	step    *step
	node    *plan.Aggregate
	keys    []rows.Column
	format  *rows.Format
	specs   []aggregate.Spec
	options aggregate.Options
	out     sink
	locals  *perWorker[grouper]
	enough  error // ends the input early
}

// groupMethod is a way to bring each group's rows together.
type groupMethod interface {
	add(w *worker, in *groupInput) error
	// finish gives out the groups that add has not.
	finish() error
}

// groupInput is a batch of keys and arguments.
type groupInput struct {
	keys     vector.Batch
	calls    []aggregate.Input
	position int64
}

// grouper is one worker's tools, whichever the method.
type grouper struct {
	set       *aggregate.Set
	packer    *rows.Packer
	unpacker  *rows.Unpacker
	positions positions
	reader    vector.Reader
	input     groupInput
	groups    []uint32
	hashes    []uint64
	output    vector.Batch
	keyView   rows.Packed
	stateView rows.Packed
}

func (q *query) aggregate(s *step, n *plan.Aggregate, out sink) error {
	exprs := plan.Exprs(n.Keys)
	g := &grouping{query: q, step: s, node: n, keys: q.describe(n.Input, exprs), out: out, enough: errors.New("enough groups")}
	g.format = rows.NewKeyFormat(g.keys)
	facts := q.analysis.Facts(n.Input)
	g.options = aggregate.Options{MaxRows: facts.MaxRows, EmptyGroups: len(n.Keys) == 0}
	for _, c := range n.Calls {
		spec := aggregate.Spec{Call: c.Call, Filtered: c.Filter != nil}
		for _, arg := range c.Args {
			arg = guarded(arg, c.Filter)
			exprs, spec.Bounds = append(exprs, arg), append(spec.Bounds, facts.Of(arg))
		}
		if g.specs = append(g.specs, spec); c.Filter != nil {
			exprs = append(exprs, c.Filter)
		}
	}
	g.locals = newPerWorker(q, func() *grouper {
		return &grouper{set: aggregate.NewSet(g.specs, g.options), packer: g.format.NewPacker(), unpacker: g.format.NewUnpacker()}
	})

	// The first batch comes only once the joins below hold their memory.
	method := sync.OnceValue(g.chooseMethod)
	err := q.compute(n.Input, exprs)(func(w *worker, b *vector.Batch) error {
		return method().add(w, g.split(w, b))
	})
	if err != nil && !errors.Is(err, g.enough) {
		return err
	}
	return method().finish()
}

func (g *grouping) chooseMethod() groupMethod {
	if len(g.keys) == 0 {
		return g.newTotals()
	}
	if key := g.ascendingKey(); key >= 0 {
		g.step.method = "streaming"
		return g.newStreamingGroups(key)
	}
	if size, ok := g.denseDomain(); ok && g.node.Enough == 0 {
		g.step.method = "array"
		return g.newDenseGroups(size)
	}
	g.step.method = "hash"
	return g.newHashGroups()
}

// split sorts a batch's columns into keys, arguments and filters.
func (g *grouping) split(w *worker, b *vector.Batch) *groupInput {
	l := g.locals.at(w.id)
	in, rest := &l.input, b.Columns[len(g.keys):]
	in.keys, in.position = vector.Batch{Len: b.Len, Columns: b.Columns[:len(g.keys)]}, l.positions.take(w, b.Len)
	in.calls = vector.Resize(in.calls, len(g.specs))
	for i, spec := range g.specs {
		call := &in.calls[i]
		call.Args, rest = rest[:len(spec.Bounds)], rest[len(spec.Bounds):]
		if spec.Filtered {
			condition := l.reader.Flat(rest[0])
			call.Filter, rest = call.Filter.All(b.Len), rest[1:]
			condition.InRange(call.Filter, 1, 1)
			call.Filter.And(condition.Valid)
		}
	}
	return in
}

// emit gives out finished groups.
func (g *grouping) emit(w *worker, keys, states *rows.Packed) error {
	l := g.locals.at(w.id)
	for start := 0; start < states.Len; start += vector.MaxRows {
		end := min(start+vector.MaxRows, states.Len)
		results, err := l.set.Results(l.stateView.Slice(states, start, end))
		if err != nil {
			return err
		}
		l.output.Len = end - start
		l.output.Columns = append(append(l.output.Columns[:0], l.unpacker.Unpack(l.keyView.Slice(keys, start, end))...), results...)
		if err := g.check(w); err != nil {
			return err
		}
		if err := g.out(w, &l.output); err != nil {
			return err
		}
	}
	return nil
}

// newStates makes a worker's table of states, with no room yet.
func (g *grouping) newStates() *rows.Table {
	return rows.NewTable(g.step.account, aggregate.NewSet(g.specs, g.options).Shape)
}

// totals is the one group of an Aggregate without keys.
type totals struct {
	*grouping
	states *perWorker[rows.Table]
}

func (g *grouping) newTotals() *totals { return &totals{g, newPerWorker(g.query, g.newStates)} }

func (t *totals) stateOf(w *worker) (*rows.Table, error) {
	states := t.states.at(w.id)
	err := states.Grow(1)
	states.Len = states.Cap()
	return states, err
}

func (t *totals) add(w *worker, in *groupInput) error {
	states, err := t.stateOf(w)
	if err != nil {
		return err
	}
	return t.locals.at(w.id).set.Reduce(states, 0, nil, in.keys.Len, in.calls, in.position)
}

func (t *totals) finish() error {
	return t.once(func(w *worker) error {
		total, err := t.stateOf(w)
		for _, part := range t.states.made() {
			if err == nil && part != total {
				err = t.locals.at(w.id).set.Merge(total, vector.EveryRow[:1], &part.Packed)
			}
		}
		if err != nil {
			return err
		}
		return t.emit(w, &rows.Packed{}, &total.Packed)
	})
}
