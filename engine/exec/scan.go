package exec

import (
	"cmp"
	"context"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

func (q *query) scan(s *step, n *plan.Scan, out sink) (err error) {
	request := scanRequest(n, q.Options, q.limits)
	request.Live, request.Account, request.Counters = q.live[n], s.account, &s.counters
	cursor, err := n.Table.Open(q.ctx, request)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cursor.Close()) }()
	defer q.progress.watch(n, &s.counters)()
	return q.parallel(func() (task, error) {
		morsel, err := cursor.Next()
		if morsel == nil {
			return nil, err
		}
		return func(w *worker) error {
			q.progress.tell()
			return morsel(w.id, func(b *vector.Batch) error {
				if err := q.check(w); err != nil {
					return err
				}
				return out(w, b)
			})
		}, nil
	})
}

// CountChunks tells how many chunks n has, and how many of them its own filter
// rules out. It reads no rows.
func CountChunks(ctx context.Context, n *plan.Scan, o Options) (chunks, skipped int64, err error) {
	request := scanRequest(n, o, eval.Limits{})
	request.Account, request.Counters = o.Budget.NewAccount("a scan"), &scan.Counters{}
	defer request.Account.Close()
	cursor, err := n.Table.Open(ctx, request)
	if err != nil {
		return 0, 0, err
	}
	return request.Counters.Chunks.Load(), request.Counters.Skipped.Load(), cursor.Close()
}

// scanRequest divides the scan's filter into tests, which the table can answer
// from statistics and encoded data, and callbacks.
func scanRequest(n *plan.Scan, o Options, limits eval.Limits) scan.Request {
	sources := func(columns []*expr.Column) []int {
		list := make([]int, len(columns))
		for i, c := range columns {
			list[i] = n.Source[c]
		}
		return list
	}
	r := scan.Request{Columns: sources(n.Output), Workers: o.Workers, Settings: o.Settings}
	var conditions, fallible []*expr.Expr
	for _, condition := range expr.Conjuncts(n.Filter) {
		if column, test := asTest(condition); test != nil {
			r.Tests = addTest(r.Tests, n.Source[column], test)
		} else if condition.MayFail() {
			fallible = append(fallible, condition)
		} else {
			conditions = append(conditions, condition)
		}
	}
	// These run last and as one, so that each can excuse another's failure.
	if fallible != nil {
		conditions = append(conditions, expr.And(fallible...))
	}
	for _, condition := range conditions {
		columns, filters := expr.Columns(condition), make([]*eval.Filter, o.Workers)
		r.Filters = append(r.Filters, scan.Filter{
			Columns: sources(columns),
			Select: func(worker int, b *vector.Batch, mask vector.Mask) error {
				if filters[worker] == nil {
					filters[worker] = eval.CompileFilter(condition, columns).Within(limits)
				}
				return filters[worker].Select(b, mask)
			},
		})
	}
	return r
}
