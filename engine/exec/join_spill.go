package exec

import (
	"cmp"
	"math"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/spill"
)

// joinPartitioned deals both sides into partitions by key, and joins each pair
// of partitions on one worker.
func (j *joining) joinPartitioned(right spill.Run, ranges []keyRange) error {
	if err := j.verifyUniqueRun(right, ranges); err != nil {
		return err
	}
	filters, err := j.newKeyFilters(nil, right.Rows, ranges)
	if err != nil {
		return err
	}
	fanOut := j.fanOutFor(right, j.allowance()/int64(len(j.workers)))
	rights, err := j.repartition(right, fanOut, 0, j.each, filters)
	if err != nil {
		return err
	}
	lefts, err := j.partitionLeft(fanOut)
	if err != nil {
		return err
	}
	tableBytes := j.claim(j.step) / int64(len(j.workers))
	return j.each(fanOut, func(w *worker, i int) error {
		return j.joinPair(w, lefts[i], rights[i], tableBytes, right.Rows, 1)
	})
}

// fanOutFor is enough partitions for each to fit tableBytes twice over, as far
// as there is memory for their open pages.
func (j *joining) fanOutFor(right spill.Run, tableBytes int64) int {
	if len(j.keys) == 0 {
		return 1
	}
	fanOut, most := minFanOut, j.fanOut(j.allowance()*7/8)
	for fanOut < most && j.tableBytes(right)/int64(fanOut) > min(tableBytes/2, cachedTableBytes) {
		fanOut *= 2
	}
	return fanOut
}

const cachedTableBytes = 4 << 20

func (j *joining) repartition(run spill.Run, fanOut, depth int, each looper, filters *keyFilters) ([]spill.Run, error) {
	type local struct {
		reader spill.Reader
		hashes []uint64
	}
	locals := newPerWorker(j.query, func() *local { return new(local) })
	into, parts := j.newPartitioner(j.step, run.Shape, fanOut), run.Split(4*spill.MaxPageBytes)
	err := each(len(parts), func(w *worker, i int) error {
		l := locals.at(w.id)
		return l.reader.Each(parts[i], true, func(p *rows.Packed) error {
			keys, _, _ := j.splitRows(p)
			if filters != nil {
				filters.add(w, &keys)
			}
			l.hashes = keys.Hash(l.hashes, j.seedAt(depth))
			return into.add(w, p, l.hashes)
		})
	})
	if err != nil {
		return nil, err
	}
	return into.finish()
}

// partitionLeft stores the left rows that can match, and settles the others.
func (j *joining) partitionLeft(fanOut int) ([]spill.Run, error) {
	packers := newPerWorker(j.query, func() *sidePacker { return j.newSidePacker(&j.left) })
	unusable := newPerWorker(j.query, func() *vector.Batch { return new(vector.Batch) })
	into := j.newPartitioner(j.step, j.shapeOf(&j.left), fanOut)
	err := j.compute(j.left.node, j.left.exprs())(func(w *worker, b *vector.Batch) error {
		l := packers.at(w.id)
		usable := j.usableRows(l, b)
		kept := l.kept.Filter(b, usable)
		packed := j.packWhole(l, kept)
		keys, _, _ := j.splitRows(packed)
		l.hashes = keys.Hash(l.hashes, j.seedAt(0))
		if err := into.add(w, packed, l.hashes); err != nil || kept == b {
			return err
		}
		usable.Invert(b.Len)
		rest, p := unusable.at(w.id).Filter(b, usable), j.probers.at(w.id)
		p.start(w, rest.Len, rest.Columns[len(j.left.head):])
		return p.finishLeft(usable.None(rest.Len))
	})
	if err != nil {
		return nil, err
	}
	return into.finish()
}

// joinPair joins two partitions. It splits them again while that helps; rows of
// one key it takes a block at a time.
func (j *joining) joinPair(w *worker, left, right spill.Run, tableBytes, parentRows int64, depth int) error {
	// Reading the left rows twice costs less than writing both sides again, but
	// ASOF would keep a word for each of them.
	need := j.tableBytes(right)
	if need <= tableBytes || need <= 2*tableBytes && !j.asOf || len(j.keys) == 0 || right.Rows > parentRows*3/4 {
		if err := cmp.Or(left.Unshelve(), right.Unshelve()); err != nil {
			return err
		}
		defer left.Free()
		defer right.Free()
		return j.joinInBlocks(w, left, right, tableBytes)
	}
	fanOut := j.fanOutFor(right, tableBytes)
	rights, err := j.repartition(right, fanOut, depth, j.onWorker(w), nil)
	if err != nil {
		return err
	}
	lefts, err := j.repartition(left, fanOut, depth, j.onWorker(w), nil)
	for i := range lefts {
		if err == nil {
			err = j.joinPair(w, lefts[i], rights[i], tableBytes, right.Rows, depth+1)
		}
	}
	return err
}

