// Package types defines colpack's logical types and single values of them.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters. The numbers are stored in files.
type Kind uint8

// The comments say which number stands for a value.
const (
	KindNull Kind = iota // has no values, and widens to any type
	KindBool             // 0 or 1
	KindInt8
	KindInt16
	KindInt32
	KindInt64
	KindInt128 // HUGEINT, the sum of integers
	KindUint8
	KindUint16
	KindUint32
	KindUint64
	KindFloat32 // a float64 that a float32 can hold
	KindFloat64
	KindDecimal   // the value times 10^Scale
	KindDate      // days since 1970-01-01
	KindTime      // microseconds since midnight
	KindTimestamp // Units since 1970-01-01 00:00:00
	KindInterval  // see Span
	KindString
	KindBinary
	KindUUID        // its 128 bits with the top one flipped, so that it orders as its text
	KindCategorical // an index into Labels
	KindList
	KindStruct
	KindMap // laid out as a list of {key, value} structs
)

// Class is how the values of a type are held in memory.
type Class uint8

// Operators deal in classes, and leave kinds to functions.
const (
	Exact    Class = iota // an integer of up to 128 bits
	Float                 // a float64
	Text                  // a run of bytes
	Repeated              // a list or map
	Record                // a struct
)

// Unit is the resolution of a timestamp, in decimal places of a second.
type Unit uint8

// The units.
const (
	Seconds      Unit = 0
	Milliseconds Unit = 3
	Microseconds Unit = 6
	Nanoseconds  Unit = 9
)

// PerSecond is the number of units in a second.
func (u Unit) PerSecond() int64 { return Pow10(int(u)).Int64() }

// Limits on types and values.
const (
	MaxPrecision  = 38
	MaxValueBytes = 64 << 20
	MaxDepth      = 64
	MaxColumns    = 10_000
)

// Type is a logical type. Compare two with Equal; == serves only where one
// side is known to be neither nested nor categorical.
type Type struct {
	Kind             Kind
	Precision, Scale uint8 // of a decimal
	Unit             Unit  // of a timestamp
	Zoned            bool  // a timestamp that is an instant
	parts            *parts
}

type parts struct {
	fields []Field
	labels []string
}

// Field is a named member of a struct or a schema.
type Field struct {
	Name string
	Type Type
}

// Schema is the columns of a table, in order.
type Schema []Field

// The types without parameters.
var (
	Null        = Type{Kind: KindNull}
	Bool        = Type{Kind: KindBool}
	Int8        = Type{Kind: KindInt8}
	Int16       = Type{Kind: KindInt16}
	Int32       = Type{Kind: KindInt32}
	Int64       = Type{Kind: KindInt64}
	HugeInt     = Type{Kind: KindInt128}
	Uint8       = Type{Kind: KindUint8}
	Uint16      = Type{Kind: KindUint16}
	Uint32      = Type{Kind: KindUint32}
	Uint64      = Type{Kind: KindUint64}
	Float32     = Type{Kind: KindFloat32}
	Float64     = Type{Kind: KindFloat64}
	Date        = Type{Kind: KindDate}
	Time        = Type{Kind: KindTime}
	Timestamp   = TimestampOf(Microseconds, false)
	TimestampTZ = TimestampOf(Microseconds, true)
	Interval    = Type{Kind: KindInterval}
	String      = Type{Kind: KindString}
	Binary      = Type{Kind: KindBinary}
	UUID        = Type{Kind: KindUUID}
)

// Decimal has precision digits, of which scale follow the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// TimestampOf is a timestamp counted in unit.
func TimestampOf(unit Unit, zoned bool) Type {
	return Type{Kind: KindTimestamp, Unit: unit, Zoned: zoned}
}

// Categorical has the given labels, in their order.
func Categorical(labels []string) Type {
	return Type{Kind: KindCategorical, parts: &parts{labels: labels}}
}

// List holds any number of elements.
func List(element Type) Type {
	return Type{Kind: KindList, parts: &parts{fields: []Field{{"element", element}}}}
}

// Struct holds one value for each field.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, parts: &parts{fields: fields}} }

