package colpack

import (
	"reflect"
	"strings"

	"github.com/colpack/colpack/engine/frame"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
)

// Expr is an immutable expression. It starts from [Col], [Lit], [Text] or [Call]. An operand of its
// methods is another Expr, or else a Go value as for [Lit].
type Expr struct{ inner frame.Expr }

// Col is the column with a name, in any letter case where that is not ambiguous.
func Col(name string) Expr { return Expr{frame.Column(name)} }

// Lit is a constant. It takes the values that [DB.SQL] does.
func Lit(value any) Expr {
	if e, ok := value.(Expr); ok {
		return e
	}
	v, err := valueOf(value, 0)
	if err != nil {
		return failed("a constant: %w", err)
	}
	return Expr{frame.Expr{Node: &sql.Constant{Value: v}}}
}

// Text reads an expression as SQL does, but with ==, &&, || and ! as comparison and logic. A
// parameter is written by its bare name, and becomes a constant: it is never spliced into the text.
func Text(text string, params ...Params) Expr {
	args := make([]any, len(params))
	for i, p := range params {
		args[i] = p
	}
	values, _, err := paramsOf(args)
	if err != nil {
		return Expr{frame.Expr{Err: err}}
	}
	return Expr{frame.Parse(text, values)}
}

// Call applies any SQL function or aggregate, or a function from [DB.RegisterFunc].
func Call(name string, args ...any) Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.Call{Name: strings.ToLower(name), Args: x} }, args...)
}

func failed(format string, args ...any) Expr {
	return Expr{frame.Expr{Err: fault.New(fault.InvalidArgument, format, args...)}}
}

func build(node func([]sql.Expr) sql.Expr, operands ...any) Expr {
	parts, nodes := make([]frame.Expr, len(operands)), make([]sql.Expr, len(operands))
	for i, operand := range operands {
		parts[i] = Lit(operand).inner
		nodes[i] = parts[i].Node
	}
	return Expr{frame.Combine(node(nodes), parts...)}
}

func (e Expr) binary(op sql.Operator, other any) Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.Binary{Op: op, Left: x[0], Right: x[1]} }, e, other)
}

func logic(or bool, terms ...any) Expr {
	if len(terms) == 1 {
		return Lit(terms[0])
	}
	return Expr{frame.Logic(or, exprsOf(terms, Lit)...)}
}

// Add is e + x. Overflow is an error, here and in all arithmetic.
func (e Expr) Add(x any) Expr { return e.binary(sql.Add, x) }

// Sub is e - x.
func (e Expr) Sub(x any) Expr { return e.binary(sql.Sub, x) }

// Mul is e * x.
func (e Expr) Mul(x any) Expr { return e.binary(sql.Mul, x) }

// Div is e / x, which is a float.
func (e Expr) Div(x any) Expr { return e.binary(sql.Div, x) }

// Mod is e % x.
func (e Expr) Mod(x any) Expr { return e.binary(sql.Mod, x) }

// Eq is e = x. Like every comparison, it is NULL if either side is.
func (e Expr) Eq(x any) Expr { return e.binary(sql.Eq, x) }

// Ne is e != x.
func (e Expr) Ne(x any) Expr { return e.binary(sql.Ne, x) }

// Lt is e < x.
func (e Expr) Lt(x any) Expr { return e.binary(sql.Lt, x) }

// Le is e <= x.
func (e Expr) Le(x any) Expr { return e.binary(sql.Le, x) }

// Gt is e > x.
func (e Expr) Gt(x any) Expr { return e.binary(sql.Gt, x) }

// Ge is e >= x.
func (e Expr) Ge(x any) Expr { return e.binary(sql.Ge, x) }

// And is e AND x.
func (e Expr) And(x any) Expr { return logic(false, e, x) }

// Or is e OR x.
func (e Expr) Or(x any) Expr { return logic(true, e, x) }

// Not is NOT e.
func (e Expr) Not() Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.Unary{Op: sql.Not, X: x[0]} }, e)
}

// Between is true from low to high, both included.
func (e Expr) Between(low, high any) Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.Between{X: x[0], Low: x[1], High: x[2]} }, e, low, high)
}

