package engine

import (
	"sync/atomic"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

// Query describes some rows. It is immutable, and holds nothing open: each run binds it anew, and
// so sees the latest commit of each dataset.
type Query interface {
	Bind(r *Run) (bind.Relation, error)
}

// DatasetExtension ends the name of a dataset's folder.
const DatasetExtension = ".colpack"

// Dataset is all rows of the dataset at a path.
type Dataset struct {
	Path   string
	Closed *atomic.Bool // of the handle that it came from, if any
}

// Bind implements Query.
func (d Dataset) Bind(r *Run) (bind.Relation, error) {
	if d.Closed != nil && d.Closed.Load() {
		return bind.Relation{}, fault.New(fault.UnknownDataset, "the dataset %s is closed", d.Path)
	}
	snapshot, err := r.snapshot(d.Path)
	if err != nil {
		return bind.Relation{}, err
	}
	return bind.Scan(tableNameOf(d.Path), scan.Dataset(snapshot)), nil
}

// SQL is a query with the values of its parameters.
type SQL struct {
	Query  *sql.Query
	Params map[string]types.Value
}

// Bind implements Query.
func (q SQL) Bind(r *Run) (bind.Relation, error) {
	return bind.Query(q.Query, bind.Env{Catalog: catalog{r}, Params: q.Params, Site: &fault.Site{Step: fault.NoStep}})
}

// textRows is a table of strings.
func textRows(names []string, rows [][]string) bind.Relation {
	values := &plan.Values{}
	for _, name := range names {
		values.Output = append(values.Output, &expr.Column{Name: name, Type: types.String})
	}
	for _, row := range rows {
		cells := make([]*expr.Expr, len(row))
		for i, cell := range row {
			cells[i] = expr.Constant(types.TextOf(types.String, cell))
		}
		values.Rows = append(values.Rows, cells)
	}
	return bind.Relation{Plan: values, Names: names}
}

// Description has a row for each column of a query.
type Description struct{ Of Query }

// Bind implements Query.
func (d Description) Bind(r *Run) (bind.Relation, error) {
	schema, err := r.schema(d.Of)
	rows := make([][]string, len(schema))
	for i, field := range schema {
		rows[i] = []string{field.Name, field.Type.String()}
	}
	return textRows([]string{"column_name", "column_type"}, rows), err
}

// tableList has a row for each registered name.
type tableList struct{}

func (tableList) Bind(r *Run) (bind.Relation, error) {
	var rows [][]string
	for _, name := range r.engine.names() {
		rows = append(rows, []string{name})
	}
	return textRows([]string{"name"}, rows), nil
}
