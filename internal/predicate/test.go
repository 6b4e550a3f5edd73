// Package predicate has the tests on one column that zone maps and encodings
// can answer, and that a running query can tighten.
package predicate

import (
	"sync/atomic"

	"github.com/colpack/colpack/internal/types"
)

// Test passes a value that meets all of its parts. Its values have the type of
// the column, which is scalar and not an interval. The zero Test is IS NOT NULL.
// A Test is never changed once a scan can see it.
type Test struct {
	Nulls    bool // NULL passes
	NoValues bool // nothing else does

	// Low and High are the ends of a range, or NULL where it has none.
	Low, High         types.Value
	LowOpen, HighOpen bool // the end itself fails

	// Set lists the values that pass, ascending, if it is not nil.
	Set []types.Value

	// Bitmap, if it is not nil, has bit n-BitmapBase set for each exact
	// number n that passes.
	Bitmap     []uint64
	BitmapBase int64

	// Bloom, if it is not nil, is a kernels.InBloom filter of the hashes of
	// the values that pass: kernels.Hash with BloomSeed, of exact numbers
	// that fit an int64.
	Bloom     []uint64
	BloomSeed uint64
}

// Live is a test that a running query supplies and may tighten: the keys of a
// join, the threshold of a top-k. Its owner checks the rows again, so a scan
// may ignore one that rejects too little to pay.
type Live struct{ atomic.Pointer[Test] } // nil passes everything
