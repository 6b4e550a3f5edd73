package colpack

// Tuple is a filter as pyarrow spells it: a column, an operator and a value. The operators are =,
// ==, !=, <, <=, >, >=, "in" and "not in", and the last two take a slice.
//
// [Frame.Where] takes one, a []Tuple for AND, or a [][]Tuple for OR of ANDs.
type Tuple [3]any

var tupleOperators = map[string]func(Expr, any) Expr{
	"=": Expr.Eq, "==": Expr.Eq, "!=": Expr.Ne, "<": Expr.Lt, "<=": Expr.Le, ">": Expr.Gt, ">=": Expr.Ge,
	"in":     inList,
	"not in": func(e Expr, list any) Expr { return inList(e, list).Not() },
}

func inList(e Expr, list any) Expr {
	if !isList(list) {
		return failed("in and not in take a slice, not %T", list)
	}
	return e.In(list)
}

// Expr is the tuple as an expression.
func (t Tuple) Expr() Expr {
	name, _ := t[1].(string)
	if apply := tupleOperators[name]; apply != nil {
		return apply(columnOf(t[0]), t[2])
	}
	return failed("unknown operator %#v; the operators are =, ==, !=, <, <=, >, >=, in and not in", t[1])
}

// conditionOf reads a filter in any spelling.
func conditionOf(x any, params ...Params) Expr {
	var terms []any
	switch x := x.(type) {
	case Tuple:
		return textOf(x.Expr(), params...)
	case []Tuple:
		for _, t := range x {
			terms = append(terms, t.Expr())
		}
	case [][]Tuple:
		for _, all := range x {
			terms = append(terms, conditionOf(all))
		}
	default:
		return textOf(x, params...)
	}
	if terms == nil {
		return Lit(true)
	}
	_, or := x.([][]Tuple)
	return textOf(logic(or, terms...), params...)
}
