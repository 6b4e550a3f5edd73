package engine

import (
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/files"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

func (r *Run) datasetOptions(o WriteOptions) (dataset.WriteOptions, error) {
	if o.Compression != "" && o.Compression != "max" {
		return dataset.WriteOptions{}, fault.New(fault.InvalidArgument, "the compression of a dataset can only be max, not %q", o.Compression)
	}
	return dataset.WriteOptions{
		FS: r.fs(), Mode: o.Mode, Workers: r.engine.Workers, MaxCompression: o.Compression == "max",
		AllowRename: o.AllowRename, BatchKey: o.BatchKey,
	}, nil
}

func (r *Run) writeDataset(q Query, path string, o WriteOptions) (Written, error) {
	options, err := r.datasetOptions(o)
	if err == nil && o.Replace != nil {
		options.Replace, err = r.replacement(path, o)
	}
	if err != nil {
		return Written{}, err
	}
	var held []string
	if source, ok := q.(Files); ok && !slices.ContainsFunc(source.Paths, r.isDataset) {
		in := intake{Files: source}
		if err := in.prepare(r, path, o); err != nil {
			return Written{}, err
		}
		if len(in.Paths) == 0 {
			return Written{Held: in.held, Repeated: true}, dataset.Settle(r.fs(), path)
		}
		q, options.Sources, held = in.Files, in.receipts, in.held
	}
	q = sorted(q, o.SortBy)
	var w *dataset.Writer
	written, err := r.fill(q, func(schema types.Schema, account *memory.Account) (_ format.Writer, err error) {
		options.Account = account
		w, err = dataset.Create(r.ctx, path, withUniqueNames(schema), options)
		return w, err
	})
	if err != nil {
		return Written{}, err
	}
	result := w.Result()
	written.Rows, written.Bytes, written.Held, written.Repeated = result.Rows, result.Bytes, held, result.Repeated
	written.Deleted = result.Deleted
	if result.Repeated {
		for _, receipt := range options.Sources { // another writer added them meanwhile
			written.Held = append(written.Held, receipt.Name)
		}
	}
	return written, nil
}

// intake is the files that a write adds to a dataset.
type intake struct {
	Files
	receipts []dataset.Receipt
	held     []string
}

// prepare takes a receipt for each file. For an append, it also leaves out the files that the
// dataset holds, and has text read as the dataset's types.
func (in *intake) prepare(r *Run, path string, o WriteOptions) error {
	var target *dataset.Snapshot
	paths, err := files.Expand(r.fs(), in.Paths, in.Options.Format)
	exists := false
	if err == nil && o.Mode == dataset.Append {
		exists, err = dataset.Is(r.fs(), path)
	}
	if exists {
		target, err = r.snapshot(path)
	}
	if err != nil {
		return err
	}
	if target != nil {
		in.Options.Target = target.Schema()
	}
	// A pipe cannot be read twice, so it has no receipt.
	if o.Again || slices.ContainsFunc(paths, func(p string) bool { return !vfs.IsRemote(p) && !isRegular(p) }) {
		return nil
	}
	var fresh []string
	for _, p := range paths {
		receipt, err := dataset.ReceiptOf(r.fs(), p)
		switch {
		case err != nil:
			return err
		case target != nil && o.Replace == nil && target.Holds(receipt):
			in.held = append(in.held, p)
		default:
			fresh, in.receipts = append(fresh, p), append(in.receipts, receipt)
		}
	}
	if in.held != nil {
		in.Paths = fresh
	}
	return r.ctx.Err()
}
