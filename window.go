package colpack

import (
	"slices"

	"github.com/colpack/colpack/engine/frame"
)

// Window says how to compute a column from the rows around each row. All but [PartitionTotal] need
// [Window.OrderBy]. Rows that tie in that order stand as they do in the input.
type Window struct{ step frame.Window }

func ranked(call Expr) Window { return Window{frame.Window{Call: call.inner}} }

// RowNumber counts the rows of a partition from 1.
func RowNumber() Window { return ranked(Call("row_number")) }

// Rank gives ties the same number and leaves a gap: 1, 2, 2, 4.
func Rank() Window { return ranked(Call("rank")) }

// DenseRank leaves no gap: 1, 2, 2, 3.
func DenseRank() Window { return ranked(Call("dense_rank")) }

// Lag is the value of a column or an [Expr] some rows before, 1 by default, or NULL at the edge.
func Lag(of any, offset ...int64) Window { return shifted("lag", of, offset) }

// Lead is [Lag] for the rows after.
func Lead(of any, offset ...int64) Window { return shifted("lead", of, offset) }

func shifted(function string, of any, offset []int64) Window {
	if len(offset) > 1 {
		return ranked(failed("%s takes one offset", function))
	}
	return ranked(Call(function, columnOf(of), append(slices.Clip(offset), 1)[0]))
}

// Running is an aggregate, as for [Grouping.Agg], of the rows up to this one.
func Running(aggregate any) Window {
	return Window{frame.Window{Call: textOf(aggregate).inner, Span: frame.Running}}
}

// Rolling is an aggregate of this row and as many of the preceding ones as exist.
func Rolling(aggregate any, preceding int64) Window {
	return Window{frame.Window{Call: textOf(aggregate).inner, Span: frame.Rolling, Preceding: preceding}}
}

// PartitionTotal is an aggregate of the whole partition. It takes no order.
func PartitionTotal(aggregate any) Window {
	return Window{frame.Window{Call: textOf(aggregate).inner, Span: frame.Whole}}
}

// PartitionBy sets the keys, each a name or an [Expr]. NULL is a partition of its own.
func (w Window) PartitionBy(keys ...any) Window {
	w.step.Partition = exprsOf(keys, columnOf)
	return w
}

// OrderBy sets the order within a partition, by keys as for [Frame.Sort].
func (w Window) OrderBy(keys ...any) Window {
	w.step.Order = exprsOf(keys, sortKeyOf)
	return w
}

// Window adds a column with a new name. The rows stay in place.
func (f *Frame) Window(name string, w Window) *Frame {
	w.step.Name = name
	return f.then(w.step, slices.Concat([]frame.Expr{w.step.Call}, w.step.Partition, w.step.Order)...)
}
