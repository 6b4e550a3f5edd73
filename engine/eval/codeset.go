package eval

import (
	"math/bits"

	"github.com/colpack/colpack/internal/vector"
)

// tally decides when to work through a whole dictionary: once the rows that
// have shown it are as many as its entries. Whatever follows, that costs at
// most a few times the better choice.
type tally struct {
	dict *vector.Dictionary
	rows int
}

// A batch with many rows to compute promises more like it, and counts for several.
const (
	manyRows   = vector.MaxRows / 4
	manyWeight = 8
)

// add counts the rows of a batch, and reports whether dict is a new one.
func (t *tally) add(dict *vector.Dictionary, rows vector.Mask) (changed bool) {
	if changed = dict != t.dict; changed {
		t.dict, t.rows = dict, 0
	}
	if !t.pays() {
		n := rows.Count()
		if n >= manyRows {
			n *= manyWeight
		}
		t.rows += n
	}
	return changed
}

func (t *tally) pays() bool { return t.rows >= t.dict.Values.Len }

// codeSet applies a test of flat vectors to a vector of any form. For a coded
// one it remembers which codes pass.
type codeSet struct {
	tally  tally
	passes vector.Mask // empty until worked out
	// If isRange, the codes that pass are those from first to last.
	isRange     bool
	first, last int64

	reader vector.Reader
	part   vector.Vector
	one    [1]uint64
}

// keep clears from mask, which has no NULL row, the rows that fail the test.
func (s *codeSet) keep(mask vector.Mask, v *vector.Vector, test func(vector.Mask, *vector.Vector)) {
	s.part.Type = v.Type
	switch v.Form {
	case vector.Flat:
		test(mask, v)
	case vector.Constant:
		s.one[0] = 1
		if test(s.one[:], firstRow(&s.part, v)); s.one[0] == 0 {
			clear(mask)
		}
	case vector.Coded:
		if s.tally.add(v.Dict, mask) {
			s.passes = s.passes[:0]
		}
		if !s.tally.pays() {
			test(mask, s.reader.Flat(v))
			return
		}
		if len(s.passes) == 0 {
			s.learn(v.Dict.Values, test)
		}
		if s.isRange {
			v.InRange(mask, s.first, s.last)
		} else {
			v.InBitmap(mask, 0, s.passes)
		}
	}
}

func (s *codeSet) learn(values *vector.Vector, test func(vector.Mask, *vector.Vector)) {
	s.passes = s.passes.All(values.Len)
	s.passes.And(values.Valid)
	for start := 0; start < values.Len; start += vector.MaxRows {
		end := min(start+vector.MaxRows, values.Len)
		s.part.Slice(values, start, end)
		test(s.passes[start/64:vector.MaskWords(end)], &s.part)
	}
	first, _ := rowSet(s.passes).first()
	s.first, s.last = int64(first), -1
	for i, w := range s.passes {
		if w != 0 {
			s.last = int64(i*64 + bits.Len64(w) - 1)
		}
	}
	s.isRange = s.last-s.first+1 == int64(s.passes.Count())
}

// firstRow makes one show a constant as a flat vector of one row.
func firstRow(one, constant *vector.Vector) *vector.Vector {
	one.Type = constant.Type
	one.Alias(constant)
	one.Form, one.Len = vector.Flat, 1
	return one
}
