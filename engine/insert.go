package engine

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (r *Run) insert(s *sql.Insert, q SQL) (Written, error) {
	_, target, err := r.findDataset(s.Target, "take")
	if err != nil {
		return Written{}, err
	}
	return r.write(insertion{s, q, target}, target.Path, WriteOptions{Format: datasetFormat, Mode: dataset.Append})
}

// insertion is the rows of an INSERT, with the names and types of the columns that they go to.
type insertion struct {
	*sql.Insert
	rows   Query
	target Dataset
}

func (in insertion) Bind(r *Run) (bind.Relation, error) {
	table, tableErr := in.target.Bind(r)
	rows, err := in.rows.Bind(r)
	if err = cmp.Or(tableErr, err); err != nil {
		return rows, err
	}
	columns := in.Columns
	if columns == nil {
		names := table.Names
		if in.ByName {
			names = rows.Names
		}
		for _, name := range names {
			columns = append(columns, sql.Ident{Pos: in.Query.Pos, Name: name})
		}
	}
	if len(columns) != len(rows.Names) {
		return rows, errorAt(in.Query, fault.InvalidQuery, "INSERT needs %d columns, but its query has %d", len(columns), len(rows.Names))
	}
	schema, fields := table.Schema(), make(types.Schema, 0, len(columns))
	for _, column := range columns {
		i := bind.FindName(column, table.Names)
		if i < 0 {
			return rows, fault.Locate(bind.Unknown(fault.UnknownColumn, "column", column.Name, table.Names), column.ByteOffset())
		}
		if slices.ContainsFunc(fields, func(f types.Field) bool { return f.Name == schema[i].Name }) {
			return rows, errorAt(column, fault.InvalidQuery, "INSERT names the column %q twice", column.Name)
		}
		if schema[i].Type == types.Null { // it has no values yet, and takes the type of the first
			schema[i].Type = rows.Plan.Columns()[len(fields)].Type
		}
		fields = append(fields, schema[i])
	}
	return bind.Convert(rows, fields)
}
