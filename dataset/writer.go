package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/zonemap"
)

// Mode says what becomes of a dataset that exists. A missing one is created in
// every mode, and a path that holds anything else is refused in every mode.
type Mode uint8

// The modes.
const (
	New       Mode = iota // refuse it
	Overwrite             // replace its columns and rows
	Append                // add rows, matching columns by name
)

// WriteOptions says how to write a dataset.
type WriteOptions struct {
	FS      vfs.FS // whose context the writer sets
	Mode    Mode
	Workers int
	Account *memory.Account
	// MaxCompression makes files smaller, and slower to write and read.
	MaxCompression bool

	// AllowRename lets an append both lack a column and add one.
	AllowRename bool
	// Sources are the files that the rows come from. An append of sources that
	// the dataset already Holds changes nothing. Only Commit reads them.
	Sources []Receipt
	// BatchKey, unless empty, names the rows. An append under a known key
	// changes nothing if its rows are the same, and fails if they are not.
	BatchKey string
	// Replace, unless nil, makes an append delete rows too.
	Replace *Replacement

	// ChunkRows and FileChunks, unless zero, lower the most rows in a chunk
	// and chunks in a file, so that tests need few rows.
	ChunkRows, FileChunks int
}

// Writer adds rows to a dataset, all or none. It is a format.Writer. While the
// caller fills one chunk, the one before is encoded and written.
type Writer struct {
	ctx     context.Context
	target  string
	options WriteOptions
	medium  medium
	stage   stage
	digest  rowDigest

	edit      edit
	rewriting io.Closer

	filling, encoding *chunkBuffer
	background        errgroup.Group // at most one chunk
	syncs             errgroup.Group

	// The background has these to itself while it runs.
	file       *chunk.Writer
	fileName   string
	fileChunks int
	added      *addition
	heldBytes  int64

	ended    error // why no more calls are taken
	repeated bool
}

// Create starts to write rows of the given schema to the dataset at path.
// Nothing shows there until Commit.
func Create(ctx context.Context, path string, schema types.Schema, o WriteOptions) (*Writer, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	return begin(ctx, path, schema, o)
}

