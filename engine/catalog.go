package engine

import (
	"errors"
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/scan"
)

// catalog is what the SQL of a run can reach.
type catalog struct{ *Run }

func (c catalog) Names() []string { return c.engine.names() }

func (c catalog) Table(name string) (bind.Source, error) {
	if err := c.ctx.Err(); err != nil { // names of names can take long
		return bind.Source{}, err
	}
	switch q := c.engine.lookUp(name).(type) {
	case nil:
		return bind.Source{}, fault.New(fault.UnknownDataset, "the table %q is gone", name)
	case SQL:
		return bind.Source{View: q.Query, ViewParams: q.Params}, nil
	default:
		if slices.Contains(c.binding, name) {
			return bind.Source{}, fault.New(fault.InvalidQuery, "the table %q is defined by itself", name)
		}
		c.binding = append(c.binding, name)
		defer func() { c.binding = c.binding[:len(c.binding)-1] }()
		bound, err := q.Bind(c.Run)
		if err != nil { // a place in the table's own text means nothing in the text that names it
			return bind.Source{}, withoutPosition(err)
		}
		plan.Attribute(bound.Plan, fault.NoStep, "")
		return bind.Source{Bound: &bound}, nil
	}
}

func (c catalog) Files(request bind.Files) (scan.Table, error) {
	if !c.engine.TrustSQL {
		return nil, fault.New(fault.Denied, "SQL may not read %q: register it as a table, or set the option TrustSQL", request.Paths[0])
	}
	files, err := filesOf(request)
	if err != nil {
		return nil, err
	}
	return files.table(c.Run)
}

// Catalog is the tables and functions that the run's queries can name.
func (r *Run) Catalog() bind.Catalog { return catalog{r} }

// withoutPosition is err, placed nowhere and in no step.
func withoutPosition(err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return &fault.StepError{Step: fault.NoStep, Err: fault.New(e.Code, "%w", err)}
	}
	return err
}
