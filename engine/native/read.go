package native

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Reader fills zeroed cells from a flat vector, and is for one goroutine. The
// cells share the vector's strings, so it must be a clone that nobody reuses.
type Reader func(v *vector.Vector, to Cells) error

// NewReader makes a reader of one type into another.
func (b *Boxing) NewReader(from types.Type, to reflect.Type) (Reader, error) {
	read, holdsNull, err := b.reader(from, to)
	if err != nil || holdsNull {
		return read, err
	}
	return func(v *vector.Vector, cells Cells) error {
		if v.Valid != nil && v.Valid.Count() < v.Len {
			return fault.New(fault.BadValue, "%s cannot hold NULL; use a pointer or a sql.Null", to)
		}
		return read(v, cells)
	}, nil
}

// NewRowReader makes a reader of columns into the fields of structs. Names match
// exactly, or else in any letter case and with or without underscores and dots.
func (b *Boxing) NewRowReader(from types.Schema, to reflect.Type) (func([]*vector.Vector, Cells) error, error) {
	fields, err := fieldsOf(to)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(from))
	for i, column := range from {
		names[i] = column.Name
	}
	places, readers := make([]int, len(fields)), make([]Reader, len(fields))
	for i, f := range fields {
		if places[i], err = match(f.column, names); err == nil {
			readers[i], err = b.NewReader(from[places[i]].Type, f.Type)
		}
		if err != nil {
			return nil, within(err, "field", f.Name)
		}
	}
	return func(columns []*vector.Vector, cells Cells) error {
		for i, f := range fields {
			if err := readers[i](columns[places[i]], cells.field(f.Offset)); err != nil {
				return within(err, "field", f.Name)
			}
		}
		return nil
	}, nil
}

var separators = strings.NewReplacer("_", "", ".", "", " ", "")

func match(name string, names []string) (int, error) {
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	alike := func(other string) bool { return strings.EqualFold(separators.Replace(name), separators.Replace(other)) }
	i := slices.IndexFunc(names, alike)
	switch {
	case i < 0:
		return 0, bind.Unknown(fault.UnknownColumn, "column", name, names)
	case slices.ContainsFunc(names[i+1:], alike):
		return 0, fault.New(fault.InvalidArgument, "several columns are named like it; choose one with a tag")
	}
	return i, nil
}

// reader gives a reader that leaves the cell of a NULL zero, or else any value if it cannot hold NULL.
func (b *Boxing) reader(from types.Type, to reflect.Type) (read Reader, holdsNull bool, err error) {
	switch kind := to.Kind(); {
	case kind == reflect.Interface || slices.Contains(b.Types, to):
		return b.readBoxed(to), kind == reflect.Interface || kind == reflect.Pointer, nil
	case isNullable(to):
		read, err = b.readValid(from, to.Field(0).Type, to)
		return read, true, err
	case reflect.PointerTo(to).Implements(reflect.TypeFor[sql.Scanner]()):
		return b.readScanned(to), true, nil
	case kind == reflect.Pointer && to.Elem().Kind() != reflect.Pointer:
		read, err = b.readValid(from, to.Elem(), to)
		return read, true, err
	case from == types.Null:
		return func(*vector.Vector, Cells) error { return nil }, kind == reflect.Slice, nil
	case isBytes(to) && from.Class() == types.Text:
		return readBytes, true, nil
	case kind == reflect.Slice && from.Class() == types.Repeated:
		read, err = b.readLists(from, to)
		return read, true, err
	case kind == reflect.Struct && from.Kind == types.KindStruct:
		rows, err := b.NewRowReader(from.Fields(), to)
		return func(v *vector.Vector, cells Cells) error { return rows(v.Children, cells) }, false, err
	}
	if read = scalarReader(from, to); read == nil {
		err = fault.New(fault.TypeMismatch, "%s cannot hold %s", to, from)
	}
	return read, false, err
}

// readValid reads the values that are not NULL into pointers or nullable structs.
func (b *Boxing) readValid(from types.Type, value, to reflect.Type) (Reader, error) {
	read, _, err := b.reader(from, value)
	var rows []uint32
	var all vector.Mask
	present := vector.New(from)
	return func(v *vector.Vector, cells Cells) error {
		all = all.All(v.Len)
		all.And(v.Valid)
		if to.Kind() != reflect.Pointer && !from.IsNested() {
			err := read(v, cells)
			flags, zero := cells.field(to.Field(1).Offset), reflect.Zero(to)
			for i := range all.Ones() {
				*at[bool](flags, i) = true
			}
			for i := range all.Zeros(v.Len) {
				reflect.NewAt(to, cells.address(i)).Elem().Set(zero)
			}
			return err
		}
		if to.Kind() != reflect.Pointer {
			return fault.New(fault.TypeMismatch, "%s cannot hold %s; use a pointer", to, from)
		}
		if rows = all.Indexes(rows); len(rows) == 0 {
			return nil
		}
		present.Take(v, rows)
		values := CellsOf(makeSlice(value, len(rows)))
		for i, row := range rows {
			*at[unsafe.Pointer](cells, int(row)) = values.address(i)
		}
		return read(present, values)
	}, err
}

// sliceHeader is how a slice of any type lies in memory.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func (b *Boxing) readLists(from types.Type, to reflect.Type) (Reader, error) {
	read, err := b.NewReader(from.Element(), to.Elem())
	var rows []uint32
	used := vector.New(from.Element())
	return func(v *vector.Vector, cells Cells) error {
		rows = rows[:0]
		for i := range v.Len {
			for j, end := vector.SplitRange(v.Lane(i)); j < end && !v.IsNull(i); j++ {
				rows = append(rows, uint32(j))
			}
		}
		elements, next := CellsOf(makeSlice(to.Elem(), len(rows)+1)), 0 // an empty list at the end points at the spare
		for i := range v.Len {
			if start, end := vector.SplitRange(v.Lane(i)); !v.IsNull(i) {
				*at[sliceHeader](cells, i) = sliceHeader{elements.address(next), end - start, end - start}
				next += end - start
			}
		}
		if len(rows) == 0 {
			return nil
		}
		used.Take(v.Children[0], rows)
		return read(used, elements)
	}, err
}

