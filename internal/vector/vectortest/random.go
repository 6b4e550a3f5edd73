// Package vectortest makes random vectors for the tests of other packages.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Types has a type of every class and width.
var Types = []types.Type{
	types.Bool, types.Int16, types.Int32, types.Int64, types.HugeInt, types.Float64, types.String,
	types.List(types.String), types.Struct(types.Field{Name: "n", Type: types.Int32}, types.Field{Name: "l", Type: types.List(types.Float64)}),
}

// Value gives a value of type t, which is now and then NULL or extreme.
func Value(r *rand.Rand, t types.Type) types.Value {
	if r.IntN(8) == 0 {
		return types.NullOf(t)
	}
	switch t.Class() {
	case types.Exact:
		lo, hi := t.Limits()
		choices := []types.Int128{lo, hi, types.Wide(r.Int64N(2)), types.Wide(r.Int64N(2))}
		return types.WideOf(t, choices[r.IntN(len(choices))])
	case types.Float:
		choices := []float64{math.NaN(), math.Inf(-1), 0, r.NormFloat64(), r.NormFloat64()}
		return types.FloatOf(t, choices[r.IntN(len(choices))])
	case types.Text:
		return types.TextOf(t, strings.Repeat("ab\x00", 8)[r.IntN(3):][:r.IntN(1+r.IntN(20))])
	case types.Repeated:
		items := make([]types.Value, r.IntN(4))
		for i := range items {
			items[i] = Value(r, t.Element())
		}
		return types.NestedOf(t, items)
	}
	var fields []types.Value
	for _, f := range t.Fields() {
		fields = append(fields, Value(r, f.Type))
	}
	return types.NestedOf(t, fields)
}

// Vector gives n rows in a random form, and their values.
func Vector(r *rand.Rand, t types.Type, n int) (*vector.Vector, []types.Value) {
	entries, values, v := make([]types.Value, 1+r.IntN(9)), make([]types.Value, n), vector.New(t)
	for i := range entries {
		entries[i] = Value(r, t)
	}
	codes := vector.Make[uint8](v, n)
	for i := range codes {
		codes[i] = uint8(r.IntN(len(entries)))
		values[i] = entries[codes[i]]
	}
	switch {
	case len(entries) == 1:
		v.SetConstant(entries[0], n)
	case r.IntN(2) == 0 && !t.IsNested():
		v.Encode(&vector.Dictionary{Values: vector.Of(t, entries...)})
	default:
		v.SetValues(values)
	}
	return v, values
}

// Mismatch gives the first row at which v differs from want, or -1.
func Mismatch(v *vector.Vector, want []types.Value) int {
	for i := range min(v.Len, len(want)) {
		if types.Compare(v.Value(i), want[i]) != 0 {
			return i
		}
	}
	if v.Len != len(want) {
		return min(v.Len, len(want))
	}
	return -1
}
