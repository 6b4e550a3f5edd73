package engine

import (
	"context"
	"iter"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Batch is some rows of a result. It owns its memory, so it stays valid.
type Batch struct {
	Schema types.Schema
	*vector.Batch
}

// Batches executes q as the caller's loop goes. A failure is the last thing yielded. When the loop
// ends, however it does, the query has stopped and holds nothing.
func (e *Engine) Batches(ctx context.Context, q Query) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		ctx, cancel := context.WithCancel(e.noteNesting(ctx))
		batches := make(chan Batch)
		var err error
		go func() {
			defer close(batches)
			err = e.do(ctx, func(r *Run) error {
				r.inLoop = true
				return r.stream(q, r.sendTo(batches))
			})
		}()
		defer func() {
			cancel()
			for range batches {
			}
		}()
		for b := range batches {
			if !yield(b, nil) {
				return
			}
		}
		if err != nil {
			yield(Batch{}, err)
		}
	}
}

func (r *Run) sendTo(batches chan<- Batch) func(types.Schema) (batchFunc, error) {
	return func(schema types.Schema) (batchFunc, error) {
		return func(b *vector.Batch) error {
			select {
			case batches <- Batch{schema, b}:
				return nil
			case <-r.ctx.Done():
				return r.ctx.Err()
			}
		}, nil
	}
}
