package engine

import (
	"context"
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/native"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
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

// noteNesting marks ctx if a registered function is starting the query, as the query that called
// that function frees no memory until this one ends.
func (e *Engine) noteNesting(ctx context.Context) context.Context {
	if len(e.registeredFunctions()) > 0 && native.InFunction() {
		return memory.WithoutWaiting(ctx)
	}
	return ctx
}

func (c catalog) Functions() []*function.Call { return c.engine.registeredFunctions() }

func (e *Engine) registeredFunctions() []*function.Call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.functions
}
