package function

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func castNested(from, to types.Type, lenient bool) *Call {
	switch {
	case from.Kind == types.KindStruct && to.Kind == types.KindStruct:
		return castStruct(from, to, lenient)
	case from.Kind == to.Kind, from.Kind == types.KindMap && to.Kind == types.KindList:
		return castList(from, to, lenient && to.Kind != types.KindMap) // a key cannot be NULL
	}
	return nil
}

func castList(from, to types.Type, lenient bool) *Call {
	element := namedCast(from.Element(), to.Element(), lenient)
	if element == nil {
		return nil
	}
	return &Call{Params: []types.Type{from}, Fallible: element.Fallible, Costly: true, newKernel: func() kernel {
		inner, used := NewFrame(element), vector.New(from.Element())
		var picks []uint32
		var all vector.Mask
		return func(f *Frame) {
			// A batch may show few of its elements, so those are picked out first.
			lists := f.flat(0)
			ranges, elements := f.out.MakeList(f.n)
			clear(ranges)
			picks = picks[:0]
			for _, row := range f.rows() {
				first := len(picks)
				for at, end := vector.SplitRange(lists.Lane(int(row))); at < end; at++ {
					picks = append(picks, uint32(at))
				}
				ranges[row] = vector.Range(first, len(picks))
			}
			if len(picks) == 0 {
				elements.SetValues(nil)
				return
			}
			used.Take(lists.Children[0], picks)
			all, inner.only[0] = all.All(len(picks)), used
			out, failed := inner.Run(inner.only[:], len(picks), all)
			f.spend(out.Bytes())
			elements.Alias(out)
			if lenient {
				return
			}
			f.row = 0
			for at := range failed.Ones() {
				for int(uint32(ranges[f.row])) <= at {
					f.row++
				}
				f.fail(inner.reason)
			}
		}
	}}
}

// castStruct pairs fields by name or, if no name is shared, by position. A
// field that has no partner is NULL.
func castStruct(from, to types.Type, lenient bool) *Call {
	sources, named := make([]int, len(to.Fields())), false
	for i, field := range to.Fields() {
		sources[i] = fieldIndex(from, field.Name)
		named = named || sources[i] >= 0
	}
	if !named && len(from.Fields()) != len(sources) {
		return nil
	}
	casts, fallible := make([]*Call, len(sources)), false
	for i, field := range to.Fields() {
		switch {
		case !named:
			sources[i] = i
		case sources[i] < 0:
			sources[i], casts[i] = 0, always(types.NullOf(field.Type), from.Fields()[0].Type)
			continue
		}
		if casts[i] = namedCast(from.Fields()[sources[i]].Type, field.Type, lenient); casts[i] == nil {
			return nil
		}
		fallible = fallible || casts[i].Fallible
	}
	return &Call{Params: []types.Type{from}, Fallible: fallible, Costly: true, newKernel: func() kernel {
		frames := make([]*Frame, len(casts))
		for i, c := range casts {
			frames[i] = NewFrame(c)
		}
		return func(f *Frame) {
			fields := f.flat(0).Children
			for i, field := range f.out.MakeStruct(f.n) {
				if lenient {
					out, _ := f.inner(frames[i], fields[sources[i]])
					field.Alias(out)
				} else {
					field.Alias(f.through(frames[i], fields[sources[i]]))
				}
			}
		}
	}}
}
