package exec

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/hashtable"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/spill"
)

// joinTable is right rows in memory, with an index.
type joinTable struct {
	keys, bounds, carried rows.Packed
	method                string
	index                 hashtable.Index    // nil without rows
	buckets               *hashtable.Buckets // nil where each leader is its key's only row
	// envelopes has, for each inequality, a value for each of buckets.Rows.
	envelopes [][]int64
	// matched has a bit for each row, where the join tracks them.
	matched vector.Mask
	// columns is carried, unpacked once, for a table that is small. Its texts
	// then flow on as codes into dictionaries.
	columns      []*vector.Vector
	dictionaries []*vector.Dictionary
}

// looper runs do for 0 to n-1: in parallel, or on one worker inside a morsel.
type looper func(n int, do func(w *worker, i int) error) error

func (q *query) onWorker(w *worker) looper {
	return func(n int, do func(w *worker, i int) error) error {
		for i := range n {
			if err := q.check(w); err != nil {
				return err
			}
			if err := do(w, i); err != nil {
				return err
			}
		}
		return nil
	}
}

// inBatches runs do over n rows, a batch at a time and several to a morsel.
func (each looper) inBatches(n int, do func(w *worker, start, end int) error) error {
	const morselRows = 8 * vector.MaxRows
	return each((n+morselRows-1)/morselRows, func(w *worker, i int) (err error) {
		for start := i * morselRows; start < min((i+1)*morselRows, n) && err == nil; start += vector.MaxRows {
			err = do(w, start, min(start+vector.MaxRows, n))
		}
		return err
	})
}

const smallTableRows = 1 << 17

// tableBytes is about the memory for a table of the given rows.
func (j *joining) tableBytes(right spill.Run) int64 {
	if right.Rows >= math.MaxUint32/2 {
		return math.MaxInt64
	}
	perRow := right.Shape.TableBytes() - right.Shape.FixedBytes() + hashtable.SlotBytes + hashtable.BucketBytes + 8*len(j.inequalities)
	return right.Bytes + right.Rows*int64(perRow)
}

func (j *joining) buildTable(account *memory.Account, right spill.Run, consume bool, each looper) (*joinTable, error) {
	t, all := &joinTable{}, rows.NewTable(account, j.shapeOf(&j.right))
	if err := j.load(account, all, right, consume, each); err != nil || all.Len == 0 {
		return t, err
	}
	t.keys, t.bounds, t.carried = j.splitRows(&all.Packed)
	build := hashtable.Build{Keys: &t.keys, Account: account, Workers: len(j.workers), Each: func(do func(worker, start, end int)) error {
		return each.inBatches(all.Len, func(w *worker, start, end int) error {
			do(w.id, start, end)
			return nil
		})
	}}
	err := j.buildIndex(t, build)
	if err == nil {
		err = j.verifyUnique(t)
	}
	if err == nil && !j.needsOnlyKeys() && (!t.index.Unique() || len(j.inequalities) > 0) {
		t.buckets, err = hashtable.NewBuckets(build, t.index)
	}
	if err == nil && len(j.inequalities) > 0 {
		t.method = "range"
		err = j.sortBuckets(t, account, each)
	}
	if err == nil && j.tracksRight() {
		t.matched, err = memory.AllocZero[uint64](account, vector.MaskWords(all.Len))
	}
	// A vector's widest row is a string's header and a short text's bytes.
	unpackedBytes := int64(all.Len * len(j.right.carried) * 32)
	if err == nil && all.Len <= smallTableRows && unpackedBytes <= j.allowance()/8 {
		t.columns = j.right.format.NewUnpacker().Unpack(&t.carried)
		for _, column := range t.columns {
			t.dictionaries = append(t.dictionaries, &vector.Dictionary{Values: column})
		}
		err = account.Reserve(unpackedBytes)
	}
	return t, err
}

