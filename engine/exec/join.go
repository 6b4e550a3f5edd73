package exec

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/spill"
)

// joining is one run of a join. It collects the right side, indexes it, tells
// the scans on the left which keys can match, and streams the left side past it.
// If the right side is too large for that, both sides are partitioned first.
type joining struct {
	*query
	*joinLayout
	step    *step
	out     sink
	probers *perWorker[prober]

	claimed   plan.Method
	frameStep int

	leftRows     float64 // at most
	bothAscend   bool
	rightIsEmpty bool
	rightHasNull atomic.Bool
}

// sidePacker is one worker's tools for packing the batches of one side.
type sidePacker struct {
	keys, bounds, carried *rows.Packer
	head, whole           rows.Packed
	reader                vector.Reader
	usable                vector.Mask
	kept                  vector.Batch
	hashes                []uint64
}

func (q *query) join(s *step, n *plan.Join, out sink) error {
	layout, err := q.layOutJoin(n)
	if err != nil {
		return err
	}
	j := &joining{query: q, joinLayout: layout, step: s, out: out, leftRows: q.analysis.Facts(n.Left).MaxRows}
	j.claimed, j.frameStep = n.Method, n.Step
	j.probers = newPerWorker(q, j.newProber)
	right, ranges, err := j.collectRight()
	if err != nil {
		return err
	}
	if err := j.verifyDense(right.Rows, ranges); err != nil {
		return err
	}
	j.rightIsEmpty = right.Rows == 0 && !j.rightHasNull.Load()
	if right.Rows == 0 && !j.kind.KeepsLeft() && j.claimed != plan.Merge { // which the left side must bear out too
		return nil
	}
	if j.tableBytes(right) > min(q.allowance(), q.ticket.Lasting()) {
		s.method = "partitioned hash"
		return j.joinPartitioned(right, ranges)
	}

	table, err := j.buildTable(s.account, right, true, q.each)
	if err != nil {
		return err
	}
	s.method = table.method
	if err := j.sendKeys(table, ranges); err != nil {
		return err
	}
	packers := newPerWorker(q, func() *sidePacker { return j.newSidePacker(&j.left) })
	err = q.compute(n.Left, j.left.exprs())(func(w *worker, b *vector.Batch) error {
		l, p := packers.at(w.id), j.probers.at(w.id)
		keys, bounds := j.packHead(l, b)
		p.start(w, b.Len, b.Columns[len(j.left.head):])
		if err := p.probe(table, keys, bounds, j.usableRows(l, b)); err != nil {
			return err
		}
		return p.finishLeft(l.usable)
	})
	if err != nil {
		return err
	}
	return j.finishRight(table, q.each)
}

func (j *joining) newSidePacker(side *joinSide) *sidePacker {
	return &sidePacker{keys: j.keyFormat.NewPacker(), bounds: j.boundsFormat.NewPacker(), carried: side.format.NewPacker()}
}

// usableRows is the rows that have no NULL where one cannot match.
func (j *joining) usableRows(l *sidePacker, b *vector.Batch) vector.Mask {
	l.usable = l.usable.All(b.Len)
	for i, v := range b.Columns[:len(j.left.head)] {
		if i >= len(j.keys) || !j.keys[i].NullsMatch {
			l.usable.And(l.reader.Valid(v))
		}
	}
	return l.usable
}

func (j *joining) packHead(l *sidePacker, b *vector.Batch) (keys, bounds *rows.Packed) {
	return l.keys.Pack(b.Columns, b.Len), l.bounds.Pack(b.Columns[len(j.keys):], b.Len)
}

func (j *joining) packWhole(l *sidePacker, b *vector.Batch) *rows.Packed {
	return l.whole.Concat(l.head.Concat(j.packHead(l, b)), l.carried.Pack(b.Columns[len(j.left.head):], b.Len))
}

// keyRange is the least and greatest value of an exact key.
type keyRange struct{ lo, hi int64 }

