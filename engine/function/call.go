// Package function is the registry of scalar functions, operators and casts:
// how each resolves its types, and how it computes a batch.
package function

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Argument is what the binder knows of an argument.
type Argument struct {
	Type types.Type
	// Constant is the value, if it is known before the query runs. String
	// and integer literals adapt to the other arguments, as in DuckDB.
	Constant *types.Value
}

// Call is a function resolved for its arguments. It is immutable.
type Call struct {
	Name   string       // the usual name, whichever alias was used; for an operator, its symbol
	Params []types.Type // the binder casts the arguments to these
	Result types.Type

	Volatile  bool // the same arguments may give another result
	Fallible  bool // some arguments give an error
	SeesNulls bool // a NULL argument need not give NULL

	// Bounds, if it is not nil, bounds the result given the arguments' bounds.
	Bounds func(args []types.Bounds) types.Bounds
	// New makes a kernel for one goroutine.
	New func() Kernel
}

// Kernel computes n rows into out.
type Kernel func(out *vector.Vector, args []*vector.Vector, n int) error
