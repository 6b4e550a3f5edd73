package sqldriver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"iter"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/colpack/colpack"
)

// rows holds the first row from the start, so that a query which fails at once fails in Query.
type rows struct {
	columns []colpack.Column
	first   *colpack.Row
	next    func() (colpack.Row, error, bool)
	stop    func()
}

func startRows(ctx context.Context, f *colpack.Frame) (driver.Rows, error) {
	r := &rows{}
	r.next, r.stop = iter.Pull2(f.Rows(ctx))
	first, err, ok := r.next()
	if ok {
		r.first, r.columns = &first, first.Columns()
	} else {
		r.columns, err = f.Columns(ctx)
	}
	if err != nil {
		r.stop()
		return nil, err
	}
	return r, nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Close() error {
	r.stop()
	return nil
}

func (r *rows) Next(dest []driver.Value) error {
	row := r.first
	if r.first = nil; row == nil {
		next, err, ok := r.next()
		if err != nil || !ok {
			return cmp.Or(err, io.EOF)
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
