package function_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// columns is the one row that the cases may use.
var columns = [][2]string{
	{"u", "1::utinyint"}, {"s", "1::smallint"}, {"i", "1"}, {"l", "1::bigint"}, {"ub", "1::ubigint"}, {"h", "1::hugeint"},
	{"a", "1::decimal(15,2)"}, {"b", "1::decimal(7,3)"}, {"e", "1::decimal(18,2)"}, {"w", "1::decimal(38,2)"}, {"z", "1::decimal(38,10)"},
	{"f", "1::float"}, {"v", "'héllo'"}, {"d", "date '2024-02-29'"}, {"tm", "time '13:14:15.5'"},
	{"t", "timestamp '2024-02-29 13:14:15.123456'"}, {"tz", "timestamptz '2024-02-29 13:14:15+00'"},
	{"iv", "interval '14 months 3 days 04:05:06.5'"},
}

type row struct {
	relation bind.Relation
	batch    vector.Batch
}

func newRow(t *testing.T) *row {
	values := &plan.Values{}
	r := &row{bind.Relation{Plan: values}, vector.Batch{Len: 1}}
	for _, column := range columns {
		v, err := r.compute(column[1])
		if err != nil {
			t.Fatal(err)
		}
		values.Output = append(values.Output, &expr.Column{Name: column[0], Type: v.Type})
		r.relation.Names, r.batch.Columns = append(r.relation.Names, column[0]), append(r.batch.Columns, vector.Of(v.Type, v))
	}
	return r
}

func (r *row) compute(text string) (v types.Value, _ error) {
	parsed, err := sql.ParseExpr(text, sql.SQL)
	if err != nil {
		return v, err
	}
	e, _, err := bind.Scalar(parsed, r.relation, bind.Env{})
	if err != nil {
		return v, err
	}
	out, err := eval.Compile([]*expr.Expr{e}, r.relation.Plan.Columns()).Eval(&r.batch)
	if err != nil {
		return v, err
	}
	return out[0].Value(0), nil
}

// TestValues checks lines of the form "expression => TYPE value" or
// "expression => error". The answers are those that DuckDB 2.0 gives.
func TestValues(t *testing.T) {
	r := newRow(t)
	paths, _ := filepath.Glob("testdata/*")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		cases, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(cases)) {
			text, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " => ")
			v, err := r.compute(text)
			got := "error"
			if err == nil {
				got = v.Type.String() + " <" + v.String() + ">"
			}
			if got != want || errors.Is(err, fault.Syntax) || errors.Is(err, fault.UnknownFunction) {
				t.Errorf("%s: %s = %s (%v), want %s", path, text, got, err, want)
			}
		}
	}
}

func TestErrorsNameTheValue(t *testing.T) {
	r := newRow(t)
	for _, c := range []struct {
		text    string
		code    fault.Code
		message string
	}{
		{"v::int + 1", fault.BadValue, `cannot cast "héllo" to INTEGER: it is not a value of that type`},
		{"(i + 2147483647) * 2", fault.Overflow, "cannot compute 1 + 2147483647 as INTEGER: the result is out of range"},
		{"i > 0 and i // (i - 1) > 0", fault.BadValue, "cannot compute 1 // 0 as INTEGER: division by zero"},
		{"case when i = 2 then v::int else make_date(2023, 2, 28 + i) - d end", fault.BadValue, "cannot compute make_date(2023, 2, 29): there is no such date"},
		{"repeat(v, 100000000)", fault.OverLimit, `cannot compute repeat("héllo", 100000000): the result is longer than 64 MiB`},
		{"(v || chr(27))::int", fault.BadValue, `cannot cast "héllo\x1b" to INTEGER: it is not a value of that type`},
		{"upper(i)", fault.TypeMismatch, "upper does not take (INTEGER); it is called as upper(text)"},
	} {
		if _, err := r.compute(c.text); !errors.Is(err, c.code) || err.Error() != c.message {
			t.Errorf("%s: got %v, want %s: %s", c.text, err, c.code, c.message)
		}
	}
}
