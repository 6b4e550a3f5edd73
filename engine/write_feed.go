package engine

import (
	"cmp"
	"context"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/types"
)

// WriteFeed puts what feed gives in a dataset, whole or not at all. The context
// that feed gets also ends when the engine closes.
func (e *Engine) WriteFeed(ctx context.Context, path string, o WriteOptions, start func(context.Context) (types.Schema, Feed, error)) (written Written, err error) {
	err = e.do(ctx, func(r *Run) (err error) {
		schema, feed, err := start(r.ctx)
		if err != nil {
			return err
		}
		account := e.Budget.NewAccount("the output")
		defer account.Close()
		w, err := dataset.Create(r.ctx, path, withUniqueNames(schema), dataset.WriteOptions{
			Mode: o.Mode, Workers: e.Workers, Account: account,
			MaxCompression: o.Compression == "max", AllowRename: o.AllowRename, BatchKey: o.BatchKey,
		})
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