// In is true where e is among the values, which may also be given as one slice.
func (e Expr) In(values ...any) Expr {
	operands := append([]any{e}, values...)
	if len(values) == 1 && isList(values[0]) {
		operands = operands[:1]
		for _, item := range reflect.ValueOf(values[0]).Seq2() {
			operands = append(operands, item.Interface())
		}
	}
	return build(func(x []sql.Expr) sql.Expr { return &sql.In{X: x[0], List: x[1:]} }, operands...)
}

func isList(x any) bool {
	t := reflect.TypeOf(x)
	return t != nil && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

// IsNull is true where e is NULL, and otherwise false.
func (e Expr) IsNull() Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.IsNull{X: x[0]} }, e)
}

// IsNotNull is the opposite of [Expr.IsNull].
func (e Expr) IsNotNull() Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.IsNull{X: x[0], Not: true} }, e)
}

// Coalesce is e, or where that is NULL, the first of the others that is not.
func (e Expr) Coalesce(others ...any) Expr { return Call("coalesce", append([]any{e}, others...)...) }

// Cast converts e to a type as SQL spells it, such as "DECIMAL(9, 2)".
func (e Expr) Cast(typeName string) Expr {
	t, err := sql.ParseType(typeName)
	if err != nil {
		return failed("the type %q: %w", typeName, err)
	}
	return e.cast(t)
}

// Categorical converts text to a categorical, which orders as its labels are listed. Any other text
// is an error.
func (e Expr) Categorical(labels ...string) Expr {
	return e.cast(&sql.Type{Name: "enum", Labels: append([]string(nil), labels...)})
}

func (e Expr) cast(t *sql.Type) Expr {
	return build(func(x []sql.Expr) sql.Expr { return &sql.Cast{X: x[0], Type: t} }, e)
}

// As names the column that e gives in Select, GroupBy, Agg or Totals.
func (e Expr) As(name string) Expr {
	e.inner.Alias = name
	return e
}

// Desc makes e a sort key that descends.
func (e Expr) Desc() Expr {
	e.inner.Descending = true
	return e
}

// NullsFirst makes e a sort key that puts NULL first. Otherwise NULL is last, in both directions.
func (e Expr) NullsFirst() Expr {
	e.inner.NullsFirst = true
	return e
}

// Equal reports whether two expressions are the same, however each was spelled.
func (e Expr) Equal(other Expr) bool {
	return e.inner.Err == nil && other.inner.Err == nil && frame.Hash(e.inner) == frame.Hash(other.inner)
}

// columnOf reads an argument that is a column's name or an Expr.
func columnOf(x any) Expr {
	switch x := x.(type) {
	case string:
		return Col(x)
	case Expr:
		return x
	}
	return failed("expected a column's name or an Expr, not %T", x)
}

// sortKeyOf is columnOf, where a leading "-" descends.
func sortKeyOf(x any) Expr {
	if name, ok := x.(string); ok && strings.HasPrefix(name, "-") {
		return Col(name[1:]).Desc()
	}
	return columnOf(x)
}

// valueOrTextOf is textOf, or a constant for any other Go value.
func valueOrTextOf(x any, params ...Params) Expr {
	if _, isText := x.(string); !isText {
		x = Lit(x)
	}
	return textOf(x, params...)
}

// textOf reads an argument that is text or an Expr.
func textOf(x any, params ...Params) Expr {
	switch x := x.(type) {
	case string:
		return Text(x, params...)
	case Expr:
		if len(params) == 0 {
			return x
		}
		return failed("parameters go only with text")
	}
	return failed("expected text or an Expr, not %T", x)
}

// Sum totals a column, given by name, or an Expr. With no values it is 0.
func Sum(of any) Expr { return Call("sum", columnOf(of)) }

// Avg is the mean. With no values it is NULL, as are the aggregates below.
func Avg(of any) Expr { return Call("avg", columnOf(of)) }

// Min is the least value.
func Min(of any) Expr { return Call("min", columnOf(of)) }

// Max is the greatest value.
func Max(of any) Expr { return Call("max", columnOf(of)) }

// Var is the variance of a sample.
func Var(of any) Expr { return Call("var", columnOf(of)) }

// Std is the standard deviation of a sample.
func Std(of any) Expr { return Call("std", columnOf(of)) }

// Count counts the rows or, given a column, its values that are not NULL.
func Count(of ...any) Expr {
	args := make([]any, len(of))
	for i, x := range of {
		args[i] = columnOf(x)
	}
	return Call("count", args...)
}
