package exec

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// The steps here keep nothing from one batch to the next.

func (q *query) values(n *plan.Values, out sink) error {
	return q.once(func(w *worker) error {
		b := vector.NewBatch(expr.Types(n.Output))
		for rows := range slices.Chunk(n.Rows, cmp.Or(q.Settings.BatchRows, vector.MaxRows)) {
			for c, column := range b.Columns {
				values := make([]types.Value, len(rows))
				for r, row := range rows {
					var err error
					if values[r], err = eval.Constant(row[c]); err != nil {
						return err
					}
				}
				column.SetValues(values)
			}
			b.Len = len(rows)
			if err := out(w, b); err != nil {
				return err
			}
		}
		return nil
	})
}

func (q *query) filter(n *plan.Filter, out sink) error {
	type local struct {
		filter *eval.Filter
		mask   vector.Mask
		kept   vector.Batch
	}
	input := n.Input.Columns()
	locals := newPerWorker(q, func() *local { return &local{filter: eval.CompileFilter(n.Condition, input)} })
	return q.stream(n.Input)(func(w *worker, b *vector.Batch) error {
		l := locals.at(w.id)
		l.mask = l.mask.All(b.Len)
		if err := l.filter.Select(b, l.mask); err != nil || l.mask.Count() == 0 {
			return err
		}
		return out(w, l.kept.Filter(b, l.mask))
	})
}

func (q *query) project(n *plan.Project, out sink) error {
	return q.compute(n.Input, plan.Exprs(n.Definitions))(out)
}

// compute is a stream of the values of exprs over the rows of input.
func (q *query) compute(input plan.Node, exprs []*expr.Expr) stream {
	type local struct {
		program *eval.Program
		batch   vector.Batch
	}
	columns := input.Columns()
	locals := newPerWorker(q, func() *local { return &local{program: eval.Compile(exprs, columns)} })
	return func(out sink) error {
		return q.stream(input)(func(w *worker, b *vector.Batch) (err error) {
			l := locals.at(w.id)
			if l.batch.Columns, err = l.program.Eval(b); err != nil {
				return err
			}
			l.batch.Len = b.Len
			return out(w, &l.batch)
		})
	}
}

func (q *query) union(n *plan.Union, out sink) error {
	for _, branch := range n.Branches {
		if err := q.stream(branch)(out); err != nil {
			return err
		}
	}
	return nil
}
