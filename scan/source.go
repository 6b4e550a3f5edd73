package scan

import (
	"context"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
)

// Source reads a source as a table. The source stays the caller's to close.
func Source(source format.Source) Table { return sourceTable{source} }

type sourceTable struct{ source format.Source }

func (t sourceTable) Schema() types.Schema        { return t.source.Schema() }
func (t sourceTable) Rows() (n int64, exact bool) { return t.source.Rows() }

func (t sourceTable) Stats(column int) (stats Stats) {
	source, ok := t.source.(format.Estimator)
	if !ok {
		return stats
	}
	e := source.Estimate(column)
	if stats.Distinct = float64(e.Distinct); e.HasRange {
		of := t.Schema()[column].Type
		stats.Min, stats.Max = types.Value{Type: of, Valid: true, Int: types.Wide(e.Min)}, types.Value{Type: of, Valid: true, Int: types.Wide(e.Max)}
	}
	return stats
}

func (t sourceTable) Open(ctx context.Context, request Request) (format.Cursor, error) {
	r := request.settled()
	columns := r.touched()
	hints := make([]format.Test, len(request.Tests))
	for i, test := range request.Tests {
		hints[i] = format.Test(test)
	}
	inner, err := t.source.Open(ctx, format.Request{Columns: columns, Workers: r.Workers, Account: r.Account, Tests: hints})
	if err != nil {
		return nil, err
	}
	return newSieveCursor(inner, columns, r), nil
}
