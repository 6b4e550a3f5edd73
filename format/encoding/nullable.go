package encoding

import (
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Nullable rows have a bit set for each that is not NULL. A NULL's value is
// whatever costs least. Rows that are all NULL are a node with no body.
//
//	| validity | values |

// fillGaps gives each row that is not in keep the value of the last that is,
// or else of the first, so that it widens no frame and breaks no run.
func fillGaps[T any](values []T, keep vector.Mask) {
	for first := range keep.Ones() {
		values[0] = values[first]
		break
	}
	for row := range keep.Zeros(len(values)) {
		values[row] = values[max(row-1, 0)]
	}
}

func (n *node) nullable() (valid vector.Mask, values node) {
	return n.mask(), n.child(n.rows)
}

func checkNullable(r *Reader, n node) (bounds, error) {
	_, values := n.nullable()
	return r.check(values, valueSchemes(r.t))
}

func measureNullable(n node) summary {
	_, values := n.nullable()
	return summarize(values, valueSchemes(n.shared.t))
}

func decodeNullable(r *Reader, n node, s selection) *vector.Vector {
	all, values := n.nullable()
	valid := r.sliceMask(all, s)
	if s.mask != nil {
		kernels.CompressBits(valid, valid, s.mask)
		valid = valid[:vector.MaskWords(s.count)]
	}
	count := valid.Count()
	if count == 0 {
		return decodeNull(r, n, s)
	}
	v := r.decode(values, s)
	if count < s.count {
		if v.Form == vector.Constant {
			v = r.flat(v)
		}
		v.Valid = valid
	}
	return v
}

func filterNullable(r *Reader, n node, test *predicate.Test, s selection) bool {
	all, values := n.nullable()
	valid := all[s.start/64:][:len(s.mask)]
	r.nulls = r.nulls[:0]
	if test.Nulls {
		r.nulls = append(r.nulls, s.mask...)
		r.nulls.AndNot(valid)
	}
	s.mask.And(valid)
	if s.count = s.mask.Count(); s.count > 0 {
		r.filter(values, test, s)
	}
	s.mask.Or(r.nulls)
	return true
}

func checkNull(*Reader, node) (bounds, error) { return noBounds, nil }

func decodeNull(r *Reader, _ node, s selection) *vector.Vector {
	r.typed.SetConstant(types.NullOf(r.t), s.count)
	return &r.typed
}
