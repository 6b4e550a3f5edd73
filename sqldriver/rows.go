package sqldriver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/colpack/colpack"
)

// aheadRows is how many rows wait for Next, so that not each one has to wake a goroutine.
const aheadRows = 16

// rows takes a query's rows from a goroutine of its own. iter.Pull would end the process if a
// caller had locked its thread, as init does, since database/sql closes rows from other goroutines.
type rows struct {
	columns []colpack.Column
	first   *colpack.Row // read at the start, so that a query which fails at once fails in Query
	rest    chan colpack.Row
	err     error // set before rest is closed
	cancel  context.CancelFunc
}

func startRows(ctx context.Context, f *colpack.Frame) (driver.Rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &rows{rest: make(chan colpack.Row, aheadRows), cancel: cancel}
	go func() {
		defer close(r.rest)
		r.err = r.send(ctx, f)
	}()
	if first, ok := <-r.rest; ok {
		r.first, r.columns = &first, first.Columns()
		return r, nil
	}
	defer cancel()
	err := r.err
	if err == nil {
		r.columns, err = f.Columns(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// send may block until Close, which database/sql calls once ctx ends.
func (r *rows) send(ctx context.Context, f *colpack.Frame) error {
	for row, err := range f.Rows(ctx) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r.rest <- row
	}
	return nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Close() error {
	r.cancel()
	for range r.rest {
	}
	return nil
}

func (r *rows) Next(dest []driver.Value) error {
	row := r.first
	if r.first = nil; row == nil {
		next, ok := <-r.rest
		if !ok {
			return cmp.Or(r.err, io.EOF)
		}
		row = &next
	}
	for i := range dest {
		switch dest[i] = row.Value(i); dest[i].(type) {
		case colpack.Decimal, *big.Int, colpack.Interval, time.Duration: // text scans into numbers and strings alike
			dest[i], _ = row.Text(i)
		}
	}
	return nil
}

// ColumnTypeDatabaseTypeName is the type without its arguments, such as DECIMAL, or LIST.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if strings.HasSuffix(r.columns[i].Type, "[]") {
		return "LIST"
	}
	name, _, _ := strings.Cut(r.columns[i].Type, "(")
	return name
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	_, err := fmt.Sscanf(r.columns[i].Type, "DECIMAL(%d,%d)", &precision, &scale)
	return precision, scale, err == nil && r.ColumnTypeDatabaseTypeName(i) == "DECIMAL"
}

// samples has a value of each type that Next does not give as a string.
var samples = map[string]any{
	"BOOLEAN": false, "FLOAT": float32(0), "DOUBLE": 0.0, "DATE": time.Time{}, "BLOB": []byte{},
	"TINYINT": int8(0), "SMALLINT": int16(0), "INTEGER": int32(0), "BIGINT": int64(0),
	"UTINYINT": uint8(0), "USMALLINT": uint16(0), "UINTEGER": uint32(0), "UBIGINT": uint64(0),
	"LIST": []any{}, "STRUCT": map[string]any{}, "MAP": []colpack.MapEntry{},
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	name := r.ColumnTypeDatabaseTypeName(i)
	if strings.HasPrefix(name, "TIMESTAMP") {
		return reflect.TypeFor[time.Time]()
	}
	return cmp.Or(reflect.TypeOf(samples[name]), reflect.TypeFor[string]())
}
