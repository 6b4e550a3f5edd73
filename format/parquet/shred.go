package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// shredder turns one leaf of a column into levels and values. It holds only
// scratch memory, so that a goroutine needs one for all its leaves.
type shredder struct {
	defined, repeated []int16
	rows              []uint32 // of the leaf's vector that have a value
	reader            vector.Reader
	bytes             []byte
	texts             []pq.ByteArray
	fixed             []pq.FixedLenByteArray
}

// step is a vector on the way from a column to a leaf.
type step struct {
	v        *vector.Vector
	required bool // a map's entry or key
}

// write writes the last vector of a path, all of which are flat.
func (s *shredder) write(column file.ColumnChunkWriter, path []step) error {
	s.defined, s.repeated, s.rows = s.defined[:0], s.repeated[:0], s.rows[:0]
	leaf := path[len(path)-1].v
	if len(path) == 1 && leaf.Valid == nil && leaf.Type.Kind != types.KindNull {
		s.defined = vector.Resize(s.defined, leaf.Len)
		for i := range s.defined {
			s.defined[i] = 1
		}
		return s.writeValues(column, leaf, nil)
	}
	for row := range path[0].v.Len {
		if !s.shred(path, row, 0, 0, 0) {
			return errors.New("a map has a NULL key")
		}
	}
	values := vector.New(leaf.Type)
	if values.Take(leaf, s.rows); column.Descr().MaxRepetitionLevel() == 0 {
		return s.writeValues(column, values, nil)
	}
	return s.writeValues(column, values, s.repeated)
}

// shred adds the entries of one value, which lies inside so many lists and
// starts by repeating at the given level.
func (s *shredder) shred(path []step, row int, defined, repeated, lists int16) (ok bool) {
	v := path[0].v
	isNull := v.IsNull(row) || v.Type.Kind == types.KindNull
	if !isNull && !path[0].required {
		defined++
	}
	switch {
	case isNull:
		if path[0].required {
			return false
		}
	case len(path) == 1:
		s.rows = append(s.rows, uint32(row))
	case v.Type.Class() == types.Record:
		return s.shred(path[1:], row, defined, repeated, lists)
	default:
		start, end := vector.SplitRange(v.Lane(row))
		for at := start; at < end; at++ {
			if !s.shred(path[1:], at, defined+1, repeated, lists+1) {
				return false
			}
			repeated = lists + 1
		}
		if start < end {
			return true
		}
	}
	s.defined, s.repeated = append(s.defined, defined), append(s.repeated, repeated)
	return true
}

func (s *shredder) writeValues(column file.ColumnChunkWriter, v *vector.Vector, repeated []int16) (err error) {
	switch w := column.(type) {
	case *file.BooleanColumnChunkWriter:
		vector.ConvertLanes(scratch[uint8](s, v.Len), v, uint8(v.Base))
		_, err = w.WriteBatch(vector.Cast[bool](s.bytes), s.defined, repeated)
	case *file.Int32ColumnChunkWriter:
		vector.ConvertLanes(scratch[uint32](s, v.Len), v, uint32(v.Base))
		_, err = w.WriteBatch(vector.Cast[int32](s.bytes), s.defined, repeated)
	case *file.Int64ColumnChunkWriter:
		ints := s.reader.Ints(v)
		if v.Type.Kind == types.KindTimestamp && v.Type.Unit == types.Seconds {
			if ints, err = s.milliseconds(ints); err != nil {
				return err
			}
		}
		_, err = w.WriteBatch(ints, s.defined, repeated)
	case *file.Float32ColumnChunkWriter:
		floats := scratch[float32](s, v.Len)
		for i, f := range vector.Lanes[float64](v) {
			floats[i] = float32(f)
		}
		_, err = w.WriteBatch(floats, s.defined, repeated)
	case *file.Float64ColumnChunkWriter:
		_, err = w.WriteBatch(vector.Lanes[float64](v), s.defined, repeated)
	case *file.ByteArrayColumnChunkWriter:
		s.texts = vector.Resize(s.texts, v.Len)
		labels := v.Type.Labels()
		for i := range s.texts {
			if labels != nil {
				s.texts[i] = vector.AsBytes(labels[v.Lane(i)])
			} else if s.texts[i] = vector.AsBytes(v.Strings[i]); len(s.texts[i]) == 0 {
				s.texts[i] = pq.ByteArray{} // the library's statistics pass over nil
			}
		}
		_, err = w.WriteBatch(s.texts, s.defined, repeated)
	case *file.FixedLenByteArrayColumnChunkWriter:
		if err = s.fillFixed(v); err == nil {
			_, err = w.WriteBatch(s.fixed, s.defined, repeated)
		}
	}
	return err
}

func scratch[T any](s *shredder, n int) []T {
	s.bytes = vector.Resize(s.bytes, n*int(unsafe.Sizeof(*new(T))))
	return vector.Cast[T](s.bytes)
}

// milliseconds converts seconds, for which Parquet has no unit.
func (s *shredder) milliseconds(seconds []int64) ([]int64, error) {
	out := scratch[int64](s, len(seconds))
	for i, n := range seconds {
		if n == types.InfiniteTimestamp || n == -types.InfiniteTimestamp {
			out[i] = n
		} else if out[i] = n * 1000; out[i]/1000 != n {
			return nil, fmt.Errorf("a timestamp of %d seconds is too far away", n)
		}
	}
	return out, nil
}

func (s *shredder) fillFixed(v *vector.Vector) error {
	s.bytes, s.fixed = scratch[byte](s, 16*v.Len)[:0], s.fixed[:0]
	lo, hi := types.Decimal(types.MaxPrecision, 0).Limits()
	for i, n := range s.reader.Wides(v) {
		start, ok := len(s.bytes), true
		switch v.Type.Kind {
		case types.KindInterval:
			s.bytes, ok = appendInterval(s.bytes, types.UnpackSpan(n))
		case types.KindUUID:
			uuid := types.UUIDBytes(n)
			s.bytes = append(s.bytes, uuid[:]...)
		default:
			s.bytes, ok = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(s.bytes, uint64(n.Hi)), n.Lo), !n.Less(lo) && !hi.Less(n)
		}
		if !ok {
			return fmt.Errorf("the format cannot hold the %s %s; cast it to VARCHAR", v.Type, v.Value(i))
		}
		s.fixed = append(s.fixed, s.bytes[start:])
	}
	return nil
}
