package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

var joinKinds = map[sql.JoinKind]plan.JoinKind{
	sql.InnerJoin: plan.Inner, sql.CrossJoin: plan.Inner, sql.LeftJoin: plan.Left, sql.RightJoin: plan.Right,
	sql.FullJoin: plan.Full, sql.SemiJoin: plan.Semi, sql.AntiJoin: plan.Anti,
}

func (b *binder) join(j *sql.Join, outer *block) (plan.Node, *scope) {
	join := &plan.Join{Kind: joinKinds[j.Kind]}
	var left, right *scope
	join.Left, left = b.from(j.Left, outer)
	beside, firstUse := b.newBlock(left, outer), len(b.uses)
	join.Right, right = b.from(j.Right, beside)
	lateral := len(beside.ownUses(firstUse)) > 0
	switch {
	case beside.derived != nil:
		b.invalidf(beside.derivedOrder[0].at, "FROM cannot contain an aggregate of the tables beside it")
	case lateral && (j.AsOf || join.Kind != plan.Inner && join.Kind != plan.Left):
		b.invalidf(j, "only an inner or left join may use its left side inside its right side")
	}

	both := newScope(slices.Concat(left.columns, right.columns))
	b.checkWidth(j, len(both.columns))
	s := b.newBlock(both, outer)
	pairs := b.usingPairs(j, left, right)
	conditions := []*expr.Expr{s.perRow(s.condition(j.On), "ON")}
	for i, pair := range pairs {
		op := sql.Eq
		if j.AsOf && i == len(pairs)-1 {
			op = sql.Ge
		}
		conditions = append(conditions, s.compare(j, op, expr.Ref(both.columns[pair.left].column), expr.Ref(both.columns[pair.right].column)))
	}
	node := s.joinOn(j, join, expr.And(conditions...), lateral)
	if !join.Kind.ShowsRight() {
		return node, left
	}
	return s.mergeUsing(j, node, pairs)
}

// usingPair is the places of two columns of one name, among the columns of both sides.
type usingPair struct{ left, right int }

func (b *binder) usingPairs(j *sql.Join, left, right *scope) (pairs []usingPair) {
	names := j.Using
	if j.Natural {
		for _, c := range left.visible() {
			if name := (sql.Ident{Pos: j.Pos, Name: c.name}); len(right.find(sql.Ident{}, name)) > 0 {
				names = append(names, name)
			}
		}
		if names == nil {
			b.invalidf(j, "the sides of this NATURAL JOIN have no column name in common")
		}
	}
	place := func(side *scope, name sql.Ident) int {
		found := side.find(sql.Ident{}, name)
		if len(found) == 0 {
			b.fail(name, Unknown(fault.UnknownColumn, "column", name.Name, namesOf(side.visible())))
		}
		if len(found) > 1 {
			b.invalidf(name, "one side of this join has %d columns named %q", len(found), name.Name)
		}
		return found[0]
	}
	for _, name := range names {
		pairs = append(pairs, usingPair{place(left, name), len(left.columns) + place(right, name)})
	}
	return pairs
}

// mergeUsing makes each pair one column under its bare name, at the place of the left one.
func (s *block) mergeUsing(j *sql.Join, node plan.Node, pairs []usingPair) (plan.Node, *scope) {
	columns := s.scope.columns
	var definitions []plan.Definition
	merged := map[int]*expr.Column{}
	for _, pair := range pairs {
		left, right := &columns[pair.left], &columns[pair.right]
		right.hidden = true
		switch j.Kind {
		case sql.RightJoin:
			merged[pair.left] = right.column
		case sql.FullJoin:
			either := define(left.name, s.coalesce(j, []*expr.Expr{expr.Ref(left.column), expr.Ref(right.column)}))
			merged[pair.left], definitions = either.Column, append(definitions, either)
		}
	}
	if len(merged) == 0 {
		return node, s.scope
	}
	var all []namedColumn
	for i, c := range columns {
		if column := merged[i]; column != nil {
			all, c.hidden = append(all, namedColumn{name: c.name, column: column}), true
		}
		all = append(all, c)
	}
	return plan.Extend(node, definitions...), newScope(all)
}

