package eval_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

var seeds = flag.Uint64("seeds", 250, "how many random expressions to try")

func modelOf(columns []*expr.Column, b *vector.Batch, row int) model {
	m := model{}
	for i, c := range columns {
		m[c] = b.Columns[i].Value(row)
	}
	return m
}

// Random expressions over columns of every form and width give what the model
// gives, and fail for just the rows for which it fails.
func TestAgreesWithModel(t *testing.T) {
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		text := randomText(r, "BBBNNFSDL"[r.IntN(9)], 1+r.IntN(3))
		e, columns := bound(t, text)
		program, filter, source := eval.Compile([]*expr.Expr{e}, columns), (*eval.Filter)(nil), newTable(r)
		if e.Type == types.Bool {
			filter = eval.CompileFilter(e, columns)
		}
		for _, n := range []int{1, 130, 64, 200} {
			if r.IntN(4) == 0 {
				source = newTable(r)
			}
			b := source.next(r, n)
			if problem := checkProgram(program, e, columns, b); problem != "" {
				t.Fatalf("seed %d: %s: %s", seed, text, problem)
			}
			if filter == nil {
				continue
			}
			if problem := checkFilter(filter, e, columns, b); problem != "" {
				t.Fatalf("seed %d: WHERE %s: %s", seed, text, problem)
			}
		}
	}
}

func checkProgram(p *eval.Program, e *expr.Expr, columns []*expr.Column, b *vector.Batch) string {
	var want []types.Value
	sound := vector.Mask(nil).None(b.Len)
	for row := range b.Len {
		if v, err := modelOf(columns, b, row).value(e); err == nil {
			want = append(want, v)
			sound.Set(row)
		}
	}
	if _, err := p.Eval(b); len(want) < b.Len && (err == nil || !strings.HasPrefix(err.Error(), "cannot ")) {
		return fmt.Sprintf("got the error %v, want that of a row", err)
	}
	b = new(vector.Batch).Filter(b, sound)
	out, err := p.Eval(b)
	if err != nil || out[0].Len != len(want) || !out[0].Type.Equal(e.Type) {
		return fmt.Sprintf("got the error %v, or the wrong shape", err)
	}
	v := out[0]
	for row := range want {
		if got := v.Value(row); types.Compare(got, want[row]) != 0 {
			return fmt.Sprintf("row %d is %s, want %s", row, got, want[row])
		}
	}
	if len(want) > 0 && v.Form == vector.Flat && e.Type.Class() == types.Exact && v.Width <= 8 {
		if lo, hi := v.MinMax(nil); lo < v.Min || hi > v.Max {
			return fmt.Sprintf("lanes from %d to %d are outside the bounds %d to %d", lo, hi, v.Min, v.Max)
		}
	}
	return ""
}

func checkFilter(f *eval.Filter, e *expr.Expr, columns []*expr.Column, b *vector.Batch) string {
	want, sound := vector.Mask(nil).None(b.Len), vector.Mask(nil).None(b.Len)
	for row := range b.Len {
		if ok, err := modelOf(columns, b, row).holds(e); err == nil {
			if sound.Set(row); ok {
				want.Set(row)
			}
		}
	}
	if err := f.Select(b, vector.Mask(nil).All(b.Len)); (err != nil) != (sound.Count() < b.Len) {
		return fmt.Sprintf("got the error %v with %d of %d rows sound", err, sound.Count(), b.Len)
	}
	if err := f.Select(b, sound); err != nil || !slices.Equal(sound, want) {
		return fmt.Sprintf("got %x and the error %v, want %x", sound, err, want)
	}
	return ""
}

// The values of a call lie within the bounds that it promises.
func TestBoundsHold(t *testing.T) {
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 2))
		e, columns := bound(t, randomText(r, "NNNSD"[r.IntN(5)], 2))
		b := newTable(r).next(r, 20)
		e.Walk(func(e *expr.Expr) bool {
			call := e.Call
			if e.Op == expr.OpCast {
				call = function.Cast(e.Args[0].Type, e.Type)
			}
			if call == nil {
				return true
			}
			out, err := eval.Compile(e.Args, columns).Eval(b)
			if err != nil {
				return true
			}
			var bounds []types.Bounds
			for _, v := range out {
				bounds = append(bounds, boundsOf(v))
			}
			out, err = eval.Compile([]*expr.Expr{e}, columns).Eval(b)
			if err != nil && !call.Fallible {
				t.Errorf("seed %d: %s is not fallible, but: %v", seed, e, err)
			}
			if err != nil || call.Bounds == nil {
				return true
			}
			promised := call.Bounds(bounds)
			for row := range b.Len {
				v := out[0].Value(row)
				if !v.Valid && promised.NotNull || promised.MaxBytes > 0 && len(v.Text) > promised.MaxBytes ||
					v.Valid && promised.Ranged && (v.Int.Less(types.Wide(promised.Min)) || types.Wide(promised.Max).Less(v.Int)) {
					t.Fatalf("seed %d: %s is %s, outside %+v", seed, e, v, promised)
				}
			}
			return true
		})
	}
}

