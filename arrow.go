package colpack

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/vector"
)

// Arrow runs f as the loop goes, as [Frame.Rows] does, and gives its rows as Arrow batches. They
// lie on the Go heap and are the caller's to keep. A frame without rows gives one empty batch,
// for its schema.
func (f *Frame) Arrow(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := f.ready(ctx); err != nil {
			yield(nil, err)
			return
		}
		var schema *arrow.Schema
		for batch, err := range f.db.engine.Batches(ctx, f.query) {
			var record arrow.RecordBatch
			if err == nil {
				if schema == nil {
					schema = arrowformat.ExportSchema(batch.Schema)
				}
				record, err = arrowformat.Export(schema, batch.Batch)
			}
			if !yield(record, public(err, f.text)) || err != nil {
				return
			}
		}
		if schema == nil {
			yield(f.emptyBatch(ctx))
		}
	}
}

func (f *Frame) emptyBatch(ctx context.Context) (arrow.RecordBatch, error) {
	schema, err := f.db.engine.Schema(ctx, f.query)
	if err != nil {
		return nil, public(err, f.text)
	}
	return array.NewRecordBuilder(memory.DefaultAllocator, arrowformat.ExportSchema(schema)).NewRecordBatch(), nil
}

// FromArrow makes a table of a copy of all that a reader gives. The reader stays the caller's.
func (db *DB) FromArrow(ctx context.Context, reader array.RecordReader) (*Table, error) {
	if isNil(reader) {
		return nil, invalid("the reader is nil")
	}
	next := func() arrow.RecordBatch {
		if reader.Next() {
			return reader.RecordBatch()
		}
		return nil
	}
	record := next()
	schema, err := arrowformat.ImportSchema(reader.Schema(), record)
	return db.newTable(ctx, schema, func(emit func(*vector.Batch) error) error {
		for ; record != nil; record = next() {
			if err := arrowformat.Import(schema, record, emit); err != nil {
				return err
			}
		}
		return reader.Err()
	}, err)
}