// load copies a run into a table, in order.
func (j *joining) load(account *memory.Account, into *rows.Table, run spill.Run, consume bool, each looper) error {
	if err := into.Grow(int(run.Rows)); err != nil {
		return err
	}
	parts := run.Split(2 * spill.MaxPageBytes)
	starts := make([]int, len(parts))
	for i, part := range parts {
		starts[i] = into.Len
		into.Len += int(part.Rows)
	}
	type local struct {
		reader spill.Reader
		arena  memory.Arena
	}
	locals := newPerWorker(j.query, func() *local { return &local{arena: memory.NewArena(account)} })
	return each(len(parts), func(w *worker, i int) error {
		l, at := locals.at(w.id), starts[i]
		return l.reader.Each(parts[i], consume, func(p *rows.Packed) error {
			at += p.Len
			return into.Put(at-p.Len, p, &l.arena)
		})
	})
}

func (j *joining) buildIndex(t *joinTable, b hashtable.Build) (err error) {
	if t.keys.Shape() == (rows.Shape{Words: 1}) {
		lo, hi := kernels.MinMax(t.keys.Words[0][:t.keys.Len], nil)
		span := uint64(hi - lo)
		if j.allows(plan.DirectAddress) && j.isAddressable(span, float64(t.keys.Len)) && hashtable.DirectBytes(span) <= uint64(j.allowance()/4) {
			t.method = "direct address"
			t.index, err = hashtable.NewDirect(b, lo, hi, !j.needsOnlyKeys())
			return err
		}
		if j.bothAscend {
			if index, ok := hashtable.NewMerge(&t.keys); ok {
				t.method, t.index = "merge", index
				return nil
			}
		}
	}
	t.method = "hash"
	t.index, err = hashtable.NewHash(b, j.seed)
	return err
}

// wantsGreater reports whether an inequality holds for right values above some point.
func wantsGreater(e *expr.Expr) bool { return e.Op == expr.OpLt || e.Op == expr.OpLe }

// sortBuckets orders each bucket by the first inequality, and gives every
// inequality an envelope that ascends with that order: the greatest value so
// far, or the least still to come. A binary search in it finds the rows that
// cannot match, which for the first inequality is all that do not. So a look-up
// among intervals reads only those near the point.
func (j *joining) sortBuckets(t *joinTable, account *memory.Account, each looper) (err error) {
	t.envelopes = make([][]int64, len(j.inequalities))
	for i := range t.envelopes {
		if t.envelopes[i], err = memory.Alloc[int64](account, t.keys.Len); err != nil {
			return err
		}
	}
	first := t.bounds.Words[0]
	return each.inBatches(t.keys.Len, func(_ *worker, from, to int) error {
		for leader := from; leader < to; leader++ {
			start, end := t.buckets.Of(uint32(leader))
			bucket := t.buckets.Rows[start:end]
			slices.SortFunc(bucket, func(a, b uint32) int { return cmp.Compare(first[a], first[b]) })
			for i, e := range j.inequalities {
				fillEnvelope(t.envelopes[i][start:end], t.bounds.Words[i], bucket, wantsGreater(e))
			}
		}
		return nil
	})
}

func fillEnvelope(envelope, values []int64, bucket []uint32, greatestSoFar bool) {
	if greatestSoFar {
		greatest := int64(math.MinInt64)
		for i, row := range bucket {
			greatest = max(greatest, values[row])
			envelope[i] = greatest
		}
		return
	}
	least := int64(math.MaxInt64)
	for i, row := range slices.Backward(bucket) {
		least = min(least, values[row])
		envelope[i] = least
	}
}

// candidates is the part of t.buckets.Rows that may match a left row.
func (j *joining) candidates(t *joinTable, leader uint32, leftBounds *rows.Packed, row uint32) (start, end uint32) {
	start, end = t.buckets.Of(leader)
	for i, e := range j.inequalities {
		envelope, value := t.envelopes[i][start:end], leftBounds.Words[i][row]
		equalsGoFirst := e.Op == expr.OpLt || e.Op == expr.OpGe
		edge := start + uint32(sort.Search(len(envelope), func(at int) bool {
			return envelope[at] > value || envelope[at] == value && !equalsGoFirst
		}))
		switch {
		case wantsGreater(e) && j.asOf:
			return edge, min(edge+1, end)
		case j.asOf:
			return max(edge, start+1) - 1, edge
		case wantsGreater(e):
			start = edge
		default:
			end = edge
		}
	}
	return start, end
}