func boundsOf(v *vector.Vector) types.Bounds {
	b := types.BoundsOf(v.Value(0))
	for row := range v.Len {
		b = b.Union(types.BoundsOf(v.Value(row)))
	}
	return b
}

// plainBatch has the narrow lanes and dictionaries that a scan gives.
func plainBatch(n int) *vector.Batch {
	r, b := rand.New(rand.NewPCG(1, 3)), &vector.Batch{Len: n}
	ranges := map[string][2]int64{"p": {90_000, 10_000_000}, "q": {0, 10}, "d": {8000, 10_500}, "b": {0, 1}}
	for _, f := range schema {
		values, limits := make([]types.Value, 1000), cmp.Or(ranges[f.Name], [2]int64{1, 5000})
		for i := range values {
			values[i] = randomValue(r, f.Type, limits[0]+r.Int64N(limits[1]-limits[0]+1))
		}
		s := &source{values: vector.Of(f.Type, values...)}
		if v := s.values; f.Type.Class() == types.Exact {
			width, base := function.Layout(v.Min, v.Max)
			s.values = vector.New(f.Type)
			function.Narrow(s.values, v, width, base)
		}
		if f.Name == "t" {
			s.form, s.dict = vector.Coded, &vector.Dictionary{Values: s.values}
		}
		b.Columns = append(b.Columns, s.next(r, n))
	}
	return b
}

var everyday = []string{
	"p * (1 - q) * (1 + q)", "p / q", "x * 2 + 1", "i % 7", "l // j", "round(p / 3, 2)", "abs(i - j)", "greatest(i, j)", "year(d)", "date_trunc('month', d)", "strftime(d, '%Y-%m')",
	"i < j and q between 0.05 and 0.07 or d >= date '1995-01-01'", "case when t = 'a' then p * (1 - q) else 0 end", "case when i > j then 'x' else 'y' end",
	"coalesce(i, 0)", "s like '%abba%1%'", "s like 'ab%'", "s ilike '%ABBA%'", "t like '%é%'", "s = 'ab'", "substring(s, 1, 2) in ('ab', 'a1')", "length(s)", "upper(s)", "upper(t)", "s || t",
	"p::varchar", "tags[1]", "regexp_matches(s, 'ab+a 1')", "regexp_replace(s, 'b(a)', '\\1')",
}

func TestWarmBatchesDoNotAllocate(t *testing.T) {
	b := plainBatch(2048)
	for _, text := range everyday {
		e, columns := bound(t, text)
		p := eval.Compile([]*expr.Expr{e}, columns)
		run := func() {
			if _, err := p.Eval(b); err != nil {
				t.Fatal(err)
			}
		}
		for range 20 {
			run()
		}
		if n := testing.AllocsPerRun(5, run); n > 0 {
			t.Errorf("%s: %v allocations a batch", text, n)
		}
	}
}

func TestResultsStayNarrowOrCoded(t *testing.T) {
	b := plainBatch(vector.MaxRows)
	for _, c := range []struct {
		text  string
		form  vector.Form
		width int
	}{
		{"1 - q", vector.Flat, 1}, {"p * (1 - q)", vector.Flat, 4}, {"p * (1 - q) * (1 + q)", vector.Flat, 8},
		{"year(d)", vector.Flat, 1}, {"upper(t) || 'x'", vector.Coded, 2}, {"dayname(d)", vector.Coded, 2},
		{"case when b then 'x' else 'y' end", vector.Coded, 1},
	} {
		e, columns := bound(t, c.text)
		out, err := eval.Compile([]*expr.Expr{e}, columns).Eval(b)
		if err != nil || out[0].Form != c.form || out[0].Width != c.width {
			t.Errorf("%s: got form %d, width %d, error %v", c.text, out[0].Form, out[0].Width, err)
		}
	}
}

func TestUnlessFailedKeepsFailedRows(t *testing.T) {
	e, columns := bound(t, "s::int > 1")
	b := plainBatch(3)
	b.Columns[7] = vector.Of(types.String, types.TextOf(types.String, "1"), types.TextOf(types.String, "x"), types.TextOf(types.String, "2"))
	mask := vector.Mask{0b111}
	if err := eval.CompileFilter(expr.Test(expr.OpUnlessFailed, e), columns).Select(b, mask); err != nil || mask[0] != 0b110 {
		t.Errorf("got %b, %v", mask[0], err)
	}
}

func BenchmarkEval(b *testing.B) {
	batch := plainBatch(vector.MaxRows)
	for _, text := range everyday {
		b.Run(text, func(b *testing.B) {
			e, columns := bound(b, text)
			p := eval.Compile([]*expr.Expr{e}, columns)
			for b.Loop() {
				if _, err := p.Eval(batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len), "ns/row")
		})
	}
}
