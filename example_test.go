package colpack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack"
)

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "trips.colpack")

	db, err := colpack.Open(colpack.Options{
		Memory: 256 * colpack.MB,
		Stdin:  strings.NewReader("zone,miles,fare\nnorth,1,5.50\nsouth,4,12.25\nsouth,9,30.00\n"),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	if _, err := db.FileWith(colpack.ReadOptions{Format: "csv"}, "-").Write(ctx, path); err != nil {
		log.Fatal(err)
	}
	trips, err := db.Dataset(path)
	if err != nil {
		log.Fatal(err)
	}
	if err := db.Register("trips", trips.Frame()); err != nil {
		log.Fatal(err)
	}
	for row, err := range db.SQL("select zone, sum(fare) from trips where miles > $1 group by zone", 2).Rows(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Value(0), row.Value(1))
	}
	// Output: south 42.25
}

func ExampleFrame_WriteTo() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()

	squares := db.SQL("select n, n * n as square from range($from, 5) t(n)", colpack.Params{"from": 3})
	if _, err := squares.WriteTo(context.Background(), os.Stdout, colpack.WriteOptions{Format: "table"}); err != nil {
		log.Fatal(err)
	}
	// Output:
	//      n  square
	// BIGINT  BIGINT
	// ──────  ──────
	//      3       9
	//      4      16
	// (2 rows)
}

func ExampleQueryError() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()

	_, err := db.SQL("select fair from (select 1 as fare)").Count(context.Background())
	fmt.Println(errors.Is(err, colpack.ErrUnknownColumn))
	fmt.Println(err)
	// Output:
	// true
	// line 1, column 8: unknown column "fair"; did you mean "fare"? The columns are: fare
}
