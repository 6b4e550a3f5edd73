package colpackbeam

import (
	"bytes"
	"context"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/colpack/colpack"
	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Batch is an element of some thousand rows. Those that colpack makes lie on the Go heap, and need
// no Release. Between workers it travels as Arrow IPC with zstd.
type Batch struct{ arrow.RecordBatch }

// Rows is a table in a pipeline.
type Rows struct {
	Batches beam.PCollection // of Batch
	Schema  *arrow.Schema    // of every batch
}

func init() { beam.RegisterCoder(reflect.TypeFor[Batch](), encodeBatch, decodeBatch) }

func encodeBatch(b Batch) ([]byte, error) {
	var data bytes.Buffer
	w := ipc.NewWriter(&data, ipc.WithSchema(b.Schema()), ipc.WithZstd())
	if err := w.Write(b.RecordBatch); err != nil {
		return nil, err
	}
	err := w.Close()
	return data.Bytes(), err
}

func decodeBatch(data []byte) (Batch, error) {
	r, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return Batch{}, err
	}
	record, err := r.Read()
	return Batch{record}, err
}

// exportTo passes copies of the engine's batches to send.
func exportTo(send func(Batch) error, columns types.Schema) func(*vector.Batch) error {
	const maxBatchBytes = 4 << 20
	schema := arrowformat.ExportSchema(columns)
	var piece vector.Batch
	return func(b *vector.Batch) error {
		for rows := range piece.Pieces(b, maxBatchBytes) {
			record, err := arrowformat.Export(schema, rows)
			if err == nil {
				err = send(Batch{record})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// valuesOf converts parameters by asking for them back, so that they mean what they do on one machine.
func valuesOf(ctx context.Context, params colpack.Params) (map[string]types.Value, error) {
	if len(params) == 0 {
		return nil, nil
	}
	db, err := colpack.Open(colpack.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	values := map[string]types.Value{}
	for name, value := range params {
		for record, err := range db.SQL("SELECT $"+name, colpack.Params{name: value}).Arrow(ctx) {
			if err != nil {
				return nil, err
			}
			schema, err := arrowformat.ImportSchema(record.Schema(), record)
			if err == nil {
				err = arrowformat.Import(schema, record, func(b *vector.Batch) error {
					values[name] = b.Columns[0].Value(0)
					return nil
				})
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}
