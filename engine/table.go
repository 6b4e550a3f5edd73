package engine

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
	"github.com/colpack/colpack/spill"
)

// Table is rows that the engine holds until Close: in memory while there is
// room, and else in a temporary file that has no name. It is a Query.
type Table struct {
	Schema types.Schema
	Rows   int64

	shelf   *shelf
	shelved *shelved
	cleanup runtime.Cleanup // frees a table that was forgotten
	closed  atomic.Bool
}

// Bind implements Query. The rows then last until the run ends.
func (t *Table) Bind(r *Run) (bind.Relation, error) {
	if t.closed.Load() || !t.shelf.use(t.shelved) {
		return bind.Relation{}, fault.New(fault.UnknownDataset, "the table is closed")
	}
	r.tables = append(r.tables, t)
	return bind.Scan("table", t.shelved.rows), nil
}

// Close frees the rows, once no query reads them. Closing twice does nothing.
func (t *Table) Close() error {
	if t.closed.Swap(true) {
		return nil
	}
	t.cleanup.Stop()
	return t.shelf.leave(t.shelved)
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
	e, shelf := r.engine, r.engine.shelf
	t := &Table{Schema: withUniqueNames(schema), shelf: shelf}
	t.shelved = shelf.add(scan.Memory(t.Schema), spill.NewBlobs(e.SpillFolder, e.MaxSpillBytes))
	defer func() {
		if err != nil {
			_ = t.Close() // the first error is the one to report
		}
	}()
	defer fault.Recover(&err)
	b := &tableBuilder{table: t, ctx: r.ctx, maxBytes: int(min(e.Budget.Limit()/32, maxTableBatchBytes))}
	if err := feed(b.add); err != nil {
		return nil, err
	}
	t.cleanup = runtime.AddCleanup(t, func(rows *shelved) { _ = shelf.leave(rows) }, t.shelved) // nobody is left to tell
	return t, b.flush()
}

const maxTableBatchBytes = 4 << 20

// tableBuilder copies rows into batches of a good size, whatever sizes they come in.
type tableBuilder struct {
	table    *Table
	ctx      context.Context
	maxBytes int

	columns     []*vector.Builder
	rows, bytes int
	piece       vector.Batch
}

func (b *tableBuilder) add(batch *vector.Batch) error {
	for piece := range b.piece.Pieces(batch, b.maxBytes) {
		bytes := piece.Bytes()
		if b.rows+piece.Len > vector.MaxRows || b.bytes+bytes > b.maxBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
		for i, v := range piece.Columns {
			if i == len(b.columns) {
				b.columns = append(b.columns, vector.NewBuilder(b.table.Schema[i].Type))
			}
			b.columns[i].Append(v)
		}
		b.rows, b.bytes = b.rows+piece.Len, b.bytes+bytes
	}
	return b.ctx.Err()
}

func (b *tableBuilder) flush() error {
	if b.rows == 0 {
		return nil
	}
	batch := &vector.Batch{Len: b.rows}
	for _, builder := range b.columns {
		v := builder.Vector // leaves behind the builder's scratch
		if v.Type.Class() == types.Exact {
			v.Shrink()
		}
		batch.Columns = append(batch.Columns, &v)
	}
	b.table.Rows += int64(b.rows)
	b.columns, b.rows, b.bytes = b.columns[:0], 0, 0
	return b.table.shelf.append(b.table.shelved, batch)
}
