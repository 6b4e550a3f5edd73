package engine

import (
	"cmp"
	"context"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/types"
)

// WriteFeed puts the rows of the feed that start gives in a dataset, whole or not at all. The
// context that start gets also ends when the engine closes.
func (e *Engine) WriteFeed(ctx context.Context, path string, o WriteOptions, start func(context.Context) (types.Schema, Feed, error)) (written Written, err error) {
	err = e.do(ctx, func(r *Run) (err error) {
		schema, feed, err := start(r.ctx)
		if err != nil {
			return err
		}
		options, err := r.datasetOptions(o)
		if err != nil {
			return err
		}
		options.Account = e.Budget.NewAccount("the output")
		defer options.Account.Close()
		w, err := dataset.Create(r.ctx, path, withUniqueNames(schema), options)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, w.Close()) }()
		if err := feed(w.Write); err != nil {
			return err
		}
		if err := w.Commit(); err != nil {
			return err
		}
		result := w.Result()
		written = Written{Rows: result.Rows, Bytes: result.Bytes, Schema: schema, Repeated: result.Repeated}
		return nil
	})
	return written, err
}
