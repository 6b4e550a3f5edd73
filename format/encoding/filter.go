package encoding

import (
	"slices"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Filter clears from mask those of the rows from start up to end that fail the
// test. start is a multiple of 64, and is bit 0 of mask.
func (r *Reader) Filter(test *predicate.Test, start, end int, mask vector.Mask) {
	for ; start < end; start += vector.MaxRows {
		s := selection{start: start, end: min(end, start+vector.MaxRows)}
		s.mask, mask = mask[:vector.MaskWords(s.span())], mask[vector.MaskWords(s.span()):]
		if s.count = s.mask.Count(); s.count > 0 {
			r.used = 0
			r.filter(r.root, test, s)
		}
	}
}

// filter narrows s.mask, which is not nil.
func (r *Reader) filter(n node, test *predicate.Test, s selection) {
	if test.NoValues || test.PassesEveryValue() {
		if valueSchemes(r.t)>>n.scheme&1 != 0 { // holds no NULL
			if test.NoValues {
				clear(s.mask)
			}
			return
		}
	}
	if filter := codecs[n.scheme].filter; filter != nil && filter(r, n, test, s) {
		return
	}
	if s.count == s.span() || !s.sparserThan(r.decodeAllRatio(n, test)) {
		r.apply(test, r.decode(n, selectRows(s.start, s.end, nil)), s.mask)
		return
	}
	r.passed = r.passed.All(s.count)
	r.apply(test, r.decode(n, s), r.passed)
	rows := r.indexes(s)
	clear(s.mask)
	for i := range r.passed.Ones() {
		s.mask.Set(int(rows[i]))
	}
}

// decodeAllRatio is how many rows can be decoded and tested in bulk for the
// cost of picking one out.
func (r *Reader) decodeAllRatio(n node, test *predicate.Test) int {
	switch {
	case r.t.Class() == types.Text && n.scheme != dictionaryScheme:
		return 1
	case test.Bloom != nil || test.Bitmap != nil:
		return 3
	}
	return 16
}

// testScratch is what a reader has worked out for one test.
type testScratch struct {
	test    *predicate.Test
	scratch predicate.Scratch
}

// rememberedTests bounds those: a top-k makes a new test whenever it tightens.
const rememberedTests = 4

func (r *Reader) apply(test *predicate.Test, v *vector.Vector, mask vector.Mask) {
	i := slices.IndexFunc(r.tests, func(t *testScratch) bool { return t.test == test })
	if i < 0 {
		if len(r.tests) < rememberedTests {
			r.tests = append(r.tests, new(testScratch))
		}
		i = len(r.tests) - 1
	}
	latest := r.tests[i]
	copy(r.tests[1:], r.tests[:i])
	r.tests[0], latest.test, v.Type = latest, test, r.t
	test.Apply(v, mask, &latest.scratch)
}
