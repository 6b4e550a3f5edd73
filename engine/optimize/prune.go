package optimize

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// pruner drops the columns that no step uses. It visits a step before its
// inputs. One set serves the whole plan, since each column has one definition.
type pruner struct {
	needed columnSet
	// final also narrows the output of joins, and the input of steps that hold rows.
	final bool
}

func (o *optimizer) pruneColumns(root plan.Node) plan.Node { return pruner{}.pruneAll(root) }

func (o *optimizer) narrowOutputs(root plan.Node) plan.Node {
	return pruner{final: true}.pruneAll(root)
}

func (p pruner) pruneAll(root plan.Node) plan.Node {
	p.needed = setOf(root.Columns())
	root = p.prune(root)
	for _, common := range slices.Backward(plan.Commons(root)) {
		common.Plan = p.held(common.Plan)
	}
	return root
}

func (p pruner) used(columns []*expr.Column) []*expr.Column {
	used, _ := partition(columns, p.needed.has)
	return used
}

// held prunes the input of a step that stores every column that it is given.
func (p pruner) held(n plan.Node) plan.Node {
	if !p.final {
		return p.prune(n)
	}
	columns := p.used(n.Columns())
	if n = p.prune(n); len(n.Columns()) > len(columns) {
		return plan.Keep(n, columns)
	}
	return n
}

func (p pruner) prune(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		scan := *n
		scan.Output, scan.Source = p.used(n.Output), map[*expr.Column]int{}
		for _, c := range append(expr.Columns(n.Filter), scan.Output...) {
			scan.Source[c] = n.Source[c]
		}
		return &scan
	case *plan.Values:
		places := p.usedPlaces(n.Output)
		return &plan.Values{Output: pick(n.Output, places), Rows: mapped(n.Rows, func(row []*expr.Expr) []*expr.Expr { return pick(row, places) })}
	case *plan.Shared:
		places := p.usedPlaces(n.Output)
		shared := &plan.Shared{Common: n.Common, Output: pick(n.Output, places), Source: pick(n.Source, places)}
		p.needed.add(expr.Refs(shared.Source)...)
		return shared
	case *plan.Union:
		return p.pruneUnion(n)
	case *plan.Join:
		return p.pruneJoin(n)
	case *plan.Apply:
		p.needed.add(plan.Expressions(n)...)
		right := p.prune(n.Right) // first, for the left columns that it uses
		return plan.WithInputs(n, p.prune(n.Left), right)
	case *plan.Project:
		definitions, _ := partition(n.Definitions, func(d plan.Definition) bool { return p.needed[d.Column] })
		p.needed.add(plan.Exprs(definitions)...)
		return project(p.prune(n.Input), definitions)
	case *plan.Aggregate:
		step := *n
		step.Calls, _ = partition(n.Calls, func(c plan.AggregateCall) bool { return p.needed[c.Column] })
		if len(step.Keys) == 0 && len(step.Calls) == 0 && step.Sets == nil {
			return plan.OneRow()
		}
		node = &step
	case *plan.Window:
		step := *n
		if step.Calls, _ = partition(n.Calls, func(c plan.WindowCall) bool { return p.needed[c.Column] }); step.Calls == nil {
			return p.prune(n.Input)
		}
		p.needed.add(plan.Expressions(&step)...)
		return plan.MapInputs(&step, p.held)
	case *plan.Ordinal:
		if !p.needed[n.Column] {
			return p.prune(n.Input)
		}
	case *plan.Sort:
		p.needed.add(plan.Expressions(n)...)
		return plan.MapInputs(n, p.held)
	}
	p.needed.add(plan.Expressions(node)...)
	return plan.MapInputs(node, p.prune)
}

func (p pruner) usedPlaces(columns []*expr.Column) (places []int) {
	for i, c := range columns {
		if p.needed[c] {
			places = append(places, i)
		}
	}
	return places
}

func pick[T any](list []T, places []int) []T { return mapped(places, func(i int) T { return list[i] }) }

func (p pruner) pruneUnion(n *plan.Union) plan.Node {
	places := p.usedPlaces(n.Output)
	branches := mapped(n.Branches, func(branch plan.Node) plan.Node {
		columns := pick(branch.Columns(), places)
		p.needed.add(expr.Refs(columns)...)
		return fixColumns(plan.Keep(p.prune(branch), columns))
	})
	return &plan.Union{Output: pick(n.Output, places), Branches: branches}
}

func (p pruner) pruneJoin(n *plan.Join) plan.Node {
	if n.Kind == plan.Mark && !p.needed[n.Mark] ||
		n.Kind == plan.Left && !pinned(n) && p.used(n.Right.Columns()) == nil && matchesOnce(n) {
		return p.prune(n.Left)
	}
	j := *n
	if p.final {
		j.Output = append([]*expr.Column{}, p.used(n.Columns())...)
	}
	p.needed.add(plan.Expressions(n)...)
	j.Left, j.Right = p.prune(n.Left), p.prune(n.Right)
	return &j
}