// collectRight stores the right rows that can match, and gives out those that
// cannot if the join keeps them.
func (j *joining) collectRight() (spill.Run, []keyRange, error) {
	type local struct {
		*sidePacker
		ranges []keyRange
	}
	none := slices.Repeat([]keyRange{{math.MaxInt64, math.MinInt64}}, len(j.keys))
	locals := newPerWorker(j.query, func() *local { return &local{j.newSidePacker(&j.right), slices.Clone(none)} })
	stash := j.newPartitioner(j.step, j.shapeOf(&j.right), 1)
	stash.rereads = j.claimed == plan.DirectAddress // in verifyUniqueRun
	ranged := make([]bool, len(j.keys))
	for i, k := range j.keys {
		ranged[i] = j.isRanged(k)
	}
	j.bothAscend = j.mayMerge()
	collect := func(w *worker, b *vector.Batch) error {
		l := locals.at(w.id)
		usable := j.usableRows(l.sidePacker, b)
		if usable.Count() < b.Len {
			j.rightHasNull.Store(true)
			if err := j.probers.at(w.id).keepUnusableRight(w, b, usable); err != nil || usable.Count() == 0 {
				return err
			}
			b = l.kept.Filter(b, usable)
		}
		for i, r := range l.ranges {
			if ranged[i] {
				lo, hi := minMaxOf(&l.reader, b.Columns[i])
				l.ranges[i] = keyRange{min(r.lo, lo), max(r.hi, hi)}
			}
		}
		packed := j.packWhole(l.sidePacker, b)
		if j.bothAscend {
			w = &j.workers[0] // one writer keeps the order
		}
		return stash.add(w, packed, nil)
	}

	var err error
	if j.bothAscend {
		err = j.serial(j.step, &plan.Project{Input: j.right.node, Definitions: plan.Unnamed(j.right.exprs())}, math.MaxInt64, collect)
	} else {
		err = j.compute(j.right.node, j.right.exprs())(collect)
	}
	if err != nil {
		return spill.Run{}, nil, err
	}
	ranges := slices.Clone(none)
	for _, l := range locals.made() {
		for i, r := range l.ranges {
			ranges[i] = keyRange{min(ranges[i].lo, r.lo), max(ranges[i].hi, r.hi)}
		}
	}
	runs, err := stash.finish()
	return runs[0], ranges, err
}

func minMaxOf(r *vector.Reader, v *vector.Vector) (lo, hi int64) {
	if v.IsWide() {
		return kernels.MinMax(r.Ints(v), nil)
	}
	return r.Flat(v).MinMax(nil)
}

func (j *joining) keyBounds(k plan.JoinKey) (left, right types.Bounds) {
	return j.analysis.Facts(j.left.node).Of(k.Left), j.analysis.Facts(j.right.node).Of(k.Right)
}

// isRanged reports whether both sides of a key are int64s that are never NULL
// in the table.
func (j *joining) isRanged(k plan.JoinKey) bool {
	left, right := j.keyBounds(k)
	return left.Ranged && right.Ranged && !k.NullsMatch
}

// mayMerge reports whether both sides ascend on a key too sparse to address.
func (j *joining) mayMerge() bool {
	if len(j.keys) != 1 || !j.isRanged(j.keys[0]) {
		return false
	}
	if j.claimed != plan.Automatic {
		return j.claimed == plan.Merge
	}
	left, right := j.keyBounds(j.keys[0])
	return left.Ascending && right.Ascending && !j.isAddressable(uint64(right.Max-right.Min), j.analysis.Facts(j.right.node).MaxRows)
}

// isAddressable reports whether a bitmap over a span of keys repays its size.
func (j *joining) isAddressable(span uint64, rightRows float64) bool {
	// Clearing a bitmap costs little beside reading the rows that test it.
	const bitsPerRight, bitsPerLeft, maxSparseBits = 128, 16, 1 << 27
	worthwhile := bitsPerRight*rightRows + min(bitsPerLeft*j.leftRows, maxSparseBits) + 1<<16
	return span < math.MaxUint32 && float64(span) <= worthwhile
}
