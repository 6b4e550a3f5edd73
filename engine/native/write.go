package native

import (
	"cmp"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Writer makes v the values in some cells, whose strings it shares. It is for one goroutine.
type Writer func(v *vector.Vector, from Cells) error

// NewWriter gives the type of a column of Go values, and a writer of them.
func (b *Boxing) NewWriter(from reflect.Type) (types.Type, Writer, error) {
	return b.writer(from, types.Null, 0)
}

// writer makes values of the declared type, unless that is the null type.
func (b *Boxing) writer(from reflect.Type, declared types.Type, depth int) (types.Type, Writer, error) {
	switch kind := from.Kind(); {
	case depth > types.MaxDepth:
		return declared, nil, fault.New(fault.OverLimit, "%s nests more than %d levels deep", from, types.MaxDepth)
	case isNullable(from):
		t, write, err := b.writer(from.Field(0).Type, declared, depth+1)
		return t, func(v *vector.Vector, cells Cells) error {
			return writePresent(v, cells, from.Field(0).Type, write, func(i int) unsafe.Pointer {
				if *at[bool](cells.field(from.Field(1).Offset), i) {
					return cells.address(i)
				}
				return nil
			})
		}, err
	case slices.Contains(b.Types, from) || kind == reflect.Interface || kind != reflect.Pointer && from.Implements(reflect.TypeFor[driver.Valuer]()):
		return b.boxedWriter(from, declared)
	case kind == reflect.Pointer:
		t, write, err := b.writer(from.Elem(), declared, depth+1)
		return t, func(v *vector.Vector, cells Cells) error {
			return writePresent(v, cells, from.Elem(), write, func(i int) unsafe.Pointer { return *at[unsafe.Pointer](cells, i) })
		}, err
	}
	if from == timeType && declared.Kind == types.KindTimestamp && declared.Unit == types.Nanoseconds {
		return declared, writeTimes(time.Time.UnixNano, func(nanos int64) time.Time { return time.Unix(0, nanos) }), nil
	}
	t, write, err := b.plainWriter(from, depth)
	if err != nil || declared == types.Null || declared.Equal(t) {
		return t, write, err
	}
	if !function.CanCast(t, declared) {
		return t, nil, fault.New(fault.TypeMismatch, "%s cannot be cast to %s", t, declared)
	}
	plain, cast := vector.New(t), function.NewFrame(function.Cast(t, declared))
	return declared, func(v *vector.Vector, cells Cells) error {
		if err := write(plain, cells); err != nil {
			return err
		}
		out, failed := cast.Run([]*vector.Vector{plain}, cells.Len, vector.Mask{}.All(cells.Len))
		for row := range failed.Ones() {
			return cast.Cause(row)
		}
		v.Flatten(out)
		return nil
	}, nil
}

// writePresent writes the values that find locates, and NULL where it gives nil.
func writePresent(v *vector.Vector, cells Cells, t reflect.Type, write Writer, find func(int) unsafe.Pointer) error {
	values, places, n := makeSlice(t, cells.Len), make([]uint32, cells.Len), 0
	for i := range places {
		if p := find(i); p != nil {
			values.Index(n).Set(reflect.NewAt(t, p).Elem())
			places[i] = uint32(n)
			n++
		}
	}
	present := vector.Of(v.Type, types.NullOf(v.Type))
	if n > 0 {
		if err := write(present, CellsOf(values.Slice(0, n))); err != nil {
			return err
		}
	}
	v.Take(present, places)
	for i := range places {
		if find(i) == nil {
			v.SetNull(i)
		}
	}
	return nil
}

func (b *Boxing) boxedWriter(from reflect.Type, t types.Type) (types.Type, Writer, error) {
	if t == types.Null {
		sample := reflect.Zero(from)
		if from.Kind() == reflect.Pointer {
			sample = reflect.New(from.Elem())
		}
		value, _ := b.FromGo(sample.Interface()) // a failure gives the null type
		if t = value.Type; t == types.Null {
			return t, nil, fault.New(fault.TypeMismatch, "%s needs a type in its tag, as in `colpack:\"price,DECIMAL(9,2)\"`", from)
		}
	}
	return t, func(v *vector.Vector, cells Cells) error {
		values := make([]types.Value, cells.Len)
		for i := range values {
			value, err := b.FromGo(reflect.NewAt(from, cells.address(i)).Elem().Interface())
			if err == nil {
				values[i], err = castValue(value, t)
			}
			if err != nil {
				return fault.New(fault.BadValue, "%w", err)
			}
		}
		v.SetValues(values)
		return nil
	}, nil
}

func castValue(v types.Value, to types.Type) (types.Value, error) {
	switch {
	case !v.Valid:
		return types.NullOf(to), nil
	case v.Type.Equal(to):
		return v, nil
	case !function.CanCast(v.Type, to):
		return v, fault.New(fault.TypeMismatch, "%s cannot be cast to %s", v.Type, to)
	}
	return function.Cast(v.Type, to).Apply(v)
}

var scalarWriters = map[reflect.Kind]struct {
	types.Type
	write Writer
}{
	reflect.Bool: {types.Bool, writeInts[uint8]}, reflect.String: {types.String, writeStrings},
	reflect.Int8: {types.Int8, writeInts[int8]}, reflect.Int16: {types.Int16, writeInts[int16]},
	reflect.Int32: {types.Int32, writeInts[int32]}, reflect.Int64: {types.Int64, writeInts[int64]},
	reflect.Int: {types.Int64, writeInts[int]}, reflect.Uint8: {types.Uint8, writeInts[uint8]},
	reflect.Uint16: {types.Uint16, writeInts[uint16]}, reflect.Uint32: {types.Uint32, writeInts[uint32]},
	reflect.Uint64: {types.Uint64, writeWides[uint64]}, reflect.Uint: {types.Uint64, writeWides[uint]},
	reflect.Float32: {types.Float32, writeFloats[float32]}, reflect.Float64: {types.Float64, writeFloats[float64]},
}

func (b *Boxing) plainWriter(from reflect.Type, depth int) (types.Type, Writer, error) {
	if scalar, ok := scalarWriters[from.Kind()]; ok {
		return scalar.Type, scalar.write, nil
	}
	switch {
	case from == timeType:
		return types.TimestampTZ, writeTimes(time.Time.UnixMicro, time.UnixMicro), nil
	case isBytes(from):
		return types.Binary, writeBytes, nil
	case from.Kind() == reflect.Slice:
		t, write, err := b.writer(from.Elem(), types.Null, depth+1)
		return types.List(t), listWriter(from, write), err
	case from.Kind() == reflect.Struct:
		return b.structWriter(from, depth)
	}
	return types.Null, nil, fault.New(fault.TypeMismatch, "SQL has no type for %s", from)
}

// NewRowWriter gives the columns of a struct, and a writer of them as the children of a vector.
func (b *Boxing) NewRowWriter(from reflect.Type) (types.Type, Writer, error) {
	return b.structWriter(from, 0)
}

func (b *Boxing) structWriter(from reflect.Type, depth int) (types.Type, Writer, error) {
	fields, err := fieldsOf(from)
	if err != nil {
		return types.Null, nil, err
	}
	schema, writers := make(types.Schema, len(fields)), make([]Writer, len(fields))
	for i, f := range fields {
		declared := types.Null
		if f.typeName != "" {
			declared, err = bind.ParseType(f.typeName)
		}
		if slices.ContainsFunc(fields[:i], func(other field) bool { return other.column == f.column }) {
			err = cmp.Or(err, fault.New(fault.InvalidArgument, "another field is named %q too", f.column))
		}
		if err == nil {
			schema[i].Type, writers[i], err = b.writer(f.Type, declared, depth+1)
		}
		if schema[i].Name = f.column; err != nil {
			return types.Null, nil, within(err, "field", f.Name)
		}
	}
	return types.Struct(schema...), func(v *vector.Vector, cells Cells) error {
		for i, child := range v.MakeStruct(cells.Len) {
			if err := writers[i](child, cells.field(fields[i].Offset)); err != nil {
				return within(err, "field", fields[i].Name)
			}
		}
		return nil
	}, nil
}

func listWriter(from reflect.Type, write Writer) Writer {
	return func(v *vector.Vector, cells Cells) error {
		ranges, elements := v.MakeList(cells.Len)
		all := reflect.Zero(from)
		for i := range ranges {
			list, start := reflect.NewAt(from, cells.address(i)).Elem(), all.Len()
			all = reflect.AppendSlice(all, list)
			if ranges[i] = vector.Range(start, all.Len()); list.IsNil() {
				v.SetNull(i)
			}
		}
		return write(elements, CellsOf(all))
	}
}

func writeInts[T integer](v *vector.Vector, cells Cells) error {
	lanes := vector.Make[int64](v, cells.Len)
	for i := range lanes {
		lanes[i] = int64(*at[T](cells, i))
	}
	v.Tighten()
	return nil
}

func writeWides[T uint | uint64](v *vector.Vector, cells Cells) error {
	lanes := vector.Make[types.Int128](v, cells.Len)
	for i := range lanes {
		lanes[i] = types.Int128{Lo: uint64(*at[T](cells, i))}
	}
	v.Shrink()
	return nil
}

func writeFloats[T float32 | float64](v *vector.Vector, cells Cells) error {
	lanes := vector.Make[float64](v, cells.Len)
	for i := range lanes {
		lanes[i] = float64(*at[T](cells, i))
	}
	return nil
}

var errTooLong = fault.New(fault.OverLimit, "a value is longer than %d MiB", types.MaxValueBytes>>20)

func writeStrings(v *vector.Vector, cells Cells) error {
	texts := v.MakeStrings(cells.Len)
	for i := range texts {
		if texts[i] = *at[string](cells, i); len(texts[i]) > types.MaxValueBytes {
			return errTooLong
		} else if !utf8.ValidString(texts[i]) {
			return fault.New(fault.BadValue, "%.80q is not UTF-8; use []byte for bytes", texts[i])
		}
	}
	return nil
}

func writeBytes(v *vector.Vector, cells Cells) error {
	texts := v.MakeStrings(cells.Len)
	for i := range texts {
		bytes := *at[[]byte](cells, i)
		if texts[i] = vector.AsString(bytes); len(bytes) > types.MaxValueBytes {
			return errTooLong
		} else if bytes == nil {
			v.SetNull(i)
		}
	}
	return nil
}

// writeTimes takes the conversions to and from a timestamp's unit.
func writeTimes(toUnits func(time.Time) int64, fromUnits func(int64) time.Time) Writer {
	return func(v *vector.Vector, cells Cells) error {
		lanes := vector.Make[int64](v, cells.Len)
		for i := range lanes {
			t := at[time.Time](cells, i)
			if lanes[i] = toUnits(*t); fromUnits(lanes[i]).Unix() != t.Unix() {
				return fault.New(fault.Overflow, "the year %d is out of range", t.Year())
			}
		}
		v.Tighten()
		return nil
	}
}
