package colpackbeam

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/stage"
	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// WriteOptions says how to write a dataset. With the zero value, one that exists is refused.
type WriteOptions struct {
	// Overwrite replaces a dataset that exists, once the new one is whole.
	Overwrite bool
	// Append adds to a dataset by column name, and creates a missing one.
	Append bool
	// MaxCompression makes the dataset smaller, and slower to write and read.
	MaxCompression bool
}

func (o WriteOptions) target(path string) (t stage.Target, err error) {
	t = stage.Target{MaxCompression: o.MaxCompression, ID: rand.Text()}
	switch {
	case o.Overwrite && o.Append:
		return t, fault.New(fault.InvalidArgument, "a write cannot both overwrite and append")
	case o.Overwrite:
		t.Mode = dataset.Overwrite
	case o.Append:
		t.Mode = dataset.Append
	}
	t.Path, err = absolute(path)
	return t, err
}

// Write writes rows to a dataset from many workers, and commits them all at once, however often
// bundles are retried. It gives one int64 after the commit: the rows that it added, which is 0 from
// a retry that finds the commit made.
func (db *DB) Write(ctx context.Context, s beam.Scope, rows Rows, path string, o WriteOptions) (beam.PCollection, error) {
	target, err := o.target(path)
	if err != nil {
		return beam.PCollection{}, err
	}
	schema, err := arrowformat.ImportSchema(rows.Schema, nil)
	if err == nil {
		err = db.options.worker().Check(ctx, target, schema)
	}
	if err != nil {
		return beam.PCollection{}, err
	}
	columns, err := types.Struct(schema...).MarshalBinary()
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("colpack.Write")
	to := partSpec{db.options, target, columns}
	parts := beam.Flatten(s, beam.ParDo(s, &writeFn{To: to}, rows.Batches), beam.ParDo(s, &emptyPartFn{to}, beam.Impulse(s)))
	return db.commit(s, target, parts), nil
}

func init() {
	register.DoFn3x1[context.Context, Batch, func([]byte), error](&writeFn{})
	register.DoFn2x2[context.Context, []byte, []byte, error](&emptyPartFn{})
	register.DoFn3x2[context.Context, int, elements, int64, error](&commitFn{})
}

// partSpec says where parts go, and what columns they have.
type partSpec struct {
	Options Options
	Target  stage.Target
	Columns []byte // a struct type
}

func (p partSpec) start(ctx context.Context) (*stage.PartWriter, types.Schema, error) {
	var columns types.Type
	if err := columns.UnmarshalBinary(p.Columns); err != nil {
		return nil, nil, err
	}
	w, err := p.Options.worker().NewPart(ctx, p.Target, columns.Fields(), 0)
	return w, columns.Fields(), err
}

// emptyPartFn gives the dataset its columns, should there be no rows.
type emptyPartFn struct{ To partSpec }

func (f *emptyPartFn) ProcessElement(ctx context.Context, _ []byte) ([]byte, error) {
	w, _, err := f.To.start(ctx)
	if err != nil {
		return nil, err
	}
	part, err := w.Finish()
	return part, errors.Join(err, w.Close())
}

// writeFn writes each bundle as a part.
type writeFn struct {
	To partSpec

	schema  types.Schema
	writers []*stage.PartWriter // the last counts; under RunTwice, there is one before it
}

func (f *writeFn) ProcessElement(ctx context.Context, b Batch, _ func([]byte)) error {
	schema, err := arrowformat.ImportSchema(b.Schema(), b.RecordBatch)
	if err == nil && f.writers == nil {
		f.schema, err = attempt(f.To.Options, func(bool) (types.Schema, error) { return f.addWriter(ctx) })
	}
	if err == nil && !types.Struct(schema...).Equal(types.Struct(f.schema...)) {
		err = fault.New(fault.TypeMismatch, "a batch has the columns %s instead of %s", types.Struct(schema...), types.Struct(f.schema...))
	}
	for _, w := range f.writers {
		if err == nil {
			err = arrowformat.Import(f.schema, b.RecordBatch, w.Write)
		}
	}
	if err != nil {
		return errors.Join(err, f.Teardown())
	}
	return nil
}

func (f *writeFn) addWriter(ctx context.Context) (types.Schema, error) {
	w, schema, err := f.To.start(ctx)
	if err == nil {
		f.writers = append(f.writers, w)
	}
	return schema, err
}

func (f *writeFn) FinishBundle(emit func([]byte)) (err error) {
	var part stage.Part
	for _, w := range f.writers {
		if err == nil {
			part, err = w.Finish()
		}
	}
	if err = errors.Join(err, f.Teardown()); err == nil && part != nil {
		emit(part)
	}
	return err
}

// StartBundle discards the rows of a bundle that failed elsewhere.
func (f *writeFn) StartBundle(func([]byte)) error { return f.Teardown() }

func (f *writeFn) Teardown() (err error) {
	for _, w := range f.writers {
		err = errors.Join(err, w.Close())
	}
	f.writers = nil
	return err
}

// commit waits for all the parts. The grouping passes on only those of bundles that succeeded.
func (db *DB) commit(s beam.Scope, target stage.Target, parts beam.PCollection) beam.PCollection {
	s = s.Scope("Commit")
	return beam.ParDo(s, &commitFn{db.options, target}, beam.GroupByKey(s, beam.AddFixedKey(s, parts)))
}

type commitFn struct {
	Options Options
	Target  stage.Target
}

func (f *commitFn) ProcessElement(ctx context.Context, _ int, group elements) (rows int64, err error) {
	parts := slices.Collect(each[stage.Part](group))
	return attempt(f.Options, func(bool) (int64, error) {
		result, err := f.Options.worker().Commit(ctx, f.Target, parts)
		writtenRows.Inc(ctx, result.Rows)
		return result.Rows, err
	})
}
