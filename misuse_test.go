package colpack_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	. "github.com/colpack/colpack"
)

// TestNoMethodPanicsOnZeroValues calls every method of every type with zero arguments, on handles
// that are nil, zero, closed or sound, and runs whatever comes back.
func TestNoMethodPanicsOnZeroValues(t *testing.T) {
	t.Chdir(t.TempDir())
	db, closed := openDB(t, Options{}), openDB(t, Options{})
	o, _ := sales(db)
	stale := closed.SQL("select 1")
	table, staleTable := must(o.Collect(t.Context())), must(stale.Collect(t.Context()))
	closed.Close()
	for _, handle := range []any{
		(*DB)(nil), &DB{}, (*Frame)(nil), &Frame{}, (*Table)(nil), &Table{}, (*Dataset)(nil), &Dataset{}, (*Snapshot)(nil), &Snapshot{},
		(*Writer)(nil), &Writer{}, Expr{}, Row{}, Statement{}, Grouping{}, Window{}, Tuple{}, Decimal{}, Interval{},
		closed, stale, staleTable, db, o, table, Col("id"),
	} {
		for method, call := range reflect.ValueOf(handle).Methods() {
			onlyInTests := slices.Contains([]string{"ClaimWholeBudget", "HeldBytes", "Tune"}, method.Name)
			if onlyInTests || method.Name == "Close" && (handle == db || handle == table) {
				continue
			}
			for _, ctx := range []context.Context{nil, t.Context()} {
				for _, result := range call.Call(zeroArguments(ctx, call.Type())) {
					if err := outcomeOf(t, result); errors.Is(err, ErrInternal) {
						t.Errorf("%T.%s gave %v", handle, method.Name, err)
					}
				}
			}
		}
	}
}

func zeroArguments(ctx context.Context, function reflect.Type) (args []reflect.Value) {
	for i, t := range slices.Collect(function.Ins()) {
		switch {
		case function.IsVariadic() && i == function.NumIn()-1:
			args = append(args, reflect.Zero(t.Elem()))
		case t == reflect.TypeFor[context.Context]() && ctx != nil:
			args = append(args, reflect.ValueOf(ctx))
		default:
			args = append(args, reflect.Zero(t))
		}
	}
	return args
}

func outcomeOf(t *testing.T, result reflect.Value) (err error) {
	switch result := result.Interface().(type) {
	case error:
		return result
	case *Frame:
		return failureOf(t.Context(), result)
	}
	if result.Kind() == reflect.Func {
		for _, failure := range result.Seq2() {
			err, _ = failure.Interface().(error)
		}
	}
	return err
}

func failureOfStructs[T any](ctx context.Context, f *Frame) (err error) {
	for _, err = range Structs[T](ctx, f) {
	}
	return err
}

func TestMisuseNamesItsCause(t *testing.T) {
	db, ctx := openDB(t, Options{}), t.Context()
	o, _ := sales(db)
	foreign := openDB(t, Options{}).SQL("select 1 as id")
	doubled, deep := o, Col("id")
	for range 40 {
		doubled = doubled.Concat(doubled)
	}
	for range 2000 {
		deep = deep.Add(1)
	}
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"another DB":                  db.Register("t", foreign),
		"step 1: the frame belongs":   o.Join(foreign, "id").Err(),
		"at most 10000 steps":         doubled.Err(),
		"1000 levels":                 o.Derive("x", deep).Err(),
		"take a slice, not int":       o.Where(Tuple{"id", "in", 1}).Err(),
		"Totals needs an aggregate":   o.Totals().Err(),
		`"n" must be in GROUP BY`:     failureOf(ctx, o.GroupBy("city").Agg("n")),
		"the reader is nil":           second(db.FromArrow(ctx, (*struct{ array.RecordReader })(nil))),
		"the writer is nil":           second(o.WriteTo(ctx, (*os.File)(nil))),
		"row 1 is nil":                second(db.FromStructs(ctx, []*struct{ A int }{{1}, nil})),
		`did you mean "id"`:           failureOfStructs[struct{ Idd int }](ctx, o),
		"the field ID: bool cannot":   failureOfStructs[struct{ ID bool }](ctx, o.Limit(0)),
		"N: int cannot hold NULL":     failureOfStructs[struct{ N int }](ctx, o),
		"int is not a struct":         failureOfStructs[int](ctx, o),
		"struct {} has no exported f": failureOfStructs[struct{}](ctx, o),
	} {
		if _, ours := errors.AsType[*QueryError](err); !ours || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, which should say %q", err, want)
		}
	}
}

