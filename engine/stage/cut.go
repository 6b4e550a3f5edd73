package stage

import (
	"math"
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/scan"
)

// fragment is the steps of a stage that is not yet ended by an exchange. Where its rows have an
// order, that is the order within each task, and then the order of the tasks.
type fragment struct {
	node   plan.Node
	tasks  int
	inputs []Input
	// hashedBy lists the keys, if any, whose hash is known to give each row's task.
	hashedBy [][]*expr.Column
}

// cutter cuts one plan, inputs first.
type cutter struct {
	Grain
	*division
	datasets map[scan.Table]*dataset.Snapshot
	sizes    map[plan.Node]optimize.Size
	analysis plan.Analysis
	commons  map[*plan.Common]fragment // each reads the stage that computes it
	stages   []*Stage
}

func cut(root plan.Node, datasets map[scan.Table]*dataset.Snapshot, grain Grain) []*Stage {
	c := &cutter{
		Grain: grain, datasets: datasets, sizes: optimize.Sizes(root), commons: map[*plan.Common]fragment{},
		division: &division{map[*plan.Scan]dividedScan{}, map[*plan.Union][]int{}, map[plan.Node]string{}},
	}
	c.send(c.cut(root), exchange{kind: result})
	return c.stages
}

func (c *cutter) cut(node plan.Node) fragment {
	switch n := node.(type) {
	case *plan.Scan:
		return c.scan(n)
	case *plan.Values:
		return fragment{node: n, tasks: 1}
	case *plan.Recursion: // with all the steps beneath it
		c.alone[n] = "a recursive query"
		return fragment{node: n, tasks: 1}
	case *plan.Shared:
		return c.shared(n)
	case *plan.Filter, *plan.Unnest:
		return c.cut(n.Inputs()[0]).then(n)
	case *plan.Project:
		return c.cut(n.Input).then(n).renamed(n.Definitions)
	case *plan.Union:
		return c.union(n)
	case *plan.Join:
		return c.join(n)
	case *plan.Aggregate:
		return c.aggregate(n)
	case *plan.Window:
		return c.byKeys(c.cut(n.Input), n, n.Partition, c.sizes[n.Input].Rows, "a window without PARTITION BY")
	case *plan.Sort:
		if n.Top > 0 {
			return c.twice(c.cut(n.Input), n, n)
		}
		return c.inOneTask(c.cut(n.Input), n, "a sort without LIMIT")
	case *plan.Limit:
		if n.Count != plan.NoLimit && n.Count <= math.MaxInt64-n.Offset {
			return c.twice(c.cut(n.Input), &plan.Limit{Count: n.Offset + n.Count}, n)
		}
	}
	return c.inOneTask(c.cut(node.Inputs()[0]), node, "it counts all rows in order")
}

// then adds a step of one input.
func (f fragment) then(step plan.Node) fragment {
	f.node = plan.WithInputs(step, f.node)
	return f
}

// renamed follows the keys of f through a step that defines all its columns.
func (f fragment) renamed(definitions []plan.Definition) fragment {
	exprs, before := plan.Exprs(definitions), f.hashedBy
	f.hashedBy = nil
	for _, keys := range before {
		if places := placesOf(keys, exprs); places != nil {
			f.hashedBy = append(f.hashedBy, pick(plan.Defined(definitions), places))
		}
	}
	return f
}

// placesOf finds each column among exprs, or gives nil.
func placesOf(columns []*expr.Column, exprs []*expr.Expr) (places []int) {
	for _, c := range columns {
		at := slices.IndexFunc(exprs, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Column == c })
		if at < 0 {
			return nil
		}
		places = append(places, at)
	}
	return places
}

func pick[T any](list []T, places []int) []T {
	picked := make([]T, len(places))
	for i, at := range places {
		picked[i] = list[at]
	}
	return picked
}

// hashings lists the choices among keys that f is hashed by.
func (f fragment) hashings(keys []*expr.Expr) (choices [][]int) {
	for _, columns := range f.hashedBy {
		if places := placesOf(columns, keys); places != nil {
			choices = append(choices, places)
		}
	}
	return choices
}

// groups reports whether the rows with equal keys are in one task.
func (f fragment) groups(keys []*expr.Expr) bool { return f.tasks == 1 || f.hashings(keys) != nil }

func (c *cutter) tasksFor(rows float64) int {
	return int(max(min(math.Ceil(rows/float64(c.TaskRows)), float64(c.MaxTasks)), 1))
}

func (c *cutter) scan(n *plan.Scan) fragment {
	snapshot := c.datasets[n.Table]
	if snapshot == nil {
		return fragment{node: n, tasks: 1}
	}
	s := dividedScan{snapshot: snapshot}
	for _, f := range snapshot.Files {
		s.chunks += int64(f.Chunks)
	}
	s.tasks = min(c.tasksFor(float64(snapshot.Rows())), int(max(s.chunks, 1)))
	c.scans[n] = s
	return fragment{node: n, tasks: s.tasks}
}

