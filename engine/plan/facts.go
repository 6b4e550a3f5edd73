package plan

import (
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/types"
)

// Facts is what is certain about the rows of a step, from the statistics of the
// tables beneath it. It is not changed once derived.
type Facts struct {
	MaxRows float64 // may be +Inf
	columns map[*expr.Column]types.Bounds
}

// Analysis derives Facts, once for each step. The zero value is ready.
type Analysis struct{ known map[Node]*Facts }

// Facts gives the facts of n's output. Those of a Scan also cover the columns
// that only its filter uses.
func (a *Analysis) Facts(n Node) *Facts {
	if f := a.known[n]; f != nil {
		return f
	}
	f := &Facts{MaxRows: math.Inf(1), columns: map[*expr.Column]types.Bounds{}}
	a.derive(f, n)
	if a.known == nil {
		a.known = map[Node]*Facts{}
	}
	a.known[n] = f
	return f
}

func (a *Analysis) derive(f *Facts, n Node) {
	switch n := n.(type) {
	case *Scan:
		if rows, exact := n.Table.Rows(); exact {
			f.MaxRows = float64(rows)
		}
		for c, source := range n.Source {
			f.columns[c] = n.Table.Stats(source).Bounds
		}
		f.assume(n.Filter)
	case *Values:
		f.MaxRows = float64(len(n.Rows))
		for r, row := range n.Rows {
			for i, e := range row {
				f.unite(n.Output[i], f.Of(e), r == 0)
			}
		}
	case *Filter:
		f.inherit(a.Facts(n.Input), n.Columns(), keepAll)
		f.assume(n.Condition)
	case *Limit:
		f.inherit(a.Facts(n.Input), n.Columns(), keepAll)
		if n.Count != NoLimit {
			f.MaxRows = min(f.MaxRows, float64(n.Count))
		}
	case *Check:
		f.inherit(a.Facts(n.Input), n.Columns(), keepAll)
	case *Ordinal:
		f.inherit(a.Facts(n.Input), n.Input.Columns(), keepAll)
		f.columns[n.Column] = types.Bounds{NotNull: true, Ranged: true, Max: 1<<62 - 1}
	case *Sort, *Window:
		input := n.Inputs()[0]
		f.inherit(a.Facts(input), input.Columns(), reordered)
	case *Unnest:
		f.inherit(a.Facts(n.Input), n.Input.Columns(), reordered)
		f.MaxRows = math.Inf(1)
	case *Project:
		input := a.Facts(n.Input)
		f.MaxRows = input.MaxRows
		for _, d := range n.Definitions {
			f.columns[d.Column] = input.Of(d.Expr)
		}
	case *Union:
		f.MaxRows = 0
		for b, branch := range n.Branches {
			facts := a.Facts(branch)
			f.MaxRows += facts.MaxRows
			for i, c := range branch.Columns() {
				f.unite(n.Output[i], facts.Column(c), b == 0)
			}
		}
	case *Shared:
		common := a.Facts(n.Common.Plan)
		f.MaxRows = common.MaxRows
		for i, c := range n.Output {
			f.columns[c] = reordered(common.Column(n.Source[i]))
		}
	case *Aggregate:
		f.deriveAggregate(n, a.Facts(n.Input))
	case *Join:
		f.deriveJoin(n, a.Facts(n.Left), a.Facts(n.Right))
	case *Apply:
		f.deriveJoin(&n.Join, a.Facts(n.Left), a.Facts(n.Right))
	}
}

func keepAll(b types.Bounds) types.Bounds { return b }

func reordered(b types.Bounds) types.Bounds {
	b.Ascending = false
	return b
}

func padded(b types.Bounds) types.Bounds {
	b.Ascending, b.NotNull = false, false
	return b
}

func (f *Facts) inherit(input *Facts, columns []*expr.Column, change func(types.Bounds) types.Bounds) {
	f.MaxRows = input.MaxRows
	for _, c := range columns {
		f.columns[c] = change(input.columns[c])
	}
}

func (f *Facts) unite(c *expr.Column, b types.Bounds, first bool) {
	if !first {
		b = b.Union(f.columns[c])
	}
	f.columns[c] = reordered(b)
}

func (f *Facts) deriveJoin(n *Join, left, right *Facts) {
	side := func(nullable bool) func(types.Bounds) types.Bounds {
		if nullable {
			return padded
		}
		return reordered
	}
	f.inherit(left, n.Left.Columns(), side(n.Kind.KeepsRight()))
	f.inherit(right, n.Right.Columns(), side(n.Kind.KeepsLeft()))
	switch {
	case !n.Kind.ShowsRight() || n.Kind == Single || n.AsOf != nil:
		f.MaxRows = left.MaxRows
	case n.Kind.ShowsLeft():
		f.MaxRows = (left.MaxRows + 1) * (right.MaxRows + 1)
	}
	if n.Kind == Mark {
		f.columns[n.Mark] = types.Bounds{NotNull: n.Test == nil}
	}
	if !n.Kind.KeepsLeft() && !n.Kind.KeepsRight() {
		for _, k := range n.Keys {
			if !k.NullsMatch {
				f.assume(expr.Test(expr.OpEq, k.Left, k.Right))
			}
		}
	}
}

