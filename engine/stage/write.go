package stage

import (
	"cmp"
	"context"
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
)

// Many workers write one dataset like this. Each writes files under fresh names, which no reader
// sees, and describes them in a Part. One commit then lists the files of all the parts. A run that
// is repeated leaves files that no part names, and a commit that is repeated changes nothing.

// Target is a dataset to write.
type Target struct {
	Path           string
	Mode           dataset.Mode
	MaxCompression bool
	// ID is unique to one write, which it keeps from being committed twice even if the parts differ.
	ID string
}

// Part describes files that wait for Commit. It can be sent to another process.
type Part []byte

type part struct {
	Order   int
	Schema  types.Schema
	Files   []byte
	Sources []dataset.Receipt
}

// PartWriter writes one part.
type PartWriter struct {
	*dataset.Writer
	part    part
	account *memory.Account
}

func (w *Worker) writeOptions(ctx context.Context, t Target) dataset.WriteOptions {
	return dataset.WriteOptions{FS: w.FS(ctx), Mode: t.Mode, MaxCompression: t.MaxCompression, Workers: w.Threads, Account: w.Budget.NewAccount("the output")}
}

// NewPart starts a part, whose rows will follow those of the parts with a lower order. It fails at
// once for a target that Commit would refuse.
func (w *Worker) NewPart(ctx context.Context, t Target, schema types.Schema, order int) (*PartWriter, error) {
	o := w.writeOptions(ctx, t)
	writer, err := dataset.Create(ctx, t.Path, schema, o)
	if err != nil {
		o.Account.Close()
		return nil, err
	}
	return &PartWriter{writer, part{Order: order, Schema: schema}, o.Account}, nil
}

// Check fails as NewPart would.
func (w *Worker) Check(ctx context.Context, t Target, schema types.Schema) error {
	p, err := w.NewPart(ctx, t, schema, 0)
	if err != nil {
		return err
	}
	return p.Close()
}

// Finish follows the last Write.
func (p *PartWriter) Finish() (_ Part, err error) {
	if p.part.Files, err = p.Detach(); err != nil {
		return nil, err
	}
	return encode(p.part)
}

// Close frees the writer, and discards its files unless it is finished.
func (p *PartWriter) Close() error {
	defer p.account.Close()
	return p.Writer.Close()
}

// Write runs a task of the last stage of a plan with the given schema into a part.
func (w *Worker) Write(ctx context.Context, t Task, target Target, schema types.Schema) (written Part, err error) {
	err = w.run(ctx, t, func(ctx context.Context, root plan.Node) (err error) {
		written, err = w.writePart(ctx, root, target, part{Order: t.Number, Schema: schema})
		return err
	})
	return written, err
}

func (w *Worker) writePart(ctx context.Context, root plan.Node, t Target, p part) (_ Part, err error) {
	writer, err := w.NewPart(ctx, t, p.Schema, p.Order)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, writer.Close()) }()
	writer.part = p
	if err := w.execute(ctx, root, writer.Write); err != nil {
		return nil, err
	}
	return writer.Finish()
}

// Commit adds the rows of all the parts to the target, or none. Without parts it does nothing.
func (w *Worker) Commit(ctx context.Context, t Target, parts []Part) (dataset.Result, error) {
	receipt := dataset.Receipt{Name: "job", Digest: t.ID}
	if done, err := w.holds(ctx, t.Path, receipt); done || err != nil || len(parts) == 0 {
		return dataset.Result{Repeated: true}, err
	}
	all := make([]part, len(parts))
	for i, p := range parts {
		if err := decode(p, &all[i]); err != nil {
			return dataset.Result{}, err
		}
	}
	slices.SortFunc(all, func(a, b part) int { return a.Order - b.Order })
	o := w.writeOptions(ctx, t)
	defer o.Account.Close()
	o.Sources = []dataset.Receipt{receipt}
	var files [][]byte
	for _, p := range all {
		files, o.Sources = append(files, p.Files), append(o.Sources, p.Sources...)
	}
	return dataset.CommitParts(ctx, t.Path, all[0].Schema, files, o)
}

func (w *Worker) holds(ctx context.Context, path string, r dataset.Receipt) (bool, error) {
	latest, err := w.latest(ctx, path)
	if latest == nil {
		return false, err
	}
	return latest.Holds(r), latest.Close()
}

// latest opens a dataset, or gives nil if there is none.
func (w *Worker) latest(ctx context.Context, path string) (*dataset.Snapshot, error) {
	if exists, err := dataset.Is(w.FS(ctx), path); !exists {
		return nil, err
	}
	return w.store.Open(w.FS(ctx), path)
}
