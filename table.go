package colpack

import (
	"context"
	"iter"
	"reflect"
	"time"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/native"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Table is rows that a DB holds until Close. Tables count against the memory budget, and keep up
// to a third of it. The rest, and whatever a query needs the room of, goes to a temporary file.
type Table struct {
	// These are set by [Frame.Collect] and [Frame.Stepwise].
	Lineage  []Step
	PlanHash string
	Elapsed  time.Duration

	db   *DB
	rows *engine.Table
}

// Step tells what one step of a frame produced.
type Step struct {
	Index int    // 0 is the source
	Name  string // such as "filter"
	// Rows is what the step gives as it was written. It is -1 where the plan never had just those
	// rows, as when a later filter ran first. [Frame.Stepwise] counts them all.
	Rows    int64
	Columns []string
	// NullKeyRows counts the rows that reached a group-by with NULL in a key.
	NullKeyRows int64
	// Note says where a step went that was moved, merged or left out, such as "inlined into step 3".
	Note string
}

// Collect runs f into a table: all of it, or nothing.
func (f *Frame) Collect(ctx context.Context) (*Table, error) { return f.collect(ctx, false) }

// Stepwise is [Frame.Collect], one step at a time. It is slower, but its lineage has the rows of
// every step, and it computes every column for every row that reaches it.
func (f *Frame) Stepwise(ctx context.Context) (*Table, error) { return f.collect(ctx, true) }

func (f *Frame) collect(ctx context.Context, stepwise bool) (*Table, error) {
	if err := f.ready(ctx); err != nil {
		return nil, err
	}
	start := time.Now()
	rows, shapes, err := f.chain().Collect(ctx, f.db.engine, stepwise)
	if err != nil {
		return nil, public(err, f.text)
	}
	t := &Table{Elapsed: time.Since(start), db: f.db, rows: rows}
	for _, shape := range shapes {
		t.Lineage = append(t.Lineage, Step(shape))
	}
	t.PlanHash, err = f.PlanHash()
	return t, err
}

func (db *DB) newTable(ctx context.Context, schema types.Schema, feed engine.Feed, err error) (*Table, error) {
	if err := db.frame(nil, "", err).ready(ctx); err != nil {
		return nil, err
	}
	rows, err := db.engine.NewTable(ctx, schema, feed)
	if err != nil {
		return nil, public(err, "")
	}
	return &Table{db: db, rows: rows}, nil
}

// FromColumns makes a table of copies of slices of one length, one for each name. Their elements
// are as the fields for [DB.FromStructs] are.
func (db *DB) FromColumns(ctx context.Context, names []string, columns ...any) (*Table, error) {
	if len(names) == 0 || len(names) != len(columns) {
		return nil, invalid("there are %d names for %d columns", len(names), len(columns))
	}
	schema, writers, batch := make(types.Schema, len(names)), make([]native.Writer, len(names)), &vector.Batch{}
	for i, column := range columns {
		slice := reflect.ValueOf(column)
		if slice.Kind() != reflect.Slice || slice.Len() != reflect.ValueOf(columns[0]).Len() {
			return nil, invalid("the column %q must be a slice as long as the first", names[i])
		}
		t, write, err := boxing.NewWriter(slice.Type().Elem())
		if err != nil {
			return nil, public(err, "")
		}
		schema[i], writers[i], batch.Columns = types.Field{Name: names[i], Type: t}, write, append(batch.Columns, vector.New(t))
	}
	return db.newTable(ctx, schema, func(emit func(*vector.Batch) error) error {
		return inBatches(reflect.ValueOf(columns[0]).Len(), func(start, end int) error {
			for i, write := range writers {
				if err := write(batch.Columns[i], native.CellsOf(reflect.ValueOf(columns[i]).Slice(start, end))); err != nil {
					return err
				}
			}
			batch.Len = end - start
			return emit(batch)
		})
	}, nil)
}

// FromRows is a few rows written inline, with values as for [Lit]. Each column takes the type that
// all its values fit.
func (db *DB) FromRows(names []string, rows ...[]any) *Frame {
	values, alias := &sql.Values{}, sql.Alias{Name: sql.Ident{Name: "rows"}}
	for _, name := range names {
		alias.Columns = append(alias.Columns, sql.Ident{Name: name})
	}
	if len(rows) == 0 {
		return db.FromRows(names, make([]any, len(names))).Limit(0)
	}
	for i, row := range rows {
		if len(row) != len(names) || len(row) == 0 {
			return &Frame{err: invalid("row %d has %d values for %d columns", i, len(row), len(names))}
		}
		cells := make([]sql.Expr, len(row))
		for j, x := range row {
			value, err := valueOf(x, 0)
			if err != nil {
				return &Frame{err: invalid("row %d, column %q: %w", i, names[j], err)}
			}
			cells[j] = &sql.Constant{Value: value}
		}
		values.Rows = append(values.Rows, cells)
	}
	return db.frame(engine.SQL{Query: sql.SelectAll(&sql.Derived{Query: &sql.Query{Body: values}, Alias: alias})}, "", nil)
}

// Frame is the rows of t. Once t is closed, running it is [ErrUnknownDataset].
func (t *Table) Frame() *Frame {
	if t == nil || t.rows == nil {
		return &Frame{err: invalid("the table was not made by a DB")}
	}
	return t.db.frame(t.rows, "", nil)
}

// Len is the number of rows.
func (t *Table) Len() int64 {
	if t.Frame().Err() != nil {
		return 0
	}
	return t.rows.Rows
}

// Columns gives the names and types.
func (t *Table) Columns() []Column {
	if t.Frame().Err() != nil {
		return nil
	}
	return columnsOf(t.rows.Schema)
}

// Rows gives the rows in order.
func (t *Table) Rows(ctx context.Context) iter.Seq2[Row, error] { return t.Frame().Rows(ctx) }

// Column gives the values of one column, as [Row.Value] does.
func (t *Table) Column(ctx context.Context, name string) ([]any, error) {
	return gather(t.Frame().Select(name).Rows(ctx), func(r Row) any { return r.Value(0) })
}

// Maps gives each row as a map from names to values.
func (t *Table) Maps(ctx context.Context) ([]map[string]any, error) {
	return gather(t.Rows(ctx), Row.Map)
}

func gather[T any](rows iter.Seq2[Row, error], convert func(Row) T) (all []T, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, convert(row))
	}
	return all, nil
}

// Close frees the rows. Queries that have begun go on, and closing twice does nothing.
func (t *Table) Close() error {
	if err := t.Frame().Err(); err != nil {
		return err
	}
	return t.rows.Close()
}