func (f *Facts) deriveAggregate(n *Aggregate, input *Facts) {
	if n.Sets != nil {
		return
	}
	if f.MaxRows = 1; len(n.Keys) > 0 {
		f.MaxRows = input.MaxRows
	}
	for _, k := range n.Keys {
		f.columns[k.Column] = reordered(input.Of(k.Expr))
	}
	for _, c := range n.Calls {
		var b types.Bounds
		if len(c.Args) > 0 {
			b = reordered(input.Of(c.Args[0]))
			b.NotNull = b.NotNull && len(n.Keys) > 0 && c.Filter == nil
		}
		switch c.Call.Name {
		case "min", "max", "first", "last", "any_value":
			f.columns[c.Column] = b
		case "count":
			f.columns[c.Column] = types.Bounds{NotNull: true, Ranged: true, Max: int64(min(input.MaxRows, 1<<62))}
		case "sum":
			lo, hi := float64(min(b.Min, 0))*input.MaxRows, float64(max(b.Max, 0))*input.MaxRows
			sum := types.Bounds{NotNull: b.NotNull}
			if b.Ranged && lo > -1<<53 && hi < 1<<53 { // exact in a float
				sum.Ranged, sum.Min, sum.Max = true, int64(lo), int64(hi)
			}
			f.columns[c.Column] = sum
		}
	}
}

// assume tightens the facts by a condition that every row has passed.
func (f *Facts) assume(condition *expr.Expr) {
	for _, e := range expr.Conjuncts(condition) {
		switch {
		case e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull:
			f.tighten(e.Args[0].Args[0], expr.OpNe, types.Bounds{})
		case e.Op == expr.OpIn:
			f.tighten(e.Args[0], expr.OpEq, boundsOfSet(e.Set))
		case e.Op >= expr.OpEq && e.Op <= expr.OpGe:
			f.tighten(e.Args[0], e.Op, f.Of(e.Args[1]))
			f.tighten(e.Args[1], e.Op.Flip(), f.Of(e.Args[0]))
		}
	}
}

// tighten notes that e, if it is a column, compared true with a value in other.
func (f *Facts) tighten(e *expr.Expr, op expr.Op, other types.Bounds) {
	if e.Op != expr.OpColumn {
		return
	}
	b := f.Column(e.Column)
	b.NotNull = true
	if b.Ranged && other.Ranged && op != expr.OpNe && e.Type != types.Interval {
		if op != expr.OpGt && op != expr.OpGe {
			b.Max = max(min(b.Max, other.Max), b.Min)
		}
		if op != expr.OpLt && op != expr.OpLe {
			b.Min = min(max(b.Min, other.Min), b.Max)
		}
	}
	f.columns[e.Column] = b
}

// Column bounds a column.
func (f *Facts) Column(c *expr.Column) types.Bounds { return f.columns[c].Within(c.Type) }

// Of bounds an expression over the step's columns.
func (f *Facts) Of(e *expr.Expr) types.Bounds {
	var b types.Bounds
	switch e.Op {
	case expr.OpColumn:
		return f.Column(e.Column)
	case expr.OpConstant:
		b = types.BoundsOf(e.Value)
	case expr.OpCall, expr.OpCast:
		b = f.ofCall(e)
	case expr.OpIsNull, expr.OpSame:
		b.NotNull = true
	case expr.OpCase:
		b = reordered(f.Of(e.Args[len(e.Args)-1]))
		for i := 1; i < len(e.Args); i += 2 {
			b = b.Union(f.Of(e.Args[i]))
		}
	case expr.OpCoalesce:
		b = f.Of(e.Args[0])
		for _, arg := range e.Args[1:] {
			next := f.Of(arg)
			notNull := b.NotNull || next.NotNull
			b = b.Union(next)
			b.NotNull = notNull
		}
	}
	return b.Within(e.Type)
}

// boundsOfSet bounds a value that equals one of the set's.
func boundsOfSet(set []types.Value) (b types.Bounds) {
	for _, v := range set {
		if v.Valid && b.NotNull {
			b = b.Union(types.BoundsOf(v))
		} else if v.Valid {
			b = types.BoundsOf(v)
		}
	}
	return b
}

func (f *Facts) ofCall(e *expr.Expr) types.Bounds {
	call := e.Function()
	if call.Bounds == nil {
		return types.Bounds{}
	}
	args := make([]types.Bounds, len(e.Args))
	for i, arg := range e.Args {
		args[i] = f.Of(arg)
	}
	b := call.Bounds(args)
	b.Distinct = 0 // functions do not count values
	return b
}
