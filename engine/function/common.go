package function

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/types"
)

// Common is the type that all the arguments convert to without a written cast.
// A string literal takes the type of the others, and so does an integer literal
// that another integer type can hold.
func Common(args ...Argument) (types.Type, bool) {
	var t types.Type
	var ok bool
	for _, arg := range args {
		if !arg.isStringLiteral() && !arg.isIntegerLiteral() {
			if t, ok = supertype(t, arg.Type); !ok {
				return t, false
			}
		}
	}
	adapts := t.IsInteger()
	for _, arg := range args {
		if arg.isIntegerLiteral() && (!adapts || !extentOfType(t).has(arg.Constant.Int)) {
			if t, ok = supertype(t, arg.Type); !ok {
				return t, false
			}
		}
	}
	if (t == types.Null || t.Kind == types.KindCategorical) && slices.ContainsFunc(args, Argument.isStringLiteral) {
		t = types.String
	}
	return t, true
}

func (a Argument) isIntegerLiteral() bool {
	return a.Literal && a.Type.IsInteger() && a.Constant != nil
}

func supertype(a, b types.Type) (types.Type, bool) {
	if a.Kind == types.KindStruct && b.Kind == types.KindStruct {
		return superStruct(a, b)
	}
	if a.Kind > b.Kind {
		a, b = b, a
	}
	isLabel := func(t types.Type) bool { return t == types.String || t.Kind == types.KindCategorical }
	switch {
	case a.Equal(b), a == types.Null, a == types.Bool && b.IsInteger():
		return b, true
	case a.IsNumber() && b.IsNumber():
		return superNumber(a, b), true
	case a == types.Date && b.Kind == types.KindTimestamp:
		return b, true
	case a.Kind == types.KindTimestamp && b.Kind == types.KindTimestamp:
		return types.TimestampOf(max(a.Unit, b.Unit), a.Zoned || b.Zoned), true
	case isLabel(a) && isLabel(b):
		return types.String, true
	case a == types.String && b == types.UUID:
		return b, true
	case a.Kind == types.KindList && b.Kind == types.KindList:
		element, ok := supertype(a.Element(), b.Element())
		return types.List(element), ok
	case a.Kind == types.KindMap && b.Kind == types.KindMap:
		entry, ok := supertype(a.Element(), b.Element())
		if ok {
			return types.Map(entry.Fields()[0].Type, entry.Fields()[1].Type), true
		}
	}
	return a, false
}

// superStruct unites fields by name.
func superStruct(a, b types.Type) (_ types.Type, ok bool) {
	fields := slices.Clone(a.Fields())
	for _, f := range b.Fields() {
		if i := fieldIndex(a, f.Name); i < 0 {
			fields = append(fields, f)
		} else if fields[i].Type, ok = supertype(fields[i].Type, f.Type); !ok {
			return a, false
		}
	}
	return types.Struct(fields...), true
}

// fieldIndex finds a field by its exact name or else in any case, or gives -1.
func fieldIndex(t types.Type, name string) int {
	if i := slices.IndexFunc(t.Fields(), func(f types.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Fields(), func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

func superNumber(a, b types.Type) types.Type {
	switch {
	case a == types.Float64 || b == types.Float64:
		return types.Float64
	case a == types.Float32 || b == types.Float32:
		return types.Float32
	case a.Kind == types.KindDecimal || b.Kind == types.KindDecimal:
		whole, scale := max(wholeDigits(a), wholeDigits(b)), int(max(a.Scale, b.Scale))
		if a.Kind == b.Kind { // where both cannot be kept, DuckDB gives up places
			scale = min(scale, types.MaxPrecision-whole)
		}
		return types.Decimal(min(whole+scale, types.MaxPrecision), scale)
	}
	for _, t := range []types.Type{a, b, types.Int16, types.Int32, types.Int64} {
		if e := extentOfType(t); e.covers(extentOfType(a)) && e.covers(extentOfType(b)) {
			return t
		}
	}
	return types.HugeInt
}

// wholeDigits is how many digits an exact number may have before its point.
func wholeDigits(t types.Type) int {
	if t.Kind == types.KindDecimal {
		return int(t.Precision - t.Scale)
	}
	_, hi := t.Limits()
	return min(len(hi.String()), types.MaxPrecision)
}
