package exec

import (
	"sync/atomic"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/hashtable"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// prober is one worker's matching of left batches against a table.
type prober struct {
	*joining
	w    *worker
	left vector.Batch // what the left rows carry
	// matched and unknown say, for each left row, whether some pair was true,
	// and whether some Test was NULL.
	matched, unknown vector.Mask

	scratch             hashtable.Scratch
	found, passed       vector.Mask
	foundRows           []uint32
	leftRows, rightRows []uint32 // pairs

	filter        *eval.Filter
	tester        *eval.Program
	reader        vector.Reader
	pairs, joined *rowMaker
}

func (j *joining) newProber() *prober {
	p := &prober{joining: j, pairs: j.newRowMaker(j.pairSources), joined: j.newRowMaker(j.output)}
	if j.condition != nil {
		p.filter = eval.CompileFilter(j.condition, j.pairColumns).Within(j.limits)
	}
	if j.test != nil {
		p.tester = eval.Compile([]*expr.Expr{j.test}, j.pairColumns).Within(j.limits)
	}
	return p
}

// start begins on a batch of left rows, none of them matched yet.
func (p *prober) start(w *worker, n int, carried []*vector.Vector) {
	p.w, p.left = w, vector.Batch{Len: n, Columns: carried}
	p.matched, p.unknown = p.matched.None(n), p.unknown.None(n)
}

// probe matches the usable left rows against t.
func (p *prober) probe(t *joinTable, keys, bounds *rows.Packed, usable vector.Mask) error {
	if t.index == nil {
		return nil
	}
	p.found = append(p.found[:0], usable...)
	leaders := t.index.Find(keys, p.found, &p.scratch)
	switch {
	case p.needsOnlyKeys():
		p.matched.Or(p.found)
		return nil
	case len(leaders) == 0:
		return nil
	case t.buckets == nil && p.filter == nil && p.tester == nil && p.kind != plan.Single:
		// The usual join: each left row has at most one pair, and keeps it.
		p.matched.Or(p.found)
		t.markMatched(leaders)
		if !p.showsPairs() {
			return nil
		}
		p.joined.filterLeft(&p.left, p.found)
		return p.emit(p.joined.takeRight(t, leaders))
	}
	p.foundRows = p.found.Indexes(p.foundRows)
	if t.buckets == nil {
		return p.settle(t, p.foundRows, leaders)
	}
	return p.expand(t, bounds, leaders)
}

// expand pairs each found row with its candidates, a batch of pairs at a time.
func (p *prober) expand(t *joinTable, bounds *rows.Packed, leaders []uint32) error {
	p.leftRows, p.rightRows = vector.Resize(p.leftRows, vector.MaxRows), vector.Resize(p.rightRows, vector.MaxRows)
	firstMatchSettles := !p.kind.ShowsRight()
	marksWholeBuckets := !p.kind.ShowsLeft() && p.filter == nil
	n := 0
	for i, row := range p.foundRows {
		if marksWholeBuckets && t.isMatched(leaders[i]) {
			continue
		}
		start, end := p.candidates(t, leaders[i], bounds, row)
		for bucket := t.buckets.Rows[start:end]; len(bucket) > 0; {
			count := min(len(bucket), vector.MaxRows-n)
			for k, right := range bucket[:count] {
				p.leftRows[n+k], p.rightRows[n+k] = row, right
			}
			if bucket, n = bucket[count:], n+count; n < vector.MaxRows {
				break
			}
			if err := p.settle(t, p.leftRows, p.rightRows); err != nil {
				return err
			}
			if n = 0; firstMatchSettles && p.matched.Has(int(row)) {
				break
			}
		}
	}
	return p.settle(t, p.leftRows[:n], p.rightRows[:n])
}

var errSecondMatch = fault.New(fault.BadValue, "a subquery used as a value gave more than one row")

// settle checks candidate pairs, and notes and gives out those that match. It
// overwrites both lists.
func (p *prober) settle(t *joinTable, left, right []uint32) (err error) {
	if err = p.check(p.w); err != nil {
		return err
	}
	if p.filter != nil && len(left) > 0 {
		p.passed = p.passed.All(len(left))
		if err := p.filter.Select(p.pairs.takeLeft(&p.left, left).takeRight(t, right), p.passed); err != nil {
			return err
		}
		left, right = left[:kernels.Compress(left, left, p.passed)], right[:kernels.Compress(right, right, p.passed)]
	}
	if len(left) == 0 {
		return nil
	}
	if p.tester != nil {
		return p.applyTest(t, left, right)
	}
	if p.tracksLeft() {
		for _, row := range left {
			if p.kind == plan.Single && p.matched.Has(int(row)) {
				return errSecondMatch
			}
			p.matched.Set(int(row))
		}
	}
	if t.markMatched(right); !p.showsPairs() {
		return nil
	}
	return p.emit(p.joined.takeLeft(&p.left, left).takeRight(t, right))
}

func (p *prober) applyTest(t *joinTable, left, right []uint32) error {
	results, err := p.tester.Eval(p.pairs.takeLeft(&p.left, left).takeRight(t, right))
	if err != nil {
		return err
	}
	for i, result := range p.reader.Ints(results[0]) {
		if results[0].IsNull(i) {
			p.unknown.Set(int(left[i]))
		} else if result != 0 {
			p.matched.Set(int(left[i]))
		}
	}
	return nil
}

func (t *joinTable) isMatched(row uint32) bool {
	return atomic.LoadUint64(&t.matched[row>>6])>>(row&63)&1 != 0
}

func (t *joinTable) markMatched(rows []uint32) {
	if t.matched == nil {
		return
	}
	for _, row := range rows {
		if !t.isMatched(row) {
			atomic.OrUint64(&t.matched[row>>6], 1<<(row&63))
		}
	}
}

func (p *prober) emit(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	return p.out(p.w, b)
}

// finishLeft gives out what depends on whether the left rows matched. A nil
// usable stands for all of them.
func (p *prober) finishLeft(usable vector.Mask) error {
	n := p.left.Len
	switch {
	case !p.tracksLeft():
		return nil
	case p.kind == plan.Mark:
		p.passed = p.passed.All(n)
		return p.emit(p.joined.filterLeft(&p.left, p.passed).mark(p.matched, p.knownMarks(usable)))
	case p.kind != plan.Semi:
		p.matched.Invert(n)
	}
	return p.emit(p.joined.filterLeft(&p.left, p.matched).pad(fromRight))
}

// knownMarks is the left rows whose mark is not NULL.
func (p *prober) knownMarks(usable vector.Mask) vector.Mask {
	known := p.unknown
	known.Invert(p.left.Len)
	switch {
	case !p.nullAware || p.rightIsEmpty:
	case p.rightHasNull.Load():
		clear(known)
	default:
		known.And(usable)
	}
	known.Or(p.matched)
	return known
}

// keepUnusableRight gives out the right rows that a NULL keeps from matching,
// if the join keeps unmatched ones.
func (p *prober) keepUnusableRight(w *worker, b *vector.Batch, usable vector.Mask) error {
	if !p.kind.KeepsRight() {
		return nil
	}
	p.w, p.passed = w, append(p.passed[:0], usable...)
	p.passed.Invert(b.Len)
	p.joined.filter(fromRight, &vector.Batch{Len: b.Len, Columns: b.Columns[len(p.right.head):]}, p.passed)
	return p.emit(p.joined.pad(fromLeft))
}

// finishRight gives out what depends on whether the right rows matched.
func (j *joining) finishRight(t *joinTable, each looper) error {
	if t.matched == nil {
		return nil
	}
	return each.inBatches(t.keys.Len, func(w *worker, start, end int) error {
		p := j.probers.at(w.id)
		p.w, p.passed = w, p.passed.Slice(t.matched, start, end)
		if j.kind != plan.RightSemi {
			p.passed.Invert(end - start)
		}
		if p.foundRows = p.passed.Indexes(p.foundRows); len(p.foundRows) == 0 {
			return nil
		}
		kernels.Convert(p.foundRows, p.foundRows, uint32(start))
		p.joined.takeRight(t, p.foundRows)
		return p.emit(p.joined.pad(fromLeft))
	})
}
