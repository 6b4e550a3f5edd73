package optimize

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

var randomQueries = flag.Uint64("queries", 400, "how many random queries to run")

// overstated is a small table that the optimizer takes for a large one, with a unique first column.
type overstated struct {
	scan.Table
	times int64
}

func (t overstated) Rows() (int64, bool) {
	rows, _ := t.Table.Rows()
	return rows * t.times, t.times == 1
}

func (t overstated) Stats(column int) scan.Stats {
	s := t.Table.Stats(column)
	s.Unique = column == 0
	return s
}

// generator writes random queries. Every relation has the integer columns a, b and c.
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) table() scan.Table {
	batch := &vector.Batch{Len: g.IntN(7)}
	var schema types.Schema
	for column, name := range []string{"a", "b", "c"} {
		values := make([]types.Value, batch.Len)
		for row := range values {
			switch {
			case column == 0:
				values[row] = types.IntOf(types.Int64, int64(row))
			case column == 1 && g.IntN(4) == 0:
				values[row] = types.NullOf(types.Int64)
			default:
				values[row] = types.IntOf(types.Int64, g.Int64N(4))
			}
		}
		schema, batch.Columns = append(schema, types.Field{Name: name, Type: types.Int64}), append(batch.Columns, vector.Of(types.Int64, values...))
	}
	return overstated{scan.Memory(schema, batch), []int64{1, 100, 100_000}[g.IntN(3)]}
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// scope is the aliases that an expression may use: those of its own query, and those further out.
type scope struct {
	own, outer []string
	depth      int
}

func (s scope) inner() scope { return scope{outer: slices.Concat(s.own, s.outer), depth: s.depth - 1} }

func (g *generator) column(aliases []string) string {
	return g.oneOf(aliases...) + "." + g.oneOf("a", "b", "c")
}

func (g *generator) value(s scope) string {
	switch n := g.IntN(14); {
	case n == 0:
		return fmt.Sprintf("coalesce(%s, 1)", g.column(s.own))
	case n == 1:
		return fmt.Sprintf("(%s + 1)", g.column(s.own))
	case n == 2 && s.depth > 0:
		from, inner := g.from(s.inner())
		return fmt.Sprintf("(select %s %s)", g.call(inner), from)
	case n == 3 && s.outer != nil:
		return g.column(s.outer)
	}
	return g.column(s.own)
}

func (g *generator) call(s scope) string {
	return strings.ReplaceAll(g.oneOf("count(*)", "count(x)", "sum(x)", "min(x)", "count(distinct x)", "sum(x) filter (x > 1)"), "x", g.column(s.own)) + "::bigint"
}

func (g *generator) condition(s scope) string {
	switch n := g.IntN(14); {
	case n < 3 && s.outer != nil:
		return g.column(s.own) + " = " + g.column(s.outer)
	case n == 3:
		return fmt.Sprintf("(%s %s %s)", g.condition(s), g.oneOf("and", "and", "or"), g.condition(s))
	case n == 4:
		return g.value(s) + g.oneOf(" is null", " is not null", " in (1, 2)", " not in (0, 3)")
	case n == 5 && s.depth > 0:
		return fmt.Sprintf("%s (%s)", g.oneOf("exists", "not exists"), g.query(s.inner()))
	case n == 6 && s.depth > 0:
		return fmt.Sprintf("%s %s (select b from (%s) s(a, b, c))", g.value(s), g.oneOf("in", "not in", "> any"), g.query(s.inner()))
	case n < 10:
		return fmt.Sprint(g.value(s), g.oneOf(" = ", " < ", " >= ", " <> "), g.IntN(3))
	}
	return g.value(s) + g.oneOf(" = ", " <= ", " <> ", " is not distinct from ") + g.value(s)
}

func (g *generator) relation(s scope) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("r", g.aliases)
	if s.depth > 0 && g.IntN(4) == 0 {
		return fmt.Sprintf("(%s) %s(a, b, c)", g.query(scope{outer: s.outer, depth: s.depth - 1}), alias), alias
	}
	return g.oneOf("t", "u", "v", "w") + " " + alias, alias
}

// from gives FROM and WHERE, and their scope.
func (g *generator) from(s scope) (string, scope) {
	text, alias := g.relation(s)
	s.own = []string{alias}
	for range g.IntN(3) {
		right, alias := g.relation(s)
		on := g.column(s.own) + " = " + g.column([]string{alias})
		if s.own = append(s.own, alias); g.IntN(3) == 0 {
			on += " and " + g.condition(scope{own: s.own, outer: s.outer})
		}
		text += fmt.Sprintf(" %s join %s on %s", g.oneOf("", "", "", "left", "left", "right", "full"), right, on)
	}
	if g.IntN(4) > 0 {
		text += " where " + g.condition(s)
	}
	return "from " + text, s
}

func (g *generator) query(s scope) string {
	from, in := g.from(s)
	x, y := g.column(in.own), g.column(in.own)
	switch g.IntN(10) {
	case 0, 1:
		return fmt.Sprintf("select %s, %s, %s %s group by 1", x, g.call(in), g.call(in), from)
	case 2:
		return fmt.Sprintf("select %s, %s, %s %s group by %s(%[1]s, %[2]s)", x, y, g.call(in), from, g.oneOf("rollup", "cube"))
	case 3:
		return fmt.Sprintf("select %s, %s, rank() over (partition by %[1]s order by %[2]s) %[3]s", x, y, from)
	case 4:
		return fmt.Sprintf("select %s, %s, 1::bigint %s order by 1, 2 limit 2", x, y, from)
	case 5:
		return fmt.Sprintf("select %s, %s, 2::bigint %s %s from u", x, y, from, g.oneOf("union all", "union", "except", "intersect"))
	}
	return fmt.Sprintf("select %s, %s, %s %s", x, g.value(in), g.value(in), from)
}

func run(t *testing.T, root plan.Node) (rows []string) {
	options := exec.Options{Budget: memory.NewBudget(1 << 30), Workers: 1, SpillFolder: t.TempDir()}
	err := exec.Run(t.Context(), root, options, func(b *vector.Batch) error {
		for i := range b.Len {
			rows = append(rows, fmt.Sprint(mapped(b.Columns, func(v *vector.Vector) string { return v.Value(i).String() })))
		}
		return nil
	})
	if err != nil {
		t.Errorf("%v, from\n%s", err, plan.Explain(root, nil))
	}
	slices.Sort(rows)
	return rows
}

// The rules that the executor can do without must not change any answer.
func TestSameAnswers(t *testing.T) {
	for seed := range *randomQueries {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		tables := catalog{"t": g.table(), "u": g.table(), "v": g.table()}
		text := "with w as (select b a, c b, count(*) c from v group by all) " + g.query(scope{depth: 2})
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(text)
			root := optimized(t, tables, text, tuning.Settings{})
			got, want := run(t, root), run(t, optimized(t, tables, text, tuning.Settings{NoOptimizer: true}))
			if !slices.Equal(got, want) {
				t.Errorf("got %v, want %v, from\n%s", got, want, plan.Explain(root, nil))
			}
		})
		if !passed {
			break
		}
	}
}
