package colpack

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/types"
)

// valueOf converts a Go value that stands inside depth others.
func valueOf(x any, depth int) (types.Value, error) {
	switch {
	case isNil(x):
		return types.Value{}, nil
	case depth > types.MaxDepth:
		return types.Value{}, fmt.Errorf("it nests more than %d levels deep", types.MaxDepth)
	}
	switch x := x.(type) {
	case time.Time:
		return timestampOf(x)
	case time.Duration:
		return types.WideOf(types.Interval, types.Span{Micros: x.Microseconds()}.Pack()), nil
	case Interval:
		return types.WideOf(types.Interval, types.Span(x).Pack()), nil
	case *big.Int:
		return exactOf(types.HugeInt, x)
	case Decimal:
		if x.Unscaled == nil || x.Scale < 0 || x.Scale > types.MaxPrecision {
			return types.Value{}, fmt.Errorf("a decimal needs a value, and a scale from 0 to %d", types.MaxPrecision)
		}
		digits := len(new(big.Int).Abs(x.Unscaled).String())
		return exactOf(types.Decimal(min(max(digits, x.Scale), types.MaxPrecision), x.Scale), x.Unscaled)
	case driver.Valuer:
		value, err := x.Value()
		if err != nil {
			return types.Value{}, err
		}
		return valueOf(value, depth+1)
	}
	return valueByKind(reflect.ValueOf(x), depth)
}

func valueByKind(v reflect.Value, depth int) (types.Value, error) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return types.BoolOf(v.Bool()), nil
	case v.CanInt():
		return types.IntOf(types.Int64, v.Int()), nil
	case v.CanUint():
		return types.WideOf(types.Uint64, types.Int128{Lo: v.Uint()}), nil
	case kind == reflect.Float32:
		return types.FloatOf(types.Float32, v.Float()), nil
	case kind == reflect.Float64:
		return types.FloatOf(types.Float64, v.Float()), nil
	case kind == reflect.String && !utf8.ValidString(v.String()):
		return types.Value{}, errors.New("the string is not UTF-8; pass bytes as []byte")
	case kind == reflect.String:
		return types.TextOf(types.String, v.String()), nil
	case kind == reflect.Pointer:
		return valueOf(v.Elem().Interface(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return types.TextOf(types.Binary, string(v.Bytes())), nil
	case kind == reflect.Slice, kind == reflect.Array:
		return listOf(v, depth)
	}
	return types.Value{}, fmt.Errorf("SQL has no type for %s", v.Type())
}

func listOf(v reflect.Value, depth int) (_ types.Value, err error) {
	items, element := make([]types.Value, v.Len()), types.Null
	for i := range items {
		if items[i], err = valueOf(v.Index(i).Interface(), depth+1); err != nil {
			return types.Value{}, err
		}
		if element == types.Null {
			element = items[i].Type
		} else if items[i].Valid && !items[i].Type.Equal(element) {
			return types.Value{}, fmt.Errorf("a list cannot mix %s and %s", element, items[i].Type)
		}
	}
	for i := range items {
		items[i].Type = element
	}
	return types.NestedOf(types.List(element), items), nil
}

func exactOf(t types.Type, n *big.Int) (types.Value, error) {
	wide, ok := types.FromBig(n)
	if lo, hi := t.Limits(); !ok || wide.Less(lo) || hi.Less(wide) {
		return types.Value{}, fmt.Errorf("the number does not fit %s", t)
	}
	return types.WideOf(t, wide), nil
}

// timestampOf gives an instant, to the microsecond as SQL's timestamps are.
func timestampOf(t time.Time) (types.Value, error) {
	micros := t.UnixMicro()
	if time.UnixMicro(micros).Unix() != t.Unix() {
		return types.Value{}, fmt.Errorf("the year %d is out of range", t.Year())
	}
	return types.IntOf(types.TimestampTZ, micros), nil
}
