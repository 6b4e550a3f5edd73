package exec

import (
	"sync"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// threshold is the value of a sort's first key that no row of its top is after.
type threshold struct {
	key  plan.SortKey
	test predicate.Live

	mu    sync.Mutex
	value types.Value
}

// rejectBelowTop filters what goes to add, and what the scans read, by the best
// threshold that any worker has found. The first key is carried at place.
func (q *query) rejectBelowTop(n *plan.Sort, o *ordering, place int, s *sorter, add sink) sink {
	t := &threshold{key: n.Keys[0]}
	if kind := t.key.Expr.Type; kind.IsNested() || kind == types.Interval || kind == types.Null {
		return add
	}
	if t.key.Expr.Column != nil { // a cast would give the scan values of another type
		q.restrict(n.Input, t.key.Expr, &t.test)
		if v := q.cutoff(s.step, n); v.Valid {
			t.tighten(v)
		}
	}
	s.trimmed = func(last rows.Row) {
		t.tighten(o.layout.NewDecoder([]int{place}).Decode([]rows.Row{last})[0].Value(0))
	}
	type local struct {
		scratch predicate.Scratch
		mask    vector.Mask
		kept    vector.Batch
	}
	locals := newPerWorker(q, func() *local { return &local{} })
	return func(w *worker, b *vector.Batch) error {
		test := t.test.Load()
		if test == nil {
			return add(w, b)
		}
		l := locals.at(w.id)
		l.mask = l.mask.All(b.Len)
		if test.Apply(b.Columns[place], l.mask, &l.scratch); l.mask.Count() == 0 {
			return nil
		}
		return add(w, l.kept.Filter(b, l.mask))
	}
}

func (t *threshold) tighten(v types.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.test.Load() != nil && !t.precedes(v, t.value) || !v.Valid && !t.key.NullsFirst {
		return
	}
	test := &predicate.Test{Nulls: t.key.NullsFirst, NoValues: !v.Valid}
	if t.value = v; t.key.Descending {
		test.Low = v
	} else {
		test.High = v
	}
	t.test.Store(test)
}

func (t *threshold) precedes(a, b types.Value) bool {
	if a.Valid != b.Valid {
		return b.Valid == t.key.NullsFirst
	}
	if t.key.Descending {
		a, b = b, a
	}
	return types.Compare(a, b) < 0
}
