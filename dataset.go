package colpack

import (
	"context"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/internal/fault"
)

// Dataset is a folder of compressed columns. Each query sees the latest commit at its start.
type Dataset struct {
	db     *DB
	path   string
	closed atomic.Bool
}

// DatasetInfo describes how a dataset is stored: its format and version, its rows, chunks and
// bytes, and each of its files and columns.
type DatasetInfo = dataset.Info

// Dataset opens the dataset at path.
func (db *DB) Dataset(path string) (*Dataset, error) {
	d := &Dataset{db: db, path: path}
	if err := d.with(context.Background(), func(context.Context, *dataset.Snapshot) error { return nil }); err != nil {
		return nil, err
	}
	return d, nil
}

// Frame is all rows of the dataset, in the order in which they were written.
func (d *Dataset) Frame() *Frame {
	if d == nil {
		return &Frame{err: invalid("the dataset is nil")}
	}
	if d.closed.Load() {
		return d.db.frame(nil, "", fault.New(fault.UnknownDataset, "the dataset %s is closed", d.path))
	}
	name := strings.TrimSuffix(filepath.Base(d.path), engine.DatasetExtension)
	return d.db.frame(engine.Dataset{Path: d.path, Closed: &d.closed}, "", nil).As(name)
}

// Close ends the handle: running one of its frames is then [ErrUnknownDataset]. Queries that have
// begun go on. Closing twice does nothing.
func (d *Dataset) Close() error {
	if d == nil {
		return d.Frame().Err()
	}
	d.closed.Store(true)
	return nil
}

// Inspect describes the dataset. It reads every block, to name its encoding.
func (d *Dataset) Inspect(ctx context.Context) (info *DatasetInfo, err error) {
	err = d.with(ctx, func(ctx context.Context, s *dataset.Snapshot) error {
		info, err = s.Inspect(ctx, d.db.engine.Workers)
		return err
	})
	return info, err
}

// Verify reads the whole dataset, and checks every checksum and zone map. Damage is [ErrCorrupt].
func (d *Dataset) Verify(ctx context.Context) error {
	return d.with(ctx, func(ctx context.Context, s *dataset.Snapshot) error { return s.Verify(ctx, d.db.engine.Workers) })
}

func (d *Dataset) with(ctx context.Context, use func(context.Context, *dataset.Snapshot) error) error {
	if err := d.Frame().ready(ctx); err != nil {
		return err
	}
	return public(d.db.engine.WithSnapshot(ctx, d.path, use), "")
}
