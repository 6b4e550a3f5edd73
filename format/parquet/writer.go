package parquet

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	groupRows      = 1 << 17
	mostGroupBytes = 64 << 20
	pageBytes      = 256 << 10
	// Past this size, a dictionary costs more time than it saves bytes.
	dictionaryBytes = 64 << 10
)

var codecs = map[string]compress.Compression{
	"": compress.Codecs.Snappy, "snappy": compress.Codecs.Snappy, "zstd": compress.Codecs.Zstd,
	"gzip": compress.Codecs.Gzip, "none": compress.Codecs.Uncompressed,
}

// writer gathers rows in one buffer while goroutines encode the leaves of the other.
type writer struct {
	out       *bufio.Writer
	file      *file.Writer
	memory    arrow.Allocator
	buffers   [2]*format.Buffer
	shredders []shredder
	encoding  *errgroup.Group

	group                  file.BufferedRowGroupWriter
	rows, bytes, mostBytes int // of the group
}

// NewWriter writes a Parquet file, compressed with Snappy by default.
func NewWriter(out io.Writer, columns types.Schema, o format.WriteOptions) (_ format.Writer, err error) {
	codec, known := codecs[o.Compression]
	if !known {
		return nil, fault.New(fault.InvalidArgument, "Parquet is compressed with snappy, zstd, gzip or none, not %q", o.Compression)
	}
	root, err := groupNode("schema", pq.Repetitions.Required, columns, nil)
	if err != nil {
		return nil, err
	}
	w := &writer{
		out: bufio.NewWriter(out), memory: arrow.Allocator{Account: o.Account}, encoding: new(errgroup.Group),
		buffers:   [2]*format.Buffer{format.NewBuffer(columns), format.NewBuffer(columns)},
		shredders: make([]shredder, max(o.Workers, 1)),
		mostBytes: int(min(o.Account.Budget().Limit()/10, mostGroupBytes)),
	}
	properties := pq.NewWriterProperties(pq.WithCompression(codec), pq.WithDataPageSize(pageBytes),
		pq.WithDictionaryPageSizeLimit(dictionaryBytes), pq.WithCreatedBy("colpack version 1.0.0"))
	if w.file, err = file.NewParquetWriterWithError(w.out, root, file.WithWriterProps(properties)); err != nil {
		return nil, err
	}
	labels := map[string][]string{}
	for _, f := range columns {
		if f.Type.Kind == types.KindCategorical {
			labels[f.Name] = f.Type.Labels()
		}
	}
	if len(labels) > 0 {
		text, err := json.Marshal(labels)
		if err := cmp.Or(err, w.file.AppendKeyValueMetadata(labelsKey, string(text))); err != nil {
			return nil, err
		}
	}
	return w, w.memory.Reserve(2 * int64(w.mostBytes))
}

func (w *writer) Write(b *vector.Batch) error {
	pending := w.buffers[0]
	if pending.Add(b); pending.Bytes < w.mostBytes/8 && pending.Len < groupRows/8 {
		return nil
	}
	return w.encode()
}

// encode hands the gathered rows to goroutines, once the last ones are done.
func (w *writer) encode() (err error) {
	pending := w.buffers[0]
	if err := w.encoding.Wait(); err != nil || pending.Len == 0 {
		return err
	}
	if w.group == nil || w.rows >= groupRows || w.bytes >= w.mostBytes {
		if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		w.rows, w.bytes = 0, 0
	}
	w.rows, w.bytes = w.rows+pending.Len, w.bytes+pending.Bytes
	w.buffers[0], w.buffers[1] = w.buffers[1], pending
	w.buffers[0].Reset()
	var leaves [][]step
	for _, v := range pending.Columns {
		leaves = appendLeaves(leaves, []step{{v: v}})
	}
	var taken atomic.Int64
	for i := range w.shredders {
		w.encoding.Go(func() (err error) {
			defer fault.Recover(&err)
			for leaf := int(taken.Add(1) - 1); leaf < len(leaves); leaf = int(taken.Add(1) - 1) {
				column, err := w.group.Column(leaf)
				if err != nil {
					return err
				}
				if err := w.shredders[i].write(column, leaves[leaf]); err != nil {
					return fmt.Errorf("cannot write column %q as Parquet: %w", column.Descr().Path(), err)
				}
			}
			return nil
		})
	}
	return nil
}

