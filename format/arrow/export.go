package arrow

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Export copies a batch into a record on the Go heap. The schema is ExportSchema's.
func Export(schema *arrow.Schema, b *vector.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		// A clone is flat, and has the elements of its lists in order.
		data, err := exportData(v.Clone(), schema.Field(i).Type)
		if err != nil {
			return nil, fault.New(fault.Overflow, "column %q: %w", schema.Field(i).Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(b.Len)), nil
}

func exportData(v *vector.Vector, t arrow.DataType) (_ arrow.ArrayData, err error) {
	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.Type.Kind == types.KindNull {
		return array.NewData(t, v.Len, buffers, nil, v.Len, 0), nil
	}
	if v.Valid != nil {
		buffers[0], nulls = bufferOf(v.Valid), v.Len-v.Valid.Count()
	}
	children := make([]arrow.ArrayData, len(v.Children))
	for i, child := range v.Children {
		if children[i], err = exportData(child, t.(arrow.NestedType).Fields()[i].Type); err != nil {
			return nil, err
		}
	}
	switch v.Type.Class() {
	case types.Exact:
		values, err := exportExact(v, t)
		if buffers = append(buffers, values); err != nil {
			return nil, err
		}
	case types.Float:
		floats := vector.Lanes[float64](v)
		if buffers = append(buffers, bufferOf(floats)); v.Type.Kind == types.KindFloat32 {
			buffers[1] = narrowed[float32](floats)
		}
	case types.Text:
		offsets, bytes := make([]int32, v.Len+1), make([]byte, 0, v.Bytes())
		for i, s := range v.Strings {
			bytes = append(bytes, s...)
			offsets[i+1] = int32(len(bytes))
		}
		buffers = append(buffers, bufferOf(offsets), bufferOf(bytes))
	case types.Repeated:
		offsets := make([]int32, v.Len+1)
		for i, lane := range vector.Lanes[int64](v) {
			_, end := vector.SplitRange(lane)
			offsets[i+1] = int32(end)
		}
		buffers = append(buffers, bufferOf(offsets))
	}
	data := array.NewData(t, v.Len, buffers, children, nulls, 0)
	if v.Type.Kind == types.KindCategorical {
		labels := vector.New(types.String)
		copy(labels.MakeStrings(len(v.Type.Labels())), v.Type.Labels())
		dictionary, _ := exportData(labels, arrow.BinaryTypes.String)
		data.SetDictionary(dictionary)
	}
	return data, nil
}

func exportExact(v *vector.Vector, t arrow.DataType) (*memory.Buffer, error) {
	var reader vector.Reader
	switch v.Type.Kind {
	case types.KindBool:
		bits := vector.Mask(nil).None(v.Len)
		for i, n := range reader.Ints(v) {
			bits[i>>6] |= uint64(n&1) << (i & 63)
		}
		return bufferOf(bits), nil
	case types.KindDecimal, types.KindInt128:
		lo, hi := types.Decimal(types.MaxPrecision, 0).Limits()
		wides := reader.Wides(v)
		for i, n := range wides {
			if v.Width == 16 && (n.Less(lo) || hi.Less(n)) && !v.IsNull(i) {
				return nil, errors.New("Arrow's decimals cannot hold " + n.String())
			}
		}
		return bufferOf(wides), nil
	case types.KindUUID:
		uuids := make([][16]byte, v.Len)
		for i, n := range reader.Wides(v) {
			uuids[i] = types.UUIDBytes(n)
		}
		return bufferOf(uuids), nil
	case types.KindInterval:
		intervals := make([]arrow.MonthDayNanoInterval, v.Len)
		for i, n := range reader.Wides(v) {
			s := types.UnpackSpan(n)
			if (s.Micros > math.MaxInt64/1000 || s.Micros < math.MinInt64/1000) && !v.IsNull(i) {
				return nil, errors.New("Arrow's intervals cannot hold " + v.Value(i).String())
			}
			intervals[i] = arrow.MonthDayNanoInterval{Months: s.Months, Days: s.Days, Nanoseconds: s.Micros * 1000}
		}
		return bufferOf(intervals), nil
	}
	switch ints := reader.Ints(v); t.(arrow.FixedWidthDataType).BitWidth() {
	case 8:
		return narrowed[int8](ints), nil
	case 16:
		return narrowed[int16](ints), nil
	case 32:
		return narrowed[int32](ints), nil
	default:
		return bufferOf(ints), nil
	}
}

func bufferOf[T any](values []T) *memory.Buffer {
	return memory.NewBufferBytes(vector.Cast[byte](values))
}

func narrowed[To int8 | int16 | int32 | float32, From int64 | float64](values []From) *memory.Buffer {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = To(value)
	}
	return bufferOf(out)
}
