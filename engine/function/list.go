package function

import (
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func listFunctions() []definition {
	return []definition{
		{"list_value list_pack", "value, ...", "A list. Also `[a, b]`.", listValue},
		{"list_extract list_element array_extract", "list, n", "`list[n]`: an element or a character, counted from 1 or from the end.",
			either(overloads(pure2(func(s string, n int64) string { return substring(s, n, 1) })), listExtract)},
		{"array_slice list_slice", "list, from, to", "`list[from:to]`: the elements or characters from one to another, both included.",
			either(overloads(each3(func(_ *Frame, s string, from, to int64) string {
				start, end := sliceOf(characters(s), from, to)
				return between(s, start, end)
			})), listSlice)},
		{"array_length list_length", "list", "The number of elements.", sizeOf(types.KindList, types.Int64)},
		{"list_contains list_has array_contains array_has", "list, value", "Whether it has the value.", listContains},
		{"list_position list_indexof array_position array_indexof", "list, value", "Where it first has the value, or NULL.", listPosition},
		{"list_has_any array_has_any", "list, other", "Whether it has any element of the other.", comparingLists(false)},
		{"list_has_all array_has_all", "list, other", "Whether it has all of them.", comparingLists(true)},
		{"list_concat list_cat array_concat array_cat", "list, ...", "Joins lists, and leaves out those that are NULL.", listConcat},
		{"list_append array_append array_push_back", "list, value", "With the value at its end.", listAppend(0)},
		{"list_prepend array_prepend", "value, list", "With the value at its start.", listAppend(1)},
		{"list_reverse array_reverse", "list", "The elements backwards.", reordering(func(items []types.Value) []types.Value {
			slices.Reverse(items)
			return items
		})},
		{"list_sort array_sort", "list[, order]", "Sorted, `'ASC'` unless `'DESC'`, with NULLs last.", listSort},
		{"list_reverse_sort array_reverse_sort", "list", "Sorted in descending order, with NULLs last.", reordering(descending)},
		{"list_distinct array_distinct", "list", "Without NULLs and repeats, in order.", reordering(distinct)},
		{"list_unique array_unique", "list", "The number of distinct elements.", onList(func(t types.Type) *Call {
			return eachValue(func(_ *Frame, v []types.Value) types.Value {
				return types.IntOf(types.Uint64, int64(len(distinct(v[0].Items))))
			}, types.Uint64, t)
		})},
		{"list_min", "list", "The least element.", listEnd(ascending)},
		{"list_max", "list", "The greatest element.", listEnd(descending)},
		{"list_sum", "list", "The sum of a list of numbers.", listSum},
		{"flatten", "lists", "The elements of a list of lists.", flatten},
		{"array_to_string list_to_string", "list, separator", "Its elements as text, without NULLs.", listToString},
		{"range", "[start, ]stop[, step]", "The integers, or timestamps, from `start` (0) up to `stop`.", series(false)},
		{"generate_series", "[start, ]stop[, step]", "The same, with `stop`.", series(true)},
	}
}

// listType is the type in which a function of lists takes an argument.
func listType(arg Argument) (types.Type, bool) {
	if arg.Type == types.Null {
		return types.List(types.Null), true
	}
	return arg.Type, arg.Type.Kind == types.KindList
}

// listThen is the type of a first argument that is a list, if the others fit rest.
func listThen(args []Argument, rest ...types.Type) (types.Type, bool) {
	if len(args) == 0 || !fits(args[1:], rest...) {
		return types.Null, false
	}
	return listType(args[0])
}

// onList resolves a function of one list.
func onList(build func(t types.Type) *Call) resolver {
	return func(args []Argument) (*Call, error) {
		if t, ok := listThen(args); ok {
			return build(t), nil
		}
		return nil, nil
	}
}

// elementFor is the type that the elements of a list and a value both fit.
func elementFor(list, value Argument) (types.Type, bool) {
	t, ok := listType(list)
	if !ok {
		return t, false
	}
	return Common(Argument{Type: t.Element()}, value)
}

// textLists adapts a function that appends the elements of a row's list to dst.
func textLists(fn func(f *Frame, dst []string, a, b string) []string) *Call {
	return &Call{Params: repeated(types.String, 2), Result: types.List(types.String), Costly: true, newKernel: func() kernel {
		var texts []string
		return func(f *Frame) {
			a, b := read[string](f, 0), read[string](f, 1)
			ranges, elements := f.out.MakeList(f.n)
			clear(ranges)
			texts = texts[:0]
			for _, row := range f.rows() {
				start := len(texts)
				f.row = int(row)
				texts = fn(f, texts, a.at(row), b.at(row))
				ranges[row] = vector.Range(start, len(texts))
			}
			copy(elements.MakeStrings(len(texts)), texts)
		}
	}}
}

func listValue(args []Argument) (*Call, error) {
	t, ok := Common(args...)
	if !ok {
		return nil, nil
	}
	return &Call{Params: repeated(t, len(args)), Result: types.List(t), SeesNulls: true, newKernel: func() kernel {
		columns := vector.NewBuilder(t)
		var picks []uint32
		return func(f *Frame) {
			ranges, elements := f.out.MakeList(f.n)
			columns.Reset()
			for _, arg := range f.args {
				if f.n > 1 { // a literal is no larger than its text
					f.spend(arg.Bytes())
				}
				columns.Append(arg)
			}
			picks = picks[:0]
			for row := range ranges {
				ranges[row] = vector.Range(len(picks), len(picks)+len(f.args))
				for i := range f.args {
					picks = append(picks, uint32(i*f.n+row))
				}
			}
			elements.Take(&columns.Vector, picks)
		}
	}}, nil
}

// sizeOf resolves the length of a list or map.
func sizeOf(kind types.Kind, result types.Type) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) != 1 || args[0].Type.Kind != kind {
			return nil, nil
		}
		return pure1(func(lane int64) int64 {
			start, end := vector.SplitRange(lane)
			return int64(end - start)
		}).typed(result, args[0].Type), nil
	}
}

