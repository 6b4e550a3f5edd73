package optimize

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

// described is a table that has statistics but no rows.
type described struct {
	scan.Table
	rows   int64
	schema types.Schema
	stats  []scan.Stats
}

func (t *described) Schema() types.Schema        { return t.schema }
func (t *described) Rows() (int64, bool)         { return t.rows, true }
func (t *described) Stats(column int) scan.Stats { return t.stats[column] }

// describe reads a column a line: name, type, distinct values, NULLs, and perhaps the least and greatest value.
func describe(t testing.TB, rows int64, columns string) *described {
	table := &described{rows: rows}
	for line := range strings.Lines(strings.TrimSpace(columns)) {
		words := strings.Fields(line)
		kind, err := bind.ParseType(words[1])
		if err != nil {
			t.Fatal(err)
		}
		var s scan.Stats
		s.Distinct, _ = strconv.ParseFloat(words[2], 64)
		s.Nulls, _ = strconv.ParseInt(words[3], 10, 64)
		s.Bounds.NotNull = s.Nulls == 0
		if len(words) > 4 {
			s.Min, _ = types.Parse(kind, words[4])
			s.Max, _ = types.Parse(kind, words[5])
			s.Bounds.Ranged, s.Bounds.Min, s.Bounds.Max = true, s.Min.Int.Int64(), s.Max.Int.Int64()
			s.Exact, s.Unique = true, s.Distinct == float64(rows)
		}
		table.schema, table.stats = append(table.schema, types.Field{Name: words[0], Type: kind}), append(table.stats, s)
	}
	return table
}

type catalog map[string]scan.Table

func (c catalog) Names() []string                        { return slices.Sorted(maps.Keys(c)) }
func (c catalog) Table(name string) (bind.Source, error) { return bind.Source{Table: c[name]}, nil }
func (c catalog) Files(bind.Files) (scan.Table, error)   { return nil, nil }

func shop(t testing.TB) catalog {
	return catalog{
		"sales": describe(t, 10_000_000, `
			buyer int 100000 500 1 100000
			item int 20000 0 1 20000
			day date 1461 0 2020-01-01 2023-12-31
			units int 50 0 1 50
			price decimal(9,2) 9000 100 1.00 900.00
			code text 5000000 0`),
		"buyers": describe(t, 100_000, `
			id int 100000 0 1 100000
			name text 100000 0
			town int 500 10 1 500`),
		"items": describe(t, 20_000, `
			sku int 20000 0 1 20000
			brand text 200 0
			size int 50 0 1 50`),
		"towns": describe(t, 500, `
			zip int 500 0 1 500
			region text 5 0`),
	}
}

// optimized plans a query, and checks that the executor could run the result.
func optimized(t testing.TB, tables catalog, text string, s tuning.Settings) plan.Node {
	t.Helper()
	q, err := sql.ParseQuery(text)
	if err != nil {
		t.Fatal(err)
	}
	bound, err := bind.Query(q, bind.Env{Catalog: tables})
	if err != nil {
		t.Fatal(err)
	}
	root, err := Plan(bound.Plan, s)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(root.Columns(), bound.Plan.Columns()) {
		t.Errorf("the columns changed from %v to %v", bound.Plan.Columns(), root.Columns())
	}
	check := func(n plan.Node) {
		if problem := problemOf(n); problem != "" {
			t.Fatalf("a %T %s in\n%s", n, problem, plan.Explain(root, nil))
		}
	}
	plan.Walk(root, check)
	for _, common := range plan.Commons(root) {
		plan.Walk(common.Plan, check)
	}
	return root
}

func problemOf(node plan.Node) string {
	var given []*expr.Column
	for _, input := range node.Inputs() {
		given = append(given, input.Columns()...)
	}
	used := expr.Columns(plan.Expressions(node)...)
	switch n := node.(type) {
	case *plan.Apply:
		return "is left"
	case *plan.Scan:
		given, used = slices.Collect(maps.Keys(n.Source)), append(used, n.Output...)
	case *plan.Shared:
		given, used = n.Common.Plan.Columns(), n.Source
	case *plan.Join:
		used, _ = partition(append(used, n.Output...), func(c *expr.Column) bool { return c != n.Mark })
	case *plan.Aggregate:
		if n.Sets != nil || slices.ContainsFunc(n.Calls, isDistinct) {
			return "is not lowered"
		}
	case *plan.Union:
		for _, branch := range n.Branches {
			if !slices.EqualFunc(expr.Types(branch.Columns()), expr.Types(n.Output), types.Type.Equal) {
				return "has a branch of other types"
			}
		}
	}
	if _, missing := partition(used, setOf(given).has); missing != nil {
		return fmt.Sprint("lacks ", missing)
	}
	if len(setOf(given)) < len(given) || len(setOf(node.Columns())) < len(node.Columns()) {
		return "has a column twice"
	}
	return ""
}

// "plan" shows the optimized plan of a query, and "lower" the plan without the optimizer.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			lower := d.Cmd == "lower"
			optimized(t, shop(t), d.Input, tuning.Settings{NoOptimizer: !lower})
			return plan.Explain(optimized(t, shop(t), d.Input, tuning.Settings{NoOptimizer: lower}), nil)
		})
	})
}

func repeated(n int, separator, format string) string {
	return strings.Join(mapped(indexes(n), func(i int) string { return fmt.Sprintf(format, i, i+1) }), separator)
}

// No rewrite may make a plan grow faster than its query.
func TestLargeQueries(t *testing.T) {
	for name, text := range map[string]string{
		"IN":       "from sales where units::bigint in (" + repeated(100_000, ",", "%[1]d") + ")",
		"OR":       "from sales where " + repeated(5_000, " or ", "(item = %[1]d and units = %[2]d)"),
		"UNION":    repeated(1_000, " union all ", "select zip + %[1]d from towns"),
		"joins":    "select count(*) from towns t0 " + repeated(100, " ", "join towns t%[2]d on t%[1]d.zip = t%[2]d.zip"),
		"products": "select count(*) from " + repeated(30, ",", "towns t%[1]d"),
		"CTEs":     "with c0 as (from towns), " + repeated(60, ",", "c%[2]d as (from c%[1]d union all from c%[1]d)") + " from c60 where zip > 5",
		"doubling": "with c0 as (select zip::double x from towns), " + repeated(60, ",", "c%[2]d as (select x + x as x from c%[1]d)") + " from c60 where x > 5",
		"nesting":  "select " + strings.Repeat("(zip + ", 900) + "zip" + strings.Repeat(")", 900) + " from sales, towns where item = zip",
		"CUBE":     "select count(*) from sales group by cube(" + repeated(8, ",", "item + %[1]d") + ")",
	} {
		t.Run(name, func(t *testing.T) {
			if size := len(plan.Explain(optimized(t, shop(t), text, tuning.Settings{}), nil)); size > 1<<20 {
				t.Errorf("the plan takes %d bytes to print", size)
			}
		})
	}
}
