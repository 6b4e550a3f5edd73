package engine

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/display"
	"github.com/colpack/colpack/format/files"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

// datasetFormat is the format of a target that is a dataset.
const datasetFormat = "colpack"

// WriteOptions says how to write a result.
type WriteOptions struct {
	// Format is datasetFormat, "table", "markdown" or that of a file. If empty, the path says.
	Format      string
	Compression string
	NoHeader    bool
	Mode        dataset.Mode
	SortBy      []sql.Order

	// The rest are for datasets.
	Again       bool // append a file that the dataset already holds
	AllowRename bool
	BatchKey    string
	Replace     *Predicate // the rows that an append takes the place of
	AllowEmpty  bool
}

// Written tells what a write did.
type Written struct {
	Rows, Bytes int64
	Deleted     int64
	Schema      types.Schema
	// Held lists the source files that were left out, because the dataset holds them already.
	Held []string
	// Repeated says that the dataset held all the rows already, and is unchanged.
	Repeated bool
	// Notes tells of each choice made in reading the source files.
	Notes []string
	// Sampled says that some types were taken from a sample.
	Sampled bool
}

// formatOf is the format to write at path, or empty if nothing says.
func (o *WriteOptions) formatOf(fsys vfs.FS, path string) string {
	switch {
	case o.Format != "":
		return o.Format
	case IsDataset(fsys, path):
		return datasetFormat
	case filepath.Ext(path) == ".md":
		return "markdown"
	}
	name, _ := files.FormatOf(path)
	return name
}

// Write puts the rows of q in a dataset or a file, which appears whole or not at all.
func (e *Engine) Write(ctx context.Context, q Query, path string, o WriteOptions) (written Written, err error) {
	err = e.do(ctx, func(r *Run) error {
		written, err = r.write(q, path, o)
		return err
	})
	return written, err
}

func (r *Run) write(q Query, path string, o WriteOptions) (Written, error) {
	switch o.Format = o.formatOf(r.fs(), path); {
	case o.Format == "":
		return Written{}, fault.New(fault.InvalidArgument, "the name %q does not tell a format: end it in .colpack, .csv, .tsv, .jsonl, .json, .parquet or .arrow, or give the format", path)
	case o.Format == datasetFormat:
		return r.writeDataset(q, path, o)
	case o.Mode == dataset.Append || o.BatchKey != "":
		return Written{}, fault.New(fault.InvalidArgument, "only a dataset takes an append, a replacement or a batch key, and %s is a file", path)
	}
	q = sorted(q, o.SortBy)
	_, compression := files.FormatOf(path)
	o.Compression = cmp.Or(o.Compression, compression)
	file, err := createOutput(r.fs(), path, o.Mode == dataset.Overwrite)
	if err != nil {
		return Written{}, err
	}
	defer file.discard()
	var written Written
	if file.isStream() {
		written, err = r.writeStream(q, file, o)
	} else {
		written, err = r.fill(q, func(schema types.Schema, account *memory.Account) (format.Writer, error) {
			if err := file.rewind(); err != nil {
				return nil, err
			}
			return r.newFileWriter(file, schema, o, account)
		})
	}
	if err != nil {
		return Written{}, err
	}
	written.Bytes, err = file.commit()
	return written, err
}

// fill executes q into a writer that create makes anew for each attempt, and commits that.
func (r *Run) fill(q Query, create func(types.Schema, *memory.Account) (format.Writer, error)) (written Written, err error) {
	err = r.attempt(q, restarts, func(p prepared) (err error) {
		account := r.engine.Budget.NewAccount("the output")
		defer account.Close()
		w, err := create(p.schema, account)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, w.Close()) }()
		written = Written{Schema: p.schema}
		if err := exec.Run(r.ctx, p.root, r.options(nil), written.counting(w)); err != nil {
			return err
		}
		if err := r.closeSnapshots(); err != nil {
			return err
		}
		return w.Commit()
	})
	r.noteSources(&written)
	return written, err
}

// WriteTo writes the rows of q to out as they come.
func (e *Engine) WriteTo(ctx context.Context, q Query, out io.Writer, o WriteOptions) (written Written, err error) {
	err = e.do(ctx, func(r *Run) error {
		written, err = r.writeStream(sorted(q, o.SortBy), out, o)
		return err
	})
	return written, err
}

func (r *Run) writeStream(q Query, out io.Writer, o WriteOptions) (written Written, err error) {
	account := r.engine.Budget.NewAccount("the output")
	defer account.Close()
	var w format.Writer
	defer func() {
		if w != nil {
			err = cmp.Or(err, w.Close())
		}
	}()
	err = r.stream(q, func(schema types.Schema) (batchFunc, error) {
		created, err := r.newFileWriter(out, schema, o, account)
		if err != nil {
			return nil, err
		}
		w, written.Schema = created, schema
		return written.counting(w), nil
	})
	if err != nil {
		return written, err
	}
	r.noteSources(&written)
	return written, w.Commit()
}

func (written *Written) counting(w format.Writer) batchFunc {
	return func(b *vector.Batch) error {
		written.Rows += int64(b.Len)
		return w.Write(b)
	}
}

func (r *Run) noteSources(written *Written) {
	for _, source := range r.sources {
		written.Notes = append(written.Notes, source.Summary()...)
		written.Sampled = written.Sampled || source.opened.Sampled && source.Guessed()
	}
}

func (r *Run) newFileWriter(out io.Writer, schema types.Schema, o WriteOptions, account *memory.Account) (format.Writer, error) {
	switch o.Format {
	case "table", "markdown":
		return display.NewWriter(out, schema, o.Format == "markdown"), nil
	case "csv", "tsv": // a header may repeat a name, but a key or a stored column may not
	default:
		schema = withUniqueNames(schema)
	}
	return files.NewWriter(out, schema, format.WriteOptions{
		Format: o.Format, Compression: o.Compression, NoHeader: o.NoHeader, Workers: r.engine.Workers, Account: account,
	})
}

func withUniqueNames(schema types.Schema) types.Schema {
	names := make([]string, len(schema))
	for i, field := range schema {
		names[i] = field.Name
	}
	unique := make(types.Schema, len(schema))
	for i, name := range bind.UniqueNames(names) {
		unique[i] = types.Field{Name: name, Type: schema[i].Type}
	}
	return unique
}
