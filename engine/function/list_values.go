package function

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// The functions here take each row's lists as values.

// commonList is the type of list that all the arguments fit.
func commonList(args []Argument) (types.Type, bool) {
	if t, ok := Common(args...); ok && len(args) > 0 {
		return listType(Argument{Type: t})
	}
	return types.Null, false
}

func comparingLists(all bool) resolver {
	return func(args []Argument) (*Call, error) {
		t, ok := commonList(args)
		if !ok || len(args) != 2 {
			return nil, nil
		}
		return eachValue(func(_ *Frame, v []types.Value) types.Value {
			have := ascending(v[0].Items)
			for _, item := range v[1].Items {
				if _, found := slices.BinarySearchFunc(have, item, types.Compare); item.Valid && found != all {
					return types.BoolOf(found)
				}
			}
			return types.BoolOf(all)
		}, types.Bool, t, t), nil
	}
}

func joinLists(t types.Type, lists []types.Value) types.Value {
	joined := types.NestedOf(t, nil)
	for _, list := range lists {
		joined.Items = append(joined.Items, list.Items...)
	}
	return joined
}

func listConcat(args []Argument) (*Call, error) {
	t, ok := commonList(args)
	if !ok {
		return nil, nil
	}
	return eachValue(func(_ *Frame, lists []types.Value) types.Value { return joinLists(t, lists) }, t, repeated(t, len(args))...).seesNulls(), nil
}

// listAppend resolves a function whose argument number list is a list, and the other an element.
func listAppend(list int) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) != 2 {
			return nil, nil
		}
		element, ok := elementFor(args[list], args[1-list])
		if !ok {
			return nil, nil
		}
		t, params := types.List(element), repeated(element, 2)
		params[list] = t
		return eachValue(func(_ *Frame, v []types.Value) types.Value {
			v[1-list] = types.NestedOf(t, []types.Value{v[1-list]})
			return joinLists(t, v)
		}, t, params...).seesNulls(), nil
	}
}

func flatten(args []Argument) (*Call, error) {
	t, ok := listThen(args)
	if !ok {
		return nil, nil
	}
	inner, ok := listType(Argument{Type: t.Element()})
	if !ok {
		return nil, nil
	}
	return eachValue(func(_ *Frame, v []types.Value) types.Value { return joinLists(inner, v[0].Items) }, inner, t), nil
}

func reorder(t types.Type, change func([]types.Value) []types.Value) *Call {
	return eachValue(func(_ *Frame, v []types.Value) types.Value { return types.NestedOf(t, change(v[0].Items)) }, t, t)
}

func reordering(change func([]types.Value) []types.Value) resolver {
	return onList(func(t types.Type) *Call { return reorder(t, change) })
}

func isNull(v types.Value) bool { return !v.Valid }

func ascending(items []types.Value) []types.Value {
	slices.SortStableFunc(items, types.Compare)
	return items
}

func descending(items []types.Value) []types.Value {
	slices.SortStableFunc(items, func(a, b types.Value) int {
		if a.Valid && b.Valid {
			a, b = b, a
		}
		return types.Compare(a, b)
	})
	return items
}

func distinct(items []types.Value) []types.Value {
	return slices.CompactFunc(ascending(slices.DeleteFunc(items, isNull)), func(a, b types.Value) bool { return types.Compare(a, b) == 0 })
}

func listSort(args []Argument) (*Call, error) {
	t, ok := listThen(args, types.String)
	if !ok {
		return reordering(ascending)(args)
	}
	order, _ := args[1].text()
	sort := map[string]func([]types.Value) []types.Value{"ASC": ascending, "DESC": descending}[strings.ToUpper(order)]
	if sort == nil {
		return nil, fault.New(fault.BadValue, "the order of a list must be the constant 'ASC' or 'DESC'")
	}
	c := reorder(t, sort)
	c.Params = append(c.Params, types.String)
	return c, nil
}

func listEnd(sort func([]types.Value) []types.Value) resolver {
	return onList(func(t types.Type) *Call {
		return eachValue(func(_ *Frame, v []types.Value) types.Value { return append(sort(v[0].Items), types.Value{})[0] }, t.Element(), t)
	})
}

func listSum(args []Argument) (*Call, error) {
	list, ok := listThen(args)
	if !ok || !list.Element().IsNumber() {
		return nil, nil
	}
	t := types.HugeInt
	if element := list.Element(); element.Class() == types.Float {
		t = types.Float64
	} else if element.Kind == types.KindDecimal {
		t = types.Decimal(types.MaxPrecision, int(element.Scale))
	}
	return eachValue(func(f *Frame, v []types.Value) types.Value {
		sum := types.NullOf(t)
		for _, item := range slices.DeleteFunc(v[0].Items, isNull) {
			n, ok := sum.Int.CheckedAdd(item.Int)
			if !f.failUnless(ok && extentOfType(t).has(n), errOverflow) {
				break
			}
			sum.Valid, sum.Int, sum.Float = true, n, sum.Float+item.Float
		}
		return sum
	}, t, list).fallible(), nil
}

func listToString(args []Argument) (*Call, error) {
	t, ok := listThen(args, types.String)
	if !ok {
		return nil, nil
	}
	return eachValue(func(f *Frame, v []types.Value) types.Value {
		var text []byte
		for i, item := range slices.DeleteFunc(v[0].Items, isNull) {
			if i > 0 {
				text = append(text, v[1].Text...)
			}
			if text = item.Append(text); !f.mayBuild(len(text)) {
				return types.Value{}
			}
		}
		return types.TextOf(types.String, vector.AsString(text))
	}, types.String, t, types.String), nil
}
