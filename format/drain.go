package format

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vector"
)

// Drain runs all of a cursor's morsels and closes it. With one worker, emit
// sees the rows in order.
func Drain(ctx context.Context, c Cursor, workers int, emit func(*vector.Batch) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var turn sync.Mutex
	next := func() (Morsel, error) {
		turn.Lock()
		defer turn.Unlock()
		return c.Next()
	}
	for worker := range max(workers, 1) {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			for ctx.Err() == nil {
				morsel, err := next()
				if morsel == nil || err != nil {
					return err
				}
				if err := morsel(worker, emit); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return cmp.Or(group.Wait(), c.Close())
}

// BatchRows is the most rows that a batch of so many columns should have, for
// its vectors to take a few megabytes.
func BatchRows(columns int) int {
	const values = 128 << 10
	return min(max(values/max(columns, 1), 64), vector.MaxRows) &^ 63
}
