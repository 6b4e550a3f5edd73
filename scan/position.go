package scan

import (
	"context"
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Positioned is Dataset with one more column, the last: each row's
// dataset.Position. A scan can give that column, but not test or filter it.
func Positioned(snapshot *dataset.Snapshot) Table { return positionedTable{wholeDataset(snapshot)} }

type positionedTable struct{ datasetTable }

func (t positionedTable) Schema() types.Schema {
	return append(slices.Clip(t.snapshot.Schema()), types.Field{Name: "position", Type: types.Int64})
}

func (t positionedTable) Stats(column int) Stats {
	if column == len(t.snapshot.Columns) {
		return Stats{}
	}
	return t.datasetTable.Stats(column)
}

func (t positionedTable) Open(ctx context.Context, r Request) (format.Cursor, error) {
	at := slices.Index(r.Columns, len(t.snapshot.Columns))
	if at < 0 {
		return t.datasetTable.Open(ctx, r)
	}
	r.Columns = slices.Delete(slices.Clone(r.Columns), at, at+1)
	cursor, err := t.datasetTable.Open(ctx, r)
	if err == nil {
		plan := &cursor.(*datasetCursor).plan
		plan.givesPositions, plan.positionsAt = true, at
	}
	return cursor, err
}

// addPositions puts those of the window's rows among the columns of b.
func (r *chunkReader) addPositions(b *vector.Batch, file int, w *window) {
	r.positions.Type = types.Int64
	lanes, first := vector.Make[int64](&r.positions, w.count)[:0], dataset.Position(file, r.chunk)+int64(w.start)
	for row := range w.mask.Ones() {
		lanes = append(lanes, first+int64(row))
	}
	b.Columns = slices.Insert(b.Columns, r.plan.positionsAt, &r.positions)
}
