package sql

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/colpack/colpack/internal/fault"
)

// Each line of a case's input is parsed by itself.
func TestParse(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				shown, err := parseLine(d.Cmd, line)
				if e, ok := errors.AsType[*fault.Error](err); ok {
					shown = fmt.Sprintf("%s at %d: %v", e.Code, e.Position, e)
				}
				fmt.Fprintln(&out, shown)
			}
			return out.String()
		})
	})
}

func parseLine(command, line string) (string, error) {
	if command == "script" {
		script, err := Parse(line)
		return dump(reflect.ValueOf(script)), err
	}
	e, err := ParseExpr(line, map[string]Dialect{"expr": SQL, "frame-text": FrameText}[command])
	return Format(e), err
}

// dump shows the fields of a tree that are set, without places.
func dump(v reflect.Value) string {
	if e, ok := v.Interface().(Expr); ok {
		if star, ok := e.(*Star); !ok || star.Exclude == nil {
			return Format(e)
		}
	}
	if id, ok := v.Interface().(Ident); ok {
		return id.Name
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "Pos" && name != "Text" && !v.Field(i).IsZero() {
				parts = append(parts, name+":"+dump(v.Field(i)))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func TestScriptKeepsEachStatementsText(t *testing.T) {
	script, err := Parse("\uFEFF-- a; b\r\nselect ';' /* ; /* ; */ */ ;;\r\n from t -- end")
	if err != nil || len(script) != 2 || script[0].Text != "select ';'" || script[1].Text != "from t" {
		t.Fatalf("got %v, %v", script, err)
	}
}

func TestNestingIsBounded(t *testing.T) {
	for _, shape := range []struct{ start, open, core, close string }{
		{"select ", "(", "1", ")"},
		{"select ", "(1+", "1", ")"},
		{"select ", "(", "1", "+1)"},
		{"select ", "abs(", "1", ")"},
		{"select ", "not ", "true", ""},
		{"select ", "", "1", "+1"},
		{"select ", "", "1", "::int"},
		{"select ", "case when true then ", "1", " end"},
		{"select ", "(select ", "1", ")"},
		{"", "(", "select 1", ")"},
		{"from ", "(", "t", ")"},
		{"from ", "", "t", ", t"},
		{"", "", "from t", " except from t"},
	} {
		parse := func(n int) error {
			_, err := Parse(shape.start + strings.Repeat(shape.open, n) + shape.core + strings.Repeat(shape.close, n))
			return err
		}
		if err := parse(MaxDepth); err != nil {
			t.Errorf("%v at the limit: %v", shape, err)
		}
		if err := parse(3 * MaxDepth); !errors.Is(err, fault.OverLimit) {
			t.Errorf("%v past the limit: %v", shape, err)
		}
	}
}

func TestLongChainsAreFlat(t *testing.T) {
	const n = 100_000
	or, _ := ParseExpr("x = 0"+strings.Repeat(" or x = 1", n-1), SQL)
	in, _ := ParseExpr("x in (0"+strings.Repeat(", -1", n-1)+")", SQL)
	union, _ := ParseQuery("select 0" + strings.Repeat(" union all select 1 + 1", n-1))
	got := [...]int{len(or.(*Logic).Args), len(in.(*In).List), len(union.Body.(*SetOp).Inputs)}
	if got != [...]int{n, n, n} {
		t.Errorf("got lengths %v", got)
	}
}
