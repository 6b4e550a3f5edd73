package colpack_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/colpack/colpack"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sales(db *DB) (orders, cities *Frame) {
	return db.FromRows([]string{"id", "city", "n"}, []any{1, "b", 5}, []any{2, "a", nil}, []any{3, nil, 5}, []any{4, "b", 1}),
		db.FromRows([]string{"city", "k"}, []any{"b", 2}, []any{"c", 3}, []any{"b", 1})
}

func TestSteps(t *testing.T) {
	db := openDB(t, Options{})
	o, c := sales(db)
	join := func(kind JoinKind, right *Frame) *Frame {
		return o.JoinWith(right, JoinOptions{Kind: kind, On: []string{"city"}})
	}
	window := func(w Window) *Frame { return o.Window("w", w).Select("w") }
	claim := func(m JoinMethod) *Frame {
		return o.JoinWith(c.Sort("k"), JoinOptions{On: []string{"id"}, RightOn: []string{"k"}, Method: m}).Where("right.k != 2").Select("id")
	}
	for i, test := range []struct {
		*Frame
		want string
	}{
		{o.Where("city == c && n > 1", Params{"c": "b"}), "1,b,5"},
		{o.Where([][]Tuple{{{"id", "in", []int{2}}}, {{"n", "<", 2}}}).Where([]Tuple{}).Select("id"), "2 4"},
		{o.Derive("n", Col("n").Coalesce(0).Mul(2)).Drop("city").Rename("id", "x").Offset(1).Limit(2), "2,0 3,10"},
		{o.Sort("-n").Select("id"), "1 3 4 2"},
		{o.TopK(2, Col("n").NullsFirst()).Select("id"), "2 4"},
		{o.Sort(Col("city").Categorical("b", "a")).Select("id"), "1 4 2 3"},
		{o.Sort("-id").Distinct("n").Select("id"), "4 3 2"},
		{o.Select("id").Limit(1).Concat(c.Select("k").Limit(1)), "1,NULL NULL,2"},
		{o.GroupBy("city").Agg(Sum("n"), Min("n"), "count(*)").Select("city", "sum_n", "min_n", "count"), "a,0,NULL,1 b,6,1,2"},
		{o.Sort("-id").GroupBy("city").KeepNullKeys().Agg("first(id)"), "a,2 b,4 NULL,3"},
		{o.Where("id > 9").Totals(Sum("n"), Count(), Avg("n")), "0,0,NULL"},
		{join(Inner, c.As("c")).Select("id", "c.k"), "1,2 1,1 4,2 4,1"},
		{join(Full, c).Select("id", "right.k"), "1,2 1,1 2,NULL 3,NULL 4,2 4,1 NULL,3"},
		{join(Semi, c).Select("id"), "1 4"},
		{join(Anti, c).Select("id"), "2"},
		{join(Anti, o).Select("id"), ""},
		{join(Anti, c.Limit(0)).Select("id"), "1 2 3 4"},
		{join(NotExists, c).Select("id"), "2 3"},
		{o.JoinWith(c, JoinOptions{Kind: Cross}).Unordered().Totals(Count()), "12"},
		{claim(Hash), "1 3"}, {claim(Merge), "1 3"}, {claim(DirectAddress), "1 3"},
		{window(RowNumber().OrderBy("n")), "2 4 3 1"},
		{window(Rank().OrderBy("n")), "2 4 2 1"},
		{window(DenseRank().OrderBy("n")), "2 3 2 1"},
		{window(Lag("id").PartitionBy("city").OrderBy("id")), "NULL NULL NULL 1"},
		{window(Lead("id", 2).OrderBy("id")), "3 4 NULL NULL"},
		{window(Running(Sum("n")).OrderBy("n")), "6 11 11 1"},
		{window(Rolling("sum(id)", 1).OrderBy("id")), "1 3 5 7"},
		{window(PartitionTotal(Sum("n")).PartitionBy("city")), "6 0 5 6"},
	} {
		if got := strings.NewReplacer(" | ", ",", "\n", " ").Replace(rowsOf(t, test.Frame)); got != test.want {
			t.Errorf("case %d gave %q, not %q", i, got, test.want)
		}
	}
}

