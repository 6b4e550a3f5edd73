package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// windowFunctions describes the functions that need OVER. Those with no result type give the
// type of their first argument.
var windowFunctions = map[string]struct {
	minArgs, maxArgs int
	result           types.Type
}{
	"row_number": {0, 0, types.Int64}, "rank": {0, 0, types.Int64}, "dense_rank": {0, 0, types.Int64},
	"percent_rank": {0, 0, types.Float64}, "cume_dist": {0, 0, types.Float64}, "ntile": {1, 1, types.Int64},
	"lag": {minArgs: 1, maxArgs: 3}, "lead": {minArgs: 1, maxArgs: 3}, "nth_value": {minArgs: 2, maxArgs: 2},
	"first_value": {minArgs: 1, maxArgs: 1}, "last_value": {minArgs: 1, maxArgs: 1},
}

var windowAliases = map[string]string{"rank_dense": "dense_rank", "first": "first_value", "last": "last_value"}

var defaultFrame = plan.Frame{Unit: plan.Range, Start: plan.Edge{Kind: plan.UnboundedPreceding}, End: plan.Edge{Kind: plan.CurrentRow}}

func (s *block) windowCall(c *sql.Call) *expr.Expr {
	over := s.spelledOut(c.Over, len(s.namedWindows))
	step := &plan.Window{Order: s.sortKeys(over.OrderBy), Partition: s.comparables(c, s.exprs(over.PartitionBy))}
	step.Calls = []plan.WindowCall{s.windowFunction(c)}
	call := &step.Calls[0]
	call.Frame, call.Column.Site = s.frame(over, step), s.siteOf(c)

	inputs := slices.Concat(inputsOf(&call.AggregateCall), pointersTo(step.Partition), pointersToKeys(step.Order),
		[]**expr.Expr{&call.Frame.Start.Offset, &call.Frame.End.Offset})
	for _, input := range inputs {
		s.forbid(*input, byWindow|byUnnest, "a window function")
	}
	key := fingerprint(slices.Concat(call.Args, step.Partition)...)
	for _, d := range s.windowCalls[key] {
		if sameWindow(d.window, step) && sameWindowCall(&d.window.Calls[0], call) {
			return expr.Ref(d.column)
		}
	}
	if s.windowCalls == nil {
		s.windowCalls = map[uint64][]*derived{}
	}
	d := &derived{kind: byWindow, at: c.Pos, column: call.Column, inputs: inputs, window: step}
	s.windowCalls[key] = append(s.windowCalls[key], d)
	return s.derive(d)
}

// spelledOut merges w with the one that it extends among the first n named windows.
func (s *block) spelledOut(w *sql.Window, n int) sql.Window {
	if w.Base.Name == "" {
		return *w
	}
	names := make([]string, n)
	for i := range names {
		names[i] = s.namedWindows[i].Name.Name
	}
	i := FindName(w.Base, names)
	if i < 0 {
		s.fail(w.Base, Unknown(fault.InvalidQuery, "window", w.Base.Name, names))
	}
	merged := s.spelledOut(s.namedWindows[i].Window, i)
	if w.PartitionBy != nil && merged.PartitionBy != nil || w.OrderBy != nil && merged.OrderBy != nil || w.Frame != nil && merged.Frame != nil {
		s.invalidf(w, "this window repeats a clause of the window %q", names[i])
	}
	merged.PartitionBy, merged.OrderBy = slices.Concat(merged.PartitionBy, w.PartitionBy), slices.Concat(merged.OrderBy, w.OrderBy)
	if w.Frame != nil {
		merged.Frame = w.Frame
	}
	return merged
}

func (s *block) windowFunction(c *sql.Call) plan.WindowCall {
	name, plain := c.Name, !c.Distinct && c.Filter == nil && c.OrderBy == nil
	if usual, ok := windowAliases[name]; ok && plain {
		name = usual
	}
	f, ok := windowFunctions[name]
	if c.IgnoreNulls && (!ok || f.result != types.Null) {
		s.invalidf(c, "%s does not take IGNORE NULLS", name)
	}
	if !ok {
		if !isAggregate(name) {
			s.fail(c, Unknown(fault.UnknownFunction, "window function", name, windowAndAggregateNames()))
		}
		return plan.WindowCall{AggregateCall: s.aggregateCall(c)}
	}
	s.refuseNamed(c)
	if !plain {
		s.unsupported(c, "DISTINCT, FILTER or ORDER BY inside "+name)
	}
	s.checkArity(c, f.minArgs, f.maxArgs)
	args := s.exprs(c.Args)
	switch name {
	case "ntile", "nth_value":
		args[len(args)-1] = s.count(c, args[len(args)-1])
	case "lag", "lead":
		args = append(args, []*expr.Expr{bigint(1), null()}[len(args)-1:]...)
		if args[0].Type == types.Null {
			args[0] = s.cast(c, args[0], args[2].Type)
		}
		args[1], args[2] = s.count(c, args[1]), s.cast(c, args[2], args[0].Type)
	}
	call := plan.WindowCall{Function: name, IgnoreNulls: c.IgnoreNulls}
	call.Args, call.Column = args, &expr.Column{Name: name, Type: f.result}
	if f.result == types.Null {
		call.Column.Type = args[0].Type
	}
	return call
}

