package exec

import (
	"math"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
)

// joinLayout is how a join reads its plan. Each side computes its keys, then
// its side of each inequality, then the values that it carries.
type joinLayout struct {
	kind plan.JoinKind
	keys []plan.JoinKey
	// inequalities narrow a key's rows to a range. Each compares the left
	// side with the right, in that order.
	inequalities []*expr.Expr
	asOf         bool
	condition    *expr.Expr
	test         *expr.Expr
	// nullAware says that a Mark's Test became the only key: x IN (...).
	nullAware bool

	left, right  joinSide
	keyFormat    *rows.Format
	boundsFormat *rows.Format

	output []joinSource
	// pairColumns is what the condition and the test use of a pair of rows.
	pairColumns []*expr.Column
	pairSources []joinSource
}

type joinSide struct {
	node    plan.Node
	head    []*expr.Expr // keys and inequalities
	carried []*expr.Expr
	format  *rows.Format // of carried
}

// joinSource says where a column of a joined row comes from.
type joinSource struct {
	from  origin
	index int
	typ   types.Type
}

type origin uint8

const (
	fromLeft origin = iota
	fromRight
	fromMark
)

func (q *query) layOutJoin(n *plan.Join) (*joinLayout, error) {
	j := &joinLayout{kind: n.Kind, keys: n.Keys, condition: n.Condition, test: n.Test}
	j.left.node, j.right.node = n.Left, n.Right
	if j.test != nil && j.keys == nil && j.condition == nil {
		if e := j.across(j.test); e != nil && e.Op == expr.OpEq {
			j.keys, j.test, j.nullAware = []plan.JoinKey{{Left: e.Args[0], Right: e.Args[1]}}, nil, true
		}
	}
	if err := q.findInequalities(j, n); err != nil {
		return nil, err
	}

	var keys, bounds []rows.Column
	for _, k := range j.keys {
		b := q.analysis.Facts(n.Left).Of(k.Left).Union(q.analysis.Facts(n.Right).Of(k.Right))
		b.NotNull = b.NotNull || !k.NullsMatch // such rows never reach the table
		keys = append(keys, q.column(k.Left.Type, b, q.analysis.Facts(n.Left).MaxRows))
		j.left.head, j.right.head = append(j.left.head, k.Left), append(j.right.head, k.Right)
	}
	for _, e := range j.inequalities {
		// Bounds this wide give each a word of its own, which orders as it does.
		whole := types.Bounds{NotNull: true, Ranged: true, Min: math.MinInt64, Max: math.MaxInt64}
		bounds = append(bounds, rows.Column{Type: e.Args[0].Type, Bounds: whole})
		j.left.head, j.right.head = append(j.left.head, e.Args[0]), append(j.right.head, e.Args[1])
	}
	j.keyFormat, j.boundsFormat = rows.NewKeyFormat(keys), rows.NewKeyFormat(bounds)

	for _, c := range n.Columns() {
		source := joinSource{from: fromMark, typ: c.Type}
		if c != n.Mark {
			source = j.carry(c)
		}
		j.output = append(j.output, source)
	}
	j.pairColumns = expr.Columns(j.condition, j.test)
	for _, c := range j.pairColumns {
		j.pairSources = append(j.pairSources, j.carry(c))
	}
	j.left.format = rows.NewFormat(q.describe(n.Left, j.left.carried))
	j.right.format = rows.NewFormat(q.describe(n.Right, j.right.carried))
	return j, nil
}

// across gives a comparison of one side with the other, left first, or nil.
func (j *joinLayout) across(e *expr.Expr) *expr.Expr {
	if e.Op < expr.OpEq || e.Op > expr.OpGe || e.Op == expr.OpNe || !e.Args[0].Type.Equal(e.Args[1].Type) || e.Args[0].Type == types.Interval {
		return nil
	}
	within := func(e *expr.Expr, side plan.Node) bool {
		outside := func(c *expr.Column) bool { return !slices.Contains(side.Columns(), c) }
		return !slices.ContainsFunc(expr.Columns(e), outside)
	}
	switch a, b := e.Args[0], e.Args[1]; {
	case within(a, j.left.node) && within(b, j.right.node):
		return e
	case within(b, j.left.node) && within(a, j.right.node):
		return expr.Test(e.Op.Flip(), b, a)
	}
	return nil
}