func TestStepErrors(t *testing.T) {
	o, c := sales(openDB(t, Options{}))
	claim := func(key string, m JoinMethod) *Frame { return o.JoinWith(o, JoinOptions{On: []string{key}, Method: m}) }
	for i, test := range []struct {
		*Frame
		want error
		step int
	}{
		{o.Limit(1).Select("cty"), ErrUnknownColumn, 2},
		{o.Where("id"), ErrTypeMismatch, 1},
		{o.Where("id >"), ErrSyntax, 1},
		{o.Where("id > n", Params{"n": 1}), ErrInvalidQuery, 1},
		{o.Where(Tuple{"id", "~", 1}), ErrInvalidArgument, 1},
		{o.Where(Expr{}), ErrInvalidArgument, 1},
		{o.Join(nil, "id"), ErrInvalidArgument, 1},
		{o.Join(c, "city").Join(c, "city"), ErrInvalidQuery, 2},
		{o.JoinWith(c, JoinOptions{Kind: Cross, MaxRows: 11}), ErrOverLimit, 1},
		{claim("city", Merge), ErrFalseClaim, 1},
		{claim("n", DirectAddress), ErrFalseClaim, 1},
		{o.Window("id", Rank().OrderBy("n")), ErrInvalidQuery, 1},
		{o.Window("w", Rank()), ErrInvalidQuery, 1},
	} {
		_, err := test.Collect(t.Context())
		if e, _ := errors.AsType[*QueryError](err); !errors.Is(err, test.want) || e.Step != test.step {
			t.Errorf("case %d gave %v, not %v in step %d", i, err, test.want, test.step)
		}
	}
}

func TestPlanHash(t *testing.T) {
	o, _ := sales(openDB(t, Options{}))
	merged := must(o.Where("id > 1 && id < top", Params{"top": 9}).GroupBy("city").Agg(Count()).Collect(t.Context()))
	hash := func(low int) string {
		return must(o.Where([]Tuple{{"id", ">", low}, {"id", "<", 9}}).GroupBy("city").Agg("count(*)").PlanHash())
	}
	if hash(1) != merged.PlanHash || hash(2) == merged.PlanHash || !Text("a + -1.5").Equal(Col("a").Add(-1.5)) {
		t.Error("the hash depends on spelling, or not on constants")
	}
}

func TestAliasesAndListParametersAreSpellings(t *testing.T) {
	list := Params{"x": []any{1, nil, 2}}
	for text, built := range map[string]Expr{
		"mean(a)": Avg("a"), "stddev(a)": Std("a"), "lcase(a)": Call("lower", Col("a")),
		"a in x": Col("a").In(1, 2), "a not in x": Tuple{"a", "not in", []int{1, 2}}.Expr(),
	} {
		if !Text(text, list).Equal(built) {
			t.Errorf("%s differs from its builder", text)
		}
	}
	if Text("a in x", list).Equal(Col("a").In(1, nil, 2)) || Avg("a").Equal(Sum("a")) {
		t.Error("expressions with other meanings are equal")
	}
}

func TestATagKeepsNanoseconds(t *testing.T) {
	type row struct {
		At time.Time `colpack:",TIMESTAMP_NS"`
	}
	db := openDB(t, Options{})
	table := must(db.FromStructs(t.Context(), []row{{time.Unix(1, 123456789)}}))
	if got := rowsOf(t, table.Frame()); got != "1970-01-01 00:00:01.123456789" {
		t.Errorf("got %s", got)
	}
	if _, err := db.FromStructs(t.Context(), []row{{}}); !errors.Is(err, ErrOverflow) {
		t.Errorf("the year 1 gave %v", err)
	}
}

