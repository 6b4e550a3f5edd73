package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// maxGroupingSets is as many as a CUBE of 12 keys has.
const maxGroupingSets = 1 << 12

// grouping is the GROUP BY of a block.
type grouping struct {
	grouped bool
	written bool // the block has a GROUP BY with keys
	hasSets bool
	keys    *projection // nil until GROUP BY is bound
	sets    [][]int
	// renamed gives the column that stands for one of FROM after grouping, where its values may
	// differ from that one's.
	renamed map[*expr.Column]*expr.Column
}

// hides reports whether column is known to be out of reach after grouping.
func (g *grouping) hides(column *expr.Column) bool {
	return g.grouped && g.keys.find(expr.Ref(column)) < 0
}

// columnAfter is the column that stands for a key that is a column of FROM.
func (g *grouping) columnAfter(column *expr.Column) *expr.Column {
	if !g.hasSets && column.Type != types.Interval {
		return column
	}
	if g.renamed == nil {
		g.renamed = map[*expr.Column]*expr.Column{}
	}
	if g.renamed[column] == nil {
		g.renamed[column] = &expr.Column{Name: column.Name, Type: column.Type}
	}
	return g.renamed[column]
}

// forSubquery is e as a subquery of this block must spell it. A subquery's plan is not rewritten
// when the block is grouped, so it uses the grouped columns from the start.
func (s *block) forSubquery(e *expr.Expr) *expr.Expr {
	if !s.afterGrouping || !s.grouping.written {
		return e
	}
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn && slices.ContainsFunc(s.scope.columns, func(c namedColumn) bool { return c.column == e.Column }) {
			return expr.Ref(s.grouping.columnAfter(e.Column))
		}
		return e
	})
}

func (s *block) groupBy(sel *sql.Select) {
	g := &s.grouping
	g.keys = newProjection(nil)
	if sel.GroupByAll {
		for _, out := range s.outputs {
			if needs := s.needs(out.expr); needs&^byStep == 0 && len(expr.Columns(out.expr)) > 0 {
				s.groupKey(out.name, out.expr)
			}
		}
	}
	g.sets = [][]int{nil}
	for _, element := range sel.GroupBy {
		g.sets = s.crossSets(element, g.sets, s.groupingSets(element))
	}
	having := sel.Having != nil || len(s.derivedBy(byAggregate)) > 0
	g.grouped = having || sel.GroupBy != nil || len(g.keys.definitions) > 0
}

// groupKey returns the place of e among the keys, which it may add to.
func (s *block) groupKey(name string, e *expr.Expr) int {
	keys := s.grouping.keys
	if i := keys.find(e); i >= 0 {
		return i
	}
	i := keys.add(name, s.perRow(e, "GROUP BY"))
	if e.Op == expr.OpColumn {
		keys.definitions[i].Column = s.grouping.columnAfter(e.Column)
	}
	return i
}

// groupingSets lists the sets of one element of GROUP BY.
func (s *block) groupingSets(g sql.Grouping) (sets [][]int) {
	switch g.Kind {
	case sql.GroupKeys:
		var set []int
		for _, key := range g.Keys {
			set = append(set, s.writtenKey(key))
		}
		return [][]int{set}
	case sql.Rollup:
		sets = [][]int{nil}
		for _, part := range g.Parts {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], s.groupingSets(part)[0]))
		}
	case sql.Cube:
		sets = [][]int{nil}
		for _, part := range g.Parts {
			sets = s.crossSets(g, sets, append(s.groupingSets(part), nil))
		}
	case sql.GroupingSets:
		for _, part := range g.Parts {
			sets = append(sets, s.groupingSets(part)...)
			s.checkSets(g, len(sets))
		}
	}
	return sets
}

// writtenKey binds a key, in which a bare name means a column of FROM before one of the result.
func (s *block) writtenKey(key sql.Expr) int {
	if _, isName := key.(*sql.Column); !isName {
		if i := s.outputNamedBy(key, "GROUP BY"); i >= 0 {
			return s.groupKey(s.outputs[i].name, s.outputs[i].expr)
		}
	}
	return s.groupKey(sql.Format(key), s.expr(key))
}

