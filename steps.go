package colpack

import (
	"slices"

	"github.com/colpack/colpack/engine/frame"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
)

func (f *Frame) chain() *frame.Chain { return frame.From(f.query, f.text) }

// then adds a step, unless there is a mistake in f or in the step's expressions.
func (f *Frame) then(step frame.Step, exprs ...frame.Expr) *Frame {
	if err := f.Err(); err != nil {
		return &Frame{err: err}
	}
	next := f.chain().Then(step)
	if err := next.CheckSize(); err != nil {
		return &Frame{err: public(err, "")}
	}
	for _, e := range exprs {
		if err := frame.Combine(nil, e).Err; err != nil {
			return &Frame{err: public(fault.InStep(err, next.Index(), e.Text), "")}
		}
	}
	return &Frame{db: f.db, query: next, name: f.name}
}

// refuse is a step that was given wrong arguments.
func (f *Frame) refuse(format string, args ...any) *Frame {
	return f.then(nil, failed(format, args...).inner)
}

func exprsOf(args []any, read func(any) Expr) []frame.Expr {
	exprs := make([]frame.Expr, len(args))
	for i, arg := range args {
		exprs[i] = read(arg).inner
	}
	return exprs
}

// Where keeps the rows for which a condition is true. That is an [Expr], text as for [Text] with its
// parameters, or tuples as [Tuple] describes.
func (f *Frame) Where(condition any, params ...Params) *Frame {
	e := conditionOf(condition, params...).inner
	return f.then(frame.Filter{Condition: e}, e)
}

// Derive adds a column, or replaces the one with that name. Its value is an [Expr], text with its
// parameters, or any other constant. It is computed only for the rows that later filters keep, and
// never if it is unused.
func (f *Frame) Derive(name string, value any, params ...Params) *Frame {
	e := valueOrTextOf(value, params...).inner
	return f.then(frame.Derive{Name: name, Value: e}, e)
}

// Select chooses and orders the columns. Each is a name or an [Expr].
func (f *Frame) Select(columns ...any) *Frame {
	if len(columns) == 0 {
		return f.refuse("Select needs a column")
	}
	items := exprsOf(columns, columnOf)
	return f.then(frame.Select{Items: items}, items...)
}

// Drop leaves columns out.
func (f *Frame) Drop(names ...string) *Frame { return f.then(frame.Drop{Names: slices.Clone(names)}) }

// Rename gives a column another name.
func (f *Frame) Rename(from, to string) *Frame { return f.then(frame.Rename{From: from, To: to}) }

// Sort orders the rows, and leaves ties as they were. Each key is a name, a name after "-" to
// descend, or an [Expr], perhaps with [Expr.Desc] and [Expr.NullsFirst].
func (f *Frame) Sort(keys ...any) *Frame { return f.sort(plan.NoLimit, keys) }

// TopK is [Frame.Sort] and then [Frame.Limit], in memory for k rows.
func (f *Frame) TopK(k int64, keys ...any) *Frame {
	if k < 0 {
		return f.refuse("k cannot be negative")
	}
	return f.sort(k, keys)
}

func (f *Frame) sort(top int64, keys []any) *Frame {
	if len(keys) == 0 {
		return f.refuse("an order needs a key")
	}
	order := exprsOf(keys, sortKeyOf)
	return f.then(frame.Sort{Keys: order, Top: top}, order...)
}

// Limit keeps the first n rows. On a dataset it reads only what it needs.
func (f *Frame) Limit(n int64) *Frame {
	if n < 0 {
		return f.refuse("a limit cannot be negative")
	}
	return f.then(frame.Limit{Count: n})
}

// Offset leaves out the first n rows.
func (f *Frame) Offset(n int64) *Frame {
	if n < 0 {
		return f.refuse("an offset cannot be negative")
	}
	return f.then(frame.Limit{Count: plan.NoLimit, Offset: n})
}

// Distinct keeps the first row of each combination of the named columns, or of all. Two NULLs are
// the same here.
func (f *Frame) Distinct(names ...string) *Frame {
	return f.then(frame.Distinct{Names: slices.Clone(names)})
}

// Concat adds the rows of other frames after f's. Columns unite by name, with NULL for absent ones.
func (f *Frame) Concat(others ...*Frame) *Frame {
	var step frame.Concat
	for _, other := range others {
		if err := f.canRead(other); err != nil {
			return f.then(nil, frame.Expr{Err: err})
		}
		step.Others = append(step.Others, other.chain())
	}
	return f.then(step)
}

func (f *Frame) canRead(other *Frame) error {
	if err := f.Err(); err != nil {
		return err
	}
	return f.db.owns(other)
}

// Unordered waives the order of the rows so far, and so saves the sort that would restore it after
// a group-by, a join or a window.
func (f *Frame) Unordered() *Frame { return f.then(frame.Unordered{}) }

// Grouping is a frame with keys, which [Grouping.Agg] makes a frame again.
type Grouping struct {
	frame *Frame
	step  frame.Group
}

// GroupBy groups by one or more keys, each a name or an [Expr]. Unlike SQL, it leaves out the rows
// with NULL in a key.
func (f *Frame) GroupBy(keys ...any) Grouping {
	if len(keys) == 0 {
		f = f.refuse("GroupBy needs a key; Totals takes none")
	}
	return Grouping{f, frame.Group{Keys: exprsOf(keys, columnOf)}}
}

// KeepNullKeys makes NULL a key like any other, as in SQL.
func (g Grouping) KeepNullKeys() Grouping {
	g.step.KeepNullKeys = true
	return g
}

// Agg gives a row for each group, in key order: its keys, and then the aggregates. Each is an
// [Expr] such as [Sum], or text such as "sum(fare + tip) as paid". The default name is like sum_fare.
func (g Grouping) Agg(aggregates ...any) *Frame {
	g.step.Aggregates = exprsOf(aggregates, func(x any) Expr { return textOf(x) })
	return g.frame.then(g.step, slices.Concat(g.step.Keys, g.step.Aggregates)...)
}

// Totals is [Grouping.Agg] over all the rows. It always gives one row.
func (f *Frame) Totals(aggregates ...any) *Frame {
	if len(aggregates) == 0 {
		return f.refuse("Totals needs an aggregate")
	}
	return Grouping{frame: f}.Agg(aggregates...)
}
