package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/s2"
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
	groupPages     = 8
	magic          = "PAR1"
)

var codecs = map[string]compress.Compression{
	"": compress.Codecs.Snappy, "snappy": compress.Codecs.Snappy, "zstd": compress.Codecs.Zstd,
	"gzip": compress.Codecs.Gzip, "none": compress.Codecs.Uncompressed,
}

// writer gathers rows in one buffer while goroutines make a page of each leaf
// of the other.
type writer struct {
	out      *sink
	codec    compress.Compression
	footer   *metadata.FileMetaDataBuilder
	memory   arrow.Allocator
	buffers  [2]*format.Buffer
	encoders []encoder
	encoding errgroup.Group

	chunks          []chunkWriter
	groups          int
	rows, mostBytes int // of the group
}

// sink counts what is written. Its first error stays until Flush.
type sink struct {
	*bufio.Writer
	written int64
}

func (s *sink) Write(p []byte) (int, error) {
	s.written += int64(len(p))
	return s.Writer.Write(p)
}

func (s *sink) Tell() int64 { return s.written }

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
		out: &sink{Writer: bufio.NewWriterSize(out, 64<<10)}, codec: codec, memory: arrow.Allocator{Account: o.Account},
		buffers:   [2]*format.Buffer{format.NewBuffer(columns, o.Account, 2), format.NewBuffer(columns, o.Account, 2)},
		mostBytes: int(min(o.Account.Budget().Limit()/10, mostGroupBytes)),
	}
	packer, err := compress.GetCodec(codec)
	if err != nil {
		return nil, err
	}
	e := encoder{compress: packer.Encode}
	switch codec {
	case compress.Codecs.Snappy:
		e.compress = s2.EncodeSnappy // faster than the library's choice
	case compress.Codecs.Uncompressed:
		e.compress = func(_, src []byte) []byte { return src }
	}
	w.encoders = slices.Repeat([]encoder{e}, max(o.Workers, 1))
	leaves := schema.NewSchema(root)
	for i := range leaves.NumColumns() {
		w.chunks = append(w.chunks, chunkWriter{column: leaves.Column(i)})
	}
	w.footer = metadata.NewFileMetadataBuilder(leaves, pq.NewWriterProperties(pq.WithCompression(codec), pq.WithCreatedBy("colpack")), nil)
	labels := map[string][]string{}
	for _, f := range columns {
		if f.Type.Kind == types.KindCategorical {
			labels[f.Name] = f.Type.Labels()
		}
	}
	if len(labels) > 0 {
		text, err := json.Marshal(labels)
		if err := cmp.Or(err, w.footer.AppendKeyValueMetadata(labelsKey, string(text))); err != nil {
			return nil, err
		}
	}
	if _, err := w.out.Write([]byte(magic)); err != nil {
		return nil, err
	}
	return w, w.memory.Reserve(int64(w.mostBytes + format.ColumnBytes*len(w.chunks)))
}

func (w *writer) Write(b *vector.Batch) error {
	pending := w.buffers[0]
	if err := pending.Add(b); err != nil || pending.Bytes < w.mostBytes/groupPages && pending.Len < groupRows/groupPages {
		return err
	}
	return w.encode()
}

// encode hands the gathered rows to goroutines, once the last ones are done.
func (w *writer) encode() error {
	pending := w.buffers[0]
	if err := w.encoding.Wait(); err != nil || pending.Len == 0 {
		return err
	}
	held := 0
	for i := range w.chunks {
		held += w.chunks[i].bytes()
	}
	if w.rows >= groupRows || held >= w.mostBytes {
		if err := w.writeGroup(); err != nil {
			return err
		}
	}
	w.rows += pending.Len
	w.buffers[0], w.buffers[1] = w.buffers[1], pending
	w.buffers[0].Reset()
	var leaves [][]step
	for _, v := range pending.Columns {
		leaves = appendLeaves(leaves, []step{{v: v}})
	}
	var taken atomic.Int64
	for i := range w.encoders {
		w.encoding.Go(func() (err error) {
			defer fault.Recover(&err)
			for leaf := int(taken.Add(1) - 1); leaf < len(leaves); leaf = int(taken.Add(1) - 1) {
				if err := w.encoders[i].addPage(&w.chunks[leaf], leaves[leaf]); err != nil {
					return fmt.Errorf("cannot write column %q as Parquet: %w", w.chunks[leaf].column.Path(), err)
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

func (w *writer) writeGroup() error {
	if w.rows == 0 {
		return nil
	}
	const footerBytes = 640 // for each chunk, until the end
	if err := w.memory.Reserve(footerBytes * int64(len(w.chunks))); err != nil {
		return err
	}
	group := w.footer.AppendRowGroup()
	group.SetNumRows(w.rows)
	for i := range w.chunks {
		if err := w.chunks[i].writeTo(w.out, w.codec, group.NextColumnChunk()); err != nil {
			return err
		}
	}
	w.rows, w.groups = 0, w.groups+1
	return group.Finish(0, int16(w.groups-1))
}

func (w *writer) Commit() error {
	if err := cmp.Or(w.encode(), w.encoding.Wait()); err != nil {
		return err
	}
	if err := w.writeGroup(); err != nil {
		return err
	}
	footer, err := w.footer.Finish()
	if err != nil {
		return err
	}
	size, err := footer.WriteTo(w.out, nil)
	if err == nil {
		_, err = w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
	}
	return cmp.Or(err, w.out.Flush())
}

func (w *writer) Close() error {
	_ = w.encoding.Wait() // Write or Commit reports it
	w.memory.Close()
	for _, b := range w.buffers {
		b.Close()
	}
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
