package aggregate

import (
	"slices"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
)

type signature = func(args []function.Argument) (params []types.Type, result types.Type, ok bool)

func typesOf(args []function.Argument) []types.Type {
	list := make([]types.Type, len(args))
	for i, a := range args {
		list[i] = a.Type
	}
	return list
}

// only is the type of a lone argument.
func only(args []function.Argument) (types.Type, bool) {
	if len(args) != 1 {
		return types.Null, false
	}
	return args[0].Type, true
}

func counting(args []function.Argument) ([]types.Type, types.Type, bool) {
	return typesOf(args), types.Int64, len(args) <= 1
}

func taking(result, param types.Type) signature {
	return func(args []function.Argument) ([]types.Type, types.Type, bool) {
		t, ok := only(args)
		return []types.Type{param}, result, ok && (t == param || t == types.Null)
	}
}

func summing(args []function.Argument) ([]types.Type, types.Type, bool) {
	switch t, ok := only(args); {
	case t.Class() == types.Float:
		return []types.Type{types.Float64}, types.Float64, ok
	case t.Kind == types.KindDecimal:
		return []types.Type{t}, types.Decimal(types.MaxPrecision, int(t.Scale)), ok
	case t == types.Interval:
		return []types.Type{t}, t, ok
	default:
		return []types.Type{t}, types.HugeInt, ok && (t.IsInteger() || t == types.Bool || t == types.Null)
	}
}

func averaging(args []function.Argument) ([]types.Type, types.Type, bool) {
	switch t, ok := only(args); t.Kind {
	case types.KindInterval, types.KindTimestamp, types.KindTime:
		t = withFractions(t)
		return []types.Type{t}, t, ok
	case types.KindDate:
		return []types.Type{types.Timestamp}, types.Timestamp, ok
	}
	params, _, ok := summing(args)
	return params, types.Float64, ok
}

// withFractions gives a coarse timestamp room for what lies between its values.
func withFractions(t types.Type) types.Type {
	if t.Kind == types.KindTimestamp {
		t.Unit = max(t.Unit, types.Microseconds)
	}
	return t
}

// choosing gives the first of n arguments, and orders rows by the last.
func choosing(n int) signature {
	return func(args []function.Argument) ([]types.Type, types.Type, bool) {
		if len(args) != n {
			return nil, types.Null, false
		}
		return typesOf(args), args[0].Type, !args[n-1].Type.IsNested()
	}
}

func carrying(args []function.Argument) ([]types.Type, types.Type, bool) {
	t, ok := only(args)
	return []types.Type{t}, t, ok
}

func listing(args []function.Argument) ([]types.Type, types.Type, bool) {
	t, ok := only(args)
	return []types.Type{t}, types.List(t), ok
}

func ofFloats(n int) signature {
	return func(args []function.Argument) ([]types.Type, types.Type, bool) {
		other := func(a function.Argument) bool { return !a.Type.IsNumber() && a.Type != types.Null }
		return slices.Repeat([]types.Type{types.Float64}, n), types.Float64, len(args) == n && !slices.ContainsFunc(args, other)
	}
}

// between is the type of a point between two values of type t, if there are
// such points.
func between(t types.Type) (types.Type, bool) {
	switch {
	case t.IsInteger() || t == types.Null:
		return types.Float64, true
	case t == types.Date:
		return types.Timestamp, true
	}
	return t, t.IsNumber() || t.Kind == types.KindTimestamp || t == types.Time || t == types.Interval
}

func median(args []function.Argument) ([]types.Type, types.Type, bool) {
	t, ok := only(args)
	result, _ := between(t)
	return []types.Type{t}, result, ok && !t.IsNested()
}

func quantile(continuous bool) signature {
	return func(args []function.Argument) ([]types.Type, types.Type, bool) {
		if len(args) != 2 || args[1].Constant == nil {
			return nil, types.Null, false
		}
		t, fraction := args[0].Type, types.Float64
		result, ok := t, !t.IsNested()
		if continuous {
			t = withFractions(t)
			result, ok = between(t)
		}
		if args[1].Type.Kind == types.KindList {
			fraction, result = types.List(fraction), types.List(result)
		}
		return []types.Type{t, fraction}, result, ok
	}
}

func joining(args []function.Argument) ([]types.Type, types.Type, bool) {
	ok := len(args) == 1 || len(args) == 2 && args[1].Constant != nil
	return slices.Repeat([]types.Type{types.String}, len(args)), types.String, ok
}
