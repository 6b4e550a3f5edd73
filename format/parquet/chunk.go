package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	mostDictionaryBytes = 512 << 10
	// Longer strings are left out of statistics, which would swell the footer.
	mostBoundBytes = 256
)

// chunkWriter holds the pages of one leaf until its row group is whole. They
// are encoded here, from whole vectors, because the library's column writers
// hash and compare one value at a time.
type chunkWriter struct {
	column *schema.Column
	pages  []*file.DataPageV1

	isPlain    bool // the dictionary has been given up
	numbers    dictionary[int64]
	texts      dictionary[string]
	entries    []byte // of the dictionary, as PLAIN
	entryCount int

	nulls     int64
	lo, hi    types.Value
	unbounded bool
}

// encoder is one goroutine's scratch memory for making pages.
type encoder struct {
	shredder
	compress     func(dst, src []byte) []byte
	reader       vector.Reader
	hashes       []uint64
	codes        []uint16
	fresh        []uint32
	page, packed []byte
}

// addPage adds the last vector of a path as a page.
func (e *encoder) addPage(c *chunkWriter, path []step) (err error) {
	values, err := e.shredAll(path)
	if err != nil {
		return err
	}
	e.page = e.page[:0]
	if most := c.column.MaxRepetitionLevel(); most > 0 {
		e.page = appendLevels(e.page, e.repeated, uint8(most))
	}
	e.page = appendLevels(e.page, e.defined, uint8(c.column.MaxDefinitionLevel()))
	encoding, unseen := pq.Encodings.Plain, values
	if fresh := e.encode(c, values); fresh != nil {
		width := max(bits.Len(uint(c.entryCount+fresh.Len-1)), 1)
		e.page = appendPacked(append(e.page, byte(width)), e.codes, width)
		encoding, unseen, c.entryCount = pq.Encodings.RLEDict, fresh, c.entryCount+fresh.Len
		c.entries, err = e.appendPlain(c.entries, c.column, fresh)
	} else {
		e.page, err = e.appendPlain(e.page, c.column, values)
	}
	if err != nil {
		return err
	}
	c.nulls += int64(len(e.defined) - values.Len)
	c.bound(unseen)
	e.packed = e.compress(e.packed[:cap(e.packed)], e.page)
	c.pages = append(c.pages, file.NewDataPageV1(memory.NewBufferBytes(bytes.Clone(e.packed)), int32(len(e.defined)),
		encoding, pq.Encodings.RLE, pq.Encodings.RLE, int32(len(e.page))))
	return nil
}

func appendLevels(dst, levels []uint8, most uint8) []byte {
	start := len(dst)
	if dst = append(dst, 0, 0, 0, 0); count(levels, levels[0]) == len(levels) {
		dst = append(binary.AppendUvarint(dst, uint64(len(levels))<<1), levels[0])
	} else {
		dst = appendPacked(dst, levels, bits.Len8(most))
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// appendPacked appends one bit-packed run.
func appendPacked[T uint8 | uint16](dst []byte, values []T, width int) []byte {
	groups := (len(values) + 7) / 8
	dst = append(binary.AppendUvarint(dst, uint64(groups)<<1|1), make([]byte, groups*width)...)
	kernels.Pack(dst[len(dst)-groups*width:], values, width)
	return dst
}

// encode fills e.codes and gives the values that are new to the dictionary, or
// nil if v is to be plain.
func (e *encoder) encode(c *chunkWriter, v *vector.Vector) *vector.Vector {
	if c.isPlain || v.Len == 0 || v.Type.IsWide() || v.Type.Kind == types.KindBool {
		return nil
	}
	most, ok := min(c.entryCount+v.Len/2+1, mostCodes), false
	e.codes, e.hashes = vector.Resize(e.codes, v.Len), vector.Resize(e.hashes, v.Len)
	if v.Type.Class() != types.Text {
		kernels.Hash(e.hashes, e.reader.Ints(v), 0)
		e.fresh, ok = c.numbers.encode(e.codes, e.reader.Ints(v), e.hashes, most, e.fresh[:0])
	} else {
		for i, s := range v.Strings {
			e.hashes[i] = xxh3.HashString(s)
		}
		e.fresh, ok = c.texts.encode(e.codes, v.Strings, e.hashes, most, e.fresh[:0])
		for i := c.entryCount; ok && i < len(c.texts.keys); i++ {
			c.texts.keys[i] = strings.Clone(c.texts.keys[i])
		}
	}
	if c.isPlain = !ok || len(c.entries) > mostDictionaryBytes; c.isPlain {
		c.numbers, c.texts = dictionary[int64]{}, dictionary[string]{}
		return nil
	}
	fresh := vector.New(v.Type)
	fresh.Take(v, e.fresh)
	return fresh
}

// appendPlain appends the values of a flat vector without NULLs.
func (e *encoder) appendPlain(dst []byte, column *schema.Column, v *vector.Vector) ([]byte, error) {
	start := len(dst)
	extend := func(n int) []byte {
		dst = append(dst, make([]byte, n)...)
		return dst[start:]
	}
	switch column.PhysicalType() {
	case pq.Types.Boolean:
		kernels.Pack(extend((v.Len+7)/8), e.reader.Ints(v), 1)
	case pq.Types.Int32:
		vector.ConvertLanes(vector.Cast[uint32](extend(4*v.Len)), v, uint32(v.Base))
	case pq.Types.Float:
		for _, f := range vector.Lanes[float64](v) {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case pq.Types.Int64, pq.Types.Double:
		if v.Type.Kind == types.KindTimestamp && v.Type.Unit == types.Seconds {
			return appendMilliseconds(dst, e.reader.Ints(v))
		}
		dst = append(dst, vector.Cast[byte](e.reader.Ints(v))...)
	case pq.Types.ByteArray:
		texts := v.Strings
		for i := 0; i < v.Len && v.Type.Kind == types.KindCategorical; i++ {
			texts = append(texts, v.Type.Labels()[v.Lane(i)])
		}
		for _, s := range texts {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(s))), s...)
		}
	default:
		return appendWides(dst, v.Type, e.reader.Wides(v))
	}
	return dst, nil
}

