package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// QueryOf gives the rows of a statement, or nil for one that changes something instead.
func QueryOf(statement sql.Statement, params map[string]types.Value) Query {
	switch s := statement.(type) {
	case *sql.Query:
		return SQL{s, params}
	case *sql.Explain:
		return explanation{SQL{s.Query, params}, s.Analyze}
	case *sql.Describe:
		return Description{SQL{s.Query, params}}
	case *sql.ShowTables:
		return tableList{}
	}
	return nil
}

// Exec carries out a statement. It discards the rows of one that has any.
func (e *Engine) Exec(ctx context.Context, statement sql.Statement, params map[string]types.Value) (written Written, err error) {
	err = e.do(ctx, func(r *Run) (err error) {
		if q := QueryOf(statement, params); q != nil {
			return r.stream(q, func(types.Schema) (batchFunc, error) { return discard, nil })
		}
		if !e.TrustSQL {
			return errorAt(statement, fault.Denied, "SQL may only read, unless the option TrustSQL is set")
		}
		switch s := statement.(type) {
		case *sql.Create:
			written, err = r.create(s, SQL{s.Query, params})
		case *sql.Drop:
			err = r.drop(s)
		case *sql.Insert:
			written, err = r.insert(s, SQL{s.Query, params})
		case *sql.Copy:
			written, err = r.copyTo(s, SQL{s.Query, params})
		case *sql.Delete:
			written, err = r.deleteFrom(s, params)
		}
		return err
	})
	return written, err
}

func errorAt(at sql.Node, code fault.Code, format string, args ...any) error {
	return fault.At(at.Position().ByteOffset(), code, format, args...)
}

// find gives the registered spelling of a name and what it stands for, or the name itself and nil.
// A path stands for the dataset there, if there is one.
func (r *Run) find(t *sql.TableName) (string, Query, error) {
	e, name := r.engine, t.Name.Name
	if isPath(t) {
		if is, err := dataset.Is(r.fs(), name); !is {
			return name, nil, err
		}
		return name, Dataset{Path: name}, nil
	}
	names := e.Names()
	if i := bind.FindName(t.Name, names); i >= 0 {
		name = names[i]
	}
	return name, e.lookUp(name), nil
}

func isPath(t *sql.TableName) bool { return t.Path || strings.ContainsAny(t.Name.Name, `./\`) }

func (e *Engine) unknownTable(t *sql.TableName) error {
	return fault.Locate(bind.Unknown(fault.UnknownDataset, "table", t.Name.Name, e.Names()), t.ByteOffset())
}

func (r *Run) create(s *sql.Create, q SQL) (Written, error) {
	e := r.engine
	name, existing, err := r.find(s.Target)
	switch {
	case err != nil:
		return Written{}, err
	case existing != nil && s.IfNotExists:
		return Written{}, nil
	case existing != nil && !s.OrReplace:
		return Written{}, errorAt(s.Target, fault.Exists, "%q exists already; CREATE OR REPLACE replaces it", name)
	case isPath(s.Target) && (s.View || s.Temporary || filepath.Ext(name) != DatasetExtension):
		return Written{}, errorAt(s.Target, fault.InvalidQuery, "%q is neither a plain name nor, for a lasting table, a path that ends in %s", name, DatasetExtension)
	case s.View:
		_, err := q.Bind(r)
		if err == nil {
			e.Register(name, q)
		}
		return Written{}, err
	}
	target, stored := existing.(Dataset)
	o := WriteOptions{Format: DatasetFormat}
	if s.OrReplace {
		o.Mode = dataset.Overwrite
	}
	if isPath(s.Target) {
		return r.write(q, name, o)
	}
	if !stored || s.Temporary {
		folder, err := e.folderFor(s.Temporary)
		if err != nil {
			return Written{}, err
		}
		target.Path = vfs.Join(folder, name+DatasetExtension)
	}
	written, err := r.write(q, target.Path, o)
	if err == nil {
		e.Register(name, target)
	}
	return written, err
}

// folderFor gives the folder for a new table.
func (e *Engine) folderFor(temporary bool) (_ string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.folder != "" && !temporary {
		return e.folder, nil
	}
	if e.scratch.Path == "" {
		e.scratch, err = vfs.NewScratch(e.SpillFolder)
	}
	return e.scratch.Path, err
}

func (e *Engine) isTemporary(d Dataset) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return filepath.Dir(d.Path) == e.scratch.Path
}

func (r *Run) drop(s *sql.Drop) error {
	e := r.engine
	name, existing, err := r.find(s.Target)
	d, stored := existing.(Dataset)
	switch {
	case err != nil:
		return err
	case existing == nil && s.IfExists:
		return nil
	case existing == nil:
		return e.unknownTable(s.Target)
	case stored && !e.isTemporary(d):
		return errorAt(s, fault.Unsupported, "DROP does not remove the dataset %s: remove its folder, or use CREATE OR REPLACE TABLE", d.Path)
	}
	e.Unregister(name)
	return os.RemoveAll(d.Path)
}

func (r *Run) insert(s *sql.Insert, q SQL) (Written, error) {
	name, existing, err := r.find(s.Target)
	if err != nil {
		return Written{}, err
	}
	if existing == nil {
		return Written{}, r.engine.unknownTable(s.Target)
	}
	target, stored := existing.(Dataset)
	if !stored {
		return Written{}, errorAt(s.Target, fault.InvalidQuery, "%q is not a dataset, so it cannot take rows", name)
	}
	return r.write(insertion{s, q, target}, target.Path, WriteOptions{Format: DatasetFormat, Mode: dataset.Append})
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

func (r *Run) copyTo(s *sql.Copy, q SQL) (Written, error) {
	var o WriteOptions
	for _, option := range s.Options {
		if err := o.set(option.Name, option.Value); err != nil {
			return Written{}, fault.Locate(err, option.ByteOffset())
		}
	}
	if o.formatOf(r.fs(), s.Path) != DatasetFormat { // as in DuckDB, a file is replaced
		o.Mode = dataset.Overwrite
	}
	return r.write(q, s.Path, o)
}