// crossSets unites each set of left with each of right.
func (s *block) crossSets(at sql.Node, left, right [][]int) (sets [][]int) {
	s.checkSets(at, len(left)*len(right))
	for _, l := range left {
		for _, r := range right {
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

func (s *block) checkSets(at sql.Node, n int) {
	if n > maxGroupingSets {
		s.failf(at, fault.OverLimit, "a query can have at most %d grouping sets", maxGroupingSets)
	}
}

// aggregate groups node, and rewrites the later expressions to use the groups.
func (s *block) aggregate(at sql.Node, node plan.Node, later []**expr.Expr) plan.Node {
	g := &s.grouping
	step := &plan.Aggregate{Keys: slices.Clone(g.keys.definitions)}
	if len(g.sets) > 1 {
		step.Sets, step.SetIndex = g.sets, &expr.Column{Name: "grouping_set", Type: types.Int64}
	}
	node = s.attach(node, plan.Exprs(step.Keys)...)
	var fromKeys []plan.Definition
	for _, d := range s.derivedBy(byAggregate) {
		if d.aggregate == nil {
			fromKeys = append(fromKeys, plan.Definition{Column: d.column, Expr: s.groupingBits(d, step.SetIndex)})
			continue
		}
		node = s.attachInputs(node, d)
		step.Calls = append(step.Calls, *d.aggregate)
	}
	step.Input = node
	for _, d := range s.derivedOrder {
		if d.kind != byAggregate && !d.attached {
			later = append(later, d.inputs...)
		}
	}
	ofRows := columnSet(node.Columns())
	for _, e := range later {
		if *e != nil {
			*e = s.overGroups(*e, ofRows)
		}
	}
	if len(step.Keys) == 0 && len(step.Calls) == 0 && step.Sets == nil {
		return plan.Extend(plan.OneRow(), fromKeys...)
	}
	return plan.Extend(s.groupByValue(at, step), fromKeys...)
}

// overGroups rewrites e to use the keys in place of the columns of rows.
func (s *block) overGroups(e *expr.Expr, ofRows map[*expr.Column]bool) *expr.Expr {
	keys := s.grouping.keys
	// Functions may need their constants to stay so. One is a key only where GROUP BY names it
	// and a grouping set may leave it out.
	if i := keys.find(e); i >= 0 && (e.Op != expr.OpConstant || s.grouping.hasSets && e == keys.definitions[i].Expr) {
		return expr.Ref(keys.definitions[i].Column)
	}
	if ofRows[e.Column] {
		var at sql.Pos
		if i := slices.IndexFunc(s.uses, func(u use) bool { return u.ref == e }); i >= 0 {
			at = s.uses[i].at
		}
		name := e.Column.Name
		if i := slices.IndexFunc(s.scope.columns, func(c namedColumn) bool { return c.column == e.Column }); i >= 0 {
			name = s.scope.columns[i].name
		}
		s.invalidf(at, "the column %q must be in GROUP BY or inside an aggregate such as any_value", name)
	}
	if len(e.Args) == 0 {
		return e
	}
	rewritten := *e
	rewritten.Args = make([]*expr.Expr, len(e.Args))
	for i, arg := range e.Args {
		rewritten.Args[i] = s.overGroups(arg, ofRows)
	}
	if slices.Equal(rewritten.Args, e.Args) {
		return e
	}
	return &rewritten
}

// groupingCall binds grouping(a, b, ...).
func (s *block) groupingCall(c *sql.Call) *expr.Expr {
	if len(c.Args) == 0 || len(c.Args) > 63 {
		s.invalidf(c, "%s takes 1 to 63 keys", c.Name)
	}
	column := &expr.Column{Name: c.Name, Type: types.Int64}
	return s.derive(&derived{kind: byAggregate, at: c.Pos, column: column, inputs: pointersTo(s.exprs(c.Args))})
}

// groupingBits has a bit for each of d's keys, which is set where a row's grouping set lacks it.
func (s *block) groupingBits(d *derived, setIndex *expr.Column) *expr.Expr {
	bits := make([]int64, len(s.grouping.sets))
	for _, key := range d.inputs {
		place := s.grouping.keys.find(*key)
		if place < 0 {
			s.invalidf(d.at, "each argument of %s must be in GROUP BY", d.column.Name)
		}
		for i, set := range s.grouping.sets {
			if bits[i] <<= 1; s.grouping.hasSets && !slices.Contains(set, place) {
				bits[i]++
			}
		}
	}
	var arms []*expr.Expr
	for i, b := range bits {
		if b != bits[0] {
			arms = append(arms, expr.Test(expr.OpEq, expr.Ref(setIndex), bigint(int64(i))), bigint(b))
		}
	}
	return caseOf(append(arms, bigint(bits[0])))
}

// distinct keeps one of each set of equal rows.
func (b *binder) distinct(at sql.Node, node plan.Node) plan.Node {
	step := &plan.Aggregate{Input: node, Keys: plan.Pass(node.Columns())}
	for i, key := range step.Keys {
		if key.Expr.Type == types.Interval {
			step.Keys[i] = define(key.Column.Name, key.Expr)
		}
	}
	columns := plan.Defined(step.Keys)
	return plan.Keep(b.groupByValue(at, step), columns)
}

// groupByValue makes step put together keys that are equal but not identical: it groups intervals
// by their length, and shows one spelling of each.
func (b *binder) groupByValue(at sql.Node, step *plan.Aggregate) plan.Node {
	var shown []plan.Definition
	for i, key := range step.Keys {
		if key.Expr.Type != types.Interval {
			continue
		}
		call, err := aggregate.Resolve("any_value", b.arguments([]*expr.Expr{key.Expr}))
		b.check(at, err)
		step.Keys[i] = define("length", b.comparable(at, key.Expr))
		spelling := &expr.Column{Name: key.Column.Name, Type: types.Interval}
		step.Calls = append(step.Calls, plan.AggregateCall{Column: spelling, Call: call, Args: []*expr.Expr{key.Expr}})
		outsideSet := expr.Test(expr.OpIsNull, expr.Ref(step.Keys[i].Column))
		value := caseOf([]*expr.Expr{outsideSet, expr.Constant(types.NullOf(types.Interval)), expr.Ref(spelling)})
		shown = append(shown, plan.Definition{Column: key.Column, Expr: value})
	}
	return plan.Extend(step, shown...)
}
