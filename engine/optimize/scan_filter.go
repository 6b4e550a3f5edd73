package optimize

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
)

// filterScan gives conditions to a scan, as ranges where they can be, and cheapest first.
func filterScan(n *plan.Scan, conditions []*expr.Expr) plan.Node {
	var all []*expr.Expr
	for _, c := range append(expr.Conjuncts(n.Filter), conditions...) {
		all = append(all, expr.Conjuncts(expr.Noted(expr.And(asRanges(awayFromEnd(n, c))...), c.Note))...)
	}
	all = withoutRepeats(all)
	// A copy has no use beside its original.
	_, all = partition(all, func(c *expr.Expr) bool { return c.Op == expr.OpUnlessFailed && indexOf(all, c.Args[0]) >= 0 })
	slices.SortStableFunc(all, func(a, b *expr.Expr) int { return cmp.Compare(effort(a), effort(b)) })
	scan := *n
	scan.Filter = expr.And(all...)
	return &scan
}

// effort ranks expressions by the time that a row takes.
func effort(e *expr.Expr) int {
	n := 0
	for _, arg := range e.Args {
		n += effort(arg) + 1
		if arg.Type.Class() == types.Text {
			n += 2
		}
	}
	if e.Op == expr.OpCall && e.Call.Costly {
		n += 20
	}
	return n
}

// awayFromEnd restates x <> c as x > c, where c is the least value that the table has.
func awayFromEnd(n *plan.Scan, e *expr.Expr) *expr.Expr {
	if e.Op != expr.OpNe || e.Args[0].Op != expr.OpColumn || !isConstant(e.Args[1]) || !e.Args[0].Type.Equal(e.Args[1].Type) {
		return e
	}
	place, scanned := n.Source[e.Args[0].Column]
	if !scanned || e.Args[0].Type == types.Interval {
		return e
	}
	if b, c := n.Table.Stats(place).Bounds, types.BoundsOf(e.Args[1].Value); b.Ranged && c.Ranged && c.NotNull && c.Min == b.Min {
		return expr.Test(expr.OpGt, e.Args...)
	}
	return e
}

// asRanges restates a condition as comparisons of a column with constants, if it can.
func asRanges(e *expr.Expr) []*expr.Expr {
	switch {
	case e.Op == expr.OpCall && len(e.Args) == 2 && e.Args[0].Op == expr.OpColumn && isConstant(e.Args[1]):
		if ranges := prefixRange(e.Call.Name, e.Args[0], e.Args[1].Value.Text); ranges != nil {
			return ranges
		}
	case isComparison(e) && e.Op != expr.OpNe && isConstant(e.Args[1]) && e.Args[0].Type.Equal(e.Args[1].Type):
		if column, from, to := period(e.Args[0], e.Args[1].Value); column != nil {
			return compareWithPeriod(e, column, from, to)
		}
	case e.Op == expr.OpUnlessFailed:
		if ranges := asRanges(e.Args[0]); ranges[0] != e.Args[0] {
			return ranges
		}
	}
	return []*expr.Expr{e}
}

// prefixRange restates s LIKE 'ab%' as s >= 'ab' AND s < 'ac'.
func prefixRange(function string, s *expr.Expr, pattern string) []*expr.Expr {
	text := func(value string) *expr.Expr { return expr.Constant(types.TextOf(s.Type, value)) }
	prefix := pattern
	switch function {
	case "like":
		if prefix = strings.TrimRight(pattern, "%"); strings.ContainsAny(prefix, `%_\`) {
			return nil
		}
		if prefix == pattern {
			return []*expr.Expr{expr.Test(expr.OpEq, s, text(pattern))}
		}
	case "starts_with", "prefix":
	default:
		return nil
	}
	last := len(prefix) - 1
	if last < 0 || prefix[last] >= unicode.MaxASCII { // the bound above must be text too
		return nil
	}
	above := prefix[:last] + string(rune(prefix[last]+1))
	return []*expr.Expr{expr.Test(expr.OpGe, s, text(prefix)), expr.Test(expr.OpLt, s, text(above))}
}

// These years keep the ends of a period inside every type of timestamp.
const minYear, maxYear = 1700, 2200

// period reads e as the year or the day of a column, and gives the column's
// values for which that is v: from the first to just before the second.
func period(e *expr.Expr, v types.Value) (column, from, to *expr.Expr) {
	n := v.Int.Int64()
	first, next := n, n+1
	switch column = yearOf(e); {
	case column != nil && v.Int.IsInt64() && n >= minYear && n <= maxYear:
		first, next = types.DaysOf(int(n), 1, 1), types.DaysOf(int(n)+1, 1, 1)
	case e.Op == expr.OpCast && e.Type == types.Date && n >= types.DaysOf(minYear, 1, 1) && n <= types.DaysOf(maxYear, 1, 1):
		column = e.Args[0]
	default:
		return nil, nil, nil
	}
	t, perDay := column.Type, int64(1)
	if t.Kind == types.KindTimestamp {
		perDay = secondsPerDay * t.Unit.PerSecond()
	}
	if column.Op != expr.OpColumn || t != types.Date && t.Kind != types.KindTimestamp {
		return nil, nil, nil
	}
	return column, expr.Constant(types.IntOf(t, first*perDay)), expr.Constant(types.IntOf(t, next*perDay))
}

// yearOf gives x if e is the year of x.
func yearOf(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op != expr.OpCall:
	case e.Call.Name == "year" && len(e.Args) == 1:
		return e.Args[0]
	case e.Call.Name == "date_part" && strings.EqualFold(e.Args[0].Value.Text, "year"):
		return e.Args[1]
	}
	return nil
}

// compareWithPeriod compares a column with the period that e, its year or day, is compared with.
func compareWithPeriod(e, column, from, to *expr.Expr) []*expr.Expr {
	var ranges []*expr.Expr
	switch e.Op {
	case expr.OpEq:
		return []*expr.Expr{expr.Test(expr.OpGe, column, from), expr.Test(expr.OpLt, column, to)}
	case expr.OpLt:
		ranges = append(ranges, expr.Test(expr.OpLt, column, from))
	case expr.OpLe:
		ranges = append(ranges, expr.Test(expr.OpLt, column, to))
	case expr.OpGt:
		ranges = append(ranges, expr.Test(expr.OpGe, column, to))
	case expr.OpGe:
		ranges = append(ranges, expr.Test(expr.OpGe, column, from))
	}
	if e.Args[0].Op == expr.OpCast {
		return ranges
	}
	// Infinity has a day but no year.
	infinity, op := int64(types.InfiniteTimestamp), expr.OpLt
	if column.Type == types.Date {
		infinity = types.InfiniteDate
	}
	if ranges[0].Op == expr.OpLt {
		infinity, op = -infinity, expr.OpGt
	}
	return append(ranges, expr.Test(op, column, expr.Constant(types.IntOf(column.Type, infinity))))
}
