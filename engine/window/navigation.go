package window

import (
	"github.com/colpack/colpack/internal/vector"
)

// newCounted marks the rows that lag, nth_value and their kin count.
func (s *source) newCounted(call *Call) *marks { return s.newTaken(call, call.IgnoreNulls) }

func clampCount(n int64) int { return int(min(max(n, -farthest), farthest)) }

// shift is lag or lead.
type shift struct {
	direction   int
	offsets     func(*chunk) ([]int64, vector.Mask)
	here, there *marks
	value       *picker
	indexes     []int
	fallback    *columns // nil where the default is NULL
	both        *vector.Builder
	choices     []uint32
	out         *vector.Vector
}

func (s *source) newShift(call *Call) *shift {
	f := &shift{direction: 1, offsets: s.newCounts(call.Args[1]), here: s.newCounted(call), there: s.newCounted(call), value: s.newPicker(call.Args[0])}
	if call.Function == "lag" {
		f.direction = -1
	}
	if fallback := call.Args[2]; fallback.Constant == nil || fallback.Constant.Valid {
		f.fallback, f.both, f.out = s.newColumns(fallback), vector.NewBuilder(call.Result), vector.New(call.Result)
	}
	return f
}

func (f *shift) values(c *chunk) *vector.Vector {
	offsets, valid := f.offsets(c)
	starts, ends := c.partitions()
	f.indexes = vector.Resize(f.indexes, c.len)
	for i, offset := range offsets {
		row, by := c.start+i, f.direction*clampCount(offset)
		if f.here.find == nil || by == 0 {
			row += by
		} else {
			row = f.countOff(row, by)
		}
		if row < starts[i] || row >= ends[i] {
			row = noRow
		}
		f.indexes[i] = row
	}
	for i := range valid.Zeros(c.len) {
		f.indexes[i] = noRow
	}
	found := f.value.pick(f.indexes)
	if f.fallback == nil {
		return found
	}
	f.both.Reset()
	f.both.Append(found)
	f.both.Append(f.fallback.between(c.start, c.start+c.len)[0])
	f.choices = vector.Resize(f.choices, c.len)
	for i, row := range f.indexes {
		if f.choices[i] = uint32(i); row == noRow && (valid == nil || valid.Has(i)) {
			f.choices[i] += uint32(c.len)
		}
	}
	f.out.Take(&f.both.Vector, f.choices)
	return f.out
}

// countOff finds the row that is so many counted rows away.
func (f *shift) countOff(row, by int) int {
	if by > 0 {
		return f.there.row(f.here.count(row+1) + by - 1)
	}
	if n := f.here.count(row) + by; n >= 0 {
		return f.there.row(n)
	}
	return noRow
}

// newNthValue makes first_value, last_value or nth_value.
func (s *source) newNthValue(call *Call) function {
	frames, value := s.newFrames(call), s.newPicker(call.Args[0])
	atEdge, chosen := s.newCounted(call), s.newCounted(call)
	counts := func(*chunk) ([]int64, vector.Mask) { return nil, nil }
	if call.Function == "nth_value" {
		counts = s.newCounts(call.Args[1])
	}
	isLast := call.Function == "last_value"
	var indexes []int
	return func(c *chunk) *vector.Vector {
		starts, ends := frames.of(c)
		wanted, valid := counts(c)
		indexes = vector.Resize(indexes, c.len)
		for i, start := range starts {
			n := -1
			switch {
			case isLast:
				n = atEdge.count(ends[i]) - 1
			case wanted == nil:
				n = atEdge.count(start)
			case wanted[i] > 0 && (valid == nil || valid.Has(i)):
				n = atEdge.count(start) + clampCount(wanted[i]) - 1
			}
			if indexes[i] = noRow; n >= 0 {
				if row := chosen.row(n); row >= start && row < ends[i] {
					indexes[i] = row
				}
			}
		}
		return value.pick(indexes)
	}
}
