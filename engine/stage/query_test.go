package stage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
)

// TestSQLSuite expects what TestSQLSuite of the root package does.
func TestSQLSuite(t *testing.T) {
	datadriven.Walk(t, filepath.Join("..", "..", "testdata", "sql"), func(t *testing.T, path string) {
		c := newCluster(t, 1<<28, tuning.Settings{})
		text, err := os.ReadFile(path) // so that -rewrite leaves the file alone
		check(t, err)
		datadriven.RunTestFromString(t, string(text), func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "table" {
				c.addTable(t, d.CmdArgs[0].Key, d.Input)
				return ""
			}
			if !strings.Contains(strings.ToLower(d.Input), "from") {
				return d.Expected // nothing to divide
			}
			if d.HasArg("local") {
				return d.Expected // a promise that only one machine keeps
			}
			rows, _, err := c.query(t.Context(), d.Input, shuffled)
			switch {
			case err != nil && d.Cmd == "error" && strings.Contains(strings.ToLower(err.Error()), strings.TrimSpace(d.Expected)):
				return d.Expected
			case err != nil:
				return "error: " + err.Error()
			}
			var lines strings.Builder
			for line := range strings.Lines(rows) {
				lines.WriteString(cmp.Or(strings.TrimSuffix(line, "\n"), "NULL") + "\n")
			}
			if d.HasArg("unordered") {
				return sortLines(lines.String())
			}
			return lines.String()
		})
	})
}

func (c *cluster) addSamples(t *testing.T) {
	c.addTable(t, "a", `select i as id, nullif(i * 7 % 41, 5) as k, i % 3 as g, (i * 37 % 1000 / 100)::decimal(9, 2) as price,
		1e9 + i % 17 / 8 as far, nullif('word ' || i % 11, 'word 4') as word, [i, i + 1] as pair, {'n': i} as record from range(600) r(i)`)
	c.addTable(t, "b", `select i as id, nullif(i * 3 % 59, 9) as k, i % 4 as g, 'word ' || i % 7 as word from range(90) r(i)`)
}

// agree holds the answer on many tasks against that of one machine, and gives the stages.
func (c *cluster) agree(t *testing.T, query string, grain Grain, inOrder bool) string {
	t.Helper()
	want, err := c.csv(t.Context(), parse(t, query))
	check(t, err)
	got, stages, err := c.query(t.Context(), query, grain)
	if !inOrder {
		got, want = sortLines(got), sortLines(want)
	}
	if err != nil || got != want {
		t.Errorf("%s\n%sgave %v\n%.400s\ninstead of\n%.400s", query, stages, err, got, want)
	}
	return stages
}

func TestStepsSplit(t *testing.T) {
	c := newCluster(t, 1<<28, tuning.Settings{})
	c.addSamples(t)
	for _, test := range []struct {
		query   string
		stages  int
		inOrder bool
		alone   string
	}{
		{query: "from a where price > 5", stages: 1, inOrder: true},
		{query: "select id from a where k = 3 union all select 7 union all select id from b", stages: 1, inOrder: true},
		{query: "select id, unnest(pair) from a limit 9 offset 395", stages: 2, inOrder: true},
		{query: "from a order by g desc limit 250", stages: 2, inOrder: true},
		{query: "from a order by word", stages: 2, inOrder: true, alone: "a sort without LIMIT"},
		{query: "select id from a offset 590", stages: 2, inOrder: true, alone: "it counts all rows in order"},
		{query: "select word, count(*), count(k), sum(price), avg(price), min(word), bool_or(k = 1), count_if(k = 1) from a group by 1", stages: 2},
		{query: "select count(*), sum(price), avg(price * price * price), var_pop(far), first(k), arg_min(id, k) from a where k + g = 99", stages: 2},
		{query: "select g, round(var_samp(far), 6), round(corr(far, price), 6), round(stddev(k) filter (id > 500), 6), avg(price * price * price) from a group by g", stages: 2},
		{query: "select first(k) filter (id > 245), last(k) filter (id < 330), any_value(k) filter (id > 245), arg_max(k, id) filter (id < 330) from a", stages: 2},
		{query: "select k, string_agg(word, ''), median(price), list(id order by price, id) from a group by k"},
		{query: "select median(price) from a", stages: 2, alone: "an aggregate that needs all rows, without GROUP BY"},
		{query: "select count(distinct k), sum(price) from a", stages: 3},
		{query: "select g, count(distinct k), count(distinct word) from a group by g"},
		{query: "select g, word, sum(price) from a group by cube (g, word)"},
		{query: "select distinct pair[1] % 5, [g], {'g': g} from a", stages: 2},
		{query: "select id, row_number() over w, lag(word) over w, sum(price) over w from a window w as (partition by k order by g)", stages: 2},
		{query: "select k, g, sum(count(*)) over (partition by k, g) from a group by k, g", stages: 2},
		{query: "select id, rank() over (order by k) from a", stages: 2, alone: "a window without PARTITION BY"},
		{query: "select a.id, b.id from a full join b on a.k + 40 < b.k and a.id < 9", stages: 3, alone: "an outer join without equal keys"},
		{query: "with s as materialized (select k, sum(price) p from a group by k) select * from s x join s y using (k) where x.p > (select avg(p) from s)"},
		{query: "with s as materialized (select id, random() r from a) select count(*) from s x join s y on x.r = y.r and x.id = y.id"},
		{query: "with s as materialized (select k, count(*) n from a group by k) select * from (from s union all from s) join b using (k)"},
		{query: "select count(distinct t) from (select now() + to_days(id - id) t from a)"},
		{query: "with recursive r(n) as (select max(id) from b union select k from r join b on id = n) from r join a on id = n", alone: "a recursive query"},
		{query: "select k from a intersect all select k from b"},
		{query: "select k from a except select k from b"},
	} {
		stages := c.agree(t, test.query, fine, test.inOrder)
		_, alone, _ := strings.Cut(stages, "(not split: ")
		alone, _, _ = strings.Cut(alone, ")\n")
		if count := strings.Count(stages, ", tasks="); test.stages != 0 && count != test.stages || alone != test.alone {
			t.Errorf("%s should have %d stages and say %q of what is not split:\n%s", test.query, test.stages, test.alone, stages)
		}
	}
}

