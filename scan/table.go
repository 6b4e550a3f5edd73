// Package scan reads datasets and files in parallel, and reads as little of
// them as the filters allow.
package scan

import (
	"context"
	"sync/atomic"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Table is rows that do not change: a snapshot of a dataset, some files, or
// rows in memory. Any number of scans may be open on it at once.
type Table interface {
	Schema() types.Schema
	// Rows is the number of rows, or an estimate.
	Rows() (n int64, exact bool)
	// Stats is cheap: the planner asks for each column that a query uses.
	Stats(column int) Stats
	// Open starts a scan. Its batches have the request's Columns, and only
	// the rows that pass every Test and Filter. It reads no rows itself.
	Open(ctx context.Context, r Request) (format.Cursor, error)
}

// Stats describes a column. The zero value says nothing.
type Stats struct {
	Bounds       types.Bounds // certain
	Unique       bool         // certain: no value repeats, and none is NULL
	Distinct     float64      // an estimate, or 0
	AverageBytes float64      // of a text, an estimate, or 0

	// Min and Max are near the least and greatest value, or NULL.
	Min, Max types.Value
	Nulls    int64
	// Exact says that Min, Max and Nulls are those of the rows.
	Exact bool
	// Sum is the sum of an integer or decimal column, if HasSum.
	Sum    types.Int128
	HasSum bool
}

// Request says what a scan is to read. Columns are indexes into the schema.
type Request struct {
	Columns []int // may be empty
	Tests   []Test
	Live    []Live
	Filters []Filter

	Workers  int
	Account  *memory.Account
	Settings tuning.Settings
	Counters *Counters // may be nil
}

// Test is a condition that statistics and encodings can answer.
type Test struct {
	Column int
	Test   *predicate.Test
}

// Live is a Test that the query may set or tighten at any time.
type Live struct {
	Column int
	Test   *predicate.Live
}

// Filter is any other condition. The scan runs them in the order given, on
// rows that passed the Tests, and only the last may fail.
type Filter struct {
	Columns []int
	// Select clears the bits of the rows that fail. b has the filter's
	// Columns. Rows whose bits are clear already are not looked at.
	Select func(worker int, b *vector.Batch, mask vector.Mask) error
}

// Counters tell how a scan went. Open sets Chunks, and counts as Skipped those
// that the Tests rule out, so that explain need not run the scan.
type Counters struct {
	Chunks, Skipped atomic.Int64
	Finished        atomic.Int64 // chunks read or skipped so far, for progress
	Sifted          atomic.Int64 // rows looked at so far, by a table that has no chunks
}
