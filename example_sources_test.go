package colpack_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/colpack/colpack"
)

func ExampleOpen() {
	db, err := colpack.Open(colpack.Options{Memory: 64 * colpack.MB, Threads: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	fmt.Println(db.SQL("from range(1000)").Count(context.Background()))
	// Output: 1000 <nil>
}

func ExampleDB_FileWith() {
	db, _ := colpack.Open(colpack.Options{Stdin: strings.NewReader("zip;fare\n10115;7,50\n")})
	defer db.Close()
	show(db.FileWith(colpack.ReadOptions{Format: "csv", Types: "zip VARCHAR"}, "-").Derive("region", "left(zip, 2)"))
	// Output: 10115 | 7.50 | 10
}

func ExampleDB_Dataset() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()
	db, rows := openTrips()
	defer db.Close()
	_, _ = rows.Write(ctx, path)

	trips, err := db.Dataset(path)
	if err != nil {
		log.Fatal(err)
	}
	defer trips.Close()
	_, _ = rows.Write(ctx, path, colpack.WriteOptions{Append: true})
	fmt.Println(trips.Frame().Count(ctx)) // each run sees the latest commit
	info, err := trips.Inspect(ctx)
	fmt.Println(len(info.Files), err)
	// Output:
	// 8 <nil>
	// 2 <nil>
}

func ExampleDB_RegisterFolder() {
	path, remove := scratchPath() // ends in trips.colpack
	defer remove()
	db, rows := openTrips()
	defer db.Close()
	_, _ = rows.Write(context.Background(), path)

	_ = db.RegisterFolder(filepath.Dir(path))
	show(db.SQL("select max(fare) from trips"))
	// Output: 30
}

func ExampleDB_Register() {
	db, trips := openTrips()
	defer db.Close()
	_ = db.Register("dear", trips.Where("fare > 20"))
	show(db.SQL("select count(*) from dear"))
	show(db.Table("dear").Select("id"))
	// Output:
	// 2
	// 2
	// 3
}

func ExampleDB_FromStructs() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	type Order struct {
		Placed time.Time `colpack:"day,DATE"`
		Size   string    `colpack:"size,ENUM('S','M','L')"`
		Tip    *float64  // nil is NULL
		Secret string    `colpack:"-"`
	}
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	orders, err := db.FromStructs(context.Background(), []Order{{day, "L", new(1.5), "a"}, {day, "S", nil, "b"}})
	if err != nil {
		log.Fatal(err)
	}
	defer orders.Close()
	show(orders.Frame().Sort("size"))
	// Output:
	// 2026-03-01 | S | NULL
	// 2026-03-01 | L | 1.5
}

func ExampleDB_FromColumns() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	table, _ := db.FromColumns(context.Background(), []string{"zone", "fare"}, []string{"north", "south"}, []float32{10, 30})
	defer table.Close()
	fmt.Println(table.Len(), table.Columns())
	// Output: 2 [{zone VARCHAR} {fare FLOAT}]
}

func ExampleDB_FromRows() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	show(db.FromRows([]string{"zone", "rate"}, []any{"north", 1}, []any{"south", 1.5}, []any{nil, nil}))
	// Output:
	// north | 1.0
	// south | 1.5
	// NULL | NULL
}

func ExampleDB_FromArrow() {
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	reader := array.NewJSONReader(strings.NewReader(`{"n": 3} {"n": 4}`), schema, array.WithAllocator(memory.DefaultAllocator))
	defer reader.Release()

	table, _ := db.FromArrow(context.Background(), reader)
	defer table.Close()
	show(table.Frame().Totals(colpack.Sum("n")))
	// Output: 7
}

func ExampleDB_Exec() {
	db, _ := colpack.Open(colpack.Options{TrustSQL: true})
	defer db.Close()
	fmt.Println(db.Exec(context.Background(), "create temp table t as select 1 as n; insert into t values ($1)", 2))
	show(db.Table("t"))
	// Output:
	// <nil>
	// 1
	// 2
}

func ExampleDB_Parse() {
	db, _ := colpack.Open(colpack.Options{TrustSQL: true})
	defer db.Close()
	statements, _ := db.Parse("create view v as select 7 as n; from v")
	for _, s := range statements {
		if rows := s.Frame(); rows != nil {
			show(rows)
		} else if _, err := s.Exec(context.Background()); err == nil {
			fmt.Println("ran:", s)
		}
	}
	// Output:
	// ran: create view v as select 7 as n
	// 7
}
