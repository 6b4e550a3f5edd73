package files

import (
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func rootOf(columns ...schema.Node) *schema.GroupNode {
	return schema.MustGroup(schema.NewGroupNode("t", pq.Repetitions.Required, columns, -1))
}

// writeGroup adds a row group, and has fill write each of its columns.
func writeGroup[Chunk file.ColumnChunkWriter](t *testing.T, w *file.Writer, fill func(Chunk) (int64, error)) {
	t.Helper()
	group, err := w.AppendRowGroupChecked()
	for i := 0; i < w.NumColumns() && err == nil; i++ {
		var chunk file.ColumnChunkWriter
		if chunk, err = group.NextColumn(); err == nil {
			_, err = fill(chunk.(Chunk))
		}
	}
	if err == nil {
		err = group.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}

type dayAndNanos struct{ day, nanos int64 }

// int96File has a row group for each value.
func int96File(t *testing.T, values ...dayAndNanos) string {
	t.Helper()
	const julianEpoch = 2_440_588
	var out strings.Builder
	column := schema.NewInt96Node("at", pq.Repetitions.Required, -1)
	w := file.NewParquetWriter(&out, rootOf(column))
	for _, v := range values {
		value := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(v.nanos)), uint32(v.day+julianEpoch))
		writeGroup(t, w, func(chunk *file.Int96ColumnChunkWriter) (int64, error) {
			return chunk.WriteBatch([]pq.Int96{pq.Int96(value)}, nil, nil)
		})
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestInt96KeepsEveryDigit(t *testing.T) {
	t.Chdir(t.TempDir())
	micros, nanos, far := dayAndNanos{0, 1_000}, dayAndNanos{-1, 1_000_000_001}, dayAndNanos{2_932_896, 0}
	for want, values := range map[string][]dayAndNanos{
		"TIMESTAMP\n1970-01-01 00:00:00.000001\n9999-12-31 00:00:00":              {micros, far},
		"TIMESTAMP_NS\n1970-01-01 00:00:00.000001\n1969-12-31 00:00:01.000000001": {micros, nanos},
		"VARCHAR\n9999-12-31 00:00:00\n1969-12-31 00:00:01.000000001":             {far, nanos},
	} {
		got, err := load(t, save(t, "t.parquet", int96File(t, values...)), format.Options{})
		check(t, got, err, "at "+want)
	}
}

func TestStatisticsOfInt96AreNotThoseOfItsText(t *testing.T) {
	t.Chdir(t.TempDir())
	paths := save(t, "t.parquet", int96File(t, dayAndNanos{2_932_896, 0}, dayAndNanos{0, 1}))
	got, err := load(t, paths, format.Options{}, format.Test{Test: &predicate.Test{Low: types.TextOf(types.String, "1970")}})
	check(t, got, err, "at VARCHAR\n9999-12-31 00:00:00\n1970-01-01 00:00:00.000000001")
}

func TestSubnormalHalfFloats(t *testing.T) {
	t.Chdir(t.TempDir())
	halves := array.NewFloat16Builder(arrowmemory.DefaultAllocator)
	for _, bits := range []uint16{0x0001, 0x83ff, 0x0400, 0x3e00} {
		halves.Append(float16.FromBits(bits))
	}
	columns := arrow.NewSchema([]arrow.Field{{Name: "h", Type: halves.Type()}}, nil)
	record := array.NewRecordBatch(columns, []arrow.Array{halves.NewArray()}, 4)
	var asArrow, asParquet strings.Builder
	w := ipc.NewWriter(&asArrow, ipc.WithSchema(columns))
	if err := errors.Join(w.Write(record), w.Close()); err != nil {
		t.Fatal(err)
	}
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("h", pq.Repetitions.Required, schema.Float16LogicalType{}, pq.Types.FixedLenByteArray, 2, -1))
	var values []pq.FixedLenByteArray
	for _, half := range record.Column(0).(*array.Float16).Values() {
		values = append(values, half.ToLEBytes())
	}
	p := file.NewParquetWriter(&asParquet, rootOf(node))
	writeGroup(t, p, func(chunk *file.FixedLenByteArrayColumnChunkWriter) (int64, error) {
		return chunk.WriteBatch(values, nil, nil)
	})
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	for _, path := range save(t, "t.arrow", asArrow.String(), "t.parquet", asParquet.String()) {
		got, err := load(t, []string{path}, format.Options{})
		if err != nil || len(got.rows) != len(values) {
			t.Fatalf("%s: %d rows and %v", path, len(got.rows), err)
		}
		for row, want := range []float64{0x1p-24, -1023 * 0x1p-24, 0x1p-14, 1.5} {
			if got := got.rows[row][0].Float; got != want {
				t.Errorf("%s: got %g, want %g", path, got, want)
			}
		}
	}
}

func TestEstimatesSpanTheFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	one := func(n int64) string {
		return write(t, table{schema: types.Schema{{Name: "n", Type: types.Int32}}, rows: [][]types.Value{{types.IntOf(types.Int32, n)}}}, format.WriteOptions{Format: "parquet"})
	}
	s, err := Open(t.Context(), save(t, "a.parquet", one(7), "b.parquet", one(-3)), format.Options{Budget: memory.NewBudget(24 << 20)})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got, want := s.Estimate(0), (format.Estimate{Min: -3, Max: 7, HasRange: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPagesLargerThanMemoryAreReadInPieces(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows = 40_000 // of about 100 bytes, in one page
	text := func(row int) string { return strings.Repeat(strconv.Itoa(row*row), 10) }
	column := schema.NewByteArrayNode("b", pq.Repetitions.Optional, -1)
	root := rootOf(column)
	var values []pq.ByteArray
	levels := make([]int16, rows)
	for row := range rows {
		if row%9 != 0 {
			values, levels[row] = append(values, pq.ByteArray(text(row))), 1
		}
	}
	for i, codec := range []compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Gzip, compress.Codecs.Zstd} {
		var out strings.Builder
		w := file.NewParquetWriter(&out, root, file.WithWriterProps(pq.NewWriterProperties(
			pq.WithCompression(codec), pq.WithDictionaryDefault(false), pq.WithDataPageSize(1<<30), pq.WithDataPageVersion(pq.DataPageVersion(i%2)))))
		writeGroup(t, w, func(chunk *file.ByteArrayColumnChunkWriter) (int64, error) {
			return chunk.WriteBatch(values, levels, nil)
		})
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		got, err := load(t, save(t, "t.parquet", out.String()), format.Options{TempDir: "."})
		if err != nil || len(got.rows) != rows {
			t.Fatalf("%s: %d rows and %v", codec, len(got.rows), err)
		}
		for row, cells := range got.rows {
			if cells[0].Valid != (row%9 != 0) || cells[0].Valid && cells[0].String() != text(row) {
				t.Fatalf("%s: row %d is %v", codec, row, cells[0])
			}
		}
	}
}

func TestLargePagesOfCodesWaitOnDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows, distinct = 120_000, 5000
	fields := schema.FieldList{schema.NewInt32Node("n", pq.Repetitions.Optional, -1)}
	for i := range 40 { // which leave each column a small share
		fields = append(fields, schema.NewInt32Node("c"+strconv.Itoa(i), pq.Repetitions.Optional, -1))
	}
	var values []int32
	levels := make([]int16, rows)
	for row := range rows {
		if row%9 != 0 {
			values, levels[row] = append(values, int32(row%distinct)), 1
		}
	}
	var out strings.Builder
	w := file.NewParquetWriter(&out, rootOf(fields...))
	writeGroup(t, w, func(chunk *file.Int32ColumnChunkWriter) (int64, error) { return chunk.WriteBatch(values, levels, nil) })
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	paths := save(t, "t.parquet", out.String())
	read := func(folder string) (row int, err error) {
		budget := memory.NewBudget(24 << 20)
		defer budget.Close()
		s, err := Open(t.Context(), paths, format.Options{Budget: budget, TempDir: folder})
		if err != nil {
			return 0, err
		}
		defer s.Close()
		r := format.Request{Workers: 1, Account: budget.NewAccount("test")}
		for i := range fields {
			r.Columns = append(r.Columns, i)
		}
		c, err := s.Open(t.Context(), r)
		if err != nil {
			return 0, err
		}
		defer c.Close()
		morsel, err := c.Next()
		if err != nil {
			return 0, err
		}
		err = morsel(0, func(b *vector.Batch) error {
			for i := range b.Len {
				if v := b.Columns[i%len(fields)].Value(i); v.Valid != (row%9 != 0) || v.Valid && v.Int.Int64() != int64(row%distinct) {
					t.Fatalf("row %d is %v", row, v)
				}
				row++
			}
			return nil
		})
		return row, err
	}
	if got, err := read("."); got != rows || err != nil {
		t.Errorf("got %d rows and %v", got, err)
	}
	_, err := read("absent")
	check(t, table{}, err, "error: cannot make a temporary file")
}