// blockJoin is a pair of partitions whose left rows pass each block of the right
// rows in turn.
type blockJoin struct {
	*prober
	lefts    spill.Run
	reader   spill.Reader
	unpacker *rows.Unpacker
	usable   vector.Mask
	// verdicts keeps each left batch's matched and unknown from block to block.
	verdicts []uint64
	// nearest keeps, for ASOF, each left row's nearest value in any block.
	nearest []int64
}

func (j *joining) joinInBlocks(w *worker, left, right spill.Run, tableBytes int64) (err error) {
	blocks := []spill.Run{right}
	if need := j.tableBytes(right); need > tableBytes {
		blocks = right.Split(int64(float64(right.Bytes) * float64(tableBytes) / float64(need)))
	}
	b := &blockJoin{prober: j.probers.at(w.id), lefts: left, unpacker: j.left.format.NewUnpacker()}
	b.w = w
	if len(blocks) > 1 {
		// Each batch starts on a word, and a page has at least one batch.
		words := left.Rows/64 + left.Rows/vector.MaxRows + int64(len(left.Split(0))) + 1
		if b.verdicts, err = memory.AllocZero[uint64](j.step.account, int(2*words)); err != nil {
			return err
		}
		defer memory.Free(j.step.account, b.verdicts)
		if j.asOf {
			if err := b.findNearest(blocks); err != nil {
				return err
			}
			defer memory.Free(j.step.account, b.nearest)
		}
	}
	for i, block := range blocks {
		err := b.withTable(block, func(t *joinTable) error {
			if err := b.pass(t, i == len(blocks)-1); err != nil {
				return err
			}
			return j.finishRight(t, j.onWorker(w))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *blockJoin) withTable(block spill.Run, use func(*joinTable) error) error {
	account := b.Budget.NewAccount("a join")
	defer account.Close()
	t, err := b.buildTable(account, block, false, b.onWorker(b.w))
	if err != nil {
		return err
	}
	return use(t)
}

// pass matches every left row against one block.
func (b *blockJoin) pass(t *joinTable, last bool) error {
	verdicts, first := b.verdicts, 0
	return b.reader.Each(b.lefts, last, func(p *rows.Packed) error {
		keys, bounds, carried := b.splitRows(p)
		b.start(b.w, p.Len, b.unpacker.Unpack(&carried))
		b.usable = b.usable.All(p.Len)
		words := min(len(b.matched), len(verdicts))
		copy(b.matched, verdicts[:words])
		copy(b.unknown, verdicts[words:2*words])
		if b.nearest != nil {
			b.keepNearest(t, &keys, &bounds, b.nearest[first:])
		}
		if err := b.probe(t, &keys, &bounds, b.usable); err != nil {
			return err
		}
		if b.nearest != nil && !b.tracksLeft() {
			b.matched.Or(b.usable)
		}
		copy(verdicts[:words], b.matched)
		copy(verdicts[words:2*words], b.unknown)
		if verdicts, first = verdicts[2*words:], first+p.Len; last {
			if err := b.finishLeft(nil); err != nil {
				return err
			}
		}
		return b.check(b.w)
	})
}

// eachNearest visits the left rows that have an ASOF match in t, with a number
// that is greater for a nearer match.
func (b *blockJoin) eachNearest(t *joinTable, keys, bounds *rows.Packed, visit func(row int, nearness int64)) {
	b.found = b.found.All(keys.Len)
	leaders := t.index.Find(keys, b.found, &b.scratch)
	b.foundRows = b.found.Indexes(b.foundRows)
	for i, row := range b.foundRows {
		if start, end := b.candidates(t, leaders[i], bounds, row); start < end {
			if value := t.envelopes[0][start]; wantsGreater(b.inequalities[0]) {
				visit(int(row), ^value)
			} else {
				visit(int(row), value)
			}
		}
	}
}

func (b *blockJoin) findNearest(blocks []spill.Run) (err error) {
	if b.nearest, err = memory.Alloc[int64](b.step.account, int(b.lefts.Rows)); err != nil {
		return err
	}
	kernels.Fill(b.nearest, math.MinInt64)
	for _, block := range blocks {
		nearest := b.nearest
		err := b.withTable(block, func(t *joinTable) error {
			return b.reader.Each(b.lefts, false, func(p *rows.Packed) error {
				keys, bounds, _ := b.splitRows(p)
				b.eachNearest(t, &keys, &bounds, func(row int, nearness int64) { nearest[row] = max(nearest[row], nearness) })
				nearest = nearest[p.Len:]
				return b.check(b.w)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keepNearest leaves usable only the unmatched rows whose nearest match is in t.
func (b *blockJoin) keepNearest(t *joinTable, keys, bounds *rows.Packed, nearest []int64) {
	clear(b.usable)
	b.eachNearest(t, keys, bounds, func(row int, nearness int64) {
		if nearness == nearest[row] && !b.matched.Has(row) {
			b.usable.Set(row)
		}
	})
}