// appendMilliseconds converts seconds, for which Parquet has no unit.
func appendMilliseconds(dst []byte, seconds []int64) ([]byte, error) {
	for _, n := range seconds {
		if n != types.InfiniteTimestamp && n != -types.InfiniteTimestamp {
			if n*1000/1000 != n {
				return nil, fmt.Errorf("a timestamp of %d seconds is too far away", n)
			}
			n *= 1000
		}
		dst = binary.LittleEndian.AppendUint64(dst, uint64(n))
	}
	return dst, nil
}

func appendWides(dst []byte, t types.Type, values []types.Int128) ([]byte, error) {
	lo, hi := types.Decimal(types.MaxPrecision, 0).Limits()
	for _, n := range values {
		ok := true
		switch t.Kind {
		case types.KindInterval:
			dst, ok = appendInterval(dst, types.UnpackSpan(n))
		case types.KindUUID:
			uuid := types.UUIDBytes(n)
			dst = append(dst, uuid[:]...)
		default:
			dst, ok = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.Hi)), n.Lo), !n.Less(lo) && !hi.Less(n)
		}
		if !ok {
			return nil, fmt.Errorf("the format cannot hold the %s %s; cast it to VARCHAR", t, types.WideOf(t, n))
		}
	}
	return dst, nil
}

// bound widens the chunk's statistics to hold v's values.
func (c *chunkWriter) bound(v *vector.Vector) {
	var lo, hi types.Value
	switch t := v.Type; {
	case v.Len == 0 || c.unbounded:
		return
	case t.Class() == types.Text:
		lo, hi = types.TextOf(t, slices.Min(v.Strings)), types.TextOf(t, slices.Max(v.Strings))
		c.unbounded = max(len(lo.Text), len(hi.Text)) > mostBoundBytes
	case t.Class() == types.Float:
		// The builtins give NaN if there is one, and put -0 below 0.
		least, most := slices.Min(vector.Lanes[float64](v)), slices.Max(vector.Lanes[float64](v))
		lo, hi, c.unbounded = types.FloatOf(t, -(0-least)), types.FloatOf(t, most+0), least != least
	case v.Width == 16 || t.Kind == types.KindInterval || t.Kind == types.KindCategorical:
		c.unbounded = true
	default:
		least, most := v.MinMax(nil)
		lo, hi = types.IntOf(t, least), types.IntOf(t, most)
	}
	if c.unbounded {
		return
	}
	if lo.Text = strings.Clone(lo.Text); !c.lo.Valid || types.Compare(lo, c.lo) < 0 {
		c.lo = lo
	}
	if hi.Text = strings.Clone(hi.Text); !c.hi.Valid || types.Compare(hi, c.hi) > 0 {
		c.hi = hi
	}
}

// bytes is about the memory that the chunk holds.
func (c *chunkWriter) bytes() int {
	const pageBytes, keyBytes = 400, 40
	n := 2*len(c.entries) + keyBytes*(len(c.numbers.keys)+len(c.texts.keys))
	for _, page := range c.pages {
		n += len(page.Data()) + pageBytes
	}
	return n
}

// writeTo writes the chunk and empties it.
func (c *chunkWriter) writeTo(out *sink, codec compress.Compression, meta *metadata.ColumnChunkMetaDataBuilder) error {
	pages, err := file.NewPageWriter(out, codec, compress.DefaultCompressionLevel, meta, 0, 0, memory.DefaultAllocator, false, nil, nil)
	if err != nil {
		return err
	}
	if c.entryCount > 0 {
		if _, err := pages.WriteDictionaryPage(file.NewDictionaryPage(memory.NewBufferBytes(c.entries), int32(c.entryCount), pq.Encodings.Plain)); err != nil {
			return err
		}
	}
	for _, page := range c.pages {
		if _, err := pages.WriteDataPage(page); err != nil {
			return err
		}
	}
	stats := metadata.EncodedStatistics{HasNullCount: true, NullCount: c.nulls, Signed: c.column.SortOrder() == schema.SortSIGNED}
	if c.lo.Valid && !c.unbounded {
		stats.SetMin(c.encodeBound(c.lo)).SetMax(c.encodeBound(c.hi))
	}
	meta.SetStats(stats)
	err = pages.Close(c.entryCount > 0, c.entryCount > 0 && c.isPlain)
	*c = chunkWriter{column: c.column}
	return err
}

func (c *chunkWriter) encodeBound(v types.Value) []byte {
	if v.Type.Class() == types.Text {
		return []byte(v.Text)
	}
	encoded, _ := new(encoder).appendPlain(nil, c.column, vector.Of(v.Type, v)) // it has been written as a value
	return encoded
}
