package optimize

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// grouping is the groups of one set of keys.
type grouping struct {
	keys []int // indexes into the aggregate's keys
	// read gives a step whose columns are those keys and then the calls.
	read func() plan.Node
}

// lowerGroupingSets turns grouping sets into a union of plain groupings.
func (o *optimizer) lowerGroupingSets(n plan.Node) plan.Node {
	step, ok := n.(*plan.Aggregate)
	if !ok || step.Sets == nil {
		return n
	}
	sets := mapped(step.Sets, func(set []int) []int { return slices.Compact(slices.Sorted(slices.Values(set))) })
	var groupings []plan.Node
	if every(step.Calls, decomposes) {
		groupings = rollUp(step, sets)
	} else {
		groupings = regroup(step, sets)
	}
	union := &plan.Union{Output: step.Columns()}
	for i, set := range sets {
		columns := groupings[i].Columns()
		values := mapped(step.Keys, func(key plan.Definition) *expr.Expr { return null(key.Column.Type) })
		for place, key := range set {
			values[key] = expr.Ref(columns[place])
		}
		values = append(append(values, expr.Refs(columns[len(set):])...), bigint(int64(i)))
		definitions := make([]plan.Definition, len(union.Output))
		for k, c := range union.Output {
			definitions[k] = plan.Definition{Column: fresh(c), Expr: values[k]}
		}
		union.Branches = append(union.Branches, project(groupings[i], definitions))
	}
	return union
}

// regroup groups the input anew for each set.
func regroup(n *plan.Aggregate, sets [][]int) []plan.Node {
	read := shareInput(n)
	return mapped(sets, func(set []int) plan.Node {
		step := read()
		if step.Keys = pick(step.Keys, set); len(set) == 0 && len(step.Calls) == 0 {
			return plan.OneRow()
		}
		return step
	})
}

// shareInput gives a source of plain copies of n, with new columns, that all see the same rows and keys.
func shareInput(n *plan.Aggregate) func() *plan.Aggregate {
	keys := mapped(plan.Exprs(n.Keys), define)
	input := plan.Extend(n.Input, keys...)
	columns, read := input.Columns(), share("rows", input)
	return func() *plan.Aggregate {
		rows := read()
		step := &plan.Aggregate{Input: rows, Keys: aliases(mapped(plan.Defined(n.Keys), fresh), plan.Defined(keys)), Calls: n.Calls}
		step = plan.MapExprs(step, renaming(columns, rows.Columns()).apply).(*plan.Aggregate)
		for i := range step.Calls {
			step.Calls[i].Column = fresh(step.Calls[i].Column)
		}
		return step
	}
}

// maxRolledSets bounds the search for the best grouping to compute another from.
const maxRolledSets = 64

// rollUp groups the input once, by all keys, and computes each set from the
// smallest set that includes it.
func rollUp(n *plan.Aggregate, sets [][]int) []plan.Node {
	order, all := indexes(len(sets)), indexes(len(n.Keys))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(sets[b]), len(sets[a])) })
	done := []grouping{{all, share("groups", &plan.Aggregate{Input: n.Input, Keys: n.Keys, Calls: n.Calls})}}
	results := make([]plan.Node, len(sets))
	for _, i := range order {
		var finer grouping
		for _, g := range done {
			if every(sets[i], func(key int) bool { return slices.Contains(g.keys, key) }) {
				finer = g
			}
		}
		if len(finer.keys) == len(sets[i]) {
			results[i] = finer.read()
			continue
		}
		results[i] = finer.coarsen(sets[i], n.Calls)
		if len(done) < maxRolledSets {
			done = append(done, grouping{sets[i], share("groups", results[i])})
			results[i] = done[len(done)-1].read()
		}
	}
	return results
}

func indexes(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// coarsen combines the groups of g that agree on some of its keys.
func (g grouping) coarsen(keys []int, calls []plan.AggregateCall) plan.Node {
	step := &plan.Aggregate{Input: g.read()}
	columns := step.Input.Columns()
	step.Keys = plan.Pass(mapped(keys, func(key int) *expr.Column { return columns[slices.Index(g.keys, key)] }))
	if len(keys) == 0 && len(calls) == 0 {
		return plan.OneRow()
	}
	definitions := slices.Clone(step.Keys)
	for i, c := range calls {
		whole, value := combine(c, columns[len(g.keys)+i])
		step.Calls, definitions = append(step.Calls, whole), append(definitions, plan.Definition{Column: fresh(c.Column), Expr: value})
	}
	return project(step, definitions)
}
