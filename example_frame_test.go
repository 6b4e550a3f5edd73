package colpack_test

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/colpack/colpack"
)

func ExampleStructs() {
	ctx := context.Background()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	type Trip struct {
		Zone      string
		Fare, Tip float64
	}
	trips, _ := db.FromStructs(ctx, []Trip{{"north", 10, 2}, {"south", 30, 0}, {"north", 25, 5}})

	busiest := trips.Frame().
		Where("fare >= least", colpack.Params{"least": 10}).
		Derive("paid", colpack.Col("fare").Add(colpack.Col("tip"))).
		GroupBy("zone").Agg(colpack.Sum("paid").As("takings")).
		TopK(5, "-takings")

	type Zone struct {
		Zone    string
		Takings float64
	}
	for zone, err := range colpack.Structs[Zone](ctx, busiest) {
		fmt.Println(zone, err)
	}
	// Output:
	// {north 42} <nil>
	// {south 30} <nil>
}

func ExampleFrame_Join() {
	ctx := context.Background()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	_ = db.Register("zones", db.FromRows([]string{"id", "name"}, []any{1, "north"}, []any{2, "south"}))
	trips := db.FromRows([]string{"id", "fare"}, []any{2, 30}, []any{1, 10})

	table, _ := trips.Join(db.Table("zones"), "id").
		Window("rank", colpack.Rank().OrderBy("fare")).
		Select("zones.name", "rank").
		Collect(ctx)
	defer table.Close()
	fmt.Println(table.Maps(ctx))
	// Output: [map[rank:2 zones.name:south] map[rank:1 zones.name:north]] <nil>
}

func ExampleDB_RegisterFunc() {
	ctx := context.Background()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	_ = db.RegisterFunc("distance", func(out, x, y []float64) error {
		for i := range out {
			out[i] = math.Hypot(x[i], y[i])
		}
		return nil
	})
	points, _ := db.FromColumns(ctx, []string{"x", "y"}, []int{3, 5}, []*int{new(4), nil})
	table, _ := points.Frame().Derive("d", "distance(x, y)").Collect(ctx)
	fmt.Println(table.Column(ctx, "d"))
	// Output: [5 <nil>] <nil>
}

func ExampleFrame_Arrow() {
	ctx := context.Background()
	db, _ := colpack.Open(colpack.Options{})
	defer db.Close()
	for batch, err := range db.SQL("select 7 as n").Arrow(ctx) {
		if err != nil {
			panic(err)
		}
		reader, _ := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
		table, err := db.FromArrow(ctx, reader)
		fmt.Println(batch.Column(0), table.Len(), err)
	}
	// Output: [7] 1 <nil>
}
