package window

import (
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// frames finds the frame of each row of a chunk.
type frames struct {
	start, end   edge
	starts, ends []int
}

// edge fills dst with one edge of each row's frame. It may leave the partition.
type edge func(dst []int, c *chunk)

func (s *source) newFrames(call *Call) *frames {
	return &frames{start: s.newEdge(call, call.Start, 0), end: s.newEdge(call, call.End, 1)}
}

// of gives frames that lie in their partitions and do not end before they start.
func (f *frames) of(c *chunk) (starts, ends []int) {
	f.starts, f.ends = vector.Resize(f.starts, c.len), vector.Resize(f.ends, c.len)
	f.start(f.starts, c)
	f.end(f.ends, c)
	first, last := c.partitions()
	starts, ends = f.starts[:len(first)], f.ends[:len(first)]
	for i := range first {
		starts[i] = min(max(starts[i], first[i]), last[i])
		ends[i] = min(max(ends[i], starts[i]), last[i])
	}
	return starts, ends
}

// farthest is more rows than any sequence has, and safe to add to.
const farthest = 1 << 60

// newEdge makes the edge before the rows that e names or, if past is 1, after them.
func (s *source) newEdge(call *Call, e Edge, past int) edge {
	offset := 0
	switch {
	case e.Kind == plan.UnboundedPreceding || e.Kind == plan.UnboundedFollowing:
		return func(dst []int, c *chunk) {
			starts, ends := c.partitions()
			if e.Kind == plan.UnboundedFollowing {
				starts = ends
			}
			copy(dst, starts)
		}
	case e.Kind == plan.CurrentRow:
	case call.Unit == plan.Range:
		return s.newRangeEdge(call.RangeKey, e.Offset, past).find
	case e.Kind == plan.Preceding:
		offset = -int(min(e.Offset.Constant.Int.Int64(), farthest))
	default:
		offset = int(min(e.Offset.Constant.Int.Int64(), farthest))
	}
	switch {
	case call.Unit == plan.Rows:
		return func(dst []int, c *chunk) {
			for i := range dst {
				dst[i] = c.start + i + offset + past
			}
		}
	case offset == 0:
		return func(dst []int, c *chunk) {
			starts, ends, _ := c.peerSets()
			copy(dst, [][]int{starts, ends}[past])
		}
	}
	peers := s.newStarts(true)
	return func(dst []int, c *chunk) {
		_, _, numbers := c.peerSets()
		for i, number := range numbers {
			dst[i] = peers.row(max(number+offset+past, 0))
		}
	}
}

// place is where a number stands in an order.
type place struct {
	null   int // -1 or 1 for a NULL, as it comes first or last
	number types.Int128
}

func (p place) compare(q place) int {
	if p.null != q.null || p.null != 0 {
		return p.null - q.null
	}
	return p.number.Cmp(q.number)
}

// rangeEdge finds the edges of RANGE frames by walking from each to the next.
// They mostly ascend, but a month is not always as long, nor an offset constant.
type rangeEdge struct {
	source       *source
	key          Key
	keys, values *columns
	past         int
	reader       vector.Reader
	wanted       []place

	at     int
	first  int // the row of loaded[0]
	loaded []place
}

func (s *source) newRangeEdge(key Key, value Input, past int) *rangeEdge {
	e := &rangeEdge{source: s, key: key, keys: s.newColumns(key.Input), values: s.newColumns(value), past: past}
	s.forget = append(s.forget, func() { e.at, e.loaded = 0, e.loaded[:0] })
	return e
}

func (e *rangeEdge) find(dst []int, c *chunk) {
	e.wanted = e.places(e.wanted, e.values.between(c.start, c.start+c.len)[0])
	starts, ends := c.partitions()
	for i, wanted := range e.wanted {
		at := min(max(e.at, starts[i]), ends[i])
		from := at
		for at < ends[i] && e.keyAt(at).compare(wanted) < e.past {
			at++
		}
		for at <= from && at > starts[i] && e.keyAt(at-1).compare(wanted) >= e.past {
			at--
		}
		dst[i], e.at = at, at
	}
}

func (e *rangeEdge) keyAt(row int) place {
	if uint(row-e.first) >= uint(len(e.loaded)) {
		e.first = max(row-e.source.Step/8, 0)
		e.loaded = e.places(e.loaded, e.keys.between(e.first, min(e.first+e.source.Step, e.source.Len))[0])
	}
	return e.loaded[row-e.first]
}

func (e *rangeEdge) places(dst []place, v *vector.Vector) []place {
	dst = vector.Resize(dst, v.Len)
	if v.Type.Class() == types.Float {
		for i, f := range e.reader.Floats(v) {
			dst[i] = place{number: types.Wide(types.FloatKey(f))}
		}
	} else {
		for i, n := range e.reader.Wides(v) {
			if v.Type.Kind == types.KindInterval {
				n = types.UnpackSpan(n).Length()
			}
			dst[i] = place{number: n}
		}
	}
	for i := 0; e.key.Descending && i < len(dst); i++ {
		dst[i].number = types.Int128{Lo: ^dst[i].number.Lo, Hi: ^dst[i].number.Hi}
	}
	for i := range e.reader.Valid(v).Zeros(v.Len) {
		if dst[i].null = 1; e.key.NullsFirst {
			dst[i].null = -1
		}
	}
	return dst
}