func (b *Boxing) readBoxed(to reflect.Type) Reader {
	return func(v *vector.Vector, cells Cells) error {
		for i := range v.Len {
			if value := reflect.ValueOf(b.ToGo(v.Value(i))); value.IsValid() {
				if !value.Type().AssignableTo(to) {
					return fault.New(fault.TypeMismatch, "%s cannot hold %s", to, v.Type)
				}
				reflect.NewAt(to, cells.address(i)).Elem().Set(value)
			}
		}
		return nil
	}
}

func (b *Boxing) readScanned(to reflect.Type) Reader {
	return func(v *vector.Vector, cells Cells) error {
		for i := range v.Len {
			value, err := driver.DefaultParameterConverter.ConvertValue(b.ToGo(v.Value(i)))
			if err != nil {
				value = v.Value(i).String()
			}
			if err := reflect.NewAt(to, cells.address(i)).Interface().(sql.Scanner).Scan(value); err != nil {
				return fault.New(fault.BadValue, "%w", err)
			}
		}
		return nil
	}
}

func readBytes(v *vector.Vector, cells Cells) error {
	for i, s := range v.Strings[:v.Len] {
		if !v.IsNull(i) {
			*at[[]byte](cells, i) = []byte(s)
		}
	}
	return nil
}

func scalarReader(from types.Type, to reflect.Type) Reader {
	switch kind := to.Kind(); {
	case kind == reflect.String && !from.IsNumber() && !from.IsNested() || kind == reflect.String && from.Kind == types.KindDecimal:
		return readStrings
	case to == timeType && (from == types.Date || from.Kind == types.KindTimestamp):
		return readTimes(from)
	case kind == reflect.Bool && from == types.Bool:
		return readInts[uint8](0, 1)
	case kind == reflect.Float64 && from.IsNumber():
		return readFloats[float64](from)
	case kind == reflect.Float32 && from.IsNumber():
		return readFloats[float32](from)
	case !from.IsInteger():
		return nil
	}
	switch to.Kind() {
	case reflect.Int8:
		return readInts[int8](math.MinInt8, math.MaxInt8)
	case reflect.Int16:
		return readInts[int16](math.MinInt16, math.MaxInt16)
	case reflect.Int32:
		return readInts[int32](math.MinInt32, math.MaxInt32)
	case reflect.Int64:
		return readInts[int64](math.MinInt64, math.MaxInt64)
	case reflect.Int:
		return readInts[int](math.MinInt, math.MaxInt)
	case reflect.Uint8:
		return readInts[uint8](0, math.MaxUint8)
	case reflect.Uint16:
		return readInts[uint16](0, math.MaxUint16)
	case reflect.Uint32:
		return readInts[uint32](0, math.MaxUint32)
	case reflect.Uint64:
		return readInts[int64](0, math.MaxUint64)
	case reflect.Uint:
		return readInts[uint](0, math.MaxUint)
	}
	return nil
}

func readInts[T integer](lo int64, hi uint64) Reader {
	var r vector.Reader
	misfit := func(n fmt.Stringer) error { return fault.New(fault.Overflow, "%s is not from %d to %d", n, lo, hi) }
	return func(v *vector.Vector, cells Cells) error {
		if v.IsWide() {
			for i, n := range r.Wides(v) {
				if (n.Less(types.Wide(lo)) || (types.Int128{Lo: hi}).Less(n)) && !v.IsNull(i) {
					return misfit(n)
				}
				*at[T](cells, i) = T(n.Lo)
			}
			return nil
		}
		top := int64(min(hi, math.MaxInt64))
		for i, n := range r.Ints(v) {
			if (n < lo || n > top) && !v.IsNull(i) {
				return misfit(types.Wide(n))
			}
			*at[T](cells, i) = T(n)
		}
		return nil
	}
}

func readFloats[T float32 | float64](from types.Type) Reader {
	var r vector.Reader
	power := math.Pow10(int(from.Scale))
	return func(v *vector.Vector, cells Cells) error {
		switch {
		case from.Class() == types.Float:
			for i, f := range r.Floats(v) {
				*at[T](cells, i) = T(f)
			}
		case v.IsWide():
			for i, n := range r.Wides(v) {
				*at[T](cells, i) = T(n.Float64() / power)
			}
		default:
			for i, n := range r.Ints(v) {
				*at[T](cells, i) = T(float64(n) / power)
			}
		}
		return nil
	}
}

func readStrings(v *vector.Vector, cells Cells) error {
	if v.Type.Class() == types.Text {
		for i, s := range v.Strings[:v.Len] {
			*at[string](cells, i) = s
		}
		return nil
	}
	for i := range v.Len {
		*at[string](cells, i) = v.Value(i).String()
	}
	return nil
}

func readTimes(from types.Type) Reader {
	var r vector.Reader
	seconds, perSecond := int64(24*60*60), int64(1)
	if from != types.Date {
		seconds, perSecond = 1, from.Unit.PerSecond()
	}
	nanos := int64(time.Second) / perSecond
	return func(v *vector.Vector, cells Cells) error {
		for i, n := range r.Ints(v) {
			*at[time.Time](cells, i) = time.Unix(n/perSecond*seconds, n%perSecond*nanos).UTC()
		}
		return nil
	}
}
