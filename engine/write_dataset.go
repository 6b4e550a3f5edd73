package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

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
	var in intake
	defer in.stopHashing()
	if source, ok := q.(Files); ok && !slices.ContainsFunc(source.Paths, r.isDataset) {
		in.Files = source
		if err := in.prepare(r, path, o); err != nil {
			return Written{}, err
		}
		if len(in.Paths) == 0 {
			return Written{Held: in.held, Repeated: true}, dataset.Settle(r.fs(), path)
		}
		q, options.Sources = in.Files, in.receipts
	}
	q = sorted(q, o.SortBy)
	var w *dataset.Writer
	written, err := r.fill(q, func(schema types.Schema, account *memory.Account) (_ format.Writer, err error) {
		options.Account = account
		w, err = dataset.Create(r.ctx, path, withUniqueNames(schema), options)
		return receipted{w, &in}, err
	})
	if err != nil {
		return Written{}, err
	}
	result := w.Result()
	written.Rows, written.Bytes, written.Held, written.Repeated = result.Rows, result.Bytes, in.held, result.Repeated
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
	// Where no file can be left out, the receipts are filled in while the rows are read.
	hashing errgroup.Group
	cancel  context.CancelFunc
}

func (in *intake) startHashing(r *Run, paths []string) {
	ctx, cancel := context.WithCancel(r.ctx)
	in.receipts, in.cancel = make([]dataset.Receipt, len(paths)), cancel
	in.hashing.Go(func() (err error) {
		for i := 0; i < len(paths) && err == nil; i++ {
			in.receipts[i], err = dataset.ReceiptOf(ctx, r.fs(), paths[i])
		}
		return err
	})
}

func (in *intake) stopHashing() {
	if in.cancel != nil {
		in.cancel()
		_ = in.hashing.Wait() // a commit has reported its error
	}
}

// receipted is a writer whose commit waits for its sources' receipts.
type receipted struct {
	*dataset.Writer
	in *intake
}

func (w receipted) Commit() error {
	if err := w.in.hashing.Wait(); err != nil {
		return err
	}
	return w.Writer.Commit()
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
	if target == nil || o.Replace != nil {
		in.startHashing(r, paths)
		return nil
	}
	var fresh []string
	for _, p := range paths {
		receipt, err := dataset.ReceiptOf(r.ctx, r.fs(), p)
		switch {
		case err != nil:
			return err
		case target.Holds(receipt):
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
