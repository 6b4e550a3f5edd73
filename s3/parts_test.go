package s3_test

import (
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

func TestPartsShareOneCommit(t *testing.T) {
	f, budget := newFixture(t), memory.NewBudget(1<<30)
	defer budget.Close()
	path, schema := f.at("@/t.colpack"), types.Schema{{Name: "id", Type: types.Int64}}
	o := dataset.WriteOptions{FS: vfs.FS{Objects: f.client, TempDir: t.TempDir()}, Account: budget.NewAccount("parts")}
	var parts [][]byte
	for id := range int64(3) {
		w, rows := must(dataset.Create(t.Context(), path, schema, o)), vector.NewBatch([]types.Type{types.Int64})
		rows.Len, vector.Make[int64](rows.Columns[0], 1)[0] = 1, id
		f.check(w.Write(rows))
		parts = append(parts, must(w.Detach()))
		f.check(w.Close())
	}
	_, err := dataset.CommitParts(t.Context(), path, schema, [][]byte{parts[1], parts[1]}, o)
	f.wantError(err, nil, "given twice")
	for _, repeated := range []bool{false, true} {
		if result := must(dataset.CommitParts(t.Context(), path, schema, parts[1:], o)); result.Repeated != repeated {
			t.Errorf("got %+v", result)
		}
		f.want("from '@/t.colpack'", "1 2")
	}
}
