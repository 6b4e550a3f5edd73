package engine

import (
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
)

// RegisterFunction lets queries use a call by its name, in place of any registered before.
func (e *Engine) RegisterFunction(c *function.Call) error {
	if slices.Contains(bind.FunctionNames(), c.Name) {
		return fault.New(fault.Exists, "%s is a built-in function", c.Name)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(e.functions), func(old *function.Call) bool { return old.Name == c.Name })
	e.functions = append(others, c)
	return nil
}

func (c catalog) Functions() []*function.Call {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	return c.engine.functions
}

// Catalog is the tables and functions that the run's queries can name.
func (r *Run) Catalog() bind.Catalog { return catalog{r} }
