package stage

import (
	"fmt"
	"strings"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/scan"
)

// Stage is a part of a plan whose tasks run apart from each other.
type Stage struct {
	Tasks  int
	Inputs []Input

	number   int
	root     plan.Node
	exchange exchange
	*division
}

// Input says which tasks get the packets of an earlier stage.
type Input struct {
	Stage int
	// Broadcast gives every packet to every task. Otherwise a packet is for the task with the
	// number FirstTask plus its Partition.
	Broadcast bool
	FirstTask int
}

// exchange says where the rows of a stage go.
type exchange struct {
	kind       exchangeKind
	partitions int
	// keys are hashed. They are the last columns of the stage's root, and are not sent.
	keys []*expr.Expr
	// witnesses sends a task's first row, and its first with a NULL key, to every partition: x IN
	// (...) must know whether there are any such rows, whichever partition x is in.
	witnesses bool
}

type exchangeKind uint8

const (
	result    exchangeKind = iota
	gather                 // to one task
	broadcast              // to every task
	hashed                 // by keys
	kept                   // to the task with the same number, of each stage that reads them
)

// division says how the tasks of a stage divide its steps.
type division struct {
	scans  map[*plan.Scan]dividedScan
	unions map[*plan.Union][]int // the tasks of each branch
	// alone says why a step takes all its rows in one task.
	alone map[plan.Node]string
}

// dividedScan gives each task a stretch of a dataset's chunks.
type dividedScan struct {
	snapshot *dataset.Snapshot
	chunks   int64
	tasks    int
}

func (s dividedScan) share(task int) scan.Table {
	first, end := s.chunks*int64(task)/int64(s.tasks), s.chunks*int64(task+1)/int64(s.tasks)
	return bounded{scan.Chunks(s.snapshot, first, end), min(s.snapshot.Rows(), (end-first)*chunk.MaxRows)}
}

// bounded passes a bound off as the number of a table's rows. Once a plan is optimized, nothing
// takes that number for more, and sums are narrower for having it.
type bounded struct {
	scan.Table
	maxRows int64
}

func (b bounded) Rows() (n int64, exact bool) { return b.maxRows, true }

// share gives the steps of one task.
func (d *division) share(n plan.Node, task int, in *inbox) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		part := *n
		if from, ok := n.Table.(*exchanged); ok {
			part.Table = in.table(from)
		} else if s, ok := d.scans[n]; ok {
			part.Table = s.share(task)
		}
		return &part
	case *plan.Union:
		for i, tasks := range d.unions[n] {
			if task < tasks {
				return plan.WithInputs(n, d.share(n.Branches[i], task, in))
			}
			task -= tasks
		}
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return d.share(input, task, in) })
}

func stageName(number int) string { return fmt.Sprint("stage ", number+1) }

// Explain prints each stage: its tasks, its steps, and where its rows go.
func (p *Plan) Explain() string {
	var text strings.Builder
	for _, s := range p.Stages {
		fmt.Fprintf(&text, "%s, tasks=%d:\n", stageName(s.number), s.Tasks)
		root := s.root
		if s.exchange.keys != nil {
			root = root.Inputs()[0]
		}
		steps := plan.Explain(root, func(n plan.Node) string {
			if why := s.alone[n]; why != "" {
				return "(not split: " + why + ")"
			}
			return ""
		})
		for line := range strings.Lines(steps + s.exchange.String() + "\n") {
			text.WriteString("  " + line)
		}
	}
	return text.String()
}

func (e exchange) String() string {
	if e.kind != hashed {
		return [...]string{result: "result", gather: "send to one task", broadcast: "send to every task", kept: "keep for each reader"}[e.kind]
	}
	keys := make([]string, len(e.keys))
	for i, key := range e.keys {
		keys[i] = key.String()
	}
	return fmt.Sprintf("send to %d partitions by %s", e.partitions, strings.Join(keys, ", "))
}
