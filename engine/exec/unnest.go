package exec

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func (q *query) unnest(n *plan.Unnest, out sink) error {
	carried := n.Input.Columns()
	locals := newPerWorker(q, func() *unnester {
		return &unnester{carried: len(carried), output: vector.NewBatch(expr.Types(n.Columns()))}
	})
	input := q.compute(n.Input, slices.Concat(expr.Refs(carried), plan.Exprs(n.Lists)))
	return input(func(w *worker, b *vector.Batch) error {
		return locals.at(w.id).expand(b, func(b *vector.Batch) error {
			if err := q.check(w); err != nil {
				return err
			}
			return out(w, b)
		})
	})
}

// unnester expands batches whose carried columns are followed by lists.
type unnester struct {
	carried int
	output  *vector.Batch
	// Each output row is the offsets[i]th element of the lists in rows[i].
	rows, offsets, elements []uint32
	present                 vector.Mask
}

func listAt(lists *vector.Vector, row int) (start, length int) {
	if lists.IsNull(row) {
		return 0, 0
	}
	if lists.Form == vector.Constant {
		row = 0
	}
	start, end := vector.SplitRange(lists.Lane(row))
	return start, end - start
}

func (u *unnester) expand(b *vector.Batch, emit func(*vector.Batch) error) error {
	for row := range b.Len {
		longest := 0
		for _, lists := range b.Columns[u.carried:] {
			_, length := listAt(lists, row)
			longest = max(longest, length)
		}
		for offset := range longest {
			if u.rows, u.offsets = append(u.rows, uint32(row)), append(u.offsets, uint32(offset)); len(u.rows) == vector.MaxRows {
				if err := emit(u.flush(b)); err != nil {
					return err
				}
			}
		}
	}
	if len(u.rows) == 0 {
		return nil
	}
	return emit(u.flush(b))
}

func (u *unnester) flush(b *vector.Batch) *vector.Batch {
	n := len(u.rows)
	for c, column := range u.output.Columns {
		if c < u.carried {
			column.Take(b.Columns[c], u.rows)
			continue
		}
		u.elements, u.present = vector.Resize(u.elements, n), u.present.None(n)
		clear(u.elements)
		for i, row := range u.rows {
			if start, length := listAt(b.Columns[c], int(row)); int(u.offsets[i]) < length {
				u.elements[i] = uint32(start) + u.offsets[i]
				u.present.Set(i)
			}
		}
		if u.present.Count() == 0 {
			column.SetConstant(types.NullOf(column.Type), n)
			continue
		}
		column.Take(b.Columns[c].Children[0], u.elements)
		column.KeepValid(u.present)
	}
	u.output.Len, u.rows, u.offsets = n, u.rows[:0], u.offsets[:0]
	return u.output
}
