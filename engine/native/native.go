// Package native converts between vectors and Go values, a column at a time.
// Reflection looks at each Go type once, and picks a loop over plain memory.
package native

import (
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// Boxing converts single values, for the Go types that have no loop of their own.
type Boxing struct {
	ToGo   func(types.Value) any
	FromGo func(any) (types.Value, error)
	// Types are those whose kinds say nothing of their meaning.
	Types []reflect.Type
}

// Cells is Go values of one type, evenly spaced: a slice, or one field of a slice of structs.
type Cells struct {
	base   unsafe.Pointer
	stride uintptr
	Len    int
}

// CellsOf is the elements of a slice.
func CellsOf(slice reflect.Value) Cells {
	return Cells{slice.UnsafePointer(), slice.Type().Elem().Size(), slice.Len()}
}

func (c Cells) address(i int) unsafe.Pointer { return unsafe.Add(c.base, uintptr(i)*c.stride) }

func (c Cells) field(offset uintptr) Cells {
	if c.Len > 0 {
		c.base = unsafe.Add(c.base, offset)
	}
	return c
}

func at[T any](c Cells, i int) *T { return (*T)(c.address(i)) }

func makeSlice(element reflect.Type, n int) reflect.Value {
	return reflect.MakeSlice(reflect.SliceOf(element), n, n)
}

type integer interface {
	int8 | int16 | int32 | int64 | int | uint8 | uint16 | uint32 | uint
}

var timeType = reflect.TypeFor[time.Time]()

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isNullable reports whether t is a value and a flag, as the Null types of database/sql are.
func isNullable(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid"
}

// field is a struct's field that stands for a column.
type field struct {
	reflect.StructField
	column   string
	typeName string // as its tag declares it
}

// fieldsOf lists the exported fields of t, and those of the structs embedded in it.
func fieldsOf(t reflect.Type) (fields []field, err error) {
	if t.Kind() != reflect.Struct {
		return nil, fault.New(fault.InvalidArgument, "%s is not a struct", t)
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("colpack")
		name, typeName, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-":
		case f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct && f.Type != timeType:
			embedded, _ := fieldsOf(f.Type) // it may well have none
			for _, inner := range embedded {
				inner.Offset += f.Offset
				fields = append(fields, inner)
			}
		case !f.IsExported():
		case name == "":
			fields = append(fields, field{f, f.Name, typeName})
		default:
			fields = append(fields, field{f, name, typeName})
		}
	}
	if fields == nil {
		return nil, fault.New(fault.InvalidArgument, "%s has no exported field", t)
	}
	return fields, nil
}

// within says which field or column an error is about.
func within(err error, what, name string) error {
	if f, ok := err.(*fault.Error); ok { //nolint:errorlint // others pass as they are
		return fault.New(f.Code, "the %s %s: %w", what, name, err)
	}
	return err
}
