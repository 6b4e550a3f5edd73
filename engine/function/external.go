package function

import (
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Batched computes a function for every row of args, none of which is NULL. Its
// result lasts until its next call.
type Batched func(args *vector.Batch) (*vector.Vector, error)

// External makes a call of a function from outside the registry, which is NULL
// where an argument is. start gives the function for one goroutine.
func External(name string, params []types.Type, result types.Type, start func() Batched) *Call {
	newKernel := func() kernel {
		e := &external{compute: start(), results: vector.NewBuilder(result)}
		return e.run
	}
	return &Call{Name: name, Params: params, Result: result, Fallible: true, Costly: true, newKernel: newKernel}
}

type external struct {
	compute Batched
	args    vector.Batch
	results *vector.Builder
	places  []uint32 // of each row's result
}

func (e *external) run(f *Frame) {
	all, rows := &vector.Batch{Len: f.n, Columns: f.args}, f.rows()
	e.results.Reset()
	e.places = vector.Resize(e.places, f.n)
	clear(e.places)
	// Only the rows at fault may fail, so a failure is narrowed down by halves.
	var solve func(rows []uint32)
	solve = func(rows []uint32) {
		out, err := e.compute(e.args.Take(all, rows))
		switch {
		case err == nil:
			for i, row := range rows {
				e.places[row] = uint32(e.results.Len + i)
			}
			e.results.Append(out)
		case len(rows) == 1:
			f.row = int(rows[0])
			f.fail(fault.New(fault.BadValue, "%w", err))
		default:
			solve(rows[:len(rows)/2])
			solve(rows[len(rows)/2:])
		}
	}
	if len(rows) > 0 {
		solve(rows)
	}
	if e.results.Len == 0 {
		e.results.Append(vector.Of(f.call.Result, types.NullOf(f.call.Result)))
	}
	f.out.Take(&e.results.Vector, e.places)
}
