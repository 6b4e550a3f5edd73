package eval

import (
	"cmp"
	"math"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// comparison decides =, <>, <, <=, >, >= and IS NOT DISTINCT FROM.
type comparison struct {
	*node
	op          kernels.Op
	left, right *node // a constant is on the right

	codes      codeSet
	toConstant func(mask vector.Mask, v *vector.Vector)
	readers    [2]vector.Reader
	converted  [2]vector.Vector
}

var kernelOps = map[expr.Op]kernels.Op{
	expr.OpEq: kernels.Eq, expr.OpNe: kernels.Ne, expr.OpLt: kernels.Lt, expr.OpLe: kernels.Le,
	expr.OpGt: kernels.Gt, expr.OpGe: kernels.Ge, expr.OpSame: kernels.Eq,
}

// outcomes has, for each comparison, whether it holds for less, equal and greater.
var outcomes = [...][3]bool{
	kernels.Eq: {false, true, false}, kernels.Ne: {true, false, true},
	kernels.Lt: {true, false, false}, kernels.Le: {true, true, false},
	kernels.Gt: {false, false, true}, kernels.Ge: {false, true, true},
}

func newComparison(n *node) *comparison {
	c := &comparison{node: n, op: kernelOps[n.Op], left: n.args[0], right: n.args[1]}
	if c.left.Op == expr.OpConstant {
		c.op, c.left, c.right = kernelOps[n.Op.Flip()], c.right, c.left
	}
	if c.right.Op == expr.OpConstant {
		c.toConstant = c.keepToConstant
	}
	return c
}

func (c *comparison) decide(mask vector.Mask, nulls nullRule) {
	a, b := c.left.value(mask), c.right.value(mask)
	var bothNull vector.Mask
	if c.Op == expr.OpSame {
		nulls = nullIsFalse
		if validA, validB := c.left.valid(), c.right.valid(); validA != nil && validB != nil {
			bothNull = c.scratch(1, mask)
			bothNull.AndNot(validA)
			bothNull.AndNot(validB)
		}
	}
	switch {
	case !c.verdict.setAside(mask, nulls, c.left, c.right):
	case c.toConstant != nil:
		c.codes.keep(mask, a, c.toConstant)
	default:
		c.keepPairs(mask, c.readers[0].Flat(a), c.readers[1].Flat(b))
	}
	mask.Or(bothNull)
	c.verdict.restore(mask)
}

// keepOrdered compares row by row. order gives -1, 0 or 1.
func (c *comparison) keepOrdered(mask vector.Mask, order func(row int) int) {
	holds := outcomes[c.op]
	keepWhere(mask, func(row int) bool { return holds[order(row)+1] })
}

func (c *comparison) keepToConstant(mask vector.Mask, v *vector.Vector) {
	k := &c.right.Value
	switch class, other := v.Type.Class(), c.right.Type.Class(); {
	case class == types.Exact && other == types.Exact && v.Width <= 8 && k.Int.IsInt64():
		c.keepToInt(mask, v, k.Int.Int64())
	case class == types.Float && other == types.Float:
		c.keepToFloat(mask, vector.Lanes[float64](v), k.Float)
	case class == types.Text && c.op <= kernels.Ne:
		texts, text, equal := v.Strings, k.Text, c.op == kernels.Eq
		keepWhere(mask, func(row int) bool { return texts[row] == text == equal })
	case class == types.Text:
		c.keepOrdered(mask, func(row int) int { return strings.Compare(v.Strings[row], k.Text) })
	default:
		constant := *c.right.out
		constant.Len = v.Len // v may be a dictionary
		c.keepPairs(mask, v, c.readers[1].Flat(&constant))
	}
}

func (c *comparison) keepToInt(mask vector.Mask, v *vector.Vector, k int64) {
	switch {
	case c.op == kernels.Eq:
		v.InRange(mask, k, k)
	case c.op == kernels.Ne:
		equal := c.scratch(0, mask)
		v.InRange(equal, k, k)
		mask.AndNot(equal)
	case c.op == kernels.Le:
		v.InRange(mask, math.MinInt64, k)
	case c.op == kernels.Ge:
		v.InRange(mask, k, math.MaxInt64)
	case c.op == kernels.Lt && k > math.MinInt64:
		v.InRange(mask, math.MinInt64, k-1)
	case c.op == kernels.Gt && k < math.MaxInt64:
		v.InRange(mask, k+1, math.MaxInt64)
	default:
		clear(mask)
	}
}

func (c *comparison) keepToFloat(mask vector.Mask, values []float64, k float64) {
	// A comparison that excludes k holds outside a range that includes it.
	holds, lo, hi := outcomes[c.op], k, k
	if holds[0] == holds[1] {
		lo = math.Inf(-1)
	}
	if holds[2] == holds[1] {
		hi = math.NaN()
	}
	if holds[1] {
		kernels.FloatsInRange(mask, values, lo, hi)
		return
	}
	inside := c.scratch(0, mask)
	kernels.FloatsInRange(inside, values, lo, hi)
	mask.AndNot(inside)
}

// keepPairs compares two flat vectors.
func (c *comparison) keepPairs(mask vector.Mask, a, b *vector.Vector) {
	switch class, other := a.Type.Class(), b.Type.Class(); {
	case class != other:
		c.keepMixed(mask, a, b)
	case class == types.Exact && a.Width <= 8 && b.Width <= 8:
		c.keepLanes(mask, a, b)
	case class == types.Exact:
		x, y := c.readers[0].Wides(a), c.readers[1].Wides(b)
		c.keepOrdered(mask, func(row int) int { return x[row].Cmp(y[row]) })
	case class == types.Float:
		kernels.CompareFloats(mask, c.op, vector.Lanes[float64](a), vector.Lanes[float64](b))
	case class == types.Text && c.op <= kernels.Ne:
		x, y, equal := a.Strings, b.Strings, c.op == kernels.Eq
		keepWhere(mask, func(row int) bool { return x[row] == y[row] == equal })
	case class == types.Text:
		c.keepOrdered(mask, func(row int) int { return strings.Compare(a.Strings[row], b.Strings[row]) })
	default:
		c.keepOrdered(mask, func(row int) int { return types.Compare(a.Value(row), b.Value(row)) })
	}
}

// keepLanes brings both sides to one width and base, so that their lanes compare.
func (c *comparison) keepLanes(mask vector.Mask, a, b *vector.Vector) {
	if a.Width != b.Width || a.Base != b.Base {
		width, base := function.Layout(min(a.Min, b.Min), max(a.Max, b.Max))
		a, b = relaid(&c.converted[0], a, width, base), relaid(&c.converted[1], b, width, base)
	}
	switch a.Width {
	case 1:
		kernels.Compare(mask, c.op, vector.Lanes[uint8](a), vector.Lanes[uint8](b))
	case 2:
		kernels.Compare(mask, c.op, vector.Lanes[uint16](a), vector.Lanes[uint16](b))
	case 4:
		kernels.Compare(mask, c.op, vector.Lanes[uint32](a), vector.Lanes[uint32](b))
	default:
		kernels.Compare(mask, c.op, vector.Lanes[int64](a), vector.Lanes[int64](b))
	}
}

// relaid gives v with the given width and base, in spare unless it has them.
func relaid(spare, v *vector.Vector, width int, base int64) *vector.Vector {
	if v.Width == width && v.Base == base {
		return v
	}
	spare.Type = v.Type
	function.Narrow(spare, v, width, base)
	return spare
}

// keepMixed compares integers with floats, exactly.
func (c *comparison) keepMixed(mask vector.Mask, a, b *vector.Vector) {
	const exactInFloat = 1 << 53
	ints, floats, side, sign := a, b, 0, 1
	if a.Type.Class() == types.Float {
		ints, floats, side, sign = b, a, 1, -1
	}
	y := vector.Lanes[float64](floats)
	if ints.Width <= 8 && ints.Min >= -exactInFloat && ints.Max <= exactInFloat {
		var pair [2][]float64
		pair[side], pair[1-side] = vector.Make[float64](&c.converted[0], ints.Len), y
		function.ToFloats(pair[side], ints, 1)
		kernels.CompareFloats(mask, c.op, pair[0], pair[1])
		return
	}
	x := c.readers[side].Wides(ints)
	c.keepOrdered(mask, func(row int) int { return sign * orderIntFloat(x[row], y[row]) })
}

func orderIntFloat(n types.Int128, f float64) int {
	// Rounding keeps order, so only a tie can be wrong, and then f is whole.
	if order := cmp.Compare(types.FloatKey(n.Float64()), types.FloatKey(f)); order != 0 {
		return order
	}
	whole, ok := function.WholeOf(f)
	if !ok {
		return -1 // f is 2^127
	}
	return n.Cmp(whole)
}
