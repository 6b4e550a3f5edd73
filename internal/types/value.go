package types

import (
	"cmp"
	"math"
	"slices"
)

// Value is one value: a constant, a statistic, a cell. Loops over rows use
// vectors instead. The zero Value is a NULL of the null type.
type Value struct {
	Type  Type
	Valid bool    // false for NULL
	Int   Int128  // Exact
	Float float64 // Float
	Text  string  // Text
	Items []Value // the elements of a list or map, or the fields of a struct
}

// NullOf is a NULL of type t.
func NullOf(t Type) Value { return Value{Type: t} }

// IntOf is the value of the exact type t that n stands for.
func IntOf(t Type, n int64) Value { return WideOf(t, Wide(n)) }

// WideOf is IntOf for 128 bits.
func WideOf(t Type, n Int128) Value { return Value{Type: t, Valid: true, Int: n} }

// FloatOf is a value of a float type.
func FloatOf(t Type, f float64) Value { return Value{Type: t, Valid: true, Float: f} }

// TextOf is a string or binary value.
func TextOf(t Type, s string) Value { return Value{Type: t, Valid: true, Text: s} }

// NestedOf is a list, map or struct.
func NestedOf(t Type, items []Value) Value { return Value{Type: t, Valid: true, Items: items} }

// BoolOf is true or false.
func BoolOf(b bool) Value {
	if b {
		return IntOf(Bool, 1)
	}
	return IntOf(Bool, 0)
}

// IsTrue reports whether a boolean is true, rather than false or NULL.
func (v Value) IsTrue() bool { return v.Valid && v.Int.Lo != 0 }

// Compare orders two values of one type as a sort does: NULL equals NULL and
// comes last.
func Compare(a, b Value) int {
	switch {
	case !a.Valid && !b.Valid:
		return 0
	case !a.Valid:
		return 1
	case !b.Valid:
		return -1
	case a.Type.Kind == KindInterval:
		return UnpackSpan(a.Int).Length().Cmp(UnpackSpan(b.Int).Length())
	}
	switch a.Type.Class() {
	case Exact:
		return a.Int.Cmp(b.Int)
	case Float:
		return cmp.Compare(FloatKey(a.Float), FloatKey(b.Float))
	case Text:
		return cmp.Compare(a.Text, b.Text)
	}
	return slices.CompareFunc(a.Items, b.Items, Compare)
}

// FloatKey maps floats to integers that order and equate as colpack's floats
// do: -0 equals 0, and every NaN is one value above +Inf.
func FloatKey(f float64) int64 {
	if f != f {
		return math.MaxInt64
	}
	b := int64(math.Float64bits(f + 0)) // -0 + 0 is 0
	return b ^ int64(uint64(b>>63)>>1)
}

// FloatOfKey undoes FloatKey.
func FloatOfKey(k int64) float64 { return math.Float64frombits(uint64(k ^ int64(uint64(k>>63)>>1))) }
