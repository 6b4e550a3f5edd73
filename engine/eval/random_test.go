package eval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// schema is the table that the tests' expressions read.
var schema = types.Schema{
	{Name: "i", Type: types.Int32}, {Name: "j", Type: types.Int32}, {Name: "l", Type: types.Int64}, {Name: "h", Type: types.HugeInt},
	{Name: "p", Type: types.Decimal(15, 2)}, {Name: "q", Type: types.Decimal(15, 2)}, {Name: "x", Type: types.Float64},
	{Name: "s", Type: types.String}, {Name: "t", Type: types.String}, {Name: "d", Type: types.Date}, {Name: "b", Type: types.Bool},
	{Name: "tags", Type: types.List(types.String)},
}

func bound(t testing.TB, text string) (*expr.Expr, []*expr.Column) {
	t.Helper()
	values, names := &plan.Values{}, []string{}
	for _, f := range schema {
		values.Output, names = append(values.Output, &expr.Column{Name: f.Name, Type: f.Type}), append(names, f.Name)
	}
	parsed, err := sql.ParseExpr(text, sql.SQL)
	if err != nil {
		t.Fatal(text, err)
	}
	e, _, err := bind.Scalar(parsed, bind.Relation{Plan: values, Names: names}, bind.Env{})
	if err != nil {
		t.Fatal(text, err)
	}
	return e, values.Output
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// source makes one column's batches, from a few values and in one form.
type source struct {
	values *vector.Vector
	dict   *vector.Dictionary
	form   vector.Form
}

func newSource(r *rand.Rand, t types.Type) *source {
	values := make([]types.Value, pick(r, 3, 40, 300))
	centre, spread, nulls := pick[int64](r, 0, 0, 0, 100, -70_000, 1<<31-3, -1<<62), pick[int64](r, 3, 100, 30_000, 1<<33), r.IntN(2) == 0
	for i := range values {
		if values[i] = randomValue(r, t, centre+r.Int64N(2*spread)-spread); nulls && r.IntN(5) == 0 {
			values[i] = types.NullOf(t)
		}
	}
	s := &source{values: vector.Of(t, values...), form: pick(r, vector.Flat, vector.Flat, vector.Coded, vector.Coded, vector.Constant)}
	if v := s.values; t.Class() == types.Exact && v.Width == 8 && r.IntN(4) > 0 {
		width, base := function.Layout(v.Min, v.Max)
		s.values = vector.New(t)
		function.Narrow(s.values, v, width, base)
	}
	s.dict = &vector.Dictionary{Values: s.values}
	return s
}

func randomValue(r *rand.Rand, t types.Type, n int64) types.Value {
	switch t.Class() {
	case types.Float:
		return types.FloatOf(t, pick(r, float64(n), float64(n)/4, math.Copysign(0, -1), 1, math.NaN(), math.Inf(1)))
	case types.Text:
		var b strings.Builder
		for range pick(r, 0, 1, 1, 3, 30) {
			b.WriteString(pick(r, "a", "b", "ab", "é", "1", "%", "abba "))
		}
		return types.TextOf(t, b.String())
	case types.Repeated:
		items := make([]types.Value, r.IntN(3))
		for i := range items {
			items[i] = randomValue(r, t.Element(), n)
		}
		return types.NestedOf(t, items)
	}
	lo, hi := t.Limits()
	switch wide := types.Wide(n); {
	case t == types.HugeInt:
		return types.WideOf(t, wide.Mul(types.Wide(n%3*n)))
	case t == types.Bool:
		return types.IntOf(t, n&1)
	case wide.Less(lo):
		return types.WideOf(t, lo)
	case hi.Less(wide):
		return types.WideOf(t, hi)
	}
	return types.IntOf(t, n)
}

func (s *source) next(r *rand.Rand, n int) *vector.Vector {
	v := vector.New(s.values.Type)
	if s.form == vector.Constant {
		v.SetConstant(s.values.Value(r.IntN(s.values.Len)), n)
		return v
	}
	rows := make([]uint32, n)
	for i := range rows {
		rows[i] = r.Uint32N(uint32(s.values.Len))
	}
	if s.form == vector.Flat || v.Type.IsNested() {
		v.Take(s.values, rows)
		return v
	}
	for i, codes := 0, vector.Make[uint16](v, n); i < n; i++ {
		codes[i] = uint16(rows[i])
	}
	v.Encode(s.dict)
	return v
}

type table []*source

func newTable(r *rand.Rand) (t table) {
	for _, f := range schema {
		t = append(t, newSource(r, f.Type))
	}
	return t
}

func (t table) next(r *rand.Rand, n int) *vector.Batch {
	b := &vector.Batch{Len: n}
	for _, s := range t {
		b.Columns = append(b.Columns, s.next(r, n))
	}
	return b
}

// grammar has templates for each sort of expression. A capital letter between
// angle brackets is an expression of that sort.
var grammar = map[byte][]string{
	'N': {"i", "j", "l", "h", "p", "q", "0", "1", "(-3)", "1.5", "null::int", "year(d)", "length(s)",
		"(<N> + <N>)", "(<N> - <N>)", "(<N> * i)", "(3 * <N>)", "(<N> % <N>)::bigint", "(i // j)", "(- <N>)", "abs(<N>)", "round(<N>, -1)", "<N>::smallint",
		"try_cast(<S> as int)", "<S>::int", "length(<S>)", "coalesce(<N>, <N>)", "nullif(<N>, <N>)", "greatest(<N>, <N>)", "len(<L>)", "(<D> - d)", "month(<D>)",
		"case when <B> then <N> else <N> end", "case when <B> then <N> when <B> then 0 end"},
	'F': {"x", "1e0", "(<N> / <N>)", "(<F> * <F>)", "(1 - <F>)", "case when <B> then <F> else <F> end"},
	'S': {"s", "t", "'ab'", "null::varchar", "upper(<S>)", "(<S> || <S>)", "concat(<S>, '1')", "substring(<S>, 2, 3)", "left(<S>, j)", "<N>::varchar", "dayname(<D>)",
		"coalesce(<S>, <S>)", "case when <B> then 'x' when <B> then '1' end", "case when <B> then <S> else <S> end", "(<L>)[1]", "{'f': <S>}.f"},
	'D': {"d", "date '1970-03-01'", "(<D> + j)", "date_trunc('month', <D>)::date", "(<D> + interval 1 month)::date", "(<D>::timestamp - interval 30 hour)::date"},
	'L': {"tags", "[<S>, <S>]", "string_split(<S>, 'b')", "(<L>)[2:3]", "case when <B> then <L> else <L> end", "(<L>)::int[]::varchar[]"},
	'B': {"b", "true", "null::boolean", "(i < j)", "(s = 'a')", "(p >= 0.05)",
		"(<N> < <N>)", "(<N> = <N>)", "(<N> <> 1)", "(2 > <N>)", "(<F> > 1)", "(<F> <> 0)", "(<F> <= <F>)", "(l < <F>)", "(<F> = h)", "(<S> >= <S>)", "(<S> <> 'a')",
		"(<N> is not distinct from <N>)", "(<S> is null)", "(<B> is null)", "(<N> in (1, 2, 100))", "(<N> in (0, null, 2147483647))", "(<S> not in ('a', 'ab', ''))",
		"(<S> like '%abba%')", "(<S> like '%b_a%1%')", "(<S> ilike 'A%')", "regexp_matches(<S>, 'ab+a ')", "list_contains(<L>, <S>)", "(<L> = tags)",
		"(not <B>)", "(<B> and <B>)", "(<B> or <B>)", "(<B> and <B> and <B>)", "(<B> or <B> or <B>)", "(<B> = <B>)", "(<N> between -1 and <N>)"},
}

func randomText(r *rand.Rand, sort byte, depth int) string {
	hasSlot := func(text string) int {
		for i := 0; i+2 < len(text); i++ {
			if text[i] == '<' && grammar[text[i+1]] != nil && text[i+2] == '>' {
				return i
			}
		}
		return -1
	}
	text := pick(r, grammar[sort]...)
	for depth == 0 && hasSlot(text) >= 0 {
		text = pick(r, grammar[sort]...)
	}
	for i := hasSlot(text); i >= 0; i = hasSlot(text) {
		text = fmt.Sprint(text[:i], randomText(r, text[i+1], depth-1), text[i+3:])
	}
	return text
}