func TestStructsRoundTrip(t *testing.T) {
	type point struct{ X, Y float32 }
	type row struct {
		Big   uint64
		Day   time.Time `colpack:"d,DATE"`
		Size  string    `colpack:",ENUM('S','M')"`
		Note  *string
		Count sql.Null[int16]
		Path  []point
		Home  *point
	}
	db, day := openDB(t, Options{}), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	rows := []row{{1 << 63, day, "M", new("x"), sql.Null[int16]{V: 7, Valid: true}, []point{{1, 2}}, &point{3, 4}}, {Day: day, Size: "S"}}
	path := filepath.Join(t.TempDir(), "t.colpack")
	for range 2 {
		w := must(db.NewWriter(t.Context(), path, WriteOptions{BatchKey: "once"}))
		if err := w.Append(rows); err != nil {
			t.Fatal(err)
		}
		must(w.Commit())
	}
	stored := must(db.Dataset(path))
	f := stored.Frame()
	var got []row
	for r, err := range Structs[row](t.Context(), f) {
		got = append(got, must(r, err))
	}
	if !reflect.DeepEqual(got, rows) {
		t.Errorf("got %+v", got)
	}
	for _, err := range Structs[struct{ Note string }](t.Context(), f) {
		if !errors.Is(err, ErrBadValue) {
			t.Errorf("NULL into a string gave %v", err)
		}
	}
	stored.Close()
	if _, err := f.Count(t.Context()); !errors.Is(err, ErrUnknownDataset) {
		t.Errorf("a closed dataset gave %v", err)
	}
}

func TestLargeTableSpillsAndKeepsOrder(t *testing.T) {
	db, reports := openDB(t, Options{Memory: 32 * MB, Threads: 2}), 0
	ctx := WithProgress(t.Context(), func(Progress) { reports++ })
	table := must(db.SQL("select range as i, range % 7 as k from range(1000000)").Collect(ctx))
	next := int64(0)
	for r, err := range Structs[struct{ I int64 }](ctx, table.Frame().Join(table.Frame().Distinct("k"), "k")) {
		if must(r, err).I != next {
			t.Fatalf("row %d is %d", next, r.I)
		}
		next++
	}
	if next != table.Len() || reports == 0 {
		t.Errorf("%d rows of %d, and %d reports", next, table.Len(), reports)
	}
}

func TestOnlyRowsThatAreNeededFail(t *testing.T) {
	db := openDB(t, Options{})
	err := db.RegisterFunc("inverse", func(out, x []int) error {
		for i := range x {
			out[i] = 12 / x[i]
		}
		return nil
	})
	base := must(db.FromColumns(t.Context(), []string{"x"}, []int{3, 0, 4})).Frame().Derive("y", "inverse(x)")
	if got := rowsOf(t, base.Where("y > 3 && x != 0")) + "," + rowsOf(t, base.Drop("y").Limit(1)); err != nil || got != "3 | 4,3" {
		t.Errorf("got %q and %v", got, err)
	}
	_, err = base.Sort("y").Stepwise(t.Context())
	if e, _ := errors.AsType[*QueryError](err); !errors.Is(err, ErrBadValue) || e.Step != 1 {
		t.Errorf("a function's panic gave %v", err)
	}
}

func TestBreakAndCloseFreeEverything(t *testing.T) {
	db := openDB(t, Options{})
	table := must(db.SQL("from range(100000) t(i)").Collect(t.Context()))
	base := table.Frame()
	var readers sync.WaitGroup
	for k := range 4 {
		readers.Go(func() {
			for r, err := range Structs[struct{ I int }](t.Context(), base.Where(Col("i").Ge(k)).GroupBy("i").Agg()) {
				if r.I != k || err != nil {
					t.Errorf("reader %d got %v and %v", k, r, err)
				}
				break
			}
		})
	}
	readers.Wait()
	table.Close()
	if _, err := base.Count(t.Context()); !errors.Is(err, ErrUnknownDataset) || db.HeldBytes() != 0 {
		t.Errorf("a closed table gave %v, with %d bytes held", err, db.HeldBytes())
	}
	path := filepath.Join(t.TempDir(), "t.colpack")
	w := must(db.NewWriter(t.Context(), path))
	first, second := w.Append([]struct{ A int }{{1}}), w.Append([]struct{ B int }{{2}})
	_, commit := w.Commit()
	if _, open := db.Dataset(path); first != nil || !errors.Is(second, ErrTypeMismatch) || commit == nil || open == nil {
		t.Errorf("a writer given other columns gave %v, %v, %v and %v", first, second, commit, open)
	}
}
