package colpack

import (
	"context"
	"iter"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/frame"
	"github.com/colpack/colpack/internal/types"
)

// Frame describes some rows. It is immutable and lazy: each run reads its sources afresh, and a
// mistake in making it is reported by whatever runs it.
type Frame struct {
	db    *DB
	query engine.Query
	text  string // the SQL that the places in errors refer to
	name  string // for its columns in a join
	err   error
}

func (db *DB) frame(q engine.Query, text string, err error) *Frame {
	if dbErr := db.check(); dbErr != nil {
		err = dbErr
	}
	return &Frame{db: db, query: q, text: text, err: public(err, text)}
}

// Err is the mistake made in describing f, if any. Names and types are checked only when it runs.
func (f *Frame) Err() error {
	if f == nil || f.db == nil && f.err == nil {
		return invalid("the frame was not made by a DB")
	}
	return f.err
}

// ready returns what stops f from running under ctx.
func (f *Frame) ready(ctx context.Context) error {
	if ctx == nil {
		return invalid("the context is nil")
	}
	return f.Err()
}

// Describe has a row for each column of f, with its column_name and column_type.
func (f *Frame) Describe() *Frame {
	if err := f.Err(); err != nil {
		return &Frame{err: err}
	}
	return &Frame{db: f.db, query: engine.Description{Of: f.query}, text: f.text}
}

// Column is a column of a result.
type Column struct {
	Name string
	Type string // as SQL spells it
}

func columnsOf(schema types.Schema) []Column {
	columns := make([]Column, len(schema))
	for i, field := range schema {
		columns[i] = Column{field.Name, field.Type.String()}
	}
	return columns
}

// Columns gives the columns of f without running it. It does read a text file, whose types are
// decided by all its values.
func (f *Frame) Columns(ctx context.Context) ([]Column, error) {
	if err := f.ready(ctx); err != nil {
		return nil, err
	}
	schema, err := f.db.engine.Schema(ctx, f.query)
	if err != nil {
		return nil, public(err, f.text)
	}
	return columnsOf(schema), nil
}

// Rows runs f as the loop goes, in bounded memory. If it fails, the error is the last thing
// yielded. Leaving the loop stops the query and frees all that it holds.
func (f *Frame) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := f.ready(ctx); err != nil {
			yield(Row{}, err)
			return
		}
		for batch, err := range f.db.engine.Batches(ctx, f.query) {
			if err != nil {
				yield(Row{}, public(err, f.text))
				return
			}
			for i := range batch.Len {
				if !yield(Row{batch, i}, nil) {
					return
				}
			}
		}
	}
}

// Count runs f and gives its number of rows. It computes no column that the count does not need.
func (f *Frame) Count(ctx context.Context) (n int64, err error) {
	count := f.Totals(Count())
	for row, err := range count.Rows(ctx) {
		if err != nil {
			return 0, err
		}
		n = row.value(0).Int.Int64()
	}
	return n, nil
}

// Explain gives the optimized plan of f, a step a line and innermost first. A scan shows its
// columns, its filters, and how many chunks it has and skips.
func (f *Frame) Explain(ctx context.Context) (string, error) { return f.explain(ctx, false) }

// Analyze runs f, and gives its plan with the rows, time, memory and spilled bytes of each step.
func (f *Frame) Analyze(ctx context.Context) (string, error) { return f.explain(ctx, true) }

func (f *Frame) explain(ctx context.Context, analyze bool) (string, error) {
	if err := f.ready(ctx); err != nil {
		return "", err
	}
	text, err := f.db.engine.Explain(ctx, f.query, analyze)
	return text, public(err, f.text)
}

// PlanHash is the SHA-256 of f's steps and their values, in hexadecimal. It ignores the data, the
// spelling of expressions and the optimizer, and changes with any constant. It runs nothing.
func (f *Frame) PlanHash() (string, error) {
	if err := f.Err(); err != nil {
		return "", err
	}
	return frame.Hash(f.chain()), nil
}

// Progress is how many rows of its sources a run has read or skipped. For a text file, Total is an
// estimate. A run may go on after it has read all, and starts over if a column's type widens.
type Progress struct{ Done, Total int64 }

// WithProgress makes whatever runs under the context call report, about ten times a second and at
// the end of each scan. The calls of one run never overlap, and it waits for them.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	if ctx == nil || report == nil {
		return ctx
	}
	return exec.WithProgress(ctx, func(p exec.Progress) { report(Progress(p)) })
}
