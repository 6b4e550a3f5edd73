// Package expr is the bound scalar expression: typed, immutable, and the same
// whether it was written in SQL or built in Go.
package expr

import (
	"math"
	"slices"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// Column is a column of a plan. Its address is its identity: one step defines
// it, and the steps above refer to it wherever it then stands.
type Column struct {
	Name string // for explain; need not be unique
	Type types.Type
	Site *fault.Site // where it was made, if that is known
}

// Op is the kind of an expression.
type Op uint8

// Arithmetic and all else with a name is an OpCall.
const (
	OpColumn   Op = iota
	OpConstant    // Value
	OpCall        // Call(Args...)
	OpCast        // Args[0] as Type
	OpTryCast     // the same, or NULL where that fails

	// Comparisons have two arguments of one type, or an integer and a float,
	// which compare exactly.
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpSame // IS NOT DISTINCT FROM

	OpIsNull
	OpIn // Args[0] among the constants in Set, which may include NULL
	OpNot
	OpAnd      // of two or more; one that is false excuses another's failure
	OpOr       // of two or more; one that is true excuses another's failure
	OpCase     // condition, result, ..., else; all results have Type
	OpCoalesce // of two or more, all of Type
	// OpUnlessFailed is its boolean argument, or true for a row where that
	// fails. It lets a copy of a condition run before the conditions that
	// might excuse its failure.
	OpUnlessFailed
)

// Expr is an expression. Subtrees may be shared.
type Expr struct {
	Op     Op
	Type   types.Type
	Args   []*Expr
	Column *Column
	Value  types.Value
	Set    []types.Value
	Call   *function.Call
	Site   *fault.Site // where a call or cast was written, for its failures
	Note   Note
}

// Note follows an expression as the optimizer moves it.
type Note struct {
	Step int    // the step of a frame that it is the work of, or 0
	Text string // what explain says of it
}

// Noted gives each part of a condition, or any other expression whole, a note.
func Noted(e *Expr, note Note) *Expr {
	if note == (Note{}) {
		return e
	}
	parts := slices.Clone(Conjuncts(e))
	for i, part := range parts {
		clone := *part
		clone.Note, parts[i] = note, &clone
	}
	return And(parts...)
}

// Ref is the value of a column.
func Ref(c *Column) *Expr { return &Expr{Op: OpColumn, Type: c.Type, Column: c} }

// Refs is Ref for each column.
func Refs(columns []*Column) []*Expr {
	refs := make([]*Expr, len(columns))
	for i, c := range columns {
		refs[i] = Ref(c)
	}
	return refs
}

// Constant is a value.
func Constant(v types.Value) *Expr { return &Expr{Op: OpConstant, Type: v.Type, Value: v} }

// Test is a boolean expression of the given kind.
func Test(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Type: types.Bool, Args: args} }

// When is e where the condition is true, and otherwise NULL.
func When(condition, e *Expr) *Expr {
	return &Expr{Op: OpCase, Type: e.Type, Args: []*Expr{condition, e, Constant(types.NullOf(e.Type))}}
}

// Cast converts e to t, unless it has that type.
func Cast(e *Expr, t types.Type) *Expr {
	if e.Type.Equal(t) {
		return e
	}
	return &Expr{Op: OpCast, Type: t, Args: []*Expr{e}}
}

// Function is the call that computes a call or a cast, and nil for any other expression.
func (e *Expr) Function() *function.Call {
	switch e.Op {
	case OpCast:
		return function.Cast(e.Args[0].Type, e.Type)
	case OpTryCast:
		return function.TryCast(e.Args[0].Type, e.Type)
	}
	return e.Call
}

// MayFail reports whether some values of its columns would make e fail.
func (e *Expr) MayFail() bool {
	if (e.Op == OpCall || e.Op == OpCast) && e.Function().Fallible {
		return true
	}
	return e.Op != OpUnlessFailed && slices.ContainsFunc(e.Args, (*Expr).MayFail)
}

// And joins conditions, leaving out those that are nil. With none it is nil,
// which plans take as true.
func And(conditions ...*Expr) *Expr {
	var all []*Expr
	for _, c := range conditions {
		all = append(all, Conjuncts(c)...)
	}
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return Test(OpAnd, all...)
}

// Conjuncts undoes And.
func Conjuncts(e *Expr) []*Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == OpAnd:
		return slices.Clip(e.Args)
	}
	return []*Expr{e}
}

// Flip is the comparison that holds with the arguments swapped.
func (op Op) Flip() Op {
	switch op {
	case OpLt, OpLe:
		return op + (OpGt - OpLt)
	case OpGt, OpGe:
		return op - (OpGt - OpLt)
	}
	return op
}

// Walk visits e and then, if visit returns true, its arguments. e may be nil.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, arg := range e.Args {
			arg.Walk(visit)
		}
	}
}

// Rewrite replaces each expression in e by what change returns for it,
// arguments first. Untouched subtrees keep their addresses. e may be nil.
func (e *Expr) Rewrite(change func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	out := e
	for i, arg := range e.Args {
		if changed := arg.Rewrite(change); changed != arg {
			if out == e {
				clone := *e
				clone.Args = slices.Clone(e.Args)
				out = &clone
			}
			out.Args[i] = changed
		}
	}
	return change(out)
}

// Columns lists the columns that the expressions use, each once.
func Columns(exprs ...*Expr) []*Column {
	var columns []*Column
	seen := map[*Column]bool{}
	for _, e := range exprs {
		e.Walk(func(e *Expr) bool {
			if e.Op == OpColumn && !seen[e.Column] {
				seen[e.Column] = true
				columns = append(columns, e.Column)
			}
			return true
		})
	}
	return columns
}

// Types lists the types of columns.
func Types(columns []*Column) []types.Type {
	list := make([]types.Type, len(columns))
	for i, c := range columns {
		list[i] = c.Type
	}
	return list
}

// Equal reports whether a and b always give the same value. Either may be nil.
func Equal(a, b *Expr) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil || a.Op != b.Op || a.Column != b.Column || !a.Type.Equal(b.Type) {
		return false
	}
	if a.Op == OpCall && (a.Call.Name != b.Call.Name || a.Call.Volatile) {
		return false
	}
	if len(a.Args) != len(b.Args) || !identical(a.Value, b.Value) || !slices.EqualFunc(a.Set, b.Set, identical) {
		return false
	}
	// Chains lean left, so a difference shows sooner from the right.
	for i, arg := range slices.Backward(a.Args) {
		if !Equal(arg, b.Args[i]) {
			return false
		}
	}
	return true
}

// identical tells apart values that only compare equal, such as 0 and -0.
func identical(a, b types.Value) bool {
	return a.Valid == b.Valid && a.Int == b.Int && a.Text == b.Text &&
		math.Float64bits(a.Float) == math.Float64bits(b.Float) && slices.EqualFunc(a.Items, b.Items, identical)
}

// IsVolatile reports whether e, which may be nil, can give another value for the same row.
func (e *Expr) IsVolatile() bool {
	return e != nil && (e.Op == OpCall && e.Call.Volatile || slices.ContainsFunc(e.Args, (*Expr).IsVolatile))
}
