package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/order"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

// maxSortedBatchBytes bounds the packed rows that are decoded at a time.
const maxSortedBatchBytes = 256 << 10

// ordering is how the rows of a step are packed to be sorted.
type ordering struct {
	input plan.Node
	// exprs is the payload, then the terms that are not among it.
	exprs       []*expr.Expr
	payloadSize int
	terms       []int // as indexes into exprs
	layout      *order.Layout
}

// carry gives the place of e, and adds it if it is new.
func (o *ordering) carry(e *expr.Expr) int {
	if place := slices.IndexFunc(o.exprs, func(have *expr.Expr) bool { return expr.Equal(have, e) }); place >= 0 {
		return place
	}
	o.exprs = append(o.exprs, e)
	return len(o.exprs) - 1
}

// sortBy fixes the layout, with what has been carried as the payload.
func (o *ordering) sortBy(q *query, group []*expr.Expr, keys []plan.SortKey) {
	o.payloadSize = len(o.exprs)
	var terms []order.Term
	add := func(k plan.SortKey) {
		place := o.carry(k.Expr)
		t := order.Term{Column: q.describe(o.input, []*expr.Expr{k.Expr})[0], Descending: k.Descending, NullsFirst: k.NullsFirst, Carried: place}
		if place >= o.payloadSize {
			t.Carried = order.NotCarried
		}
		o.terms, terms = append(o.terms, place), append(terms, t)
	}
	for _, e := range group {
		add(plan.SortKey{Expr: e})
	}
	for _, k := range keys {
		add(k)
	}
	o.layout = order.NewLayout(terms, len(group), q.describe(o.input, o.exprs[:o.payloadSize]))
}

// rowEncoder packs one worker's batches of an ordering's exprs.
type rowEncoder struct {
	*order.Encoder
	ordering  *ordering
	positions positions
	terms     []*vector.Vector
}

func (o *ordering) newEncoder() *rowEncoder {
	return &rowEncoder{Encoder: o.layout.NewEncoder(), ordering: o}
}

func (e *rowEncoder) encode(w *worker, b *vector.Batch) *rows.Packed {
	e.terms = e.terms[:0]
	for _, place := range e.ordering.terms {
		e.terms = append(e.terms, b.Columns[place])
	}
	return e.Encode(e.terms, b.Columns[:e.ordering.payloadSize], b.Len, e.positions.take(w, b.Len))
}

// firstPlaces lists 0 to n-1.
func firstPlaces(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}

func (q *query) sort(s *step, n *plan.Sort, out sink) error {
	o := &ordering{input: n.Input, exprs: expr.Refs(n.Columns())}
	hasThreshold := n.Top > 0 && len(n.Keys) > 0
	if hasThreshold {
		o.carry(n.Keys[0].Expr)
	}
	o.sortBy(q, nil, n.Keys)
	sorter, encoders := q.newSorter(s, o.layout, cmp.Or(n.Top, math.MaxInt64)), newPerWorker(q, o.newEncoder)
	add := func(w *worker, b *vector.Batch) error { return sorter.add(w, encoders.at(w.id).encode(w, b)) }
	if hasThreshold {
		add = q.rejectBelowTop(n, o, o.terms[0], sorter, add)
	}
	if err := q.compute(n.Input, o.exprs)(add); err != nil {
		return err
	}
	decoders := newPerWorker(q, func() *order.Decoder { return o.layout.NewDecoder(firstPlaces(len(n.Columns()))) })
	return sorter.finish(func(w *worker, _ int64, at []rows.Row) error {
		for len(at) > 0 {
			size, _ := o.layout.Shape.Fit(at[:min(len(at), vector.MaxRows)], maxSortedBatchBytes)
			if err := q.check(w); err != nil {
				return err
			}
			if err := out(w, &vector.Batch{Len: size, Columns: decoders.at(w.id).Decode(at[:size])}); err != nil {
				return err
			}
			at = at[size:]
		}
		return nil
	})
}
