package exec

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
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
	first, last []types.Value
}

func (q *query) checkAscending(n *plan.Check, out sink) error {
	type local struct {
		key       *eval.Program
		reader    vector.Reader
		stretches []stretch
	}
	follows := func(before, after []types.Value) error {
		if slices.CompareFunc(before, after, types.Compare) <= 0 {
			return nil
		}
		return falseClaim(n.Step, "Merge was claimed, but %s does not ascend on its key: %.80q follows %.80q", n.What, spell(after), spell(before))
	}
	locals := newPerWorker(q, func() *local { return &local{key: eval.Compile(n.Ascending, n.Columns())} })
	err := q.stream(n.Input)(func(w *worker, b *vector.Batch) error {
		l := locals.at(w.id)
		keys, err := l.key.Eval(b)
		if err != nil {
			return err
		}
		if len(l.stretches) == 0 || l.stretches[len(l.stretches)-1].morsel != w.morsel {
			l.stretches = append(l.stretches, stretch{w.morsel, keyAt(keys, 0), keyAt(keys, 0)})
		}
		s := &l.stretches[len(l.stretches)-1]
		err = follows(s.last, keyAt(keys, 0))
		if len(keys) > 1 || !surelyAscends(&l.reader, keys[0]) {
			if i := firstFall(keys, b.Len); i > 0 && err == nil {
				err = follows(keyAt(keys, i-1), keyAt(keys, i))
			}
		}
		if err != nil {
			return err
		}
		s.last = keyAt(keys, b.Len-1)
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

func keyAt(keys []*vector.Vector, row int) []types.Value {
	values := make([]types.Value, len(keys))
	for i, v := range keys {
		values[i] = v.Value(row)
	}
	return values
}

func spell(key []types.Value) string {
	texts := make([]string, len(key))
	for i, v := range key {
		texts[i] = v.String()
	}
	return strings.Join(texts, ", ")
}

// firstFall is the first row that is less than the one before, or 0.
func firstFall(keys []*vector.Vector, n int) int {
	for row := 1; row < n; row++ {
		order := 0
		for k := 0; k < len(keys) && order == 0; k++ {
			order = types.Compare(keys[k].Value(row-1), keys[k].Value(row))
		}
		if order > 0 {
			return row
		}
	}
	return 0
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
	case uint64(ranges[0].hi-ranges[0].lo) >= uint64(denseSlots*rightRows+denseSlack):
		return falseClaim(j.frameStep, "DirectAddress was claimed, but the right key is not dense: %d rows run from %d to %d", rightRows, ranges[0].lo, ranges[0].hi)
	}
	return nil
}

// verifyUnique checks a table's keys, if DirectAddress is claimed.
func (j *joining) verifyUnique(t *joinTable) error {
	if j.claimed == plan.DirectAddress && !t.index.Unique() {
		return j.keyRepeats()
	}
	return nil
}

func (j *joining) keyRepeats() error {
	return falseClaim(j.frameStep, "DirectAddress was claimed, but a value of the right key repeats")
}

// verifyUniqueRun is verifyUnique for rows that no one table will hold. Their
// keys are dense, so a bitmap covers them in few passes.
func (j *joining) verifyUniqueRun(right spill.Run, ranges []keyRange) error {
	if j.claimed != plan.DirectAddress {
		return nil
	}
	span := ranges[0].hi - ranges[0].lo + 1
	seen, err := memory.Alloc[uint64](j.step.account, int(min(span/64+1, j.allowance()/8)))
	if err != nil {
		return err
	}
	defer memory.Free(j.step.account, seen)
	var pages spill.Reader
	var reader vector.Reader
	unpacker, passKeys := j.keyFormat.NewUnpacker(), 64*int64(len(seen))
	return j.once(func(w *worker) (err error) {
		for first := int64(0); first < span && err == nil; first += passKeys {
			clear(seen)
			err = pages.Each(right, false, func(p *rows.Packed) error {
				keys, _, _ := j.splitRows(p)
				for _, key := range reader.Ints(unpacker.Unpack(&keys)[0]) {
					if bit := key - ranges[0].lo - first; bit >= 0 && bit < passKeys {
						if vector.Mask(seen).Has(int(bit)) {
							return j.keyRepeats()
						}
						vector.Mask(seen).Set(int(bit))
					}
				}
				return j.check(w)
			})
		}
		return err
	})
}

// allows reports whether the caller's claim leaves the join free to use m.
func (j *joining) allows(m plan.Method) bool { return j.claimed == plan.Automatic || j.claimed == m }
