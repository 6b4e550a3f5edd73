package exec

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// commonTable is the rows of a plan.Common. Its pages can be revoked, and last
// until the query ends.
type commonTable struct {
	format *rows.Format
	run    spill.Run
}

func (q *query) shared(n *plan.Shared, out sink) error {
	table, err := q.common(n.Common)
	if err != nil {
		return err
	}
	stored := n.Common.Plan.Columns()
	views := newPerWorker(q, func() *vector.Batch { return &vector.Batch{} })
	return q.newReplay(table.format, func(w *worker, b *vector.Batch) error {
		view := views.at(w.id)
		view.Len, view.Columns = b.Len, view.Columns[:0]
		for _, c := range n.Source {
			view.Columns = append(view.Columns, b.Columns[slices.Index(stored, c)])
		}
		return out(w, view)
	})(table.run)
}

// common computes c for its first reader.
func (q *query) common(c *plan.Common) (*commonTable, error) {
	if table := q.commons[c]; table != nil {
		return table, nil
	}
	table := &commonTable{format: rows.NewFormat(q.describe(c.Plan, expr.Refs(c.Plan.Columns())))}
	packers := newPerWorker(q, table.format.NewPacker)
	stash := q.newStash(q.newStep(nil, "a common table"), table.format.Shape)
	err := q.stream(c.Plan)(func(w *worker, b *vector.Batch) error {
		return stash.add(w, packers.at(w.id).Pack(b.Columns, b.Len), nil)
	})
	if err != nil {
		return nil, err
	}
	runs, err := stash.finish()
	table.run, q.commons[c] = runs[0], table
	return table, err
}
