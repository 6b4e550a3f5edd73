package function

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func recordFunctions() []definition {
	return []definition{
		{"struct_pack", "name := value, ...", "A struct. Also `{'name': value}`.", structPack},
		{"struct_extract", "struct, 'name'", "`struct.name`.", structExtract},
		{"map", "[keys, values]", "A map from two lists of one length. No key may be NULL or repeat.", makeMap},
		{"map_extract_value", "map, key", "`map[key]`: the key's value, or NULL.", mapValue},
		{"map_extract element_at", "map, key", "A list of the key's value, which is empty if there is none.", mapExtract},
		{"map_contains", "map, key", "Whether it has the key.", mapContains},
		{"map_keys", "map", "The list of its keys.", mapColumn(0)},
		{"map_values", "map", "The list of its values.", mapColumn(1)},
		{"map_entries", "map", "The list of its `{key, value}` structs.", func(args []Argument) (*Call, error) {
			if len(args) != 1 || args[0].Type.Kind != types.KindMap {
				return nil, nil
			}
			return relabel(args[0].Type, types.List(args[0].Type.Element())), nil
		}},
		{"cardinality", "map", "The number of its keys.", sizeOf(types.KindMap, types.Uint64)},
	}
}

func structPack(args []Argument) (*Call, error) {
	if len(args) == 0 {
		return nil, nil
	}
	fields, seen := make([]types.Field, len(args)), map[string]bool{}
	for i, arg := range args {
		if seen[strings.ToLower(arg.Name)] {
			return nil, fault.New(fault.InvalidQuery, "a struct cannot have two fields named %q", arg.Name)
		}
		fields[i], seen[strings.ToLower(arg.Name)] = types.Field{Name: arg.Name, Type: arg.Type}, true
	}
	return vectorised(func(f *Frame) {
		for i, field := range f.out.MakeStruct(f.n) {
			field.Alias(f.flat(i))
		}
	}, types.Struct(fields...), typesOf(args)...).seesNulls(), nil
}

func structExtract(args []Argument) (*Call, error) {
	if len(args) != 2 || args[0].Type.Kind != types.KindStruct {
		return nil, nil
	}
	t := args[0].Type
	name, ok := args[1].text()
	if !ok {
		return nil, nil
	}
	i := fieldIndex(t, name)
	if i < 0 {
		return nil, fault.New(fault.UnknownColumn, "%s has no field %q", t, name)
	}
	return vectorised(func(f *Frame) {
		if field := f.flat(0).Children[i]; field.Form == vector.Constant {
			f.out.Flatten(field)
		} else {
			f.out.Alias(field)
		}
	}, t.Fields()[i].Type, t, types.String), nil
}

var errKeys = fault.New(fault.BadValue, "a key is NULL or repeats")

func makeMap(args []Argument) (*Call, error) {
	if len(args) == 0 {
		return always(types.NestedOf(types.Map(types.Null, types.Null), nil)), nil
	}
	keys, okKeys := listType(args[0])
	values, okValues := listThen(args[1:])
	if !okKeys || !okValues {
		return nil, nil
	}
	t := types.Map(keys.Element(), values.Element())
	return eachValue(func(f *Frame, v []types.Value) types.Value {
		if !f.failUnless(len(v[0].Items) == len(v[1].Items), errLengths) {
			return types.Value{}
		}
		entries := make([]types.Value, len(v[0].Items))
		for i, key := range v[0].Items {
			entries[i] = types.NestedOf(t.Element(), []types.Value{key, v[1].Items[i]})
		}
		f.failUnless(hasProperKeys(entries), errKeys)
		return types.NestedOf(t, entries)
	}, t, keys, values).fallible(), nil
}

// hasProperKeys reports whether no key of a map's entries is NULL or repeats.
func hasProperKeys(entries []types.Value) bool {
	byKey := func(a, b types.Value) int { return types.Compare(a.Items[0], b.Items[0]) }
	sorted := slices.SortedFunc(slices.Values(entries), byKey)
	for i, entry := range sorted {
		if !entry.Items[0].Valid || i > 0 && byKey(sorted[i-1], entry) == 0 {
			return false
		}
	}
	return true
}

// mapAndKey gives the types in which to look a key up in a map.
func mapAndKey(args []Argument) (m, key, value types.Type, ok bool) {
	if len(args) != 2 || args[0].Type.Kind != types.KindMap {
		return m, key, value, false
	}
	entry := args[0].Type.Element().Fields()
	key, ok = Common(Argument{Type: entry[0].Type}, args[1])
	return types.Map(key, entry[1].Type), key, entry[1].Type, ok
}

// entryField gives the keys (0) or the values (1) of all the maps in m.
func entryField(m *vector.Vector, field int) *vector.Vector {
	entries := m.Children[0]
	if entries.Form == vector.Constant {
		entries = entries.Clone()
	}
	return entries.Children[field]
}

func mapValue(args []Argument) (*Call, error) {
	m, key, value, ok := mapAndKey(args)
	if !ok {
		return nil, nil
	}
	return rowWise(func(f *Frame) { f.pick(entryField(f.args[0], 1), f.finder(entryField(f.args[0], 0))) }, value, m, key), nil
}

func mapExtract(args []Argument) (*Call, error) {
	m, key, value, ok := mapAndKey(args)
	if !ok {
		return nil, nil
	}
	return rowWise(func(f *Frame) {
		maps, find := read[int64](f, 0), f.finder(entryField(f.args[0], 0))
		ranges, elements := f.out.MakeList(f.n)
		clear(ranges)
		for _, row := range f.rows() {
			start, end := vector.SplitRange(maps.at(row))
			at := int(find(row, start, end))
			ranges[row] = vector.Range(at, min(at+1, end))
		}
		elements.Alias(entryField(f.args[0], 1))
	}, types.List(value), m, key), nil
}

func mapContains(args []Argument) (*Call, error) {
	m, key, _, ok := mapAndKey(args)
	if !ok {
		return nil, nil
	}
	return searching(func(v *vector.Vector) *vector.Vector { return entryField(v, 0) }, isFound, m, key), nil
}

func mapColumn(field int) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) != 1 || args[0].Type.Kind != types.KindMap {
			return nil, nil
		}
		t := args[0].Type
		return vectorised(func(f *Frame) {
			maps := f.flat(0)
			ranges, elements := f.out.MakeList(f.n)
			copy(ranges, vector.Lanes[int64](maps))
			elements.Alias(entryField(maps, field))
		}, types.List(t.Element().Fields()[field].Type), t), nil
	}
}
