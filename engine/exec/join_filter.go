package exec

import (
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/hashtable"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// keyFilters gathers, for each key, a test that every right value passes, and
// sends it to the scans on the left.
type keyFilters struct {
	tests  []*predicate.Test // by key; nil where there is nothing to gather
	locals *perWorker[keyGatherer]
}

type keyGatherer struct {
	unpacker *rows.Unpacker
	reader   vector.Reader
	hashes   []uint64
}

const (
	bloomBitsPerKey = 16
	maxListedKeys   = 1024
)

// newKeyFilters sends the tests, which are complete once add has seen every row.
// t is nil if the rows are not in memory.
func (j *joining) newKeyFilters(t *joinTable, count int64, ranges []keyRange) (*keyFilters, error) {
	f := &keyFilters{tests: make([]*predicate.Test, len(j.keys))}
	f.locals = newPerWorker(j.query, func() *keyGatherer { return &keyGatherer{unpacker: j.keyFormat.NewUnpacker()} })
	for i, k := range j.keys {
		live := new(predicate.Live)
		if j.kind.KeepsLeft() || k.NullsMatch || !j.restrict(j.left.node, k.Left, live) {
			continue
		}
		switch {
		case j.isRanged(k):
			test := &predicate.Test{Low: types.IntOf(k.Left.Type, ranges[i].lo), High: types.IntOf(k.Left.Type, ranges[i].hi)}
			live.Store(test)
			if direct, ok := t.direct(); ok && len(j.keys) == 1 {
				if int64(direct.Bitmap.Count()) <= ranges[i].hi-ranges[i].lo {
					test.Bitmap, test.BitmapBase = direct.Bitmap, ranges[i].lo
				}
				continue
			}
			if err := j.makeRoom(test, ranges[i], count); err != nil {
				return nil, err
			}
			f.tests[i] = test
		case t != nil && count <= maxListedKeys:
			values, column := make([]types.Value, count), j.keyFormat.NewUnpacker().Unpack(&t.keys)[i]
			for row := range values {
				values[row] = column.Value(row)
			}
			live.Store(setTest(values))
		}
	}
	return f, nil
}

func (t *joinTable) direct() (*hashtable.Direct, bool) {
	if t == nil {
		return nil, false
	}
	direct, ok := t.index.(*hashtable.Direct)
	return direct, ok
}

// makeRoom gives a test an empty bitmap, or else a Bloom filter, if either fits.
func (j *joining) makeRoom(test *predicate.Test, r keyRange, count int64) (err error) {
	span, maxWords := uint64(r.hi-r.lo), uint64(j.allowance()/4/8)
	bloomWords := uint64(1) << bits.Len64(uint64(count*bloomBitsPerKey/128))
	switch {
	case j.isAddressable(span, float64(count)) && span/64 < maxWords:
		test.BitmapBase = r.lo
		test.Bitmap, err = memory.AllocZero[uint64](j.step.account, int(span/64+1))
	case bloomWords <= maxWords && float64(2*count) <= j.leftRows:
		test.BloomSeed = j.seed
		test.Bloom, err = memory.AllocZero[uint64](j.step.account, int(bloomWords))
	}
	return err
}

func (f *keyFilters) add(w *worker, keys *rows.Packed) {
	var columns []*vector.Vector
	for i, test := range f.tests {
		if test == nil || test.Bitmap == nil && test.Bloom == nil {
			continue
		}
		l := f.locals.at(w.id)
		if columns == nil {
			columns = l.unpacker.Unpack(keys)
		}
		values := l.reader.Ints(columns[i])
		if test.Bitmap != nil {
			hashtable.SetBits(test.Bitmap, values, test.BitmapBase)
			continue
		}
		l.hashes = vector.Resize(l.hashes, len(values))
		kernels.Hash(l.hashes, values, test.BloomSeed)
		kernels.BloomAdd(test.Bloom, l.hashes)
	}
}

// sendKeys restricts the left side to the keys of a table.
func (j *joining) sendKeys(t *joinTable, ranges []keyRange) error {
	j.sendBounds(t)
	f, err := j.newKeyFilters(t, int64(t.keys.Len), ranges)
	if err != nil || !slices.ContainsFunc(f.tests, func(t *predicate.Test) bool { return t != nil }) {
		return err
	}
	return looper(j.each).inBatches(t.keys.Len, func(w *worker, start, end int) error {
		var part rows.Packed
		f.add(w, part.Slice(&t.keys, start, end))
		return nil
	})
}

// sendBounds restricts the left side to what passes each inequality for some row of a table.
func (j *joining) sendBounds(t *joinTable) {
	for i, e := range j.inequalities {
		live := new(predicate.Live)
		if j.kind.KeepsLeft() || t.index == nil || !j.restrict(j.left.node, e.Args[0], live) {
			continue
		}
		words := t.bounds.Words[i][:t.bounds.Len]
		loosest, greatest := kernels.MinMax(words, nil)
		if wantsGreater(e) {
			loosest = greatest
		}
		row := new(rows.Packed).Take(&t.bounds, []uint32{uint32(slices.Index(words, loosest))})
		live.Store(rangeTest(e.Op, j.boundsFormat.NewUnpacker().Unpack(row)[i].Value(0)))
	}
}
