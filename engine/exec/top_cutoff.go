package exec

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// cutoff finds a first threshold for a top-k that sees all the rows of a scan. It
// gives NULL if there is none. The scan that follows meets any failure again, and reports it.
func (q *query) cutoff(s *step, n *plan.Sort) (found types.Value) {
	source, key := scannedKey(n.Input, n.Keys[0].Expr)
	if source == nil || source.Filter.IsVolatile() || q.Settings.NoPruning {
		return found
	}
	request := scanRequest(source, q.Options, q.limits)
	request.Account = s.account
	_ = q.once(func(*worker) error {
		found = scan.Cutoff(q.ctx, source.Table, request, source.Source[key], n.Keys[0].Descending, n.Top)
		return nil
	})
	if !found.Valid && repaysKeyPass(source, key, n.Top) {
		return q.lastKeyOfTop(n, source, key)
	}
	return found
}

// scannedKey follows a column down through projections. It gives a nil scan if that leads to none.
func scannedKey(input plan.Node, key *expr.Expr) (*plan.Scan, *expr.Column) {
	for key.Op == expr.OpColumn {
		switch n := input.(type) {
		case *plan.Project:
			key, input = n.Definitions[slices.Index(n.Columns(), key.Column)].Expr, n.Input
		case *plan.Scan:
			return n, key.Column
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// repaysKeyPass reports whether a pass over the key alone costs less than it
// saves. With the final threshold, the other columns are decoded for few rows.
func repaysKeyPass(n *plan.Scan, key *expr.Column, top int64) bool {
	const leastRows, rowsPerTop, manyColumns, manyValues = 1 << 18, 64, 4, 1000
	rows, _ := n.Table.Rows()
	stats := n.Table.Stats(n.Source[key])
	isText := func(c *expr.Column) bool { return c.Type.Class() == types.Text }
	return stats.Exact && stats.Distinct >= manyValues && !isText(key) && rows >= leastRows && rows/rowsPerTop >= top &&
		(len(n.Output) >= manyColumns || slices.ContainsFunc(n.Output, isText))
}

func (q *query) lastKeyOfTop(n *plan.Sort, source *plan.Scan, key *expr.Column) (last types.Value) {
	narrow, first := *source, n.Keys[0]
	narrow.Output, first.Expr = []*expr.Column{key}, expr.Ref(key)
	var count int64
	err := q.nested(q.loops).run(q.ctx, &plan.Sort{Input: &narrow, Keys: []plan.SortKey{first}, Top: n.Top}, func(b *vector.Batch) error {
		count, last = count+int64(b.Len), b.Columns[0].Value(b.Len-1)
		return nil
	})
	if err != nil || count < n.Top {
		return types.Value{}
	}
	return last
}
