package colpack_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/tuning"
)

func TestFrameRules(t *testing.T) {
	for _, settings := range []tuning.Settings{{}, {ForceSpill: true}, {BatchRows: 1}} {
		db := openDB(t, Options{})
		db.Tune(settings)
		o, c := sales(db)
		join := func(kind JoinKind) *Frame { return o.JoinWith(c, JoinOptions{Kind: kind, On: []string{"city"}}) }
		day := func(d int) time.Time { return time.Date(2026, 3, d, 0, 0, 0, 0, time.UTC) }
		sizes := o.Derive("c", Col("city").Categorical("b", "a"))
		for rule, test := range map[string]struct {
			*Frame
			want string
		}{
			"a left join pads":                {join(Left).Select("id", "right.k"), "1,2 1,1 2,NULL 3,NULL 4,2 4,1"},
			"a right join pads":               {join(Right).Select("id", "right.k"), "1,2 1,1 4,2 4,1 NULL,3"},
			"every key must match":            {o.JoinWith(c, JoinOptions{On: []string{"city", "n"}, RightOn: []string{"city", "k"}, Prefix: "r_"}).Select("id", "r_k"), "4,1"},
			"NULL keys never pair":            {o.Join(o, "city").Where("id == 3"), ""},
			"MaxRows allows its own count":    {o.JoinWith(c, JoinOptions{On: []string{"city"}, MaxRows: 4}).Totals(Count()), "4"},
			"a NULL key is no group":          {o.GroupBy("city", "n").Agg(Count()), "b,1,1 b,5,1"},
			"variance is of a sample":         {c.Totals(Var("k"), Std("k"), "mean(k)"), "1.0,1.0,2.0"},
			"two NULLs are not distinct":      {o.Concat(o).Distinct("city").Select("id"), "1 2 3"},
			"distinct takes all columns":      {c.Concat(c).Distinct(), "b,2 c,3 b,1"},
			"NOT keeps no NULL":               {o.Where("!(n == 5)").Select("id"), "4"},
			"builders test":                   {o.Where(Col("n").Between(1, 4).Or(Col("n").IsNull()).And(Col("id").In(2, 4, 9))).Select("id"), "2 4"},
			"not in":                          {o.Where(Tuple{"id", "not in", []int{1, 2}}).Select("id"), "3 4"},
			"a parameter stays text":          {o.Where("city == c", Params{"c": "b' || 'a"}), ""},
			"a time is a parameter":           {db.FromRows([]string{"at", "n"}, []any{day(1), 1}, []any{day(3), 3}).Where("at > since", Params{"since": day(2)}).Select("n"), "3"},
			"an unknown label matches none":   {sizes.Where(Col("c").Eq("z")), ""},
			"labels order as declared":        {sizes.Where(Col("c").Lt("a")).Select("id"), "1 4"},
			"an unused column never fails":    {o.Derive("x", "1 // (id - 1)").Select("id").Limit(1), "1"},
			"only survivors are derived":      {o.Derive("x", "6 // (id - 1)").Where("id > 1").Select("x"), "6 3 2"},
			"steps leave their input alone":   {o.Where("id > 3").Concat(o.Limit(1)).Select("id"), "4 1"},
			"a rolling frame may be cut":      {o.Window("w", Rolling(Count(), 2).OrderBy("id")).Select("w"), "1 2 3 3"},
			"NULL is a partition of its own":  {o.Window("w", PartitionTotal(Count()).PartitionBy("city")).Select("w"), "2 1 1 2"},
			"other aggregates of nothing are": {o.Window("w", PartitionTotal(Max("n")).PartitionBy("city")).Select("w"), "5 NULL 5 5"},
		} {
			if got := strings.NewReplacer(" | ", ",", "\n", " ").Replace(rowsOf(t, test.Frame)); got != test.want {
				t.Errorf("%s, with %+v: got %q, not %q", rule, settings, got, test.want)
			}
		}
	}
}

func TestFrameRefusals(t *testing.T) {
	db := openDB(t, Options{})
	o, c := sales(db)
	for want, f := range map[string]*Frame{
		"city":   o.Select("cty"),
		"upper":  o.Derive("x", "uper(city)"),
		"12":     o.JoinWith(c, JoinOptions{Kind: Cross, MaxRows: 11}),
		"Merge":  o.JoinWith(c, JoinOptions{Kind: Semi, On: []string{"city"}, Method: Merge}),
		"z":      o.Where(Col("city").Categorical("b", "a").Lt("z")),
		"order":  o.Window("w", PartitionTotal(Count()).OrderBy("id")),
		"name":   o.Window("", Rank().OrderBy("id")),
		"nobody": db.Table("nobody"),
	} {
		_, err := f.Collect(t.Context())
		if e, ok := errors.AsType[*QueryError](err); !ok || e.Code == "internal" || !strings.Contains(strings.ToLower(e.Message), strings.ToLower(want)) {
			t.Errorf("got %v, which should mention %q", err, want)
		}
	}
}

