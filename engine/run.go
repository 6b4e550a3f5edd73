package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

// Run is one use of a query. It keeps each dataset and file open from its first mention to the
// run's end, so that every mention sees the same rows.
type Run struct {
	ctx       context.Context
	engine    *Engine
	workers   int
	inLoop    bool // its rows go to a loop of the caller
	snapshots map[string]*dataset.Snapshot
	sources   []*openSource
	tables    []*Table
	binding   []string // the registered names being bound, outermost first
}

// do gives job a run, which ends when job returns, ctx is done or the engine closes.
func (e *Engine) do(ctx context.Context, job func(*Run) error) (err error) {
	if err := e.admit(ctx); err != nil {
		return err
	}
	defer e.running.Done()
	ctx, cancel := context.WithCancelCause(e.noteNesting(ctx))
	defer cancel(nil)
	defer context.AfterFunc(e.open, func() { cancel(errClosed) })()

	r := &Run{ctx: ctx, engine: e, workers: e.Workers, snapshots: map[string]*dataset.Snapshot{}}
	defer func() {
		if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errClosed) {
			err = errClosed
		}
		err = cmp.Or(err, r.close())
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // planning reads mapped statistics
	defer fault.Recover(&err)
	return job(r)
}

func (e *Engine) admit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.Err(); err != nil {
		return err
	}
	e.running.Add(1)
	return nil
}

// closeSnapshots follows the last read, so that a commit can remove the files that it drops.
func (r *Run) closeSnapshots() (err error) {
	for _, snapshot := range r.snapshots {
		err = errors.Join(err, snapshot.Close())
	}
	clear(r.snapshots)
	return err
}

func (r *Run) close() error {
	err := r.closeSnapshots()
	for _, source := range r.sources {
		err = errors.Join(err, source.Close())
	}
	for _, t := range r.tables {
		err = errors.Join(err, t.shelf.leave(t.shelved))
	}
	return err
}

func (r *Run) fs() vfs.FS { return r.engine.FS(r.ctx) }

func (r *Run) snapshot(path string) (*dataset.Snapshot, error) {
	if snapshot, ok := r.snapshots[path]; ok {
		return snapshot, nil
	}
	snapshot, err := r.engine.store.Open(r.fs(), path)
	if err == nil {
		r.snapshots[path] = snapshot
	}
	return snapshot, err
}

func (r *Run) options(profile *exec.Profile) exec.Options {
	e := r.engine
	return exec.Options{
		Budget: e.Budget, Workers: r.workers, SpillFolder: e.SpillFolder, MaxSpillBytes: e.MaxSpillBytes,
		Settings: tuning.From(r.ctx, e.Settings), Profile: profile, InLoop: r.inLoop,
	}
}

// prepared is a query that is ready to execute.
type prepared struct {
	root   plan.Node
	schema types.Schema
}

func (r *Run) prepare(q Query, c consumer) (prepared, error) {
	bound, err := q.Bind(r)
	if err != nil {
		return prepared{}, r.reconsider(err)
	}
	root, err := r.Optimize(bound.Plan)
	if err != nil {
		return prepared{}, err
	}
	return prepared{root, bound.Schema()}, r.settle(root, c)
}

// Optimize gives the plan that the run would execute for a bound one.
func (r *Run) Optimize(root plan.Node) (plan.Node, error) {
	return optimize.Plan(root, tuning.From(r.ctx, r.engine.Settings))
}

// attempt prepares q and calls try, and does both again whenever the guessed type of a text
// file's column proves too narrow. Types only widen, so that ends.
func (r *Run) attempt(q Query, c consumer, try func(prepared) error) error {
	for {
		p, err := r.prepare(q, c)
		if err == nil {
			err = try(p)
		}
		if !errors.Is(err, format.ErrRetyped) {
			return err
		}
	}
}

// batchFunc takes a batch, which is valid until it returns.
type batchFunc = func(*vector.Batch) error

// stream executes q for a consumer that cannot take anything back. It calls start once, when the
// types are certain, and then what that returned with each batch.
func (r *Run) stream(q Query, start func(types.Schema) (batchFunc, error)) error {
	return r.attempt(q, streams, func(p prepared) error {
		var emit batchFunc
		err := exec.Run(r.ctx, p.root, r.options(nil), func(b *vector.Batch) (err error) {
			if emit == nil {
				if emit, err = start(p.schema); err != nil {
					return err
				}
			}
			return emit(b)
		})
		switch {
		case emit == nil && err == nil:
			_, err = start(p.schema)
		case emit != nil && errors.Is(err, format.ErrRetyped):
			err = fault.New(fault.BadInput, "a late value does not fit the type that a sample of its file gave")
		}
		return err
	})
}

func discard(*vector.Batch) error { return nil }

func (r *Run) schema(q Query) (schema types.Schema, err error) {
	err = r.attempt(q, describes, func(p prepared) error {
		schema = p.schema
		return nil
	})
	return schema, err
}

// Schema gives the columns of q without executing it.
func (e *Engine) Schema(ctx context.Context, q Query) (schema types.Schema, err error) {
	err = e.do(ctx, func(r *Run) error {
		schema, err = r.schema(q)
		return err
	})
	return schema, err
}
