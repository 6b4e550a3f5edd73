package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

// schemaOnly is a table that can be bound but not read.
type schemaOnly struct {
	scan.Table
	schema types.Schema
}

func (t schemaOnly) Schema() types.Schema { return t.schema }

// testCatalog holds the columns of each table, or the query of each view.
type testCatalog map[string]string

func (c testCatalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

func (c testCatalog) Table(name string) (Source, error) {
	if strings.HasPrefix(c[name], "from") {
		view, err := sql.ParseQuery(c[name])
		return Source{View: view}, err
	}
	row, err := ParseType("struct(" + c[name] + ")")
	return Source{Table: schemaOnly{schema: row.Fields()}}, err
}

// Files gives a table whose one column is named after the request.
func (c testCatalog) Files(f Files) (scan.Table, error) {
	name := fmt.Sprint(f.Paths, f.Format, slices.Sorted(maps.Keys(f.Options)))
	return schemaOnly{schema: types.Schema{{Name: name, Type: types.Int32}}}, nil
}

var testEnv = Env{
	Catalog: testCatalog{
		"t":      "a int, b bigint, s text",
		"u":      "a int, c decimal(15,2), f double, day date",
		"n":      `tags text[], who struct(id int, name text), size enum('low', 'high'), span interval, "Mixed" int`,
		"recent": "from u where day > '2026-01-01'",
		"broken": "from t select missing",
		"circle": "from circle",
	},
	Params: map[string]types.Value{
		"1":   types.IntOf(types.Int64, 7),
		"day": types.TextOf(types.String, "2026-03-01"),
	},
}

func bindText(text string, env Env) (Relation, error) {
	q, err := sql.ParseQuery(text)
	if err != nil {
		return Relation{}, err
	}
	return Query(q, env)
}

// Each line of a case's input is one query. "schema" shows its columns, and "plan" its steps.
func TestQueries(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				r, err := bindText(line, testEnv)
				if e, ok := errors.AsType[*fault.Error](err); ok {
					fmt.Fprintf(&out, "%s at %q: %v\n", e.Code, line[e.Position:min(e.Position+10, len(line))], e)
					continue
				}
				if steps := describe(t, r.Plan, nil); d.Cmd == "plan" {
					fmt.Fprintln(&out, steps)
				} else {
					fmt.Fprintln(&out, types.Struct(r.Schema()...))
				}
			}
			return out.String()
		})
	})
}

func TestFrameText(t *testing.T) {
	env := testEnv
	env.BareParams = true
	for text, want := range map[string]error{
		"a > 1 && s == day": nil,
		"right.c > 1":       nil,
		"a":                 fault.TypeMismatch,
		"!a":                fault.TypeMismatch,
		"sum(a) > 1":        fault.InvalidQuery,
		"right.d > 1":       fault.UnknownColumn,
	} {
		input, _ := bindText(`select *, 1 as "right.c" from t`, testEnv)
		e, _ := sql.ParseExpr(text, sql.FrameText)
		if _, _, err := Predicate(e, input, env); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
	if _, err := bindText("select day from u", env); !errors.Is(err, fault.InvalidQuery) {
		t.Errorf("a name that is a parameter and a column: got %v", err)
	}
}

func joined(n int, separator, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i, i+1)
	}
	return strings.Join(parts, separator)
}

func TestLargeQueries(t *testing.T) {
	env := Env{Catalog: testCatalog{"t": "a int, s text", "wide": joined(types.MaxColumns, ",", "c%[1]d int")}}
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"IN":       {text: "from t where a in (" + joined(100_000, ",", "%[1]d") + ")"},
		"OR":       {text: "from t where " + joined(20_000, " or ", "a = %[1]d")},
		"UNION":    {text: joined(5_000, " union ", "select %[1]d")},
		"columns":  {text: "select " + joined(types.MaxColumns, ",", "C%[1]d") + " from wide group by all order by all"},
		"sums":     {text: "select " + joined(types.MaxColumns, ",", "a + %[1]d, sum(a + %[1]d)") + " from t group by all"},
		"nesting":  {text: "select " + strings.Repeat("(a + ", sql.MaxDepth) + "a" + strings.Repeat(")", sql.MaxDepth) + " from t"},
		"queries":  {text: strings.Repeat("from (", sql.MaxDepth) + "from t" + strings.Repeat(")", sql.MaxDepth)},
		"CTEs":     {text: "with c0 as (from t), " + joined(60, ",", "c%[2]d as (from c%[1]d union all from c%[1]d)") + " from c60"},
		"doubling": {"select a as x0, " + joined(60, ",", "x%[1]d + x%[1]d as x%[2]d") + " from t", fault.OverLimit},
		"CUBE":     {"select 1 from wide group by cube(" + joined(40, ",", "c%[1]d") + ")", fault.OverLimit},
	} {
		if _, err := bindText(c.text, env); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