// appendLeaves lists the paths to the leaves at or below the end of a path.
func appendLeaves(leaves [][]step, path []step) [][]step {
	last := path[len(path)-1]
	if !last.v.Type.IsNested() {
		return append(leaves, path)
	}
	isEntry := len(path) > 1 && path[len(path)-2].v.Type.Kind == types.KindMap
	for i, child := range last.v.Children {
		required := last.v.Type.Kind == types.KindMap || isEntry && i == 0
		leaves = appendLeaves(leaves, append(slices.Clip(path), step{child, required}))
	}
	return leaves
}

func (w *writer) Commit() error {
	if err := cmp.Or(w.encode(), w.encoding.Wait()); err != nil {
		return err
	}
	return cmp.Or(w.file.Close(), w.out.Flush())
}

func (w *writer) Close() error {
	_ = w.encoding.Wait() // Write or Commit reports it
	w.memory.Close()
	return nil
}

func groupNode(name string, repetition pq.Repetition, fields []types.Field, logical schema.LogicalType) (*schema.GroupNode, error) {
	nodes := make(schema.FieldList, len(fields))
	for i, f := range fields {
		own := pq.Repetitions.Optional
		if repetition == pq.Repetitions.Repeated && len(fields) == 2 && i == 0 {
			own = pq.Repetitions.Required // a map's key
		}
		var err error
		if nodes[i], err = fieldNode(f, own); err != nil {
			return nil, err
		}
	}
	return schema.NewGroupNodeLogical(name, repetition, nodes, logical, -1)
}

func fieldNode(f types.Field, repetition pq.Repetition) (schema.Node, error) {
	name, entries, logical := "list", f.Type.Fields(), schema.NewListLogicalType()
	switch f.Type.Kind {
	case types.KindStruct:
		return groupNode(f.Name, repetition, entries, nil)
	case types.KindMap:
		name, entries, logical = "key_value", f.Type.Element().Fields(), schema.MapLogicalType{}
	case types.KindList:
	default:
		physical, logical, length := storedAs(f.Type)
		return schema.NewPrimitiveNodeLogical(f.Name, repetition, logical, physical, length, -1)
	}
	inner, err := groupNode(name, pq.Repetitions.Repeated, entries, nil)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(f.Name, repetition, schema.FieldList{inner}, logical, -1)
}

func storedAs(t types.Type) (physical pq.Type, logical schema.LogicalType, length int) {
	physical, logical, length = pq.Types.Int32, schema.NoLogicalType{}, -1
	switch t.Kind {
	case types.KindNull:
		logical = schema.NullLogicalType{}
	case types.KindBool:
		physical = pq.Types.Boolean
	case types.KindFloat32:
		physical = pq.Types.Float
	case types.KindFloat64:
		physical = pq.Types.Double
	case types.KindInt128:
		return storedAs(types.Decimal(types.MaxPrecision, 0))
	case types.KindDecimal:
		if logical = schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale)); t.IsWide() {
			physical, length = pq.Types.FixedLenByteArray, 16
		} else if t.Precision > 9 {
			physical = pq.Types.Int64
		}
	case types.KindDate:
		logical = schema.DateLogicalType{}
	case types.KindTime:
		physical, logical = pq.Types.Int64, schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case types.KindTimestamp:
		for stored, unit := range timeUnits {
			if unit == max(t.Unit, types.Milliseconds) {
				physical, logical = pq.Types.Int64, schema.NewTimestampLogicalType(t.Zoned, stored)
			}
		}
	case types.KindInterval:
		physical, logical, length = pq.Types.FixedLenByteArray, schema.IntervalLogicalType{}, 12
	case types.KindUUID:
		physical, logical, length = pq.Types.FixedLenByteArray, schema.UUIDLogicalType{}, 16
	case types.KindString, types.KindCategorical:
		physical, logical = pq.Types.ByteArray, schema.StringLogicalType{}
	case types.KindBinary:
		physical = pq.Types.ByteArray
	default:
		for bits, pair := range integers {
			if slices.Contains(pair[:], t) {
				if logical = schema.NewIntLogicalType(bits, t == pair[0]); bits == 64 {
					physical = pq.Types.Int64
				}
			}
		}
	}
	return physical, logical, length
}
