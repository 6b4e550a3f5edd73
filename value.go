package colpack

import (
	"math/big"
	"strings"
	"time"

	"github.com/colpack/colpack/internal/types"
)

// Decimal is an exact number: Unscaled divided by 10 to the power of Scale.
type Decimal struct {
	Unscaled *big.Int
	Scale    int
}

// Rat gives d as a fraction. The zero Decimal is 0.
func (d Decimal) Rat() *big.Rat {
	if d.Unscaled == nil {
		return new(big.Rat)
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)
	return new(big.Rat).SetFrac(d.Unscaled, power)
}

// Float64 is the float nearest to d.
func (d Decimal) Float64() float64 {
	f, _ := d.Rat().Float64()
	return f
}

// String spells d with all its places.
func (d Decimal) String() string { return d.Rat().FloatString(d.Scale) }

// Interval is a span of time. Its parts are apart because months and days vary in length.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// String spells i as SQL does.
func (i Interval) String() string { return string(types.AppendSpan(nil, types.Span(i))) }

// MapEntry is one key of a map, with its value.
type MapEntry struct{ Key, Value any }

// goValue converts v to a value that shares no memory with it.
func goValue(v types.Value) any {
	if !v.Valid {
		return nil
	}
	switch n := v.Int.Int64(); v.Type.Kind {
	case types.KindBool:
		return n != 0
	case types.KindInt8:
		return int8(n)
	case types.KindInt16:
		return int16(n)
	case types.KindInt32:
		return int32(n)
	case types.KindInt64:
		return n
	case types.KindInt128:
		return v.Int.Big()
	case types.KindUint8:
		return uint8(n)
	case types.KindUint16:
		return uint16(n)
	case types.KindUint32:
		return uint32(n)
	case types.KindUint64:
		return uint64(n)
	case types.KindFloat32:
		return float32(v.Float)
	case types.KindFloat64:
		return v.Float
	case types.KindDecimal:
		return Decimal{v.Int.Big(), int(v.Type.Scale)}
	case types.KindDate:
		return time.Unix(n*24*60*60, 0).UTC()
	case types.KindTime:
		return time.Duration(n) * time.Microsecond
	case types.KindTimestamp:
		perSecond := v.Type.Unit.PerSecond()
		return time.Unix(n/perSecond, n%perSecond*(int64(time.Second)/perSecond)).UTC()
	case types.KindInterval:
		return Interval(types.UnpackSpan(v.Int))
	case types.KindString:
		return strings.Clone(v.Text)
	case types.KindBinary:
		return []byte(v.Text)
	case types.KindList, types.KindStruct, types.KindMap:
		return goNested(v)
	}
	return v.String()
}

func goNested(v types.Value) any {
	switch v.Type.Kind {
	case types.KindStruct:
		fields := make(map[string]any, len(v.Items))
		for i, field := range v.Type.Fields() {
			fields[field.Name] = goValue(v.Items[i])
		}
		return fields
	case types.KindMap:
		entries := make([]MapEntry, len(v.Items))
		for i, entry := range v.Items {
			entries[i] = MapEntry{goValue(entry.Items[0]), goValue(entry.Items[1])}
		}
		return entries
	}
	items := make([]any, len(v.Items))
	for i, item := range v.Items {
		items[i] = goValue(item)
	}
	return items
}