// pick sets f.out to one of a list's elements, or one field of them, for each
// row. find gives its offset, or one outside the row's range for NULL.
func (f *Frame) pick(elements *vector.Vector, find func(row uint32, start, end int) int64) {
	ranges, rows := read[int64](f, 0), f.rows()
	f.scratch = vector.Resize(f.scratch, f.n)
	picks := vector.Cast[uint32](f.scratch)[:f.n]
	clear(picks)
	for _, row := range rows {
		start, end := vector.SplitRange(ranges.at(row))
		if at := find(row, start, end); at >= int64(start) && at < int64(end) {
			picks[row] = uint32(at)
		} else {
			f.row = int(row)
			f.null()
		}
	}
	if elements.Len == 0 {
		elements = vector.Of(elements.Type, types.NullOf(elements.Type))
	}
	f.picked.Type = elements.Type
	f.picked.Take(elements, picks)
	f.out.Flatten(&f.picked)
}

func listExtract(args []Argument) (*Call, error) {
	t, ok := listThen(args, types.Int64)
	if !ok {
		return nil, nil
	}
	return rowWise(func(f *Frame) {
		indexes := read[int64](f, 1)
		f.pick(f.args[0].Children[0], func(row uint32, start, end int) int64 {
			n := clampIndex(indexes.at(row))
			if n < 0 {
				return int64(end) + n
			}
			return int64(start) + n - 1
		})
	}, t.Element(), t, types.Int64), nil
}

// sliceOf turns the ends of a slice, as SQL counts them, into offsets.
func sliceOf(length, from, to int64) (start, end int64) {
	if from < 0 {
		from += length + 1
	}
	if to < 0 {
		to += length + 1
	}
	start = min(max(from, 1)-1, length)
	return start, min(max(to, start), length)
}

func listSlice(args []Argument) (*Call, error) {
	t, ok := listThen(args, types.Int64, types.Int64)
	if !ok {
		return nil, nil
	}
	return rowWise(func(f *Frame) {
		lists, from, to := read[int64](f, 0), read[int64](f, 1), read[int64](f, 2)
		ranges, elements := f.out.MakeList(f.n)
		clear(ranges)
		for _, row := range f.rows() {
			first, last := vector.SplitRange(lists.at(row))
			start, end := sliceOf(int64(last-first), from.at(row), to.at(row))
			ranges[row] = vector.Range(first+int(start), first+int(end))
		}
		elements.Alias(f.args[0].Children[0])
	}, t, t, types.Int64, types.Int64), nil
}

// finder gives a function that finds where, from start up to end, elements has
// a row's value of argument 1, or else end. NULL equals NULL.
func (f *Frame) finder(elements *vector.Vector) func(row uint32, start, end int) int64 {
	values := f.args[1]
	same := func(at, row int) bool { return types.Compare(elements.Value(at), values.Value(row)) == 0 }
	switch class := elements.Type.Class(); {
	case values.Valid != nil || elements.Valid != nil || elements.Form == vector.Constant:
	case class == types.Text:
		in, texts := read[string](f, 1), elements.Strings
		if elements.Form == vector.Coded {
			texts = elements.Dict.Values.Strings
			same = func(at, row int) bool { return texts[elements.Lane(at)] == in.at(uint32(row)) }
		} else {
			same = func(at, row int) bool { return texts[at] == in.at(uint32(row)) }
		}
	case class == types.Exact && elements.Form == vector.Flat && !elements.IsWide() && !values.IsWide():
		in := read[int64](f, 1)
		same = func(at, row int) bool { return elements.Lane(at) == in.at(uint32(row)) }
	}
	return func(row uint32, start, end int) int64 {
		for start < end && !same(start, int(row)) {
			start++
		}
		return int64(start)
	}
}

// searching is a call that looks for its second argument in its first. within
// gives what to look at, and answer turns a position from 1, or 0, into the result.
func searching[R scalar](within func(*vector.Vector) *vector.Vector, answer func(f *Frame, position int64) R, params ...types.Type) *Call {
	return rowWise(func(f *Frame) {
		lists, find, out := read[int64](f, 0), f.finder(within(f.args[0])), results[R](f)
		for _, row := range f.rows() {
			position := int64(0)
			if f.row = int(row); !f.args[0].IsNull(f.row) {
				start, end := vector.SplitRange(lists.at(row))
				if at := find(row, start, end); at < int64(end) {
					position = at - int64(start) + 1
				}
			}
			out[row] = answer(f, position)
		}
		f.finish()
	}, typeOf[R](), params...)
}

func elementsOf(list *vector.Vector) *vector.Vector { return list.Children[0] }

func isFound(_ *Frame, position int64) bool { return position > 0 }

func listContains(args []Argument) (*Call, error) {
	if len(args) == 2 {
		if t, ok := elementFor(args[0], args[1]); ok {
			return searching(elementsOf, isFound, types.List(t), t), nil
		}
	}
	return nil, nil
}

func listPosition(args []Argument) (*Call, error) {
	c, err := listContains(args)
	if c == nil {
		return nil, err
	}
	return searching(elementsOf, func(f *Frame, position int64) int64 {
		if position == 0 {
			f.null()
		}
		return position
	}, c.Params...).typed(types.Int32).seesNulls(), nil
}
