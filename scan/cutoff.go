package scan

import (
	"context"
	"errors"
	"slices"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// cutoffShare is the most of a table, as a divisor, that a try of Cutoff reads.
const cutoffShare = 8

// Cutoff gives a value of an exact column that at least k of r's rows reach:
// they are no less than it or, if not descending, no greater. It gives NULL
// where that cannot be found by reading a few chunks.
//
// A top-k that starts from it skips the rest. Otherwise "the latest ten" of
// data in time order is its worst case, in which each row beats all before it.
// It runs on the caller's goroutine, as worker 0.
func Cutoff(ctx context.Context, t Table, r Request, column int, descending bool, k int64) types.Value {
	kind, bounds := t.Schema()[column].Type, t.Stats(column).Bounds
	if !bounds.Ranged || r.Settings.NoPruning {
		return types.NullOf(kind)
	}
	tests := slices.Clip(r.Tests)
	// Take ever more of the column's range, from its best end.
	for shift := 12; shift > 0; shift -= 4 {
		reach := int64(uint64(bounds.Max-bounds.Min) >> shift)
		cutoff := types.IntOf(kind, bounds.Min+reach)
		test := &predicate.Test{High: cutoff}
		if descending {
			cutoff = types.IntOf(kind, bounds.Max-reach)
			test = &predicate.Test{Low: cutoff}
		}
		r.Columns, r.Live, r.Tests, r.Counters = nil, nil, append(tests, Test{column, test}), new(Counters)
		// Any other error is for the scan proper to meet, if it reads that row.
		if err := countUpTo(ctx, t, r, k); errors.Is(err, errEnough) {
			return cutoff
		} else if err != nil {
			break
		}
	}
	return types.NullOf(kind)
}

var (
	errEnough    = errors.New("enough rows pass")
	errScattered = errors.New("too many chunks may hold such rows")
)

// countUpTo reads r until k rows have passed, and then gives errEnough.
func countUpTo(ctx context.Context, t Table, r Request, k int64) error {
	cursor, err := t.Open(ctx, r)
	if err != nil {
		return err
	}
	defer cursor.Close()
	if chunks := r.Counters.Chunks.Load(); chunks == 0 || (chunks-r.Counters.Skipped.Load())*cutoffShare > chunks {
		return errScattered
	}
	for {
		morsel, err := cursor.Next()
		if morsel == nil {
			return err
		}
		err = morsel(0, func(b *vector.Batch) error {
			if k -= int64(b.Len); k <= 0 {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
