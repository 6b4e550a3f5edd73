package colpack

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/colpack/colpack/engine"
	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Writer adds rows to a dataset from a running program. Nobody sees any of them until
// [Writer.Commit], and after a failure nobody ever does. It is safe for many goroutines.
type Writer struct {
	mu     sync.Mutex
	parts  chan part // the zero part asks for the commit
	taken  chan struct{}
	cancel context.CancelFunc

	done    chan struct{} // closed once the fields below are set
	written engine.Written
	err     error
}

// part is the rows of one Append, or the reason why it has none.
type part struct {
	schema types.Schema
	feed   engine.Feed
	err    error
}

// NewWriter starts to add rows to the dataset at path, which it creates if it is missing. Of the
// options, it takes Overwrite, AllowRename, BatchKey and Compression. ctx covers all its work.
func (db *DB) NewWriter(ctx context.Context, path string, options ...WriteOptions) (*Writer, error) {
	options = append(slices.Clone(options), WriteOptions{})[:max(len(options), 1)]
	o := &options[0]
	o.Append = o.Append || !o.Overwrite
	taken := WriteOptions{Append: o.Append, Overwrite: o.Overwrite, AllowRename: o.AllowRename, BatchKey: o.BatchKey, Compression: o.Compression}
	if !reflect.DeepEqual(*o, taken) || o.Compression != "" && o.Compression != "max" {
		return nil, invalid("a Writer takes only Overwrite, AllowRename, BatchKey and the Compression max")
	}
	internal, err := db.frame(nil, "", nil).writeOptions(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &Writer{parts: make(chan part), taken: make(chan struct{}, 1), done: make(chan struct{})}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.done)
		w.written, w.err = db.engine.WriteFeed(ctx, path, internal, w.start)
	}()
	return w, nil
}

// start waits for the first rows, whose columns all the others must have.
func (w *Writer) start(ctx context.Context) (types.Schema, engine.Feed, error) {
	next := func() part {
		select {
		case p := <-w.parts:
			return p
		case <-ctx.Done():
			return part{err: ctx.Err()}
		}
	}
	first := next()
	if first.err == nil && first.feed == nil {
		first.err = fault.New(fault.InvalidArgument, "nothing was appended; an empty slice would give the columns")
	}
	return first.schema, func(emit func(*vector.Batch) error) error {
		p := first
		for ; p.err == nil && p.feed != nil; p = next() {
			if have, want := types.Struct(p.schema...), types.Struct(first.schema...); !have.Equal(want) {
				return fault.New(fault.TypeMismatch, "these rows are %s, but the writer's first were %s", have, want)
			}
			if err := p.feed(emit); err != nil {
				return err
			}
			w.taken <- struct{}{}
		}
		return p.err
	}, first.err
}

// send returns once the writer is done with p.
func (w *Writer) send(p part) error {
	if w == nil || w.done == nil {
		return invalid("the writer was not made by a DB")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case w.parts <- p:
		select {
		case <-w.taken:
			return nil
		case <-w.done:
		}
	case <-w.done:
		if w.err == nil {
			return invalid("the writer has committed")
		}
	}
	return public(w.err, "")
}

// Append adds a slice of structs, as [DB.FromStructs] reads them. The caller may then reuse it.
func (w *Writer) Append(rows any) error {
	schema, feed, err := feedOfStructs(rows)
	return w.send(part{schema, feed, err})
}

// AppendArrow adds an Arrow batch, which stays the caller's.
func (w *Writer) AppendArrow(record arrow.RecordBatch) error {
	if isNil(record) {
		return w.send(part{err: invalid("the batch is nil")})
	}
	schema, err := arrowformat.ImportSchema(record.Schema(), record)
	return w.send(part{schema, func(emit func(*vector.Batch) error) error { return arrowformat.Import(schema, record, emit) }, err})
}

// Commit makes all the rows visible and durable at once, and ends the writer.
func (w *Writer) Commit() (Written, error) {
	if err := w.send(part{}); err != nil {
		return Written{}, err
	}
	w.cancel()
	return writtenOf(w.written), nil
}

// Close discards what was not committed. Closing twice does nothing.
func (w *Writer) Close() error {
	if w == nil || w.done == nil {
		return invalid("the writer was not made by a DB")
	}
	w.cancel()
	<-w.done
	return nil
}
