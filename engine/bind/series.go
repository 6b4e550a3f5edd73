package bind

import (
	"context"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// seriesOf gives range or generate_series of constant integers as a table, which unlike a list
// can have any length. For other arguments it gives nil.
func (b *binder) seriesOf(c *sql.Call, args []*expr.Expr) scan.Table {
	if slices.ContainsFunc(args, func(e *expr.Expr) bool { return !e.Type.IsInteger() || len(expr.Columns(e)) > 0 }) {
		return nil
	}
	numbers := []types.Int128{{}, {}, types.Wide(1)}
	for i, arg := range args {
		v := b.valueOf(c, b.cast(c, arg, types.Int64), "a bound")
		if !v.Valid {
			return scan.Source(series{name: c.Name})
		}
		numbers[i] = v.Int
	}
	start, stop, step := numbers[0], numbers[1], numbers[2]
	if len(args) == 1 {
		start, stop = stop, start
	}
	if step.Sign() == 0 {
		b.failf(c, fault.BadValue, "the step of %s cannot be 0", c.Name)
	}
	table := series{name: c.Name, start: start.Int64(), step: step.Int64()}
	if c.Name == "range" { // which stops short of its end
		stop = stop.Sub(types.Wide(int64(step.Sign())))
	}
	if span := stop.Sub(start); span.Sign() != -step.Sign() {
		steps, _ := span.QuoRem(step)
		rows := steps.Add(types.Wide(1))
		if !rows.IsInt64() {
			b.failf(c, fault.OverLimit, "%s would have %s rows", c.Name, rows)
		}
		table.rows = rows.Int64()
	}
	return scan.Source(table)
}

// series is one column of evenly spaced integers.
type series struct {
	name              string
	start, step, rows int64
}

func (s series) Schema() types.Schema { return types.Schema{{Name: s.name, Type: types.Int64}} }

func (s series) Rows() (int64, bool) { return s.rows, true }

func (s series) Close() error { return nil }

func (s series) Open(_ context.Context, r format.Request) (format.Cursor, error) {
	return &seriesCursor{s, len(r.Columns)}, nil
}

// seriesCursor holds the part of a series that is not read yet.
type seriesCursor struct {
	series
	columns int
}

func (c *seriesCursor) Next() (format.Morsel, error) {
	const morselRows, batchRows = 1 << 17, 1 << 12
	part := c.series
	if part.rows = min(part.rows, morselRows); part.rows == 0 {
		return nil, nil
	}
	c.start, c.rows = c.start+part.rows*c.step, c.rows-part.rows
	return func(_ int, emit func(*vector.Batch) error) error {
		column := &vector.Vector{Type: types.Int64}
		batch := &vector.Batch{Columns: slices.Repeat([]*vector.Vector{column}, c.columns)}
		for ; part.rows > 0; part.rows -= int64(batch.Len) {
			batch.Len = int(min(part.rows, batchRows))
			lanes := vector.Make[int64](column, batch.Len)
			for i := range lanes {
				lanes[i], part.start = part.start, part.start+part.step
			}
			first, last := lanes[0], lanes[batch.Len-1]
			column.SetRange(0, min(first, last), max(first, last))
			if err := emit(batch); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
