package chunk

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/zonemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The budget is small enough that the file has several runs.
func TestZoneMapsAreWrittenAndVerified(t *testing.T) {
	const chunks, rows = 40, ZoneRows + 100
	budget := memory.NewBudget(4 << 20)
	account, pages, path := budget.NewAccount("test"), vfs.NewPages(budget), filepath.Join(t.TempDir(), "file")
	schema := types.Schema{{Name: "square", Type: types.Int64}}

	w, v := must(Create(path, []types.Type{types.Int64}, Options{Account: account})), vector.New(types.Int64)
	for chunk := range chunks {
		for row := range vector.Make[int64](v, rows) {
			n := int64(chunk*rows + row)
			vector.Lanes[int64](v)[row] = n * n
		}
		if err := w.Write(&vector.Batch{Len: rows, Columns: []*vector.Vector{v}}); err != nil {
			t.Fatal(err)
		}
	}
	written := must(w.Finish())
	if err := errors.Join(written.File.Close(), w.Close()); err != nil || w.flushedBytes < 2*w.runBytes {
		t.Fatalf("wrote %d bytes in runs of %d, and got %v", w.flushedBytes, w.runBytes, err)
	}

	f := must(Open(vfs.FS{}, pages, account, path, written.Identity, schema))
	c := must(f.Column(t.Context(), 0))
	key := func(n int64) zonemap.Key { return zonemap.Key{Number: types.Wide(n * n)} }
	if got, want := c.Zone(2, 1), (zonemap.Extent{Rows: 100, Min: key(3*rows - 100), Max: key(3*rows - 1)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := must(c.Verify(t.Context(), account, nil)); got != written.Columns[0].Summary {
		t.Errorf("found %+v, wrote %+v", got, written.Columns[0].Summary)
	}
	for _, records := range [][]byte{c.zones, c.chunks} {
		records[0]++
		if _, err := c.Verify(t.Context(), account, nil); !errors.Is(err, errZoneMap) {
			t.Errorf("a wrong zone map gave %v", err)
		}
		records[0]--
	}
	if err := f.Close(); err != nil || budget.Held() != 0 {
		t.Errorf("closing gave %v and left %d bytes held", err, budget.Held())
	}
}
