package exec

import (
	"math"
	"sync"
	"sync/atomic"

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
	// takenRows counts the rows given out, until unpacked is made.
	takenRows atomic.Int64
	unpacked  func() *unpackedTable // nil for a table that is not small
}

// unpackedTable is what a small table carries, as vectors. Its texts flow on as
// codes into dictionaries.
type unpackedTable struct {
	columns      []*vector.Vector
	dictionaries []*vector.Dictionary
}

// forTaking gives the table unpacked, or nil until as many rows have been taken as it has.
func (t *joinTable) forTaking(n int) *unpackedTable {
	size := int64(t.carried.Len)
	if t.unpacked == nil || size > vector.MaxRows && t.takenRows.Load() < size && t.takenRows.Add(int64(n)) < size {
		return nil
	}
	return t.unpacked()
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
	build := j.newBuild(&t.keys, account, each)
	err := j.buildIndex(t, build)
	if err == nil {
		err = j.verifyUnique(t)
	}
	// For one row, the condition is as quick as a search.
	searches := len(j.inequalities) > 0 && (j.asOf || all.Len > 1)
	if err == nil && !j.needsOnlyKeys() && (!t.index.Unique() || searches) {
		t.buckets, err = hashtable.NewBuckets(build, t.index)
	}
	if err == nil && searches {
		t.method = "range"
		err = j.sortBuckets(t, account, each)
	}
	if err == nil && j.tracksRight() {
		t.matched, err = memory.AllocZero[uint64](account, vector.MaskWords(all.Len))
	}
	// A vector's widest row is a string's header and a short text's bytes.
	unpackedBytes := int64(all.Len * len(j.right.carried) * 32)
	if err == nil && all.Len <= smallTableRows && unpackedBytes <= j.allowance()/8 {
		t.unpacked = sync.OnceValue(func() *unpackedTable {
			u := &unpackedTable{columns: j.right.format.NewUnpacker().Unpack(&t.carried)}
			for _, column := range u.columns {
				u.dictionaries = append(u.dictionaries, &vector.Dictionary{Values: column})
			}
			return u
		})
		err = account.Reserve(unpackedBytes)
	}
	return t, err
}

func (j *joining) newBuild(keys *rows.Packed, account *memory.Account, each looper) hashtable.Build {
	return hashtable.Build{
		Keys: keys, Account: account, Workers: len(j.workers),
		Each: func(do func(worker, start, end int)) error {
			return each.inBatches(keys.Len, func(w *worker, start, end int) error {
				do(w.id, start, end)
				return nil
			})
		},
		EachPart: func(n int, do func(part int)) error {
			return each(n, func(_ *worker, part int) error {
				do(part)
				return nil
			})
		},
	}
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
	if t.keys.Shape() == (rows.Shape{}) {
		t.method, t.index = "nested loop", hashtable.Keyless(t.keys.Len)
		return nil
	}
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