func TestJoinsOfEveryKind(t *testing.T) {
	c := newCluster(t, 1<<28, tuning.Settings{})
	c.addSamples(t)
	var queries []string
	for _, kind := range []string{"", "left", "right", "full"} {
		queries = append(queries,
			"select l.id, r.id from %s l "+kind+" join %s r on l.k = r.k and l.g < r.g",
			"select r.k, count(*) from %s l "+kind+" join %s r on l.k is not distinct from r.k and l.word = r.word group by 1",
			"select r.k, count(*) from %s l "+kind+" join %s r on l.k = r.k group by 1")
	}
	for _, right := range []string{"true", "k is not null", "id = 3", "id = 0", "id * id = 2"} {
		queries = append(queries, "select id, k not in (select k from %[2]s where "+right+") from %[1]s")
	}
	queries = append(queries,
		"select id from %s l where exists (from %s r where l.k = r.k and l.g <> r.g)",
		"select id from %s l where not exists (from %s r where l.k = r.k and l.g <> r.g)",
		"select id from %s l where k not in (select k from %s r where l.g = r.g)",
		"select id, k > any (select k from %[2]s) from %[1]s",
		"select id, (select r.k from %[2]s r where r.id * 2 = l.k) from %[1]s l",
		"select l.id, r.id from %s l asof left join %s r on l.k = r.k and l.id >= r.id",
		"select l.id, r.id from %s l left join %s r on l.k + 50 < r.k",
		"select count(*) from %s x join %s y using (k) join b z using (k) where x.id + y.id > z.id")
	var all strings.Builder
	for _, query := range queries {
		for _, grain := range []Grain{fine, shuffled} {
			all.WriteString(c.agree(t, fmt.Sprintf(query, "a", "b"), grain, false))
			all.WriteString(c.agree(t, fmt.Sprintf(query, "b", "a"), grain, false))
		}
	}
	for _, want := range []string{"send to every task", "partitions by", "right semi join", "right anti join", "single join", "mark join", "full join"} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no plan has %q", want)
		}
	}
}

func TestPartitionLargerThanMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it shuffles 24 MB")
	}
	c := newCluster(t, 16<<20, tuning.Settings{})
	c.addTable(t, "hot", "select 0 as k, hash(i) as x, hash(-i) as y, hash(i, i) as z from range(1000000) r(i)")
	c.agree(t, "select sum(n), max(x), max(y), max(z) from (select *, count(*) over (partition by k) n from hot)", fine, false)
}

func TestPacketsSurviveTheDisk(t *testing.T) {
	c := newCluster(t, 1<<28, tuning.Settings{ForceSpill: true})
	c.addSamples(t)
	c.agree(t, "from a full join b using (k)", shuffled, false)
}

func TestWorkersSeeTheLaunchersSnapshotAndParameters(t *testing.T) {
	c := newCluster(t, 1<<28, tuning.Settings{})
	c.addSamples(t)
	list := types.NestedOf(types.List(types.Int64), []types.Value{types.IntOf(types.Int64, 7)})
	p, err := c.Plan(t.Context(), Query{SQL: "select count(*) from b where id > $1[1]", Tables: c.tables, Params: map[string]types.Value{"1": list}, Grain: fine})
	check(t, err)
	defer p.Close()
	c.addTable(t, "b", "select 100 as id")
	if got, err := c.answer(t.Context(), p); got != "82\n" {
		t.Errorf("after an overwrite, the query gave %q, %v", got, err)
	}

	check(t, os.RemoveAll(c.tables["b"]))
	c.addTable(t, "b", "select i as id from range(90) r(i)")
	if _, err := c.answer(t.Context(), p); !errors.Is(err, fault.Conflict) {
		t.Errorf("with another dataset at the same path and version, the query gave %v", err)
	}
}

func TestExplain(t *testing.T) {
	c := newCluster(t, 1<<28, tuning.Settings{})
	c.addSamples(t)
	const want = `stage 1, tasks=3:
  scan a [g]
  aggregate count := count() group by g
  send to 3 partitions by g
stage 2, tasks=3:
  scan stage 1 [g, count]
  aggregate count := sum(count) group by g
  project g, count := coalesce(count::BIGINT, 0)
  send to one task
stage 3, tasks=1:
  scan stage 2 [g, count]
  sort by g (not split: a sort without LIMIT)
  result
`
	if got := c.agree(t, "select g, count(*) n from a group by g order by g", fine, true); got != want {
		t.Errorf("got\n%s", got)
	}
}
