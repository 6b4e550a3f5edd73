package engine

import (
	"context"
	"errors"
	"path/filepath"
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
	names := e.names()
	if i := bind.FindName(t.Name, names); i >= 0 {
		name = names[i]
	}
	return name, e.lookUp(name), nil
}

// findDataset is find for a statement that makes a dataset take or lose rows, as verb says.
func (r *Run) findDataset(t *sql.TableName, verb string) (string, Dataset, error) {
	name, existing, err := r.find(t)
	target, stored := existing.(Dataset)
	switch {
	case err != nil:
	case existing == nil:
		err = r.engine.unknownTable(t)
	case !stored:
		err = errorAt(t, fault.InvalidQuery, "%q is not a dataset, so it cannot %s rows", name, verb)
	}
	return name, target, err
}

func isPath(t *sql.TableName) bool { return t.Path || strings.ContainsAny(t.Name.Name, `./\`) }

func (e *Engine) unknownTable(t *sql.TableName) error {
	return fault.Locate(bind.Unknown(fault.UnknownDataset, "table", t.Name.Name, e.names()), t.ByteOffset())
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
		if _, err := q.Bind(r); err != nil {
			return Written{}, err
		}
		e.Register(name, q)
		return Written{}, r.removeIfTemporary(existing)
	}
	target, stored := existing.(Dataset)
	o := WriteOptions{Format: datasetFormat}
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
		target = Dataset{Path: vfs.Join(folder, name+DatasetExtension)}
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
	e.unregister(name)
	return r.removeIfTemporary(existing)
}

// removeIfTemporary frees the folder of a temporary table that has lost its name.
func (r *Run) removeIfTemporary(q Query) error {
	if d, ok := q.(Dataset); ok && r.engine.isTemporary(d) {
		return errors.Join(r.closeSnapshots(), r.engine.store.Remove(d.Path))
	}
	return nil
}
