package files

import (
	"fmt"
	"slices"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// unite gives the narrowest type for the values of both a and b.
func unite(a, b types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindNull || a.Equal(b):
		return b
	case a.IsNumber() && b.IsNumber():
		return uniteNumbers(a, b)
	case a.Kind == types.KindDate && b.Kind == types.KindTimestamp && !b.Zoned, a.Kind == types.KindString && b.Kind == types.KindBinary:
		return b
	case a.Kind != b.Kind:
	case a.Kind == types.KindTimestamp && a.Zoned == b.Zoned:
		return types.TimestampOf(max(a.Unit, b.Unit), a.Zoned)
	case a.Kind == types.KindList:
		return types.List(unite(a.Element(), b.Element()))
	case a.Kind == types.KindMap:
		pair := unite(a.Element(), b.Element()).Fields()
		return types.Map(pair[0].Type, pair[1].Type)
	case a.Kind == types.KindStruct:
		fields := slices.Clone(a.Fields())
		for _, f := range b.Fields() {
			if at := slices.IndexFunc(fields, func(g types.Field) bool { return g.Name == f.Name }); at >= 0 {
				fields[at].Type = unite(fields[at].Type, f.Type)
			} else {
				fields = append(fields, f)
			}
		}
		return types.Struct(fields...)
	}
	return types.String
}

func uniteNumbers(a, b types.Type) types.Type {
	if a.Class() == types.Float || b.Class() == types.Float {
		return types.Float64
	}
	if a.IsInteger() && b.IsInteger() {
		for _, t := range []types.Type{a, b, types.Int16, types.Int32, types.Int64, types.HugeInt} {
			if holds(t, a) && holds(t, b) {
				return t
			}
		}
	}
	whole := func(t types.Type) int {
		_, hi := t.Limits()
		return len(hi.String()) - int(t.Scale)
	}
	scale := int(max(a.Scale, b.Scale))
	return types.Decimal(min(max(whole(a), whole(b))+scale, types.MaxPrecision), scale)
}

// holds reports whether the numbers that stand for values of type from stand
// for the same values in type to.
func holds(to, from types.Type) bool {
	if !to.IsNumber() || !from.IsNumber() || to.Class() != from.Class() || to.Scale != from.Scale {
		return false
	}
	lo, hi := to.Limits()
	least, most := from.Limits()
	return to.Kind == types.KindFloat64 || to.Class() == types.Exact && !least.Less(lo) && !hi.Less(most)
}

// widener gives one file's column the type that all files share.
type widener struct {
	out    *vector.Vector
	reader vector.Reader
	values []types.Value
}

func (w *widener) widen(v *vector.Vector) (*vector.Vector, error) {
	if holds(w.out.Type, v.Type) {
		w.out.Alias(w.reader.Flat(v))
		return w.out, nil
	}
	w.values = w.values[:0]
	for row := range v.Len {
		value, err := convert(v.Value(row), w.out.Type)
		if err != nil {
			return nil, err
		}
		w.values = append(w.values, value)
	}
	w.out.SetValues(w.values)
	return w.out, nil
}

// convert gives a value another type, unless that would change it.
func convert(v types.Value, t types.Type) (out types.Value, err error) {
	switch {
	case !v.Valid:
		return types.NullOf(t), nil
	case v.Type.Equal(t), v.Type.Class() == types.Float && t.Kind == types.KindFloat64, v.Type.Kind == types.KindString && t.Kind == types.KindBinary:
		v.Type = t
		return v, nil
	case t.Kind == types.KindString:
		return types.TextOf(t, v.String()), nil
	case t.IsNested() && t.Kind == v.Type.Kind:
		return convertItems(v, t)
	}
	out, ok := types.Parse(t, v.String())
	if ok && v.Type.Kind != types.KindString {
		back, isValue := types.Parse(v.Type, out.String())
		ok = isValue && types.Compare(back, v) == 0
	}
	if !ok {
		return out, fmt.Errorf("its type %s cannot hold %.60q", t, v.String())
	}
	return out, nil
}

func convertItems(v types.Value, t types.Type) (out types.Value, err error) {
	out = types.NestedOf(t, make([]types.Value, len(v.Items)))
	if t.Kind == types.KindStruct {
		out.Items = make([]types.Value, len(t.Fields()))
	}
	for i, item := range v.Items {
		at, field := i, 0
		if t.Kind == types.KindStruct {
			name := v.Type.Fields()[i].Name
			if at = format.Find(t.Fields(), name); at < 0 {
				return out, fmt.Errorf("its type %s has no field %q", t, name)
			}
			field = at
		}
		if out.Items[at], err = convert(item, t.Fields()[field].Type); err != nil {
			return out, err
		}
	}
	return out, nil
}
