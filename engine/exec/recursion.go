package exec

import (
	"maps"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// rounds is the rows that a plan.Recursion has given: those of its last round
// and, if it is distinct, of the rounds before.
type rounds struct {
	format      *rows.Format
	last, older spill.Run
}

func (q *query) recursion(s *step, n *plan.Recursion, out sink) error {
	r := &rounds{format: rows.NewFormat(q.describe(n, expr.Refs(n.Output)))}
	r.last.Shape, r.older.Shape = r.format.Shape, r.format.Shape
	defer func() {
		r.last.Free()
		r.older.Free()
	}()
	loops := map[*plan.Loop]*rounds{}
	maps.Copy(loops, q.loops)
	loops[n.Loop] = r
	replay, packer := q.newReplay(r.format, out), r.format.NewPacker()
	seed, step := &plan.Project{Input: n.Seed, Definitions: plan.Unnamed(n.First)}, &plan.Project{Input: n.Step, Definitions: plan.Unnamed(n.Next)}
	if err := q.storeConstantCommons(n); err != nil {
		return err
	}
	// Each round is a query of its own, so that nothing it holds outlasts it.
	for round := seed; ; round = step {
		stash, count := q.newStash(s, r.format.Shape), 0
		err := q.once(func(w *worker) error {
			return q.nested(loops).run(q.ctx, round, func(b *vector.Batch) error {
				count += b.Len
				return stash.add(w, packer.Pack(b.Columns, b.Len), nil)
			})
		})
		if err != nil {
			return err
		}
		runs, err := stash.finish()
		if n.Loop.Distinct {
			r.older.Concat(r.last)
		} else {
			r.last.Free()
		}
		if r.last = runs[0]; err != nil || count == 0 {
			return err
		}
		if err := replay(r.last); err != nil {
			return err
		}
	}
}

// storeConstantCommons computes the common plans of n that are the same in every round, so
// that all rounds, and the rest of the query, see one set of rows.
func (q *query) storeConstantCommons(n *plan.Recursion) error {
	for _, c := range plan.Commons(n) {
		if q.knowsRounds(c.Plan) {
			if _, err := q.common(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// knowsRounds reports whether n can run now: it reads no rounds but those of the loops around q, and of its own.
func (q *query) knowsRounds(n plan.Node) bool {
	own, known := map[*plan.Loop]bool{}, true
	visit := func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Recursion:
			own[n.Loop] = true
		case *plan.Earlier:
			known = known && (own[n.Loop] || q.loops[n.Loop] != nil)
		}
	}
	plan.Walk(n, visit)
	for _, c := range slices.Backward(plan.Commons(n)) {
		plan.Walk(c.Plan, visit)
	}
	return known
}

func (q *query) earlier(n *plan.Earlier, out sink) error {
	r := q.loops[n.Loop]
	replay := q.newReplay(r.format, out)
	if n.All {
		if err := replay(r.older); err != nil {
			return err
		}
	}
	return replay(r.last)
}

// newReplay gives a function that passes the rows of a run to out, and leaves the run as it is.
func (q *query) newReplay(format *rows.Format, out sink) func(spill.Run) error {
	type local struct {
		reader   spill.Reader
		unpacker *rows.Unpacker
		batch    vector.Batch
	}
	locals := newPerWorker(q, func() *local { return &local{unpacker: format.NewUnpacker()} })
	return func(run spill.Run) error {
		parts := run.Split(spill.MaxPageBytes)
		return q.each(len(parts), func(w *worker, i int) error {
			l := locals.at(w.id)
			return l.reader.Each(parts[i], false, func(p *rows.Packed) error {
				l.batch.Len, l.batch.Columns = p.Len, l.unpacker.Unpack(p)
				return out(w, &l.batch)
			})
		})
	}
}