func TestExplainShowsWhatTheOptimizerDid(t *testing.T) {
	db, path := openDB(t, Options{}), filepath.Join(t.TempDir(), "t.colpack")
	must(db.SQL("select range as id, range % 7 as k from range(200000)").Write(t.Context(), path))
	base := db.File(path)
	grouped := base.Derive("twice", "k * 2").Where("twice > 2 && id < 10").GroupBy("k").Agg(Count()).Where("k != 5")
	f := grouped.Join(base, "k").Sort("-right.id").Limit(3)
	for text, wants := range map[string][]string{
		must(f.Explain(t.Context())): {"left:", "right:", "chunks=4 skipped=3", "inlined", "group-by", "top-k"},
		must(f.Analyze(t.Context())): {"rows=", "time=", "memory=", "spilled="},
	} {
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in:\n%s", want, text)
			}
		}
	}
}

func TestArrowBatchesAppend(t *testing.T) {
	db, path := openDB(t, Options{}), filepath.Join(t.TempDir(), "t.colpack")
	o, _ := sales(db)
	w := must(db.NewWriter(t.Context(), path))
	for batch, err := range o.Arrow(t.Context()) {
		if err := w.AppendArrow(must(batch, err)); err != nil {
			t.Fatal(err)
		}
	}
	must(w.Commit())
	if got, want := rowsOf(t, db.File(path)), rowsOf(t, o); got != want {
		t.Errorf("got %q, not %q", got, want)
	}
}
func TestOrderCostsASortOnlyWhereItShows(t *testing.T) {
	o, z := storedSales(t, openDB(t, Options{}))
	grouped, joined := o.GroupBy("kind").Agg(Sum("n")), o.Join(z, "zone")
	for i, test := range []struct {
		*Frame
		sorts bool
	}{
		{grouped, true}, {grouped.Unordered(), false}, {grouped.Totals(Max("sum_n")), false},
		{joined, true}, {joined.Unordered(), false}, {joined.Totals(Sum("n")), false},
	} {
		if text := must(test.Explain(t.Context())); strings.Contains(text, "sort by") != test.sorts {
			t.Errorf("case %d is planned as:\n%s", i, text)
		}
	}
	if text := must(grouped.Explain(t.Context())); !strings.Contains(text, "NOT kind IS NULL") || !strings.Contains(text, "coalesce(sum_n, 0)") {
		t.Errorf("the rules for NULL do not show in:\n%s", text)
	}
}

func TestARunReadsAndGivesNoMoreThanItShould(t *testing.T) {
	db, path, ctx := openDB(t, Options{Threads: 1}), filepath.Join(t.TempDir(), "t.colpack"), t.Context()
	must(db.SQL("from range(200000) t(i)").Write(ctx, path))
	seen := 0
	err := db.RegisterFunc("watched", func(out, in []int64) error {
		if seen += copy(out, in); in[0] > 100_000 {
			return errors.New("too far")
		}
		return nil
	})
	f := db.File(path).Derive("i", "watched(i)")
	if _, wrong := f.Sort("i").Select("j").Collect(ctx); err != nil || !errors.Is(wrong, ErrUnknownColumn) || seen > 0 {
		t.Errorf("a wrong name gave %v, after %d rows", wrong, seen)
	}
	if got := rowsOf(t, f.Where("i >= 0").Limit(1)); got != "0" || seen > 65536 {
		t.Errorf("a limit gave %q, after %d rows", got, seen)
	}
	if table, err := f.Collect(ctx); table != nil || !errors.Is(err, ErrBadValue) {
		t.Errorf("a failing Collect gave %v and %v", table, err)
	}
	given := 0
	for _, err = range f.Rows(ctx) {
		given++
	}
	if given < 100_000 || !errors.Is(err, ErrBadValue) {
		t.Errorf("a failing stream ended with %v, after %d rows", err, given)
	}
}

func TestThePlanHashIgnoresDataAndOptimizer(t *testing.T) {
	db := openDB(t, Options{})
	hash := func(values ...int) string {
		return must(must(db.FromColumns(t.Context(), []string{"n"}, values)).Frame().Where("n > 1").TopK(2, "n").Collect(t.Context())).PlanHash
	}
	first := hash(1, 2, 3)
	db.Tune(tuning.Settings{NoOptimizer: true})
	if hash(9) != first || len(first) != 64 {
		t.Errorf("the hashes are %s and %s", first, hash(9))
	}
}
