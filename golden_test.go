package colpack_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/dataset"
)

var writeGolden = flag.Bool("golden", false, "write this format's golden dataset anew, which is only right until it is released")

// TestGoldenDatasets reads a dataset of each format, as it was once written. Besides every type and
// encoding, it has a widened column, an added one, deleted rows and a batch key.
func TestGoldenDatasets(t *testing.T) {
	const (
		first   = "select * exclude (flag) from recipe where id < 1000"
		second  = "select * replace (price::decimal(12, 3) as price) from recipe where id >= 1000"
		deleted = "id between 100 and 199 or id % 41 = 5"
	)
	db, ctx, folder := openDB(t, colpack.Options{TrustSQL: true}), t.Context(), filepath.Join("testdata", "golden")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pathOf := func(format int) string { return filepath.Join(folder, fmt.Sprintf("format-%d.colpack", format)) }
	appendSecond := func(path string) (colpack.Written, error) {
		return db.SQL(second).Write(ctx, path, colpack.WriteOptions{Append: true, Compression: "max", BatchKey: "second"})
	}
	recipe, err := os.ReadFile(filepath.Join(folder, "rows.sql"))
	check(errors.Join(err, db.Register("recipe", db.SQL(string(recipe)))))
	if path := pathOf(dataset.FormatVersion); *writeGolden {
		check(os.RemoveAll(path))
		_, err := db.SQL(first).Write(ctx, path)
		check(err)
		_, err = appendSecond(path)
		check(errors.Join(err, db.Exec(ctx, "delete from '"+path+"' where "+deleted)))
	}
	want := db.SQL("from (" + first + " union all by name " + second + ") where not (" + deleted + ") order by id")
	for format := 1; format <= dataset.FormatVersion; format++ {
		path := filepath.Join(t.TempDir(), "copy.colpack")
		check(os.CopyFS(path, os.DirFS(pathOf(format))))
		d, err := db.Dataset(path)
		check(errors.Join(err, d.Verify(ctx)))
		if rowsOf(t, d.Frame().Describe()) != rowsOf(t, want.Describe()) || rowsOf(t, d.Frame()) != rowsOf(t, want) {
			t.Errorf("format %d does not give the rows that it was made of", format)
		}
		if written, err := appendSecond(path); !written.Repeated || err != nil {
			t.Errorf("format %d forgot its batch key: %v", format, err)
		}
	}
}