func (q *query) findInequalities(j *joinLayout, n *plan.Join) error {
	ordersAsWord := func(e *expr.Expr) bool {
		left, right := q.analysis.Facts(n.Left).Of(e.Args[0]), q.analysis.Facts(n.Right).Of(e.Args[1])
		return e.Args[0].Type.Class() == types.Float || left.Ranged && right.Ranged
	}
	if n.AsOf != nil {
		e := n.AsOf
		if !ordersAsWord(e) {
			e = expr.Test(e.Op, narrowed(e.Args[0]), narrowed(e.Args[1]))
		}
		if j.inequalities, j.asOf = []*expr.Expr{e}, true; !ordersAsWord(e) || j.across(e) == nil {
			return fault.New(fault.Unsupported, "an ASOF join cannot compare %s with %s; use numbers, dates or timestamps of one type", e.Args[0].Type, e.Args[1].Type)
		}
		return nil
	}
	// With keys, few rows are left to choose from, and sorting would not pay.
	for _, e := range expr.Conjuncts(j.condition) {
		if e = j.across(e); len(j.keys) == 0 && e != nil && e.Op != expr.OpEq && ordersAsWord(e) && !e.MayFail() {
			j.inequalities = append(j.inequalities, e)
		}
	}
	return nil
}

// narrowed casts a wide number to a type of one word. A value that needs more fails.
func narrowed(e *expr.Expr) *expr.Expr {
	const wordDigits = 18
	switch t := e.Type; {
	case t.IsInteger():
		return expr.Cast(e, types.Int64)
	case t.Kind == types.KindDecimal && t.Scale <= wordDigits:
		return expr.Cast(e, types.Decimal(wordDigits, int(t.Scale)))
	}
	return e
}

// carry has one side carry c. A right key of an inner join equals the left key,
// so the table need not hold it twice.
func (j *joinLayout) carry(c *expr.Column) joinSource {
	e, side, from := expr.Ref(c), &j.left, fromLeft
	if !slices.Contains(j.left.node.Columns(), c) {
		k := slices.IndexFunc(j.keys, func(k plan.JoinKey) bool { return expr.Equal(k.Right, e) })
		if class := c.Type.Class(); k >= 0 && j.kind == plan.Inner && (class == types.Exact || class == types.Text) {
			e = j.keys[k].Left
		} else {
			side, from = &j.right, fromRight
		}
	}
	index := slices.IndexFunc(side.carried, func(other *expr.Expr) bool { return expr.Equal(other, e) })
	if index < 0 {
		index, side.carried = len(side.carried), append(side.carried, e)
	}
	return joinSource{from, index, c.Type}
}

func (s *joinSide) exprs() []*expr.Expr { return slices.Concat(s.head, s.carried) }

// shapeOf is the shape of a side's stored rows.
func (j *joinLayout) shapeOf(s *joinSide) rows.Shape {
	return j.keyFormat.Shape.Plus(j.boundsFormat.Shape).Plus(s.format.Shape)
}

// splitRows gives the three parts of stored rows.
func (j *joinLayout) splitRows(p *rows.Packed) (keys, bounds, carried rows.Packed) {
	keys, rest := p.Split(j.keyFormat.Shape)
	bounds, carried = rest.Split(j.boundsFormat.Shape)
	return keys, bounds, carried
}

// showsPairs reports whether each matching pair is a row of the output.
func (j *joinLayout) showsPairs() bool { return j.kind.ShowsLeft() && j.kind.ShowsRight() }

// tracksLeft reports whether it matters which left rows had a match.
func (j *joinLayout) tracksLeft() bool { return j.kind.KeepsLeft() || j.kind == plan.Semi }

// tracksRight is tracksLeft for the right.
func (j *joinLayout) tracksRight() bool { return j.kind.KeepsRight() || j.kind == plan.RightSemi }

// needsOnlyKeys reports whether the presence of a key settles a left row.
func (j *joinLayout) needsOnlyKeys() bool {
	return !j.kind.ShowsRight() && j.condition == nil && j.test == nil
}
