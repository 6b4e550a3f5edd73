package exec

import (
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func (q *query) ordinal(n *plan.Ordinal, out sink) error {
	type local struct {
		positions
		ordinals *vector.Vector
		batch    vector.Batch
	}
	locals := newPerWorker(q, func() *local { return &local{ordinals: vector.New(types.Int64)} })
	return q.stream(n.Input)(func(w *worker, b *vector.Batch) error {
		l := locals.at(w.id)
		first, lanes := l.take(w, b.Len), vector.Make[uint16](l.ordinals, b.Len)
		for i := range lanes {
			lanes[i] = uint16(i)
		}
		l.ordinals.SetRange(first, first, first+int64(b.Len)-1)
		l.batch.Len, l.batch.Columns = b.Len, append(append(l.batch.Columns[:0], b.Columns...), l.ordinals)
		return out(w, &l.batch)
	})
}