func TestWhatGoProgramsOftenWrite(t *testing.T) {
	db := openDB(t, Options{})
	type row struct{ ID, Five int }
	f := must(db.FromStructs(t.Context(), []*struct{ ID int }{{1}, {2}})).Frame().Derive("five", 5)
	var kept []*row
	for r, err := range Structs[*row](t.Context(), f.Concat(f)) {
		kept = append(kept, must(r, err))
	}
	if !reflect.DeepEqual(kept, []*row{{1, 5}, {2, 5}, {1, 5}, {2, 5}}) {
		t.Errorf("got %v", kept)
	}

	anyOf, long := Col("id").Eq(2), f
	for i := range 1100 {
		anyOf = anyOf.Or(Col("id").Eq(-i))
	}
	for range 60 {
		long = long.Derive("five", "five + 1").Where("five > id")
	}
	if got := rowsOf(t, long.Where(anyOf)); got != "2 | 65" {
		t.Errorf("got %q", got)
	}

	columns := must(f.Select(Col("id").Mod(2), Col("id").Mod(3), Lit("it's")).Columns(t.Context()))
	if got := columns[0].Name + columns[1].Name + columns[2].Name; got != "(id % 2)(id % 3)'it''s'" {
		t.Errorf("the names are %s", got)
	}

	var shapes [][2]int64
	for batch, err := range f.Limit(0).Arrow(t.Context()) {
		shapes = append(shapes, [2]int64{must(batch, err).NumRows(), batch.NumCols()})
	}
	if !slices.Equal(shapes, [][2]int64{{0, 2}}) {
		t.Errorf("no rows gave batches of %v", shapes)
	}
}

func TestKeptValuesOutliveACloseInsideTheLoop(t *testing.T) {
	db, path := openDB(t, Options{}), t.TempDir()+"/t.colpack"
	must(db.SQL("select 'row number ' || i as s, [i] as l from range(70000) t(i)").Write(t.Context(), path))
	f := db.File(path)
	var first struct {
		S string
		L []int
	}
	for r, err := range Structs[struct {
		S string
		L []int
	}](t.Context(), f.Offset(7)) {
		first = must(r, err)
		break
	}
	var kept []Row
	var last error
	for row, err := range f.Rows(t.Context()) {
		kept, last = append(kept, row), errors.Join(err, db.Close())
	}
	if !errors.Is(last, ErrUnknownDataset) || kept[5].String() != "row number 5 | [5]" || first.S != "row number 7" || first.L[0] != 7 {
		t.Errorf("got %v, with %v and %v", last, kept[5], first)
	}
}

func TestSpellingsOfAnExpressionAreEqual(t *testing.T) {
	a := Col("a")
	for text, built := range map[string]Expr{
		"a in (1, 2)": a.In([]int{1, 2}), "a not in (1)": Tuple{"a", "not in", []int{1}}.Expr(), "a is not null": a.IsNotNull(),
		"!(a between 1 and 2)": a.Between(1, 2).Not(), "coalesce(a, 'x')": a.Coalesce("x"), "a::int": a.Cast("INTEGER"),
		"a > 1e3": a.Gt(1000.0), "a <> 1 || (a < 2 || a >= 3)": a.Ne(1).Or(a.Lt(2)).Or(a.Ge(3)), "UPPER(a)": Call("upper", a),
		"(a - 1) / 2 <= a * 3": a.Sub(1).Div(2).Le(a.Mul(3)),
	} {
		if !Text(text).Equal(built) || Text(text).Equal(built.Add(0)) {
			t.Errorf("%s is not equal to its builder alone", text)
		}
	}
}
