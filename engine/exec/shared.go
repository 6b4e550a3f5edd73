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
	type local struct {
		reader   spill.Reader
		unpacker *rows.Unpacker
		batch    vector.Batch
	}
	locals := newPerWorker(q, func() *local { return &local{unpacker: table.format.NewUnpacker()} })
	stored, parts := n.Common.Plan.Columns(), table.run.Split(spill.MaxPageBytes)
	return q.each(len(parts), func(w *worker, i int) error {
		l := locals.at(w.id)
		return l.reader.Each(parts[i], false, func(p *rows.Packed) error {
			columns := l.unpacker.Unpack(p)
			l.batch.Len, l.batch.Columns = p.Len, l.batch.Columns[:0]
			for _, c := range n.Source {
				l.batch.Columns = append(l.batch.Columns, columns[slices.Index(stored, c)])
			}
			return out(w, &l.batch)
		})
	})
}

// common computes c for its first reader.
func (q *query) common(c *plan.Common) (*commonTable, error) {
	if table := q.commons[c]; table != nil {
		return table, nil
	}
	table := &commonTable{format: rows.NewFormat(q.describe(c.Plan, expr.Refs(c.Plan.Columns())))}
	packers := newPerWorker(q, table.format.NewPacker)
	stash := q.newPartitioner(q.newStep(nil, "a common table"), table.format.Shape, 1)
	stash.rereads = true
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
