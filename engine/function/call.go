// Package function is the registry of scalar functions, operators and casts:
// how each resolves its types, and how it computes a batch.
//
// A kernel never stops at a row that it cannot compute. It marks the row as
// failed and goes on, and the evaluator raises an error only if the query turns
// out to need that row.
package function

import (
	"github.com/colpack/colpack/internal/types"
)

// Argument is what the binder knows of an argument.
type Argument struct {
	Type types.Type
	// Constant is the value, if it is known before the query runs.
	Constant *types.Value
	// Literal says that the constant was written bare. String and integer
	// literals adapt to the other arguments, as in DuckDB.
	Literal bool
	Name    string // of a field of struct_pack
}

// Call is a function resolved for its arguments. It is immutable.
type Call struct {
	Name   string       // the usual name, whichever alias was used; for an operator, its symbol
	Params []types.Type // the binder casts the arguments to these
	Result types.Type

	Volatile  bool // the same arguments may give another result
	Fallible  bool // some arguments give an error
	SeesNulls bool // a NULL argument need not give NULL
	Costly    bool // a row takes longer than a look-up in a table would
	// ReadsClock says that the result is the time of Resolve, cast from a
	// timestamp. The binder puts its statement's one time in its place.
	ReadsClock bool

	// Step, if it is above 1, says that the result depends on one argument
	// only through that number divided by Step, rounded down, and that the
	// other arguments are constants.
	Step int64

	// Bounds, if it is not nil, bounds the result given the arguments' bounds.
	Bounds func(args []types.Bounds) types.Bounds

	// newKernel makes a kernel for one goroutine.
	newKernel func() kernel
}

// A kernel computes f.out from f.args. It may leave anything in the rows that
// f.rows leaves out.
type kernel func(f *Frame)

// vectorised is a call whose kernel keeps no state of its own.
func vectorised(k kernel, result types.Type, params ...types.Type) *Call {
	return &Call{Params: params, Result: result, newKernel: func() kernel { return k }}
}

// The methods below finish a call that is still being made.

// typed overrides the types that an adapter took from its Go function.
func (c *Call) typed(result types.Type, params ...types.Type) *Call {
	c.Result = result
	copy(c.Params, params)
	return c
}

func (c *Call) fallible() *Call {
	c.Fallible = true
	return c
}

func (c *Call) volatile() *Call {
	c.Volatile = true
	return c
}

func (c *Call) seesNulls() *Call {
	c.SeesNulls = true
	return c
}

// bounded says that the result is NULL only for a NULL argument, and lies in
// the range that limits gives, if it gives one.
func (c *Call) bounded(limits func(args []types.Bounds) (extent, bool)) *Call {
	c.Bounds = func(args []types.Bounds) types.Bounds {
		b, known := types.Bounds{NotNull: true}, make([]types.Bounds, len(args))
		for i, arg := range args {
			known[i] = arg.Within(c.Params[i])
			b.NotNull = b.NotNull && arg.NotNull
		}
		if e, ok := limits(known); ok {
			e = e.clip(extentOfType(c.Result))
			if e.lo.IsInt64() && e.hi.IsInt64() && !e.hi.Less(e.lo) {
				b.Ranged, b.Min, b.Max = true, e.lo.Int64(), e.hi.Int64()
			}
		}
		return b
	}
	return c
}

// between is bounded for a fixed range.
func (c *Call) between(lo, hi int64) *Call {
	return c.bounded(func([]types.Bounds) (extent, bool) { return extentOf(lo, hi), true })
}

// rising is bounded for an exact function that never falls as its argument
// number arg rises, and whose other arguments its kernel does not read.
func (c *Call) rising(arg int) *Call {
	c.bounded(func(args []types.Bounds) (extent, bool) {
		if !args[arg].Ranged {
			return extent{}, false
		}
		e, values := extentOfType(c.Result), make([]types.Value, len(args))
		for i, t := range c.Params {
			values[i] = types.IntOf(t, 0)
		}
		values[arg] = types.IntOf(c.Params[arg], args[arg].Min)
		if v, err := c.Apply(values...); err == nil && v.Valid {
			e.lo = v.Int
		}
		values[arg] = types.IntOf(c.Params[arg], args[arg].Max)
		if v, err := c.Apply(values...); err == nil && v.Valid {
			e.hi = v.Int
		}
		return e, true
	})
	ranged := c.Bounds
	c.Bounds = func(args []types.Bounds) types.Bounds {
		b := ranged(args)
		b.Ascending = args[arg].Ascending && b.NotNull
		return b
	}
	return c
}