// shared computes a common plan once, so that its readers agree even on random values.
func (c *cutter) shared(n *plan.Shared) fragment {
	f, done := c.commons[n.Common]
	if !done {
		rows := c.cut(n.Common.Plan)
		f = c.send(rows, exchange{kind: kept, partitions: rows.tasks})
		f.hashedBy = rows.hashedBy
		c.commons[n.Common] = f
	}
	all := f.node.(*plan.Scan)
	read := &plan.Scan{Name: all.Name, Table: all.Table, Output: n.Output, Source: map[*expr.Column]int{}}
	definitions := make([]plan.Definition, len(n.Output))
	for i, column := range n.Output {
		read.Source[column], definitions[i] = all.Source[n.Source[i]], plan.Definition{Column: column, Expr: expr.Ref(n.Source[i])}
	}
	f.node = read
	return f.renamed(definitions)
}

// union gives each branch tasks of its own, unless each has only one.
func (c *cutter) union(n *plan.Union) (f fragment) {
	var branches []fragment
	var nodes []plan.Node
	var tasks []int
	for _, branch := range n.Branches {
		b := c.cut(branch)
		branches, nodes, tasks = append(branches, b), append(nodes, b.node), append(tasks, b.tasks)
	}
	union, divided := &plan.Union{Branches: nodes, Output: n.Output}, slices.Max(tasks) > 1
	for _, b := range branches {
		for _, in := range b.inputs {
			in.FirstTask += f.tasks
			f.inputs = append(f.inputs, in)
		}
		if divided {
			f.tasks += b.tasks
		}
	}
	if divided {
		c.unions[union] = tasks
	}
	f.node, f.tasks = union, max(f.tasks, 1)
	return f
}

func (c *cutter) aggregate(n *plan.Aggregate) fragment {
	in, keys, rows := c.cut(n.Input), plan.Exprs(n.Keys), c.sizes[n.Input].Rows
	step := *n
	step.Input, step.InputRows = in.node, n.InputRows/float64(in.tasks)
	if in.groups(keys) {
		return in.then(&step).renamed(n.Keys)
	}
	part, whole := optimize.SplitAggregate(&step)
	if part == nil {
		return c.byKeys(in, &step, keys, rows, "an aggregate that needs all rows, without GROUP BY").renamed(n.Keys)
	}
	rows = min(rows, c.sizes[n].Rows*float64(in.tasks))
	f := c.partition(in.then(part), expr.Refs(plan.Defined(n.Keys)), c.tasksFor(rows))
	f.node = whole(f.node)
	return f
}

// byKeys adds a step that needs all the rows with equal keys. keyless explains one that has none.
func (c *cutter) byKeys(in fragment, step plan.Node, keys []*expr.Expr, rows float64, keyless string) fragment {
	switch {
	case in.groups(keys):
		return in.then(step)
	case len(keys) == 0:
		return c.inOneTask(in, step, keyless)
	case slices.ContainsFunc(keys, (*expr.Expr).IsVolatile):
		return c.inOneTask(in, step, "its keys are random")
	}
	return c.partition(in, keys, c.tasksFor(rows)).then(step)
}

// twice has each task keep its first rows, and then one task keep the first of those.
func (c *cutter) twice(in fragment, first, second plan.Node) fragment {
	if in.tasks > 1 {
		in = c.gather(in.then(first))
	}
	return in.then(second)
}

func (c *cutter) inOneTask(in fragment, step plan.Node, why string) fragment {
	f := c.gather(in).then(step)
	if in.tasks > 1 {
		c.alone[f.node] = why
	}
	return f
}

func (c *cutter) gather(f fragment) fragment {
	if f.tasks == 1 {
		return f
	}
	return c.send(f, exchange{kind: gather, partitions: 1})
}

func (c *cutter) partition(f fragment, keys []*expr.Expr, tasks int) fragment {
	if tasks == 1 || len(keys) == 0 {
		return c.gather(f)
	}
	parts := c.send(f, exchange{kind: hashed, partitions: tasks, keys: keys})
	columns := make([]*expr.Column, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	if !slices.Contains(columns, nil) {
		parts.hashedBy = [][]*expr.Column{columns}
	}
	return parts
}

// send ends a stage, and gives the fragment that reads it.
func (c *cutter) send(f fragment, e exchange) fragment {
	s := &Stage{Tasks: f.tasks, number: len(c.stages), root: f.node, exchange: e, division: c.division}
	c.stages = append(c.stages, s)
	for _, in := range f.inputs {
		if !slices.Contains(s.Inputs, in) { // a common plan may be read twice
			s.Inputs = append(s.Inputs, in)
		}
	}
	columns := f.node.Columns()
	if e.keys != nil {
		s.root = plan.Extend(f.node, plan.Unnamed(e.keys)...)
	}
	read := &plan.Scan{Name: stageName(s.number), Table: newExchanged(s, columns, c.analysis.Facts(f.node)), Output: columns, Source: map[*expr.Column]int{}}
	for i, column := range columns {
		read.Source[column] = i
	}
	return fragment{node: read, tasks: e.partitions, inputs: []Input{{Stage: s.number, Broadcast: e.kind == broadcast}}}
}
