package function

import (
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// extent is the integers from lo to hi.
type extent struct{ lo, hi types.Int128 }

var int64s = extentOf(math.MinInt64, math.MaxInt64)

func extentOf(lo, hi int64) extent { return extent{types.Wide(lo), types.Wide(hi)} }

func extentOfType(t types.Type) extent {
	lo, hi := t.Limits()
	return extent{lo, hi}
}

// tightExtent looks at the lanes of v, whose own bounds may be loose.
func tightExtent(v *vector.Vector) extent { return extentOf(v.MinMax(nil)) }

func (e extent) has(n types.Int128) bool { return !n.Less(e.lo) && !e.hi.Less(n) }

func (e extent) covers(other extent) bool { return e.has(other.lo) && e.has(other.hi) }

func (e extent) clip(to extent) extent {
	if e.lo.Less(to.lo) {
		e.lo = to.lo
	}
	if to.hi.Less(e.hi) {
		e.hi = to.hi
	}
	return e
}

// The arithmetic on extents is for those within int64s, and cannot overflow.

func (e extent) plus(other extent) extent { return extent{e.lo.Add(other.lo), e.hi.Add(other.hi)} }

func (e extent) minus(other extent) extent { return extent{e.lo.Sub(other.hi), e.hi.Sub(other.lo)} }

func (e extent) times(other extent) extent {
	first := e.lo.Mul(other.lo)
	product := extent{first, first}
	for _, corner := range [...]types.Int128{e.lo.Mul(other.hi), e.hi.Mul(other.lo), e.hi.Mul(other.hi)} {
		if corner.Less(product.lo) {
			product.lo = corner
		}
		if product.hi.Less(corner) {
			product.hi = corner
		}
	}
	return product
}
