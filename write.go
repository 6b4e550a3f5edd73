package colpack

import (
	"cmp"
	"context"
	"io"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/sql"
)

// WriteOptions says how to write a frame. With the zero value, a target that exists is refused.
type WriteOptions struct {
	// Format is "colpack", "csv", "tsv", "json", "jsonl", "parquet", "arrow" or, for people to
	// read, "table" or "markdown". By default the path's extension says, and a stream is CSV.
	Format string
	// Compression is "gzip" or "zstd" for text, those or "snappy" or "none" for Parquet, and "max"
	// for a smaller but slower dataset. By default the extension says.
	Compression string
	// NoHeader leaves the names out of CSV and TSV.
	NoHeader bool
	// SortBy orders the rows, as in "day, amount desc". A dataset then skips more under filters
	// on those columns.
	SortBy string

	// Overwrite replaces a file or dataset that exists, once the new one is whole.
	Overwrite bool
	// Append adds to a dataset by column name, and creates a missing one. Where the frame is just
	// files, it leaves out those that the dataset already holds.
	Append bool
	// Again appends files although the dataset holds them.
	Again bool
	// AllowRename lets an append both lack a column and add one.
	AllowRename bool
	// BatchKey names the rows, so that a job which runs again does not add them twice. An append
	// under a known key changes nothing if its rows are the same, and fails if they are not.
	BatchKey string

	// ReplaceWhere is an append that also deletes the rows for which this SQL predicate is true, in
	// one commit, so that a job can redo a day. It must be true for every new row.
	ReplaceWhere string
	// Params gives values to the parameters of ReplaceWhere.
	Params Params
	// AllowEmpty lets ReplaceWhere delete although there are no new rows.
	AllowEmpty bool
}

// Written tells what a write did.
type Written struct {
	Rows    int64
	Bytes   int64 // zero for a stream
	Deleted int64 // rows, by DELETE or ReplaceWhere
	Columns []Column
	// Held lists the source files that an append left out, because the dataset holds them.
	Held []string
	// Repeated says that the dataset held all the rows already, and is unchanged.
	Repeated bool
	// Notes tells of each choice made in reading the source files.
	Notes []string
	// Sampled says that the types of a text file were taken from a sample.
	Sampled bool
}

func writtenOf(w engine.Written) Written {
	return Written{w.Rows, w.Bytes, w.Deleted, columnsOf(w.Schema), w.Held, w.Repeated, w.Notes, w.Sampled}
}

// Write runs f into a dataset or a file, which appears whole or not at all. It takes at most one
// set of options.
func (f *Frame) Write(ctx context.Context, path string, options ...WriteOptions) (Written, error) {
	o, err := f.writeOptions(ctx, options)
	if err != nil {
		return Written{}, err
	}
	written, err := f.db.engine.Write(ctx, f.query, path, o)
	return writtenOf(written), public(err, f.text)
}

// WriteTo runs f, and writes its rows to out as they come. It takes at most one set of options.
func (f *Frame) WriteTo(ctx context.Context, out io.Writer, options ...WriteOptions) (Written, error) {
	o, err := f.writeOptions(ctx, options)
	if err != nil {
		return Written{}, err
	}
	if isNil(out) {
		return Written{}, invalid("the writer is nil")
	}
	if o.Replace != nil {
		return Written{}, invalid("only a dataset has rows to replace, and this is a stream")
	}
	o.Format = cmp.Or(o.Format, "csv")
	written, err := f.db.engine.WriteTo(ctx, f.query, out, o)
	return writtenOf(written), public(err, f.text)
}

func (f *Frame) writeOptions(ctx context.Context, options []WriteOptions) (engine.WriteOptions, error) {
	if err := f.ready(ctx); err != nil || len(options) == 0 {
		return engine.WriteOptions{}, err
	}
	o := options[0]
	internal := engine.WriteOptions{
		Format: o.Format, Compression: o.Compression, NoHeader: o.NoHeader,
		Again: o.Again, AllowRename: o.AllowRename, BatchKey: o.BatchKey, AllowEmpty: o.AllowEmpty,
	}
	switch {
	case len(options) > 1:
		return internal, invalid("a write takes one set of options, not %d", len(options))
	case o.Overwrite && o.Append:
		return internal, invalid("a write cannot both overwrite and append")
	case o.Overwrite && o.ReplaceWhere != "":
		return internal, invalid("a write cannot both overwrite and replace some rows")
	case o.ReplaceWhere != "":
		replace, err := predicateOf(o.ReplaceWhere, []any{o.Params})
		if err != nil {
			return internal, err
		}
		internal.Mode, internal.Replace = dataset.Append, replace
	case o.Overwrite:
		internal.Mode = dataset.Overwrite
	case o.Append:
		internal.Mode = dataset.Append
	}
	if o.SortBy == "" {
		return internal, nil
	}
	keys, err := sql.ParseOrder(o.SortBy, sql.SQL)
	internal.SortBy = keys
	return internal, public(err, o.SortBy)
}
