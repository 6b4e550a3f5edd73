package exec

import (
	"slices"
	"sort"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// streamingGroups serves rows that ascend on one of the keys. A batch then has
// all the rows of every group but those at its two ends, and gives them out at
// once. Only the ends go to a hash table.
type streamingGroups struct {
	*grouping
	key    int
	ends   *hashGroups
	states []*streamingGrouper
}

type streamingGrouper struct {
	*groupTable
	values  vector.Reader
	part    groupInput
	args    []vector.Batch
	starts  vector.Mask
	bytes   []uint8
	runKeys rows.Packed
}

// ascendingKey is the key to stream by, or -1. With few values, most rows would
// lie at the ends.
func (g *grouping) ascendingKey() int {
	const manyValues = 1 << 16
	return slices.IndexFunc(g.keys, func(key rows.Column) bool {
		b := key.Bounds
		return b.Ascending && b.Ranged && (uint64(b.Max-b.Min) > manyValues || g.Settings.BatchRows > 0)
	})
}

func (g *grouping) newStreamingGroups(key int) *streamingGroups {
	return &streamingGroups{g, key, g.newHashGroups(), make([]*streamingGrouper, len(g.workers))}
}

func (s *streamingGroups) add(w *worker, in *groupInput) error {
	t := s.states[w.id]
	if t == nil {
		t = &streamingGrouper{groupTable: s.newGroupTable(w), args: make([]vector.Batch, len(in.calls))}
		t.part.calls = make([]aggregate.Input, len(in.calls))
		s.states[w.id] = t
	}
	values, n := t.values.Ints(in.keys.Columns[s.key]), in.keys.Len
	start := sort.Search(n, func(i int) bool { return values[i] > values[0] })
	end := sort.Search(n, func(i int) bool { return values[i] == values[n-1] })
	if start >= end {
		return s.ends.add(w, in)
	}
	if err := s.ends.add(w, t.slice(in, 0, start)); err != nil {
		return err
	}
	if err := s.ends.add(w, t.slice(in, end, n)); err != nil {
		return err
	}
	return s.complete(w, t, t.slice(in, start, end), values[start:end])
}

func (t *streamingGrouper) slice(in *groupInput, start, end int) *groupInput {
	t.part.keys.Slice(&in.keys, start, end)
	t.part.position = in.position + int64(start)
	for i, call := range in.calls {
		part := &t.part.calls[i]
		if part.Args = t.args[i].Slice(&vector.Batch{Columns: call.Args}, start, end).Columns; call.Filter != nil {
			part.Filter = part.Filter.Slice(call.Filter, start, end)
		}
	}
	return &t.part
}

// complete gives out the groups of rows that no other batch shares.
func (s *streamingGroups) complete(w *worker, t *streamingGrouper, in *groupInput, values []int64) (err error) {
	defer t.reset()
	packed, keys := t.packer.Pack(in.keys.Columns, in.keys.Len), &t.keys.Keys.Packed
	if len(s.keys) == 1 {
		keys, err = t.numberRuns(packed, values)
	} else {
		_, err = t.assign(packed, s.seed)
	}
	if err != nil {
		return err
	}
	if err := t.set.Update(t.states, t.groups, in.calls, in.position); err != nil {
		return err
	}
	return s.emit(w, keys, &t.states.Packed)
}

// numberRuns makes a group of each run of equal one-word keys, and gives their keys.
func (t *streamingGrouper) numberRuns(packed *rows.Packed, values []int64) (*rows.Packed, error) {
	n := len(values)
	if err := t.states.Grow(vector.MaxRows); err != nil {
		return nil, err
	}
	t.starts, t.bytes, t.groups = t.starts.None(n), vector.Resize(t.bytes, n), vector.Resize(t.groups, n)
	kernels.Changes(t.starts, values)
	kernels.MaskToBytes(t.bytes, t.starts)
	kernels.Convert(t.groups, t.bytes, 0)
	t.states.Len = int(kernels.PrefixSum(t.groups, 0, 0)) + 1
	t.starts.Set(0)
	t.runKeys.Resize(packed.Shape(), n)
	t.runKeys.Len = kernels.Compress(t.runKeys.Words[0], packed.Words[0], t.starts)
	return &t.runKeys, nil
}

func (s *streamingGroups) finish() error { return s.ends.finish() }
