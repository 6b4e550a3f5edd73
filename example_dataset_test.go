package colpack_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/colpack/colpack"
)

// scratchPath names a dataset in a new folder, and gives what removes it.
func scratchPath() (path string, remove func()) {
	folder, err := os.MkdirTemp("", "colpack-example-")
	if err != nil {
		panic(err)
	}
	return filepath.Join(folder, "trips.colpack"), func() { os.RemoveAll(folder) }
}

func ExampleDB_File() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()

	written, err := db.File("examples/trips.csv").Write(ctx, path, colpack.WriteOptions{SortBy: "zone"})
	fmt.Println(written.Rows, err)
	trips, _ := db.Dataset(path)
	fmt.Println(trips.Verify(ctx))
	// Output:
	// 300 <nil>
	// <nil>
}

func ExampleDB_NewWriter() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()

	type Trip struct{ Zone string }
	for range 2 { // a job that is retried
		w, _ := db.NewWriter(ctx, path, colpack.WriteOptions{BatchKey: "2026-03-01"})
		_ = w.Append([]Trip{{"north"}, {"south"}})
		written, err := w.Commit()
		fmt.Println(written.Repeated, err)
	}
	fmt.Println(db.File(path).Count(ctx))
	// Output:
	// false <nil>
	// true <nil>
	// 2 <nil>
}

func ExampleDataset_Delete() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()
	db, rows := openTrips()
	defer db.Close()
	_, _ = rows.Write(ctx, path)
	trips, _ := db.Dataset(path)

	before, _ := trips.Snapshot(ctx)
	defer before.Close()
	fmt.Println(trips.Delete(ctx, "fare < $1", 20))
	_, _ = trips.Compact(ctx)
	fmt.Println(trips.Frame().Count(ctx))
	fmt.Println(before.Frame().Count(ctx))
	// Output:
	// 2 <nil>
	// 2 <nil>
	// 4 <nil>
}

func ExampleWithProgress() {
	path, remove := scratchPath()
	defer remove()
	db, rows := openTrips()
	defer db.Close()
	_, _ = rows.Write(context.Background(), path)

	var last colpack.Progress
	ctx := colpack.WithProgress(context.Background(), func(p colpack.Progress) { last = p })
	_, _ = db.File(path).Where("fare > 5").Count(ctx)
	fmt.Println(last.Done, "of", last.Total)
	// Output: 4 of 4
}
