package colpack_test

import (
	"context"
	"fmt"

	"github.com/colpack/colpack"
)

// openTrips gives the examples a few rows to work on.
func openTrips() (*colpack.DB, *colpack.Frame) {
	db, err := colpack.Open(colpack.Options{})
	if err != nil {
		panic(err)
	}
	return db, db.FromRows([]string{"id", "zone", "fare"},
		[]any{1, "north", 10}, []any{2, "south", 30}, []any{3, "north", 25}, []any{4, nil, 5})
}

func show(f *colpack.Frame) {
	for row, err := range f.Rows(context.Background()) {
		if err != nil {
			panic(err)
		}
		fmt.Println(row)
	}
}

func ExampleFrame_Where() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Where(colpack.Col("zone").Eq("north").And(colpack.Col("fare").Gt(20))))
	show(trips.Where("zone == z && fare > 20", colpack.Params{"z": "north"}))
	show(trips.Where([]colpack.Tuple{{"zone", "=", "north"}, {"fare", ">", 20}}))
	// Output:
	// 3 | north | 25
	// 3 | north | 25
	// 3 | north | 25
}

func ExampleFrame_Derive() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Derive("loud", colpack.Call("upper", colpack.Col("zone"))).Drop("zone", "fare").Rename("id", "trip").Limit(2))
	// Output:
	// 1 | NORTH
	// 2 | SOUTH
}

func ExampleFrame_GroupBy() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.GroupBy("zone").KeepNullKeys().Agg(colpack.Count(), colpack.Max("fare"), "sum(fare * 2)"))
	// Output:
	// north | 2 | 25 | 70
	// south | 1 | 30 | 60
	// NULL | 1 | 5 | 10
}

func ExampleFrame_Totals() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Totals(colpack.Sum("fare"), colpack.Avg("fare")))
	// Output: 70 | 17.5
}

func ExampleFrame_Sort() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Sort(colpack.Col("zone").NullsFirst(), "-fare").Offset(1).Limit(2).Select("id"))
	// Output:
	// 3
	// 1
}

func ExampleFrame_Distinct() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Concat(trips).Distinct("zone"))
	// Output:
	// 1 | north | 10
	// 2 | south | 30
	// 4 | NULL | 5
}

func ExampleFrame_JoinWith() {
	db, trips := openTrips()
	defer db.Close()
	served := db.FromRows([]string{"name"}, []any{"north"})
	show(trips.JoinWith(served, colpack.JoinOptions{Kind: colpack.NotExists, On: []string{"zone"}, RightOn: []string{"name"}}))
	// Output:
	// 2 | south | 30
	// 4 | NULL | 5
}

func ExampleFrame_Window() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Window("so_far", colpack.Running(colpack.Sum("fare")).PartitionBy("zone").OrderBy("id")).Select("id", "so_far"))
	// Output:
	// 1 | 10
	// 2 | 30
	// 3 | 35
	// 4 | 5
}

func ExampleDB_SQL() {
	db, trips := openTrips()
	defer db.Close()
	_ = db.Register("trips", trips)
	fmt.Println(db.SQL("select * from trips where fare > $1", 9).Where("zone == 'north'").Count(context.Background()))
	// Output: 2 <nil>
}

func ExampleFrame_Stepwise() {
	db, trips := openTrips()
	defer db.Close()
	table, _ := trips.Where("fare > 5").TopK(1, "-fare").Stepwise(context.Background())
	defer table.Close()
	for _, step := range table.Lineage {
		fmt.Println(step.Index, step.Rows, step.Columns)
	}
	// Output:
	// 0 4 [id zone fare]
	// 1 3 [id zone fare]
	// 2 1 [id zone fare]
}

func ExampleFrame_PlanHash() {
	db, trips := openTrips()
	defer db.Close()
	text, _ := trips.Where("fare > 5").PlanHash()
	built, _ := trips.Where(colpack.Col("fare").Gt(5)).PlanHash()
	other, _ := trips.Where("fare > 6").PlanHash()
	fmt.Println(text == built, text == other)
	// Output: true false
}

func ExampleFrame_Select() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Select("zone", colpack.Col("fare").Mul(100).As("cents")).Limit(1))
	// Output: north | 1000
}

func ExampleFrame_TopK() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.TopK(2, "-fare"))
	// Output:
	// 2 | south | 30
	// 3 | north | 25
}

func ExampleFrame_Concat() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Limit(1).Concat(db.FromRows([]string{"fare", "id"}, []any{8, 9})))
	// Output:
	// 1 | north | 10
	// 9 | NULL | 8
}

func ExampleFrame_Unordered() {
	db, trips := openTrips()
	defer db.Close()
	// Any two zones will do, so the groups need no sort.
	fmt.Println(trips.GroupBy("zone").Agg(colpack.Count()).Unordered().Limit(2).Count(context.Background()))
	// Output: 2 <nil>
}

func ExampleJoinMethod() {
	db, trips := openTrips()
	defer db.Close()
	_, err := trips.JoinWith(trips, colpack.JoinOptions{On: []string{"fare"}, Method: colpack.Merge}).Count(context.Background())
	fmt.Println(err)
	// Output: step 1: Merge was claimed, but the right side does not ascend on its key: "25" follows "30"
}

func ExampleWindow() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Select("id", "fare").
		Window("place", colpack.RowNumber().OrderBy("-fare")).
		Window("before", colpack.Lag("fare").OrderBy("id")).
		Window("lately", colpack.Rolling("median(fare)", 2).OrderBy("id")).
		Window("all", colpack.PartitionTotal(colpack.Sum("fare"))))
	// Output:
	// 1 | 10 | 3 | NULL | 10.0 | 70
	// 2 | 30 | 1 | 10 | 20.0 | 70
	// 3 | 25 | 2 | 30 | 25.0 | 70
	// 4 | 5 | 4 | 25 | 25.0 | 70
}

func ExampleExpr() {
	db, trips := openTrips()
	defer db.Close()
	fare, zone := colpack.Col("fare"), colpack.Col("zone")
	show(trips.Where(fare.Between(5, 10).Or(zone.In("south", "west"))).
		Select(zone.Coalesce("none"), fare.Div(4).Cast("DECIMAL(5, 2)"), colpack.Lit(true)))
	// Output:
	// north | 2.50 | true
	// south | 7.50 | true
	// none | 1.25 | true
}

func ExampleExpr_Categorical() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Sort(colpack.Col("zone").Categorical("south", "north")).Select("zone").Limit(2))
	// Output:
	// south
	// north
}

func ExampleText() {
	cheap := colpack.Text("fare < most", colpack.Params{"most": 20})
	fmt.Println(cheap.Equal(colpack.Col("fare").Lt(20)))
	// Output: true
}

func ExampleTuple() {
	db, trips := openTrips()
	defer db.Close()
	show(trips.Where([][]colpack.Tuple{
		{{"zone", "in", []string{"north"}}, {"fare", ">", 20}}, // both of these,
		{{"id", "=", 4}}, // or this
	}))
	// Output:
	// 3 | north | 25
	// 4 | NULL | 5
}
