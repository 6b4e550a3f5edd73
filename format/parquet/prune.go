package parquet

import (
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/zonemap"
)

// ruledOut reports whether a row group's statistics prove that no row passes
// the request's tests.
func (c *cursor) ruledOut(group *metadata.RowGroupMetaData) bool {
	for _, test := range c.request.Tests {
		n := c.nodes[test.Column]
		if extent, ok := extentOf(group, n); ok {
			if judge := zonemap.NewJudge(test.Test, n.t); judge.Verdict(&extent) == zonemap.NonePass {
				return true
			}
		}
	}
	return false
}

// extentOf trusts the statistics of integers and strings. Those of floats leave
// NaN out, and writers have disagreed about the order of the other types.
func extentOf(group *metadata.RowGroupMetaData, n *node) (e zonemap.Extent, ok bool) {
	chunk, err := group.ColumnChunk(n.leaf)
	if err != nil || n.t.IsNested() {
		return e, false
	}
	isString := n.t.Kind == types.KindString && chunk.Type() == pq.Types.ByteArray // INT96 can be read as one too
	if !isString && chunk.Type() != pq.Types.Int32 && chunk.Type() != pq.Types.Int64 {
		return e, false
	}
	stats, err := chunk.Statistics()
	if err != nil || stats == nil || !stats.HasMinMax() {
		return e, false
	}
	key := func(encoded []byte) (zonemap.Key, bool) {
		if isString {
			return zonemap.KeyOf(new(types.TextOf(n.t, string(encoded)))), true
		}
		v := vector.New(n.t)
		if (&plain{encoded, chunk.Type().ByteSize()}).read(v, 1, n.decode) != nil {
			return zonemap.Key{}, false
		}
		return zonemap.KeyOf(new(v.Value(0))), true
	}
	// Unless it is known that there is no NULL, there may be one beside the values.
	if e.Rows = group.NumRows(); !stats.HasNullCount() || stats.NullCount() > 0 {
		e.Rows, e.Nulls = e.Rows+1, 1
	}
	var hasMax bool
	e.Min, ok = key(stats.EncodeMin())
	e.Max, hasMax = key(stats.EncodeMax())
	return e, ok && hasMax && !e.Max.Less(e.Min)
}
