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

// newLimits lets each expression of each worker make a small part of the budget
// at a time, so that a plan with many of them still leaves most to its steps.
func (q *query) newLimits() eval.Limits {
	const share, least, most = 32, 256 << 10, 32 << 20
	return eval.Limits{
		Context: q.ctx, Account: q.newStep(nil, "a computed value").account,
		SliceBytes: int(min(max(q.Budget.Limit()/int64(share*q.Workers), least), most)),
	}
}

func (q *query) values(n *plan.Values, out sink) error {
	return q.once(func(w *worker) error {
		b := vector.NewBatch(expr.Types(n.Output))
		for rows := n.Rows; len(rows) > 0; {
			literal := rows[:min(len(rows), cmp.Or(q.Settings.BatchRows, vector.MaxRows))]
			if i := slices.IndexFunc(literal, isComputed); i == 0 {
				if err := q.computeRow(w, rows[0], out); err != nil {
					return err
				}
				rows = rows[1:]
				continue
			} else if i > 0 {
				literal = literal[:i]
			}
			values := make([]types.Value, len(literal))
			for c, column := range b.Columns {
				for r, row := range literal {
					values[r] = row[c].Value
				}
				column.SetValues(values)
			}
			b.Len, rows = len(literal), rows[len(literal):]
			if err := out(w, b); err != nil {
				return err
			}
		}
		return nil
	})
}

func isComputed(row []*expr.Expr) bool {
	return slices.ContainsFunc(row, func(e *expr.Expr) bool { return e.Op != expr.OpConstant })
}

func (q *query) computeRow(w *worker, row []*expr.Expr, out sink) error {
	program := eval.Compile(row, nil).Within(q.limits)
	defer program.Close()
	return program.Each(&vector.Batch{Len: 1}, func(b *vector.Batch) error { return out(w, b) })
}

// inPieces is out for a step whose rows can share long texts or lists, so that
// a batch is small but a copy of it is not.
func (q *query) inPieces(n plan.Node, out sink) sink {
	rowBytes := 0
	for _, c := range n.Columns() {
		if c.Type.IsNested() {
			rowBytes += types.MaxValueBytes
		} else if c.Type.Class() == types.Text {
			rowBytes += cmp.Or(q.analysis.Facts(n).Of(expr.Ref(c)).MaxBytes, types.MaxValueBytes)
		}
	}
	if rowBytes*vector.MaxRows <= q.limits.SliceBytes {
		return out
	}
	pieces := newPerWorker(q, func() *vector.Batch { return &vector.Batch{} })
	return func(w *worker, b *vector.Batch) error {
		for piece := range pieces.at(w.id).Pieces(b, q.limits.SliceBytes) {
			if err := q.check(w); err != nil {
				return err
			}
			if err := out(w, piece); err != nil {
				return err
			}
		}
		return nil
	}
}

func (q *query) filter(n *plan.Filter, out sink) error {
	type local struct {
		filter *eval.Filter
		mask   vector.Mask
		kept   vector.Batch
	}
	input := n.Input.Columns()
	locals := newPerWorker(q, func() *local { return &local{filter: eval.CompileFilter(n.Condition, input).Within(q.limits)} })
	defer func() {
		for _, l := range locals.made() {
			l.filter.Close()
		}
	}()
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
	columns := input.Columns()
	programs := newPerWorker(q, func() *eval.Program { return eval.Compile(exprs, columns).Within(q.limits) })
	return func(out sink) error {
		defer func() {
			for _, p := range programs.made() {
				p.Close()
			}
		}()
		return q.stream(input)(func(w *worker, b *vector.Batch) error {
			return programs.at(w.id).Each(b, func(results *vector.Batch) error { return out(w, results) })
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
