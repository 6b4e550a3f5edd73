package vector

import (
	"strings"

	"github.com/colpack/colpack/internal/types"
)

// Value gives row i as a value that owns its memory. It is slow.
func (v *Vector) Value(i int) types.Value {
	out := types.Value{Type: v.Type, Valid: !v.IsNull(i)}
	if !out.Valid {
		return out
	}
	switch v.Form {
	case Constant:
		i = 0
	case Coded:
		v, i = v.Dict.Values, int(v.Lane(i))
	}
	switch out.Type.Class() {
	case types.Exact:
		if v.Width == 16 {
			out.Int = Lanes[types.Int128](v)[i]
		} else {
			out.Int = types.Wide(v.Lane(i))
		}
	case types.Float:
		out.Float = Lanes[float64](v)[i]
	case types.Text:
		out.Text = strings.Clone(v.Strings[i])
	case types.Repeated:
		for at, end := SplitRange(v.Lane(i)); at < end; at++ {
			out.Items = append(out.Items, v.Children[0].Value(at))
		}
	case types.Record:
		for _, field := range v.Children {
			out.Items = append(out.Items, field.Value(i))
		}
	}
	return out
}

// Of makes a flat vector of values of type t.
func Of(t types.Type, values ...types.Value) *Vector {
	v := New(t)
	v.SetValues(values)
	return v
}

// SetConstant makes v n rows of one value.
func (v *Vector) SetConstant(value types.Value, n int) {
	v.SetValues([]types.Value{value})
	v.Repeat(n)
}

// SetValues makes v flat, with the given values of its type.
func (v *Vector) SetValues(values []types.Value) {
	switch v.Type.Class() {
	case types.Exact:
		lanes := Make[types.Int128](v, len(values))
		for i := range values {
			lanes[i] = values[i].Int
		}
		v.Shrink()
	case types.Float:
		lanes := Make[float64](v, len(values))
		for i := range values {
			lanes[i] = values[i].Float
		}
	case types.Text:
		lanes := v.MakeStrings(len(values))
		for i := range values {
			lanes[i] = values[i].Text
		}
	case types.Repeated:
		ranges, elements := v.MakeList(len(values))
		var items []types.Value
		for i := range values {
			ranges[i] = Range(len(items), len(items)+len(values[i].Items))
			items = append(items, values[i].Items...)
		}
		elements.SetValues(items)
	case types.Record:
		items := make([]types.Value, len(values))
		for f, field := range v.MakeStruct(len(values)) {
			for i := range values {
				items[i] = types.Value{}
				if values[i].Valid {
					items[i] = values[i].Items[f]
				}
			}
			field.SetValues(items)
		}
	}
	for i := range values {
		if !values[i].Valid {
			v.SetNull(i)
		}
	}
}

// Shrink turns 16-byte lanes that v made into int64s, in place, if every one
// fits. Then it tightens the bounds.
func (v *Vector) Shrink() {
	if v.Width == 16 {
		wides := Lanes[types.Int128](v)
		for _, n := range wides {
			if !n.IsInt64() {
				return
			}
		}
		ints := Lanes[int64](v)[:len(wides)]
		for i, n := range wides {
			ints[i] = n.Int64()
		}
		v.Width, v.lanes = 8, v.lanes[:8*len(ints)]
	}
	v.Tighten()
}
