package exec

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// What a caller says of a join is verified here.

func falseClaim(step int, format string, args ...any) error {
	return fault.InStep(fault.New(fault.FalseClaim, format, args...), step, "")
}

func (q *query) checked(n *plan.Check, out sink) error {
	if n.Ascending != nil {
		return q.checkAscending(n, out)
	}
	var count atomic.Int64
	tooMany := func() bool { return n.MaxRows > 0 && count.Load() > n.MaxRows }
	err := q.stream(n.Input)(func(w *worker, b *vector.Batch) error {
		if count.Add(int64(b.Len)); tooMany() {
			return nil // the rest is only counted
		}
		return out(w, b)
	})
	if err == nil && tooMany() {
		return fault.InStep(fault.New(fault.OverLimit, "%s gives %d rows, but MaxRows is %d", n.What, count.Load(), n.MaxRows), n.Step, "")
	}
	return err
}

// stretch is the keys at both ends of a morsel.
type stretch struct {
	morsel      int64
	first, last types.Value
}

func (q *query) checkAscending(n *plan.Check, out sink) error {
	type local struct {
		key       *eval.Program
		reader    vector.Reader
		stretches []stretch
	}
	follows := func(before, after types.Value) error {
		if types.Compare(before, after) <= 0 {
			return nil
		}
		return falseClaim(n.Step, "Merge was claimed, but %s does not ascend on its key: %.80q follows %.80q", n.What, after, before)
	}
	locals := newPerWorker(q, func() *local { return &local{key: eval.Compile([]*expr.Expr{n.Ascending}, n.Columns())} })
	err := q.stream(n.Input)(func(w *worker, b *vector.Batch) error {
		l := locals.at(w.id)
		keys, err := l.key.Eval(b)
		if err != nil {
			return err
		}
		key := keys[0]
		if len(l.stretches) == 0 || l.stretches[len(l.stretches)-1].morsel != w.morsel {
			l.stretches = append(l.stretches, stretch{w.morsel, key.Value(0), key.Value(0)})
		}
		s := &l.stretches[len(l.stretches)-1]
		err = follows(s.last, key.Value(0))
		if !surelyAscends(&l.reader, key) {
			for i := 1; i < b.Len && err == nil; i++ {
				err = follows(key.Value(i-1), key.Value(i))
			}
		}
		if err != nil {
			return err
		}
		s.last = key.Value(b.Len - 1)
		return out(w, b)
	})
	var all []stretch
	for _, l := range locals.made() {
		all = append(all, l.stretches...)
	}
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Compare(a.morsel, b.morsel) })
	for i := 1; i < len(all) && err == nil; i++ {
		err = follows(all[i-1].last, all[i].first)
	}
	return err
}

// surelyAscends answers quickly for the usual keys, and is false for the rest.
func surelyAscends(r *vector.Reader, v *vector.Vector) bool {
	if r.Valid(v) != nil {
		return false
	}
	switch v.Type.Class() {
	case types.Exact:
		return !v.Type.IsWide() && slices.IsSorted(r.Ints(v))
	case types.Text:
		return slices.IsSorted(r.Strings(v))
	}
	return false
}

// A dense range has at most denseSlots values for each row, and denseSlack more.
const denseSlots, denseSlack = 16, 1024

// verifyDense checks the range of the right keys, if DirectAddress is claimed.
func (j *joining) verifyDense(rightRows int64, ranges []keyRange) error {
	switch {
	case j.claimed != plan.DirectAddress || rightRows == 0:
		return nil
	case !j.isRanged(j.keys[0]):
		return falseClaim(j.frameStep, "DirectAddress was claimed, but the key may not fit a BIGINT")
	case uint64(ranges[0].hi-ranges[0].lo) >= uint64(denseSlots*rightRows+denseSlack):
		return falseClaim(j.frameStep, "DirectAddress was claimed, but the right key is not dense: %d rows run from %d to %d", rightRows, ranges[0].lo, ranges[0].hi)
	}
	return nil
}

// verifyUnique checks a table's keys, if DirectAddress is claimed.
func (j *joining) verifyUnique(t *joinTable) error {
	if j.claimed == plan.DirectAddress && !t.index.Unique() {
		return falseClaim(j.frameStep, "DirectAddress was claimed, but a value of the right key repeats")
	}
	return nil
}

// allows reports whether the caller's claim leaves the join free to use m.
func (j *joining) allows(m plan.Method) bool { return j.claimed == plan.Automatic || j.claimed == m }
