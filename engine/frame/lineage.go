package frame

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Shape is what one step produced.
type Shape struct {
	Index       int
	Name        string
	Rows        int64 // or unknownRows
	Columns     []string
	NullKeyRows int64
	Note        string
}

const unknownRows = -1

// trace is what binding and running learn of one step.
type trace struct {
	node     plan.Node // as it was bound
	columns  []string
	rows     int64
	went     string
	nullKeys atomic.Int64
}

func (t *trace) note(r rows) {
	t.node, t.columns, t.rows = r.node, slices.Clone(r.names), unknownRows
	switch n := r.node.(type) {
	case *plan.Scan:
		if count, exact := n.Table.Rows(); exact {
			t.rows = count
		}
	case *plan.Values:
		t.rows = int64(len(n.Rows))
	}
}

// mayBeNull reports whether statistics let a row fail any of some IS NOT NULL tests.
func mayBeNull(input plan.Node, present []*expr.Expr) bool {
	facts := new(plan.Analysis).Facts(input)
	return slices.ContainsFunc(present, func(e *expr.Expr) bool { return !facts.Of(e.Args[0].Args[0]).NotNull })
}

// countNullKeys is a condition that counts the rows which fail present, and keeps them only if asked.
func (t *trace) countNullKeys(present *expr.Expr, keep bool) *expr.Expr {
	t.nullKeys.Store(0)
	call := function.External("count_null_keys", []types.Type{types.Bool}, types.Bool, func() function.Batched {
		var reader vector.Reader
		passes := vector.New(types.Bool)
		return func(args *vector.Batch) (*vector.Vector, error) {
			nulls := int64(args.Len)
			for _, isPresent := range reader.Ints(args.Columns[0]) {
				nulls -= isPresent
			}
			t.nullKeys.Add(nulls)
			if !keep {
				return args.Columns[0], nil
			}
			passes.SetConstant(types.BoolOf(true), args.Len)
			return passes, nil
		}
	})
	call.Volatile, call.Fallible = true, false
	return &expr.Expr{Op: expr.OpCall, Type: types.Bool, Call: call, Args: []*expr.Expr{present}}
}

// traced is a chain that fills in traces as it is bound and run.
type traced struct {
	*Chain
	traces []*trace
}

func (t traced) Bind(r *engine.Run) (bind.Relation, error) {
	out, err := t.lower(&lowering{run: r, traces: t.traces})
	if err != nil {
		return bind.Relation{}, err
	}
	return out.relation(), nil
}

// maxRecounted bounds the steps whose rows are looked for, since each costs an optimization.
const maxRecounted = 16

// observe reads off a finished run where each step went, and the rows of those
// that survived. A step did if some node gave all its rows, and has the
// signature of the plan that would have run had the chain ended there.
func (t traced) observe(r *engine.Run, root plan.Node, profile *exec.Profile) error {
	links, seed := t.links(), maphash.MakeSeed()
	found := findSteps(links, root)
	counts := sync.OnceValue(func() map[uint64]int64 {
		counts, signer := map[uint64]int64{}, newSigner(seed)
		plan.Walk(root, func(n plan.Node) {
			if step, _ := profile.Step(n); step.Whole {
				counts[signer.sign(n)] = step.Rows
			}
		})
		return counts
	})
	recounted := 0
	for i, trace := range t.traces {
		trace.went = found.of(i)
		changesLater := slices.ContainsFunc(links[i+1:], func(c *Chain) bool { return !keepsCount(c.step) })
		if trace.rows != unknownRows || keepsCount(links[i].step) || !changesLater || recounted == maxRecounted {
			continue
		}
		recounted++
		alone, err := r.Optimize(&plan.Project{Input: trace.node})
		if err != nil {
			return err
		}
		if n, ok := counts()[newSigner(seed).sign(alone)]; ok {
			trace.rows = n
		}
	}
	return nil
}

// Collect runs c into a table, and tells what each step produced. A stepwise
// run collects each step in turn, and so knows all their rows.
func (c *Chain) Collect(ctx context.Context, e *engine.Engine, stepwise bool) (table *engine.Table, shapes []Shape, err error) {
	links := c.links()
	traces := make([]*trace, len(links))
	for i := range traces {
		traces[i] = &trace{}
	}
	runs := []*Chain{c}
	if stepwise {
		runs = links
	}
	for _, run := range runs {
		before := table
		if before != nil {
			run = (&Chain{source: before, index: run.index - 1}).Then(run.step)
		}
		query := traced{run, traces}
		if stepwise {
			table, err = e.Collect(ctx, query, nil)
		} else {
			table, err = e.Collect(ctx, query, query.observe)
		}
		if before != nil {
			traces[run.index-1].rows = before.Rows
			before.Close()
		}
		if stepwise {
			err = (&fault.Site{Step: run.index, Position: fault.NoPosition}).Blame(err)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	traces[c.index].rows = table.Rows
	return table, shapesOf(links, traces), nil
}

func shapesOf(links []*Chain, traces []*trace) []Shape {
	shapes := make([]Shape, len(links))
	for i, t := range traces {
		shapes[i] = Shape{Index: i, Name: "source", Rows: t.rows, Columns: t.columns, NullKeyRows: t.nullKeys.Load(), Note: t.went}
		if i > 0 {
			shapes[i].Name = links[i].step.name()
		}
		if keepsCount(links[i].step) && t.rows == unknownRows {
			shapes[i].Rows = shapes[i-1].Rows
		}
	}
	counted := len(shapes) - 1
	for i := counted - 1; i >= 0; i-- {
		if keepsCount(links[i+1].step) && shapes[i].Rows == unknownRows {
			shapes[i].Rows = shapes[i+1].Rows
		}
		if shapes[i].Rows != unknownRows {
			counted = i
		} else if shapes[i].Note == "" {
			shapes[i].Note = fmt.Sprint("merged into step ", counted)
		}
	}
	return shapes
}

func keepsCount(s Step) bool {
	switch s := s.(type) {
	case Derive, Select, Drop, Rename, Window, Unordered:
		return true
	case Sort:
		return s.Top == plan.NoLimit
	}
	return false
}
