package colpack

import (
	"cmp"
	"context"
	"iter"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/native"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

var boxing = &native.Boxing{
	ToGo:   goValue,
	FromGo: func(x any) (types.Value, error) { return valueOf(x, 0) },
	Types:  []reflect.Type{reflect.TypeFor[Decimal](), reflect.TypeFor[Interval](), reflect.TypeFor[*big.Int](), reflect.TypeFor[time.Duration]()},
}

// Structs runs f as the loop goes, as [Frame.Rows] does, and gives each row as a T.
//
// Each exported field needs a column: the one that its tag names, as in `colpack:"zone"`, or else
// the one with its name, in any letter case and with or without underscores. The tag "-" skips a
// field. NULL needs a pointer, a slice, an any or a sql.Scanner such as sql.Null, and a number must
// fit its field. The values are the caller's to keep.
func Structs[T any](ctx context.Context, f *Frame) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		if err := f.ready(ctx); err != nil {
			yield(none, err)
			return
		}
		var read func([]*vector.Vector, native.Cells) error
		var rows []T
		for batch, err := range f.db.engine.Batches(ctx, f.query) {
			if err == nil && read == nil {
				read, err = boxing.NewRowReader(batch.Schema, reflect.TypeFor[T]())
			}
			if err == nil {
				rows = vector.Resize(rows, batch.Len)
				clear(rows)
				err = read(batch.Columns, native.CellsOf(reflect.ValueOf(rows)))
			}
			if err != nil {
				yield(none, public(err, f.text))
				return
			}
			for i := range rows {
				if !yield(rows[i], nil) {
					return
				}
			}
		}
		if read == nil { // a wrong field is an error without rows too
			schema, err := f.db.engine.Schema(ctx, f.query)
			if err == nil {
				_, err = boxing.NewRowReader(schema, reflect.TypeFor[T]())
			}
			if err != nil {
				yield(none, public(err, f.text))
			}
		}
	}
}

// FromStructs makes a table of a copy of a slice of structs, with a column for each exported field.
//
// A tag gives a column's name, and may give its type: `colpack:"day,DATE"` or
// `colpack:"size,ENUM('S','M','L')"`. The tag "-" skips a field. A nil pointer or slice is NULL.
func (db *DB) FromStructs(ctx context.Context, rows any) (*Table, error) {
	schema, feed, err := feedOfStructs(rows)
	return db.newTable(ctx, schema, feed, err)
}

func feedOfStructs(rows any) (types.Schema, engine.Feed, error) {
	slice := reflect.ValueOf(rows)
	if slice.Kind() != reflect.Slice {
		return nil, nil, invalid("expected a slice of structs, not a %T", rows)
	}
	t, write, err := boxing.NewRowWriter(slice.Type().Elem())
	return t.Fields(), func(emit func(*vector.Batch) error) error {
		v := vector.New(t)
		return inBatches(slice.Len(), func(start, end int) error {
			if err := write(v, native.CellsOf(slice.Slice(start, end))); err != nil {
				return err
			}
			return emit(&vector.Batch{Len: v.Len, Columns: v.Children})
		})
	}, err
}

func inBatches(n int, do func(start, end int) error) (err error) {
	for start := 0; start < n && err == nil; start += vector.MaxRows {
		err = do(start, min(start+vector.MaxRows, n))
	}
	return err
}

// RegisterFunc makes a Go function a scalar function, for SQL and for [Call]. It works on a batch:
//
//	func(out, miles, hours []float64) error
//
// fills its first slice from the others, which have the same length. Their elements are as a
// struct's fields may be. A row with a NULL argument is NULL without being passed. The function
// must give equal results for equal arguments, and be safe for many goroutines.
func (db *DB) RegisterFunc(name string, fn any) error {
	if name == "" {
		return invalid("a function's name cannot be empty")
	}
	call, err := boxing.NewCall(strings.ToLower(name), reflect.ValueOf(fn))
	if err = cmp.Or(db.check(), err); err == nil {
		err = db.engine.RegisterFunction(call)
	}
	return public(err, "")
}
