package colpack

import (
	"context"
	"iter"
	"math/big"
	"reflect"
	"time"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/native"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

var boxing = &native.Boxing{
	ToGo:   goValue,
	FromGo: func(x any) (types.Value, error) { return valueOf(x, 0) },
	Types:  []reflect.Type{reflect.TypeFor[Decimal](), reflect.TypeFor[Interval](), reflect.TypeFor[*big.Int](), reflect.TypeFor[time.Duration]()},
}

// Structs runs f as the loop goes, as [Frame.Rows] does, and gives each row as a T: a struct, or a
// pointer to one.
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
		var read func(*vector.Batch) ([]T, error)
		for batch, err := range f.db.engine.Batches(ctx, f.query) {
			if err == nil && read == nil {
				read, err = newStructReader[T](batch.Schema)
			}
			var rows []T
			if err == nil {
				rows, err = read(batch.Batch)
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
				_, err = newStructReader[T](schema)
			}
			if err != nil {
				yield(none, public(err, f.text))
			}
		}
	}
}

// structOf is t, or what it points to.
func structOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// newStructReader gives a function whose slice is valid until its next call.
func newStructReader[T any](schema types.Schema) (func(*vector.Batch) ([]T, error), error) {
	t := reflect.TypeFor[T]()
	read, err := boxing.NewRowReader(schema, structOf(t))
	var rows []T
	return func(b *vector.Batch) ([]T, error) {
		rows = vector.Resize(rows, b.Len)
		clear(rows)
		if t.Kind() != reflect.Pointer {
			return rows, read(b.Columns, native.CellsOf(reflect.ValueOf(rows)))
		}
		structs, pointers := reflect.MakeSlice(reflect.SliceOf(t.Elem()), b.Len, b.Len), reflect.ValueOf(rows)
		for i := range rows {
			pointers.Index(i).Set(structs.Index(i).Addr())
		}
		return rows, read(b.Columns, native.CellsOf(structs))
	}, err
}

// FromStructs makes a table of a copy of a slice of structs or of pointers to them, with a column for
// each exported field.
//
// A tag gives a column's name, and may give its type: `colpack:"day,DATE"` or
// `colpack:"size,ENUM('S','M','L')"`. The tag "-" skips a field. A nil pointer or slice is NULL.
// A time.Time is an instant, kept to the microsecond unless its type is TIMESTAMP_NS. Its DATE is
// the one in UTC.
func (db *DB) FromStructs(ctx context.Context, rows any) (*Table, error) {
	schema, feed, err := feedOfStructs(rows)
	return db.newTable(ctx, schema, feed, err)
}

func feedOfStructs(rows any) (types.Schema, engine.Feed, error) {
	slice := reflect.ValueOf(rows)
	if slice.Kind() != reflect.Slice {
		return nil, nil, invalid("expected a slice of structs, not %T", rows)
	}
	t, write, err := boxing.NewRowWriter(structOf(slice.Type().Elem()))
	return t.Fields(), func(emit func(*vector.Batch) error) error {
		v := vector.New(t)
		return inBatches(slice.Len(), func(start, end int) error {
			structs, err := structsIn(slice, start, end)
			if err != nil {
				return err
			}
			if err := write(v, native.CellsOf(structs)); err != nil {
				return err
			}
			return emit(&vector.Batch{Len: v.Len, Columns: v.Children})
		})
	}, err
}

// structsIn is a part of a slice, with copies of the structs if it holds pointers.
func structsIn(slice reflect.Value, start, end int) (reflect.Value, error) {
	t := slice.Type().Elem()
	if t.Kind() != reflect.Pointer {
		return slice.Slice(start, end), nil
	}
	structs := reflect.MakeSlice(reflect.SliceOf(t.Elem()), end-start, end-start)
	for i := start; i < end; i++ {
		if slice.Index(i).IsNil() {
			return structs, fault.New(fault.InvalidArgument, "row %d is nil", i)
		}
		structs.Index(i - start).Set(slice.Index(i).Elem())
	}
	return structs, nil
}

func inBatches(n int, do func(start, end int) error) (err error) {
	for start := 0; start < n && err == nil; start += vector.MaxRows {
		err = do(start, min(start+vector.MaxRows, n))
	}
	return err
}