// Map holds keys with their values.
func Map(key, value Type) Type {
	t := List(Struct(Field{"key", key}, Field{"value", value}))
	t.Kind = KindMap
	return t
}

// Fields lists the children of a nested type: a struct's fields, or the one
// element of a list or map.
func (t Type) Fields() []Field {
	if t.parts == nil {
		return nil
	}
	return t.parts.fields
}

// Element is the type in a list, or the {key, value} struct in a map.
func (t Type) Element() Type { return t.parts.fields[0].Type }

// Labels lists the values of a categorical.
func (t Type) Labels() []string {
	if t.parts == nil {
		return nil
	}
	return t.parts.labels
}

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	if t == u {
		return true
	}
	sameField := func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
	return t.Kind == u.Kind && t.parts != nil &&
		slices.Equal(t.Labels(), u.Labels()) && slices.EqualFunc(t.Fields(), u.Fields(), sameField)
}

// Class says how t's values are held.
func (t Type) Class() Class {
	switch t.Kind {
	case KindFloat32, KindFloat64:
		return Float
	case KindString, KindBinary:
		return Text
	case KindList, KindMap:
		return Repeated
	case KindStruct:
		return Record
	}
	return Exact
}

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return t.Kind >= KindInt8 && t.Kind <= KindUint64 }

// IsNumber reports whether t is an integer, float or decimal.
func (t Type) IsNumber() bool { return t.Kind >= KindInt8 && t.Kind <= KindDecimal }

// IsNested reports whether t is a list, struct or map.
func (t Type) IsNested() bool { return t.Kind >= KindList }

// IsWide reports whether t is exact and has values that an int64 cannot hold.
func (t Type) IsWide() bool {
	switch t.Kind {
	case KindInt128, KindUint64, KindInterval, KindUUID:
		return true
	}
	return t.Kind == KindDecimal && t.Precision > 18
}

// Limits gives the least and greatest number that stands for a value of an
// exact type.
func (t Type) Limits() (lo, hi Int128) {
	signed := func(bits uint) (Int128, Int128) { return Wide(-1 << (bits - 1)), Wide(1<<(bits-1) - 1) }
	switch t.Kind {
	case KindNull:
		return lo, hi
	case KindBool:
		return lo, Wide(1)
	case KindInt8, KindInt16, KindInt32, KindInt64:
		return signed(8 << (t.Kind - KindInt8))
	case KindUint8, KindUint16, KindUint32, KindUint64:
		return lo, Int128{Lo: 1<<(8<<(t.Kind-KindUint8)) - 1}
	case KindDecimal:
		hi = Pow10(int(t.Precision)).Sub(Wide(1))
		return hi.Neg(), hi
	case KindDate:
		return signed(32)
	case KindTime:
		return lo, Wide(MicrosPerDay)
	case KindTimestamp:
		return signed(64)
	case KindCategorical:
		return lo, Wide(int64(max(len(t.Labels())-1, 0)))
	}
	return MinInt128, MaxInt128
}

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT",
	"UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "FLOAT", "DOUBLE", "DECIMAL",
	"DATE", "TIME", "TIMESTAMP", "INTERVAL", "VARCHAR", "BLOB", "UUID", "ENUM", "LIST", "STRUCT", "MAP",
}

var unitSuffixes = map[Unit]string{Seconds: "_S", Milliseconds: "_MS", Nanoseconds: "_NS"}

// String spells t as SQL does.
func (t Type) String() string {
	name := kindNames[t.Kind]
	var parts []string
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case KindTimestamp:
		if t.Zoned {
			name += "TZ"
		}
		return name + unitSuffixes[t.Unit]
	case KindList:
		return t.Element().String() + "[]"
	case KindCategorical:
		for _, label := range t.Labels() {
			parts = append(parts, "'"+strings.ReplaceAll(label, "'", "''")+"'")
		}
	case KindStruct:
		for _, f := range t.Fields() {
			parts = append(parts, f.Name+" "+f.Type.String())
		}
	case KindMap:
		for _, f := range t.Element().Fields() {
			parts = append(parts, f.Type.String())
		}
	default:
		return name
	}
	return name + "(" + strings.Join(parts, ", ") + ")"
}
