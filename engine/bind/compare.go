package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

var comparisons = map[sql.Operator]expr.Op{
	sql.Eq: expr.OpEq, sql.Ne: expr.OpNe, sql.Lt: expr.OpLt, sql.Le: expr.OpLe, sql.Gt: expr.OpGt, sql.Ge: expr.OpGe,
	sql.NotDistinct: expr.OpSame, sql.Distinct: expr.OpSame,
}

func isOrdering(op sql.Operator) bool {
	return op == sql.Lt || op == sql.Le || op == sql.Gt || op == sql.Ge
}

func (b *binder) compare(at sql.Node, op sql.Operator, left, right *expr.Expr) *expr.Expr {
	left, right = b.operands(at, isOrdering(op), left, right)
	return notIf(op == sql.Distinct, expr.Test(comparisons[op], b.comparable(at, left), b.comparable(at, right)))
}

// operands converts the sides of a comparison to one type, or leaves an integer and a float.
func (b *binder) operands(at sql.Node, ordering bool, left, right *expr.Expr) (*expr.Expr, *expr.Expr) {
	if left.Type.Equal(right.Type) {
		return left, right
	}
	// A column that stays as it is can be tested by its zone maps and on its encoded values.
	if same := b.restate(right, left.Type); same != nil {
		return left, same
	}
	if same := b.restate(left, right.Type); same != nil {
		return same, right
	}
	if left.Type.IsInteger() && right.Type.Class() == types.Float || left.Type.Class() == types.Float && right.Type.IsInteger() {
		return left, right
	}
	t := b.comparisonType(at, ordering, left, right)
	return b.cast(at, left, t), b.cast(at, right, t)
}

// restate gives a constant as the same value of type t, or nil if there is none.
func (b *binder) restate(e *expr.Expr, t types.Type) *expr.Expr {
	if e.Op != expr.OpConstant || !e.Value.Valid {
		return nil
	}
	isExact := func(t types.Type) bool { return t.IsNumber() && t.Class() == types.Exact }
	isDay := func(t types.Type) bool { return t == types.Date || t.Kind == types.KindTimestamp }
	switch from := e.Type; {
	case isExact(from) && isExact(t) && from.Scale <= t.Scale:
		n, ok := e.Value.Int.CheckedMul(types.Pow10(int(t.Scale - from.Scale)))
		if lo, hi := t.Limits(); ok && !n.Less(lo) && !hi.Less(n) {
			return expr.Constant(types.WideOf(t, n))
		}
	case from == types.String && t.Kind == types.KindCategorical:
		if i := slices.Index(t.Labels(), e.Value.Text); i >= 0 {
			return expr.Constant(types.IntOf(t, int64(i)))
		}
	case isExact(from) && isExact(t), isDay(from) && isDay(t), from.IsInteger() && t.Class() == types.Float,
		from.Class() == types.Float && (t.IsInteger() || t.Class() == types.Float):
		there := b.fold(expr.Cast(e, t))
		if back := b.fold(expr.Cast(there, from)); back.Op == expr.OpConstant && types.Compare(back.Value, e.Value) == 0 {
			return there
		}
	}
	return nil
}

func (b *binder) comparisonType(at sql.Node, ordering bool, left, right *expr.Expr) types.Type {
	isLabel := func(e *expr.Expr) bool { return e.Type == types.String || e.Type.Kind == types.KindCategorical }
	if isLabel(left) && isLabel(right) {
		if !ordering {
			return types.String
		}
		if left.Type == types.String {
			left, right = right, left
		}
		if right.Op == expr.OpConstant && right.Value.Valid && right.Type == types.String {
			b.fail(at, Unknown(fault.BadValue, "label", right.Value.Text, left.Type.Labels()))
		}
		return left.Type
	}
	for _, pair := range [][2]*expr.Expr{{left, right}, {right, left}} {
		text, other := pair[0], pair[1]
		switch {
		case text.Type != types.String || other.Type == types.Null:
		case b.isStringLiteral(text):
			if other.Type.IsNested() && b.cast(at, text, other.Type).Op != expr.OpConstant {
				b.failf(at, fault.TypeMismatch, "%s cannot be compared with this string", other.Type)
			}
			if t, ok := b.typeOfSpelling(text, other.Type); ok {
				return t
			}
		case !ordering && !other.Type.IsNested(): // as in DuckDB, the text is read as the other type
			if other.Type.IsInteger() && b.isLiteral(other) {
				return types.HugeInt
			}
			return other.Type
		}
	}
	t, ok := function.Common(b.arguments([]*expr.Expr{left, right})...)
	if !ok {
		b.failf(at, fault.TypeMismatch, "%s cannot be compared with %s without a cast", left.Type, right.Type)
	}
	if t.Kind == types.KindDecimal { // the common type may give up places, and a comparison must not
		t.Scale = max(t.Scale, left.Type.Scale, right.Type.Scale)
	}
	return t
}

// typeOfSpelling is the type in which to compare a string literal with a value of type t, where
// reading it as t would round it: 2 is not '1.5'.
func (b *binder) typeOfSpelling(literal *expr.Expr, t types.Type) (types.Type, bool) {
	if !t.IsNumber() || t.Class() != types.Exact {
		return t, false
	}
	number, ok := exactNumber(literal.Value.Text)
	if !ok || b.restate(expr.Constant(number), t) != nil {
		return t, false
	}
	return function.Common(function.Argument{Type: t}, function.Argument{Type: number.Type})
}

// comparable is e in a form whose values are equal, and ordered, as those of e are meant to be.
func (b *binder) comparable(at sql.Node, e *expr.Expr) *expr.Expr {
	if e.Type == types.Interval {
		return b.call(at, "interval_length", e)
	}
	return e
}

func (b *binder) comparables(at sql.Node, exprs []*expr.Expr) (keys []*expr.Expr) {
	for _, e := range exprs {
		keys = append(keys, b.comparable(at, e))
	}
	return keys
}

// compareRows compares rows item by item. As in DuckDB, a NULL item equals NULL and is greater
// than any value.
func (s *block) compareRows(at sql.Node, op sql.Operator, left []*expr.Expr, row *sql.Row) *expr.Expr {
	right := s.exprs(row.Items)
	if len(left) != len(right) {
		s.failf(at, fault.TypeMismatch, "a row of %d values cannot be compared with one of %d", len(left), len(right))
	}
	same := make([]*expr.Expr, len(left))
	for i := range left {
		left[i], right[i] = s.reusable(at, left[i]), s.reusable(at, right[i])
		same[i] = s.compare(at, sql.NotDistinct, left[i], right[i])
	}
	if !isOrdering(op) {
		return notIf(op == sql.Ne || op == sql.Distinct, expr.And(same...))
	}
	if op == sql.Gt || op == sql.Ge {
		left, right = right, left
	}
	var arms []*expr.Expr
	for i := range left {
		less := []*expr.Expr{s.compare(at, sql.Lt, left[i], right[i]), expr.Test(expr.OpIsNull, right[i])}
		arms = append(arms, not(same[i]), s.coalesce(at, less))
	}
	return caseOf(append(arms, expr.Constant(types.BoolOf(op == sql.Le || op == sql.Ge))))
}
