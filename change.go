package colpack

import (
	"context"
	"strings"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/sql"
)

// Delete removes the rows for which a predicate is true, in one commit, and gives their number.
// The predicate is what follows WHERE in SQL, and its arguments are as for [DB.SQL]. The rows stay
// on disk until [Dataset.Compact].
func (d *Dataset) Delete(ctx context.Context, predicate string, args ...any) (int64, error) {
	if err := d.Frame().ready(ctx); err != nil {
		return 0, err
	}
	p, err := predicateOf(predicate, args)
	if err != nil {
		return 0, err
	}
	deleted, err := d.db.engine.Delete(ctx, d.path, *p)
	return deleted, public(err, predicate)
}

func predicateOf(text string, args []any) (*engine.Predicate, error) {
	if strings.TrimSpace(text) == "" {
		return nil, invalid("the predicate is empty; true chooses every row")
	}
	where, err := sql.ParseExpr(text, sql.SQL)
	if err != nil {
		return nil, public(err, text)
	}
	params, _, err := paramsOf(args)
	return &engine.Predicate{Where: where, Params: params}, public(err, text)
}

// CompactOptions says how to compact a dataset. With either field set, every file is rewritten.
type CompactOptions struct {
	// SortBy clusters all rows anew, as in "day, amount desc". Without it they keep their order.
	SortBy string
	// Compression is "max" for a smaller but slower dataset.
	Compression string
}

// Compacted tells what a compaction did: FilesBefore files of BytesBefore bytes became FilesAfter
// files of BytesAfter bytes, with Rows rows and without DroppedRows deleted ones. All are zero if
// there was nothing to do.
type Compacted = dataset.Compacted

// Compact merges small files and drops deleted rows, in one commit, and removes the files that no
// reader needs. Queries and appends go on meanwhile. It takes at most one set of options.
func (d *Dataset) Compact(ctx context.Context, options ...CompactOptions) (Compacted, error) {
	var write []WriteOptions
	var sortBy string
	for _, o := range options {
		write, sortBy = append(write, WriteOptions{SortBy: o.SortBy, Compression: o.Compression}), o.SortBy
	}
	o, err := d.Frame().writeOptions(ctx, write)
	if err != nil {
		return Compacted{}, err
	}
	done, err := d.db.engine.Compact(ctx, d.path, o)
	return done, public(err, sortBy)
}

// Snapshot is one version of a dataset. Its files stay, whatever any process commits, until it or
// its DB is closed.
type Snapshot struct {
	db  *DB
	pin *engine.Pin
}

// Snapshot pins the latest version, so that several queries see the same rows.
func (d *Dataset) Snapshot(ctx context.Context) (*Snapshot, error) {
	if err := d.Frame().ready(ctx); err != nil {
		return nil, err
	}
	pin, err := d.db.engine.Pin(ctx, d.path)
	if err != nil {
		return nil, public(err, "")
	}
	return &Snapshot{d.db, pin}, nil
}

// Frame is all rows of the snapshot. After Close, running it is [ErrUnknownDataset].
func (s *Snapshot) Frame() *Frame {
	if s == nil || s.pin == nil {
		return &Frame{err: invalid("the snapshot was not made by a Dataset")}
	}
	return s.db.frame(s.pin, "", nil)
}

// Close gives the version up. Queries that are running go on, and closing twice does nothing.
func (s *Snapshot) Close() error {
	if err := s.Frame().Err(); err != nil {
		return err
	}
	return s.pin.Close()
}
