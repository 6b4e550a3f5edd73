package colpack_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/colpack/colpack"
)

func storedSales(t *testing.T, db *DB) (orders, zones *Frame) {
	t.Helper()
	store := func(name, query string) *Frame {
		path := filepath.Join(t.TempDir(), name+".colpack")
		must(db.SQL(query).Write(t.Context(), path))
		return must(db.Dataset(path)).Frame()
	}
	return store("orders", "select i as id, i % 10 as zone, i % 7 as n, nullif(i % 3, 0) as kind from range(1000) t(i)"),
		store("zones", "select i as zone, i * i as area from range(2, 8) t(i)")
}

func TestLineageSaysWhereStepsWent(t *testing.T) {
	o, z := storedSales(t, openDB(t, Options{}))
	for _, test := range []struct {
		*Frame
		want string
	}{
		{o.Where("id < 500").GroupBy("zone").Agg(Count()).TopK(3, "-count"),
			"1000, 500 moved into the scan of orders, 10, 3"},
		{o.Derive("twice", "n * 2").GroupBy("zone").Agg(Sum("twice")).Where("zone > 6"),
			"1000, 1000 inlined into step 2, -1 merged into step 3, 3 moved below step 2, into the scan of orders"},
		{o.Derive("twice", "n * 2").Where("twice > id").Drop("twice"),
			"1000, 1000 inlined into step 2, 6 moved into the scan of orders, 6"},
		{o.Derive("x", "n + 1").Window("w", Rank().OrderBy("n")).Sort("n").Totals(Count()),
			"1000, 1000 left out: no later step needs its column, 1000 left out: no later step needs its column, 1000 left out: no later step sees its order, 1"},
		{o.Sort("-n").Limit(2), "1000, 1000 merged into step 2, as a top-k, 2"},
		{o.Join(z, "zone").GroupBy("n").Agg(Max("zones.area")).Where(`"max_zones.area" > 0`), "1000, 600, 7, 7"},
		{o.Join(z, "zone").Where("zones.area > 40"), "1000, -1 merged into step 2, 100 moved below step 1, into the scan of zones"},
		{o.Where("n > 0").Limit(5), "1000, -1 moved into the scan of orders, 5"},
	} {
		var steps []string
		for _, s := range must(test.Collect(t.Context())).Lineage {
			steps = append(steps, strings.TrimSpace(fmt.Sprint(s.Rows, " ", s.Note)))
		}
		if got := strings.Join(steps, ", "); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
	grouped := must(o.Where("id < 9").GroupBy("kind").Agg(Count()).Collect(t.Context())).Lineage
	if last := grouped[2]; grouped[1].Rows != 9 || last.NullKeyRows != 3 || fmt.Sprint(last.Index, last.Name, last.Columns) != "2group-by[kind count]" {
		t.Errorf("got %+v", grouped)
	}
}

func TestLineageAgreesWithStepwise(t *testing.T) {
	o, z := storedSales(t, openDB(t, Options{}))
	r, counted := rand.New(rand.NewPCG(1, 2)), 0
	column := func() string { return []string{"id", "zone", "n", "kind"}[r.IntN(4)] }
	steps := []func(*Frame) *Frame{
		func(f *Frame) *Frame { return f.Where(Col(column()).Gt(r.IntN(4))) },
		func(f *Frame) *Frame { return f.Where(Col(column()).Ne(Col(column())).Or(Col("n").Eq(1))) },
		func(f *Frame) *Frame { return f.Derive("n", Col(column()).Mod(5)) },
		func(f *Frame) *Frame { return f.Distinct(column(), column()) },
		func(f *Frame) *Frame { return f.GroupBy("zone", "n").Agg(Min("id").As("id"), Max("kind").As("kind")) },
		func(f *Frame) *Frame { return f.TopK(r.Int64N(300), column()) },
		func(f *Frame) *Frame { return f.Limit(r.Int64N(900)) },
		func(f *Frame) *Frame { return f.Offset(r.Int64N(9)) },
		func(f *Frame) *Frame { return f.Concat(o.Limit(40)) },
		func(f *Frame) *Frame {
			return f.Window("w", RowNumber().PartitionBy("zone").OrderBy("id")).Where("w < 9").Drop("w")
		},
		func(f *Frame) *Frame {
			kind := []JoinKind{Inner, Left, Right, Full, Semi, Anti, NotExists}[r.IntN(7)]
			return f.JoinWith(z, JoinOptions{Kind: kind, On: []string{column()}, RightOn: []string{"zone"}}).Select("id", "zone", "n", "kind")
		},
	}
	for range 150 {
		f := o
		for range 2 + r.IntN(3) {
			f = steps[r.IntN(len(steps))](f)
		}
		if r.IntN(4) == 0 {
			f = f.Select("id").GroupBy("id").Agg().Unordered().Limit(3)
		}
		merged, each := must(f.Collect(t.Context())), must(f.Stepwise(t.Context()))
		for i, s := range merged.Lineage {
			if s.Rows >= 0 && s.Rows != each.Lineage[i].Rows || s.Rows < 0 && s.Note == "" {
				t.Errorf("step %d is %+v, but has %d rows, in\n%s", i, s, each.Lineage[i].Rows, must(f.Explain(t.Context())))
			}
			if s.Rows >= 0 && i > 0 && i < len(each.Lineage)-1 {
				counted++
			}
		}
		merged.Close()
		each.Close()
	}
	if counted < 100 {
		t.Errorf("only %d inner steps have their rows", counted)
	}
}

func TestAFailingValueNamesItsStepAndPlace(t *testing.T) {
	db := openDB(t, Options{})
	o, z := storedSales(t, db)
	broken := filepath.Join(t.TempDir(), "broken.csv")
	if err := errors.Join(os.WriteFile(broken, []byte("a,b\n"+strings.Repeat("1,2\n", 300_000)+"3,4,5\n"), 0o600),
		db.Register("bad", o.Derive("x", "factorial(id::int)"))); err != nil {
		t.Fatal(err)
	}
	const huge = "(id + 1) * 9223372036854775807"
	for i, test := range []struct {
		*Frame
		step int
		from string // the text from the place of the failure on
	}{
		{o.Limit(9).Derive("x", huge).Where("x > 0").Select("id"), 2, "* 9223372036854775807"},
		{o.Derive("x", "id + 1").Where(Col("x").Mul(1 << 62).Gt(0)), 2, ""},
		{o.Derive("x", huge).GroupBy("zone").Agg(Max("x")), 1, "* 9223372036854775807"},
		{o.Sort("n").Select("id", Text("concat('x', id)::int")), 2, "::int"},
		{o.Sort("n").Totals("sum(99999999999999999999999999999999999999 - id)"), 2, "sum(99999999999999999999999999999999999999 - id)"},
		{o.Limit(9).Limit(8).Join(z.Derive("x", "factorial(area::int)"), "zone"), 3, "factorial(area::int)"},
		{db.SQL("select 1, factorial(i::int) r from range(40) t(i)").Where("r > 0"), 0, "factorial(i::int) r from range(40) t(i)"},
		{db.SQL("select 1, factorial(i::int) r from range(40) t(i)"), -1, "factorial(i::int) r from range(40) t(i)"},
		{db.SQL("select max(x) from bad"), -1, ""},
		{db.Table("bad").Sort("x"), 0, ""},
		{o.Limit(1).Concat(db.File(broken)).Totals(Count()), 2, ""},
	} {
		e, ok := errors.AsType[*QueryError](failureOf(t.Context(), test.Frame))
		if !ok || e.Step != test.step || e.SQL[e.Offset:] != test.from {
			t.Errorf("case %d gave %#v", i, e)
		}
	}
}

func TestExplainNamesWhatWasInlinedMovedOrChosen(t *testing.T) {
	o, _ := storedSales(t, openDB(t, Options{}))
	f := o.Derive("twice", "n * 2").Derive("sum", "n + id").Where("sum > 9").GroupBy("zone").Agg(Sum("twice")).Where("zone != 5").Sort("-sum_twice").Limit(3)
	text := must(f.Explain(t.Context()))
	for _, want := range []string{"> 9 {sum inlined}", "<> 5 {moved below group-by}", "sum(n * 2 {twice inlined})", "top-k 3 by sum_twice desc"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
