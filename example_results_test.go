package colpack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/colpack/colpack"
)

func ExampleFrame_Rows() {
	db, trips := openTrips()
	defer db.Close()
	for row, err := range trips.Rows(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Value(1), row.Values(), row.Map())
		break // stops the query, and frees what it holds
	}
	// Output: north [1 north 10] map[fare:10 id:1 zone:north]
}

func ExampleFrame_Count() {
	db, trips := openTrips()
	defer db.Close()
	fmt.Println(trips.Where(colpack.Col("zone").IsNotNull()).Count(context.Background()))
	// Output: 3 <nil>
}

func ExampleFrame_Columns() {
	db, trips := openTrips()
	defer db.Close()
	fares := trips.GroupBy("zone").Agg(colpack.Avg("fare"))
	fmt.Println(fares.Columns(context.Background()))
	show(fares.Describe())
	// Output:
	// [{zone VARCHAR} {avg_fare DOUBLE}] <nil>
	// zone | VARCHAR
	// avg_fare | DOUBLE
}

func ExampleFrame_Collect() {
	db, trips := openTrips()
	defer db.Close()
	table, err := trips.Derive("paid", "fare + 2").Where("paid > 10").GroupBy("zone").Agg(colpack.Count()).Collect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer table.Close()
	for _, step := range table.Lineage {
		fmt.Printf("%s: %d rows %q\n", step.Name, step.Rows, step.Note)
	}
	show(table.Frame().TopK(1, "-count")) // a table can be queried again
	// Output:
	// source: 4 rows ""
	// derive: 4 rows "inlined into step 2"
	// filter: 3 rows ""
	// group-by: 2 rows ""
	// north | 2
}

func ExampleFrame_Write() {
	path, remove := scratchPath()
	defer remove()
	db, trips := openTrips()
	defer db.Close()
	path = strings.TrimSuffix(path, ".colpack") + ".parquet"
	written, err := trips.Write(context.Background(), path)
	fmt.Println(written.Rows, err)
	_, err = trips.Write(context.Background(), path)
	fmt.Println(errors.Is(err, colpack.ErrExists))
	// Output:
	// 4 <nil>
	// true
}

func ExampleFrame_Explain() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()
	db, rows := openTrips()
	defer db.Close()
	_, _ = rows.Write(ctx, path)

	plan, _ := db.File(path).Derive("paid", "fare + 2").
		GroupBy("zone").Agg(colpack.Max("paid")).
		Where("zone != 'west'").Sort("-max_paid").Limit(1).
		Explain(ctx)
	fmt.Print(plan)
	// Output:
	// scan trips [zone, fare] where NOT zone IS NULL AND zone <> 'west' {moved below group-by} chunks=1 skipped=0
	// aggregate max_paid := max(fare + 2 {paid inlined}) group by zone
	// top-k 1 by max_paid desc, zone
}

func ExampleFrame_Analyze() {
	db, trips := openTrips()
	defer db.Close()
	plan, _ := trips.Where("fare > 5").Analyze(context.Background())
	for word := range strings.FieldsSeq(plan) { // the times and sizes beside these vary
		if strings.HasPrefix(word, "rows=") {
			fmt.Println(word)
		}
	}
	// Output:
	// rows=4
	// rows=3
}

func ExampleQueryError_step() {
	db, trips := openTrips()
	defer db.Close()
	_, err := trips.Where("id > 1").Derive("huge", "fare * 1000000000000000000").Sort("huge").Collect(context.Background())
	if e, ok := errors.AsType[*colpack.QueryError](err); ok {
		fmt.Println(e.Code, "in step", e.Step, "at", e.SQL[e.Offset:])
	}
	// Output: overflow in step 2 at * 1000000000000000000
}
