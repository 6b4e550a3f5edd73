package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

func (b *binder) setOp(op *sql.SetOp, outer *block) Relation {
	b.descend(op)
	defer b.ascend()
	inputs := make([]Relation, len(op.Inputs))
	for i, body := range op.Inputs {
		inputs[i] = b.body(body, outer)
	}
	return b.combine(op, inputs)
}

func (b *binder) combine(op *sql.SetOp, inputs []Relation) Relation {
	names, values := b.align(op, inputs)
	branches := b.unify(op, inputs, names, values)
	if op.Op != sql.Union {
		return Relation{b.intersectOrExcept(op, branches[0], branches[1]), names}
	}
	union := &plan.Union{Branches: branches}
	for j, c := range branches[0].Columns() {
		union.Output = append(union.Output, &expr.Column{Name: names[j], Type: c.Type})
	}
	if op.All {
		return Relation{union, names}
	}
	return Relation{b.distinct(op, union), names}
}

// align returns the names of the result, and each input's value for each of them.
func (b *binder) align(op *sql.SetOp, inputs []Relation) (names []string, values [][]*expr.Expr) {
	values = make([][]*expr.Expr, len(inputs))
	if !op.ByName {
		names = inputs[0].Names
		for i, input := range inputs {
			if len(input.Names) != len(names) {
				b.invalidf(op.Inputs[i], "this side of %s has %d columns, but the first has %d", op.Op, len(input.Names), len(names))
			}
			values[i] = expr.Refs(input.Plan.Columns())
		}
		return names, values
	}
	place := map[string]int{}
	for _, input := range inputs {
		for _, name := range input.Names {
			if _, seen := place[strings.ToLower(name)]; !seen {
				place[strings.ToLower(name)], names = len(names), append(names, name)
			}
		}
	}
	b.checkWidth(op, len(names))
	absent := null()
	for i, input := range inputs {
		values[i] = slices.Repeat([]*expr.Expr{absent}, len(names))
		for k, column := range input.Plan.Columns() {
			j := place[strings.ToLower(input.Names[k])]
			if values[i][j] != absent {
				b.invalidf(op.Inputs[i], "this side of UNION BY NAME has two columns named %q", names[j])
			}
			values[i][j] = expr.Ref(column)
		}
	}
	return names, values
}

// unify gives the inputs the same columns, each of the type that all its values fit.
func (b *binder) unify(op *sql.SetOp, inputs []Relation, names []string, values [][]*expr.Expr) []plan.Node {
	projects := make([]plan.Project, len(inputs))
	cells := make([]*expr.Expr, len(inputs))
	for j, name := range names {
		for i := range inputs {
			cells[i] = values[i][j]
		}
		t := types.String // as in DuckDB, a text on one side makes the other side text
		if !slices.ContainsFunc(cells, func(e *expr.Expr) bool { return e.Type == types.String }) {
			t = b.commonType(op, "the column "+strconv.Quote(name)+" of "+string(op.Op), cells)
		}
		for i, cell := range cells {
			definition := plan.Definition{Column: cell.Column, Expr: cell}
			if cell.Column == nil || !cell.Type.Equal(t) {
				definition = define(name, b.cast(op, cell, t))
			}
			projects[i].Definitions = append(projects[i].Definitions, definition)
		}
	}
	branches := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		projects[i].Input, branches[i] = input.Plan, &projects[i]
		if slices.Equal(projects[i].Columns(), input.Plan.Columns()) {
			branches[i] = input.Plan
		}
	}
	return branches
}

// intersectOrExcept is a semi or anti join on all columns. With ALL, the nth copy of a row on the
// left matches only the nth copy on the right.
func (b *binder) intersectOrExcept(op *sql.SetOp, left, right plan.Node) plan.Node {
	columns := left.Columns()
	if op.All {
		left = numberRows(left, b.comparables(op, expr.Refs(columns)), nil)
		right = numberRows(right, b.comparables(op, expr.Refs(right.Columns())), nil)
	}
	join := &plan.Join{Kind: plan.Semi, Left: left, Right: right}
	if op.Op == sql.Except {
		join.Kind = plan.Anti
	}
	rightKeys := b.comparables(op, expr.Refs(right.Columns()))
	for i, key := range b.comparables(op, expr.Refs(left.Columns())) {
		join.Keys = append(join.Keys, plan.JoinKey{Left: key, Right: rightKeys[i], NullsMatch: true})
	}
	if op.All {
		return plan.Keep(join, columns)
	}
	return b.distinct(op, join)
}

// withOrdinals replaces each key that repeats an item of one of the SELECTs in body by the place
// of that item, since the names that the key uses are gone after a set operation.
func (s *block) withOrdinals(keys []sql.Order, body sql.Body) []sql.Order {
	places := map[string]int{}
	var collect func(sql.Body)
	collect = func(body sql.Body) {
		switch body := body.(type) {
		case *sql.Query:
			collect(body.Body)
		case *sql.SetOp:
			for _, input := range slices.Backward(body.Inputs) { // so the first input has the last word
				if !body.ByName {
					collect(input)
				}
			}
		case *sql.Select:
			known := body.Items
			if star := slices.IndexFunc(known, isStar); star >= 0 {
				known = known[:star]
			}
			for i, item := range known {
				places[sql.Format(item.Expr)] = i + 1
			}
			for i, item := range known {
				places[item.Alias.Name] = i + 1
			}
		}
	}
	collect(body)
	keys = slices.Clone(keys)
	for i, key := range keys {
		place := places[sql.Format(key.Expr)]
		if c, ok := key.Expr.(*sql.Column); ok && place == 0 && len(c.Parts) == 2 && s.findOutput(c.Parts[0], false) < 0 {
			place = s.findOutput(c.Parts[1], false) + 1 // table.column
		}
		if place > 0 && s.outputNamedBy(key.Expr, "ORDER BY") < 0 {
			keys[i].Expr = &sql.Literal{Pos: key.Expr.Position(), Kind: sql.Number, Text: strconv.Itoa(place)}
		}
	}
	return keys
}