// joinOn gives join its condition, which may be nil.
func (s *block) joinOn(j *sql.Join, join *plan.Join, condition *expr.Expr, lateral bool) plan.Node {
	node := func() plan.Node {
		if lateral {
			return &plan.Apply{Join: *join}
		}
		return join
	}
	switch {
	case s.derived != nil && join.Kind == plan.Inner && !j.AsOf:
		return s.filter(node(), condition) // where its subqueries have both sides to use
	case !s.attachToSides(join):
		return s.joinRowByRow(j, join, condition)
	}
	if join.Condition = condition; j.AsOf {
		s.asOf(j, join)
	}
	return node()
}

// attachToSides puts each subquery of a join's condition on the side whose columns it uses. It
// stops, and reports false, at one that uses both.
func (s *block) attachToSides(join *plan.Join) bool {
	for _, d := range s.derivedOrder {
		usesLeft, usesRight := false, false
		left, right := columnSet(join.Left.Columns()), columnSet(join.Right.Columns())
		for _, input := range d.inputs {
			usesLeft, usesRight = usesLeft || usesAny(*input, left), usesRight || usesAny(*input, right)
		}
		switch {
		case usesLeft && usesRight:
			return false
		case usesLeft:
			join.Left = s.attach(join.Left, expr.Ref(d.column))
		default:
			join.Right = s.attach(join.Right, expr.Ref(d.column))
		}
	}
	return true
}

// joinRowByRow makes the matches of each row a subquery, inside which the condition has both sides.
func (s *block) joinRowByRow(j *sql.Join, join *plan.Join, condition *expr.Expr) plan.Node {
	if j.AsOf || join.Kind == plan.Full {
		s.unsupported(j, "a subquery that uses both sides of a full or ASOF join")
	}
	if join.Kind == plan.Right {
		join.Left, join.Right = join.Right, join.Left
	}
	apply := &plan.Apply{Join: plan.Join{Kind: plan.Left, Left: join.Left, Right: s.filter(join.Right, condition)}}
	if join.Kind.ShowsRight() {
		return apply
	}
	apply.Kind, apply.Mark = plan.Mark, &expr.Column{Name: "exists", Type: types.Bool}
	return &plan.Filter{Input: apply, Condition: notIf(join.Kind == plan.Anti, expr.Ref(apply.Mark))}
}

func usesAny(e *expr.Expr, columns map[*expr.Column]bool) bool {
	return slices.ContainsFunc(expr.Columns(e), func(c *expr.Column) bool { return columns[c] })
}

// asOf sorts the condition of an ASOF join into its keys, its one inequality and the rest.
func (s *block) asOf(j *sql.Join, join *plan.Join) {
	if join.Kind != plan.Inner && join.Kind != plan.Left {
		s.unsupported(j, "an ASOF join other than an inner or left one")
	}
	left, right := columnSet(join.Left.Columns()), columnSet(join.Right.Columns())
	var rest []*expr.Expr
	for _, c := range expr.Conjuncts(join.Condition) {
		if c.Op < expr.OpEq || c.Op > expr.OpSame || c.Op == expr.OpNe {
			rest = append(rest, c)
			continue
		}
		op, l, r := c.Op, c.Args[0], c.Args[1]
		if usesAny(l, right) {
			op, l, r = op.Flip(), r, l
		}
		if !usesAny(l, left) || usesAny(l, right) || !usesAny(r, right) || usesAny(r, left) {
			rest = append(rest, c)
			continue
		}
		s.unite(j, "an ASOF join", []**expr.Expr{&l, &r})
		switch {
		case op == expr.OpEq, op == expr.OpSame:
			join.Keys = append(join.Keys, plan.JoinKey{Left: l, Right: r, NullsMatch: op == expr.OpSame})
		case join.AsOf != nil:
			s.invalidf(j, "an ASOF join takes only one inequality between its sides")
		default:
			join.AsOf = expr.Test(op, l, r)
		}
	}
	if join.AsOf == nil {
		s.invalidf(j, "an ASOF join needs an inequality between its sides")
	}
	// The nearest row is sought among those that meet the rest, so they are chosen first.
	var onLeft []*expr.Expr
	for _, c := range rest {
		switch {
		case !usesAny(c, right):
			onLeft = append(onLeft, c)
		case usesAny(c, left):
			s.unsupported(j, "a condition on both sides of an ASOF join, beyond its equalities and its one inequality,")
		default:
			join.Right = &plan.Filter{Input: join.Right, Condition: c}
		}
	}
	join.Condition = expr.And(onLeft...)
}
