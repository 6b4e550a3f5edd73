package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
)

// Predicate chooses rows of a dataset.
type Predicate struct {
	Where  sql.Expr // nil for all rows
	Params map[string]types.Value
}

// matching is the positions of the rows of a snapshot that a predicate chooses.
type matching struct {
	Predicate
	table    string
	snapshot *dataset.Snapshot
}

func (m matching) Bind(r *Run) (bind.Relation, error) {
	env := bind.Env{Catalog: catalog{r}, Params: m.Params}
	return bind.Matching(m.Where, m.table, bind.Scan(m.table, scan.Positioned(m.snapshot)), env)
}

func tableNameOf(path string) string {
	return strings.TrimSuffix(filepath.Base(path), DatasetExtension)
}

// finder runs p, in which the dataset is called table.
func (r *Run) finder(p Predicate, table string) dataset.Finder {
	return func(s *dataset.Snapshot, found func([]int64) error) error {
		var reader vector.Reader
		err := r.stream(matching{p, table, s}, func(types.Schema) (batchFunc, error) {
			return func(b *vector.Batch) error { return found(reader.Ints(b.Columns[0])) }, nil
		})
		return cmp.Or(err, r.closeSnapshots())
	}
}

// Delete removes the rows of a dataset that p chooses, and gives their number.
func (e *Engine) Delete(ctx context.Context, path string, p Predicate) (deleted int64, err error) {
	err = e.do(ctx, func(r *Run) error {
		deleted, err = r.delete(path, tableNameOf(path), p)
		return err
	})
	return deleted, err
}

func (r *Run) delete(path, table string, p Predicate) (int64, error) {
	account := r.engine.Budget.NewAccount("the deleted rows")
	defer account.Close()
	return r.engine.store.Delete(r.fs(), path, account, func(s *dataset.Snapshot, found func([]int64) error) error {
		same, err := s.Reopen(r.fs())
		if err != nil {
			return err
		}
		r.snapshots[path] = same // for subqueries
		return r.finder(p, table)(s, found)
	})
}

func (r *Run) deleteFrom(s *sql.Delete, params map[string]types.Value) (written Written, err error) {
	name, target, err := r.findDataset(s.Target, "lose")
	if err != nil {
		return written, err
	}
	if s.Target.Alias.Columns != nil {
		return written, errorAt(s.Target, fault.Unsupported, "DELETE cannot rename the columns of its table")
	}
	if isPath(s.Target) {
		name = tableNameOf(name)
	}
	written.Deleted, err = r.delete(target.Path, cmp.Or(s.Target.Alias.Name.Name, name), Predicate{Where: s.Where, Params: params})
	return written, err
}

// replacement prepares to swap the rows that o chooses. A mistake in the predicate shows at once,
// not after the new rows are written.
func (r *Run) replacement(path string, o WriteOptions) (*dataset.Replacement, error) {
	exists, err := dataset.Is(r.fs(), path)
	if err != nil {
		return nil, err
	}
	if exists {
		snapshot, err := r.snapshot(path)
		if err == nil {
			_, err = r.schema(matching{*o.Replace, tableNameOf(path), snapshot})
		}
		if err != nil {
			return nil, inPredicate(err)
		}
	}
	find := func(s *dataset.Snapshot, found func([]int64) error) error {
		return inPredicate(r.finder(*o.Replace, tableNameOf(path))(s, found))
	}
	return &dataset.Replacement{Store: r.engine.store, Find: find, AllowEmpty: o.AllowEmpty}, nil
}

// inPredicate says so in place of a position, which would be taken for one in the new rows' query.
func inPredicate(err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok && e.Position >= 0 {
		return fault.New(e.Code, "in the predicate of the replacement: %w", err)
	}
	return err
}

// part is the rows of a snapshot that someone else holds open.
type part struct{ snapshot *dataset.Snapshot }

func (p part) Bind(*Run) (bind.Relation, error) {
	return bind.Scan("the dataset", scan.Dataset(p.snapshot)), nil
}

// Compact merges a dataset's small files and drops its deleted rows. Of the options, SortBy and
// Compression apply, and either has every file rewritten.
func (e *Engine) Compact(ctx context.Context, path string, o WriteOptions) (done dataset.Compacted, err error) {
	err = e.do(ctx, func(r *Run) error {
		options, err := r.datasetOptions(o)
		if err != nil {
			return err
		}
		options.Account = e.Budget.NewAccount("the output")
		defer options.Account.Close()
		done, err = e.store.Compact(r.ctx, path, dataset.Compaction{
			WriteOptions: options, Whole: o.SortBy != nil || options.MaxCompression,
			Read: func(s *dataset.Snapshot, emit func(*vector.Batch) error) error {
				return r.attempt(sorted(part{s}, o.SortBy), streams, func(p prepared) error {
					return exec.Run(r.ctx, p.root, r.options(nil), emit)
				})
			},
		})
		return err
	})
	return done, err
}
