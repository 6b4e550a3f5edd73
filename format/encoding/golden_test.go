package encoding_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// A type or scheme that the newest golden dataset lacks could change unnoticed.
func TestGoldenDatasetHasEveryTypeAndScheme(t *testing.T) {
	path, store := t.TempDir(), dataset.NewStore(memory.NewBudget(64<<20))
	defer store.Close()
	if err := os.CopyFS(path, os.DirFS(fmt.Sprintf("../../testdata/golden/format-%d.colpack", dataset.FormatVersion))); err != nil {
		t.Fatal(err)
	}
	golden, err := store.Open(vfs.FS{Context: t.Context()}, path)
	if err != nil {
		t.Fatal(err)
	}
	defer golden.Close()
	info, err := golden.Inspect(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	found := map[any]bool{}
	for i, c := range info.Columns {
		of := golden.Columns[i].Type
		found[of.Kind], found[c.Type] = true, true
		found["wide decimal"] = found["wide decimal"] || of.Kind == types.KindDecimal && of.IsWide()
		found["nullable"] = found["nullable"] || c.Name == "holes" && c.Nulls > 0 // Inspect names what lies beneath
		for name := range c.Encodings {
			found[name] = true
		}
	}
	wanted := []any{"constant", "wide decimal", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMPTZ"}
	for kind := range types.KindMap + 1 {
		wanted = append(wanted, kind)
	}
	for _, name := range encoding.SchemeNames() {
		wanted = append(wanted, name)
	}
	for _, want := range wanted {
		if !found[want] {
			t.Errorf("no column is %T %[1]v", want)
		}
	}
}