// count converts an argument that counts rows.
func (s *block) count(c *sql.Call, e *expr.Expr) *expr.Expr {
	if !e.Type.IsInteger() && e.Type != types.Null && !s.isStringLiteral(e) {
		s.failf(c, fault.TypeMismatch, "%s counts rows with an integer, not with %s", c.Name, e.Type)
	}
	return s.cast(c, e, types.Int64)
}

var frameUnits = map[sql.FrameUnit]plan.FrameUnit{sql.Rows: plan.Rows, sql.Range: plan.Range, sql.Groups: plan.Groups}

// frame binds the frame of over. It may widen the order key of step to the type of the edges.
func (s *block) frame(over sql.Window, step *plan.Window) plan.Frame {
	if over.Frame == nil {
		return defaultFrame
	}
	frame := plan.Frame{Unit: frameUnits[over.Frame.Unit]}
	var rangeValues []**expr.Expr
	bind := func(edge *plan.Edge, bound sql.Bound) {
		edge.Kind = plan.EdgeKind(bound.Kind) // the two list their kinds in one order
		switch {
		case bound.Offset == nil:
		case frame.Unit == plan.Range:
			edge.Offset = s.rangeEdge(over, bound)
			rangeValues = append(rangeValues, &edge.Offset)
		default:
			n := s.rowCount(bound.Offset, "the offset of a frame", -1)
			if n < 0 {
				s.invalidf(bound.Offset, "the offset of a frame cannot be NULL")
			}
			edge.Offset = bigint(n)
		}
	}
	bind(&frame.Start, over.Frame.Start)
	bind(&frame.End, over.Frame.End)
	if rangeValues != nil {
		s.unite(over.Frame, "a RANGE frame", append(rangeValues, &step.Order[0].Expr))
	}
	return frame
}

// rangeEdge is the value of the order key at an edge of a RANGE frame.
func (s *block) rangeEdge(over sql.Window, bound sql.Bound) *expr.Expr {
	if len(over.OrderBy) != 1 {
		s.invalidf(over.Frame, "a RANGE frame with an offset needs exactly one ORDER BY key")
	}
	key, offset := s.expr(over.OrderBy[0].Expr), s.expr(bound.Offset)
	switch {
	case key.Type.IsInteger() && !key.Type.IsWide() && key.Type != types.Int64:
		key = s.cast(over.Frame, key, types.Int64) // an edge may lie outside the key's own range
	case key.Type == types.Uint64:
		key = s.cast(over.Frame, key, types.HugeInt)
	}
	if s.isStringLiteral(offset) && !key.Type.IsNumber() {
		offset = s.cast(bound.Offset, offset, types.Interval)
	}
	if v := offset.Value; offset.Op == expr.OpConstant && (!v.Valid || types.Compare(v, types.Value{Type: v.Type, Valid: true}) < 0) {
		s.invalidf(bound.Offset, "the offset of a frame cannot be negative or NULL")
	}
	op := sql.Add
	if (bound.Kind == sql.Preceding) != over.OrderBy[0].Desc {
		op = sql.Sub
	}
	return s.comparable(bound.Offset, s.call(bound.Offset, string(op), key, offset))
}

// windows adds one step for each partitioning and order.
func (s *block) windows(node plan.Node) plan.Node {
	var steps []*plan.Window
	for _, d := range s.derivedBy(byWindow) {
		node = s.attachInputs(node, d)
		if i := slices.IndexFunc(steps, func(step *plan.Window) bool { return sameWindow(step, d.window) }); i >= 0 {
			steps[i].Calls = append(steps[i].Calls, d.window.Calls[0])
		} else {
			steps = append(steps, d.window)
		}
	}
	for _, step := range steps {
		step.Input, node = node, step
	}
	return node
}

func sameWindow(a, b *plan.Window) bool {
	return slices.EqualFunc(a.Partition, b.Partition, expr.Equal) && plan.SameOrder(a.Order, b.Order)
}

func sameWindowCall(a, b *plan.WindowCall) bool {
	sameEdge := func(a, b plan.Edge) bool { return a.Kind == b.Kind && expr.Equal(a.Offset, b.Offset) }
	if a.Function != b.Function || a.IgnoreNulls != b.IgnoreNulls || a.Frame.Unit != b.Frame.Unit ||
		!sameEdge(a.Frame.Start, b.Frame.Start) || !sameEdge(a.Frame.End, b.Frame.End) {
		return false
	}
	if a.Call != nil {
		return sameAggregate(&a.AggregateCall, &b.AggregateCall)
	}
	return slices.EqualFunc(a.Args, b.Args, expr.Equal)
}
