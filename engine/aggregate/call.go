// Package aggregate is the registry of aggregate functions, and the states
// that compute them.
package aggregate

import "github.com/colpack/colpack/internal/types"

// Call is an aggregate resolved for its arguments. It is immutable.
type Call struct {
	Name   string       // the usual name, whichever alias was used; count(*) is count without arguments
	Params []types.Type // the binder casts the arguments to these
	Result types.Type

	// Ordered says that the result depends on the order of the rows. For
	// any other, an ORDER BY in the call can be dropped.
	Ordered bool
	// Holistic says that no state of a fixed size computes it, so that it
	// runs on sorted rows.
	Holistic bool
}