func begin(ctx context.Context, path string, schema types.Schema, o WriteOptions) (*Writer, error) {
	o.FS.Context = ctx
	w := &Writer{ctx: ctx, target: vfs.Clean(path), options: o, medium: mediumOf(o.FS, path)}
	base, exists, err := w.base()
	if err != nil {
		return nil, err
	}
	if _, _, err := base.unite(schema, o.AllowRename); err != nil {
		return nil, err
	}
	if w.stage, err = w.medium.newStage(w.target, exists); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	if err := w.setSchema(schema); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// setSchema precedes the first row.
func (w *Writer) setSchema(schema types.Schema) error {
	if err := w.reserve(len(schema) * columnBytes); err != nil {
		return err
	}
	w.added, w.filling, w.encoding = newAddition(schema), newChunkBuffer(schema, &w.options), newChunkBuffer(schema, &w.options)
	return nil
}

// columnBytes is what a column's empty buffers and its part of the commit take.
const columnBytes = 2 << 10

func (w *Writer) reserve(bytes int) error {
	err := w.options.Account.Reserve(int64(bytes))
	if err == nil {
		w.heldBytes += int64(bytes)
	}
	return err
}

func checkSchema(schema types.Schema) error {
	if len(schema) == 0 || len(schema) > types.MaxColumns {
		return fault.New(fault.OverLimit, "a dataset has 1 to %d columns, not %d", types.MaxColumns, len(schema))
	}
	seen := make(map[string]bool, len(schema))
	for _, f := range schema {
		if seen[f.Name] {
			return fault.New(fault.InvalidArgument, "a dataset cannot have two columns named %q; rename one", f.Name)
		}
		if !utf8.ValidString(f.Name) || !utf8.ValidString(f.Type.String()) {
			return fault.New(fault.InvalidArgument, "the name or type of column %q is not UTF-8", f.Name)
		}
		seen[f.Name] = true
	}
	return nil
}

// Write adds the rows of b, which it copies.
func (w *Writer) Write(b *vector.Batch) error {
	if w.ended == nil {
		w.ended = w.write(b)
	}
	return w.ended
}

func (w *Writer) write(b *vector.Batch) error {
	if w.options.BatchKey != "" {
		w.digest.add(b)
	}
	for start := 0; start < b.Len; {
		taken, full, err := w.filling.add(b, start)
		if err == nil && full {
			err = w.handOver()
		}
		if err != nil {
			return err
		}
		start += taken
	}
	return w.ctx.Err()
}

// handOver starts to encode the chunk that was being filled.
func (w *Writer) handOver() error {
	if err := w.background.Wait(); err != nil || w.filling.rows.Len == 0 {
		return err
	}
	w.filling, w.encoding = w.encoding, w.filling
	w.filling.reset()
	rows := w.encoding.batch()
	w.background.Go(func() (err error) {
		defer fault.Recover(&err)
		return w.writeChunk(rows)
	})
	return nil
}

func (w *Writer) writeChunk(rows *vector.Batch) (err error) {
	if w.file == nil {
		columns := make([]types.Type, len(rows.Columns))
		for i, v := range rows.Columns {
			columns[i] = v.Type
		}
		o := chunk.Options{FS: w.options.FS, Workers: w.options.Workers, Account: w.options.Account, MaxCompression: w.options.MaxCompression}
		w.fileName, w.fileChunks = newID()+chunkSuffix, 0
		if w.file, err = chunk.Create(w.stage.newFile(w.fileName), columns, o); err != nil {
			return err
		}
	}
	if err := w.file.Write(rows); err != nil {
		return err
	}
	if w.fileChunks++; w.file.Full() || w.fileChunks == w.options.FileChunks {
		return w.finishFile()
	}
	return nil
}

func (w *Writer) finishFile() error {
	if w.file == nil {
		return nil
	}
	full := w.file.Full()
	written, err := w.file.Finish()
	if err != nil {
		return err
	}
	w.added.addFile(w.fileName, &written, full)
	file := written.File
	w.syncs.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	if err, w.file = w.file.Close(), nil; err != nil || len(w.added.files) > 1 {
		return err
	}
	return w.reserve(len(written.Columns) * zonemap.SketchBytes) // the first file's, which stay
}

// endFile writes all rows so far, so that the next starts a file.
func (w *Writer) endFile() error {
	return inTurn(w.handOver, w.background.Wait, w.finishFile)
}

// inTurn takes steps up to the first that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

var errEnded = fault.New(fault.InvalidArgument, "the dataset writer is committed or closed")

// Commit makes the rows part of the dataset, and returns once that is durable.
func (w *Writer) Commit() error {
	if w.ended != nil {
		return w.ended
	}
	w.ended = errEnded
	w.added.receipts = slices.Clone(w.options.Sources)
	if key := w.options.BatchKey; key != "" {
		w.added.receipts = append(w.added.receipts, Receipt{Name: key, Digest: w.digest.String(), Batch: true})
	}
	return inTurn(w.endFile, w.syncs.Wait, w.checkReplacement, w.ctx.Err, w.publish)
}

// Result is what a commit added.
type Result struct {
	Rows, Bytes int64
	// Deleted is the number of rows that they replaced.
	Deleted int64
	// Repeated says that the dataset held these rows already, and is unchanged.
	Repeated bool
}

// Result tells what a Commit that succeeded did.
func (w *Writer) Result() (r Result) {
	if w.repeated {
		return Result{Repeated: true}
	}
	r.Deleted = w.edit.deletedRows
	for _, f := range w.added.files {
		r.Rows, r.Bytes = r.Rows+f.Rows, r.Bytes+f.Bytes
	}
	return r
}

// Close frees the writer, and discards what was not committed.
func (w *Writer) Close() (err error) {
	if w.stage == nil {
		return nil
	}
	_, _ = w.background.Wait(), w.syncs.Wait() // what failed is discarded anyway
	if w.file != nil {
		err = w.file.Close()
	}
	if w.filling != nil {
		w.filling.close()
		w.encoding.close()
	}
	w.options.Account.Release(w.heldBytes)
	_ = w.stage.remove() // the next writer tries again, and an error would say that a commit failed
	if w.rewriting != nil {
		err = errors.Join(err, w.rewriting.Close())
	}
	w.stage, w.ended = nil, errEnded
	return err
}
