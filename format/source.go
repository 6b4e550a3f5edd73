// Package format is what the readers and writers of outside files have in
// common. Each format is a package below it.
package format

import (
	"context"
	"errors"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Morsel is a piece of a table that one worker reads, while others read other
// pieces. It passes its rows to emit in order, in batches of 1 to
// vector.MaxRows rows and at most a few megabytes (unless one row is larger),
// each valid until emit returns. It stops at emit's first error and returns it.
// No two morsels run with the same worker number at once.
type Morsel func(worker int, emit func(*vector.Batch) error) error

// Cursor is one pass over a table.
type Cursor interface {
	// Next gives the next morsel in stored order, or nil at the end. Calls
	// never overlap, and should be short: the work belongs in the morsel.
	Next() (Morsel, error)
	// Close follows the end of every morsel that was started.
	Close() error
}

// Request says what a pass over a Source is to read.
type Request struct {
	Columns []int // indexes into the schema; may be empty
	Workers int
	Account *memory.Account // buffers, a library's included, are reserved here
	// Tests let a source leave out rows that it knows to fail one. The caller
	// still tests the rows that it gets.
	Tests []Test
}

// Test is a condition on one column of the schema.
type Test struct {
	Column int
	Test   *predicate.Test
}

// Source is a file that reads as a table.
type Source interface {
	Schema() types.Schema
	// Rows is the number of rows, or an estimate where only reading tells.
	Rows() (n int64, exact bool)
	Open(ctx context.Context, r Request) (Cursor, error)
	Close() error
}

// Estimator is a Source that knows something of its columns before it is read.
type Estimator interface {
	Estimate(column int) Estimate
}

// Estimate guides a plan. It is another program's word, so no result rests on it.
type Estimate struct {
	Min, Max int64 // of the stored numbers, if HasRange
	HasRange bool
	Distinct int64 // or 0
}

// Merge takes in the estimate of more rows.
func (e *Estimate) Merge(more Estimate) {
	if more.HasRange && !e.HasRange {
		e.Min, e.Max, e.HasRange = more.Min, more.Max, true
	} else if more.HasRange {
		e.Min, e.Max = min(e.Min, more.Min), max(e.Max, more.Max)
	}
	e.Distinct = max(e.Distinct, more.Distinct)
}

// ErrRetyped ends a pass that met a value which its guessed type cannot hold.
// The source now has a wider Schema, and the job starts again.
var ErrRetyped = errors.New("a column's type was widened")

// Writer writes rows to a file or a dataset. Its calls never overlap, so it
// spreads its own work over goroutines where that pays.
type Writer interface {
	// Write adds the rows of b, which is valid only until it returns.
	Write(b *vector.Batch) error
	// Commit completes the output.
	Commit() error
	// Close frees the writer, and discards what was not committed.
	Close() error
}
