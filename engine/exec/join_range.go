package exec

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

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
	return each.inBatches(t.keys.Len, func(w *worker, from, to int) (err error) {
		compared := 0
		// A bucket may be all the rows. Once the query is to stop, they all tie, which ends the sort.
		compare := func(a, b uint32) int {
			if compared++; compared%vector.MaxRows == 0 && err == nil {
				err = j.check(w)
			}
			if err != nil {
				return 0
			}
			return cmp.Compare(first[a], first[b])
		}
		for leader := from; leader < to; leader++ {
			start, end := t.buckets.Of(uint32(leader))
			bucket := t.buckets.Rows[start:end]
			slices.SortFunc(bucket, compare)
			for i, e := range j.inequalities {
				fillEnvelope(t.envelopes[i][start:end], t.bounds.Words[i], bucket, wantsGreater(e))
			}
		}
		return err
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
		edge := start + countBelow(envelope, value, e.Op == expr.OpLt || e.Op == expr.OpGe)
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

// countBelow searches ascending values without a branch, which would be a toss-up.
func countBelow(values []int64, bound int64, orEqual bool) uint32 {
	var borrow uint64 // makes < of ≤
	if orEqual {
		borrow = 1
	}
	isBelow := func(at int) int {
		_, below := bits.Sub64(uint64(values[at]^math.MinInt64), uint64(bound^math.MinInt64), borrow)
		return int(below)
	}
	count, n := 0, len(values)
	for ; n > 1; n -= n / 2 {
		count += n / 2 & -isBelow(count+n/2-1)
	}
	if n == 1 {
		count += isBelow(count)
	}
	return uint32(count)
}
