package parquet

import (
	"errors"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// shredder turns one leaf of a column into levels and values.
type shredder struct {
	defined, repeated []uint8
	rows              []uint32 // of the leaf's vector that have a value
}

// step is a flat vector on the way from a column to a leaf.
type step struct {
	v        *vector.Vector
	required bool // a map's entry or key
}

// shredAll fills the levels of the leaf at the end of a path, and gives its
// values without the NULLs.
func (s *shredder) shredAll(path []step) (*vector.Vector, error) {
	leaf := path[len(path)-1].v
	switch {
	case len(path) > 1 || leaf.Type.Kind == types.KindNull:
		s.defined, s.repeated, s.rows = s.defined[:0], s.repeated[:0], s.rows[:0]
		for row := range path[0].v.Len {
			if !s.shred(path, row, 0, 0, 0) {
				return nil, errors.New("a map has a NULL key")
			}
		}
	case leaf.Valid == nil:
		s.defined = vector.Resize(s.defined, leaf.Len)
		kernels.Fill(s.defined, 1)
		return leaf, nil
	default:
		s.defined, s.rows = vector.Resize(s.defined, leaf.Len), leaf.Valid.Indexes(s.rows)
		kernels.MaskToBytes(s.defined, leaf.Valid)
	}
	values := vector.New(leaf.Type)
	values.Take(leaf, s.rows)
	return values, nil
}

// shred adds the entries of one value, which lies inside so many lists and
// starts by repeating at the given level.
func (s *shredder) shred(path []step, row int, defined, repeated, lists uint8) (ok bool) {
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
