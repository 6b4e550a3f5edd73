package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// tablesShare says that all tables together keep at most a third of the budget,
// which leaves queries the rest.
const tablesShare = 3

// Table is rows that the engine holds until Close: in memory while there is
// room, or else as a temporary dataset. It is a Query.
type Table struct {
	Schema types.Schema
	Rows   int64

	engine   *Engine
	bytes    int64 // reserved
	contents atomic.Pointer[contents]
}

type contents struct {
	memory scan.Table
	path   string
}

// Bind implements Query.
func (t *Table) Bind(r *Run) (bind.Relation, error) {
	c := t.contents.Load()
	switch {
	case c == nil || t.engine.open.Err() != nil:
		return bind.Relation{}, fault.New(fault.UnknownDataset, "the table is closed")
	case c.memory != nil:
		return bind.Scan("table", c.memory), nil
	}
	snapshot, err := r.snapshot(c.path)
	if err != nil {
		return bind.Relation{}, err
	}
	return bind.Scan("table", scan.Dataset(snapshot)), nil
}

// Close frees the rows. Closing twice does nothing.
func (t *Table) Close() error {
	c := t.contents.Swap(nil)
	if c == nil {
		return nil
	}
	t.release()
	return os.RemoveAll(c.path)
}

func (t *Table) reserve(bytes int64) bool {
	e := t.engine
	if e.tableBytes.Add(bytes) > e.Budget.Limit()/tablesShare || e.tableAccount.Reserve(bytes) != nil {
		e.tableBytes.Add(-bytes)
		return false
	}
	t.bytes += bytes
	return true
}

func (t *Table) release() {
	e := t.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open.Err() == nil { // or else Close frees the whole account
		e.tableAccount.Release(t.bytes)
	}
	e.tableBytes.Add(-t.bytes)
	t.bytes = 0
}

// Feed passes batches to emit, each valid until emit returns.
type Feed func(emit func(*vector.Batch) error) error

// NewTable makes a table of copies of what feed gives.
func (e *Engine) NewTable(ctx context.Context, schema types.Schema, feed Feed) (t *Table, err error) {
	err = e.do(ctx, func(r *Run) error {
		t, err = r.newTable(schema, feed)
		return err
	})
	return t, err
}

// Observer is shown a plan that has run, and what its steps did.
type Observer func(r *Run, root plan.Node, profile *exec.Profile) error

// Collect executes q into a table. observe may be nil.
func (e *Engine) Collect(ctx context.Context, q Query, observe Observer) (t *Table, err error) {
	err = e.do(ctx, func(r *Run) error {
		return r.attempt(q, restarts, func(p prepared) (err error) {
			t, err = r.newTable(p.schema, func(emit batchFunc) error {
				profile := &exec.Profile{}
				if err := exec.Run(r.ctx, p.root, r.options(profile), emit); err != nil || observe == nil {
					return err
				}
				return observe(r, p.root, profile)
			})
			return err
		})
	})
	return t, err
}

func (r *Run) newTable(schema types.Schema, feed Feed) (_ *Table, err error) {
	b := &tableBuilder{Table: &Table{Schema: withUniqueNames(schema), engine: r.engine}, ctx: r.ctx}
	defer func() {
		if b.writer != nil {
			err = cmp.Or(err, b.writer.Close())
		}
		if b.account != nil {
			b.account.Close()
		}
		if b.contents.Load() == nil {
			b.release()
		}
	}()
	if err := feed(b.add); err != nil {
		return nil, err
	}
	if b.writer == nil {
		b.contents.Store(&contents{memory: scan.Memory(b.Schema, b.batches...)})
		return b.Table, nil
	}
	if err := b.writer.Commit(); err != nil {
		return nil, err
	}
	b.contents.Store(&contents{path: b.path})
	return b.Table, nil
}

type tableBuilder struct {
	*Table
	ctx     context.Context
	batches []*vector.Batch

	// These are set once the table has spilled.
	path    string
	account *memory.Account
	writer  *dataset.Writer
}

func (b *tableBuilder) add(batch *vector.Batch) error {
	b.Rows += int64(batch.Len)
	if b.writer == nil && b.reserve(int64(batch.Bytes())) {
		kept := batch.Clone()
		for _, v := range kept.Columns {
			if v.Type.Class() == types.Exact {
				v.Shrink()
			}
		}
		b.batches = append(b.batches, kept)
		return b.ctx.Err()
	}
	if b.writer == nil {
		if err := b.spill(); err != nil {
			return err
		}
	}
	return b.writer.Write(batch)
}

func (b *tableBuilder) spill() error {
	folder, err := b.engine.folderFor(true)
	if err != nil {
		return err
	}
	b.path, b.account = filepath.Join(folder, "."+rand.Text()+DatasetExtension), b.engine.Budget.NewAccount("a collected table")
	if b.writer, err = dataset.Create(b.ctx, b.path, b.Schema, dataset.WriteOptions{Workers: b.engine.Workers, Account: b.account}); err != nil {
		return err
	}
	defer b.release()
	for _, batch := range b.batches {
		if err := b.writer.Write(batch); err != nil {
			return err
		}
	}
	b.batches = nil
	return nil
}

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
