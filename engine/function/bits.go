package function

import (
	"math/bits"

	"github.com/colpack/colpack/internal/types"
)

// bitwise resolves an operator that treats each bit of two integers alike.
func bitwise(op func(a, b int64) int64) resolver {
	return func(args []Argument) (*Call, error) {
		t, ok := commonNumber(args)
		if !ok || !t.IsInteger() {
			return nil, nil
		}
		return byWidth(pure2(op), pure2(func(a, b types.Int128) types.Int128 {
			return types.Int128{Lo: uint64(op(a.Int64(), b.Int64())), Hi: op(a.Hi, b.Hi)}
		})).typed(t, t, t), nil
	}
}

func complement(args []Argument) (*Call, error) {
	if len(args) != 1 || !args[0].Type.IsInteger() && args[0].Type != types.Null {
		return nil, nil
	}
	t := operandType(args[0], types.Int64)
	lo, hi := t.Limits()
	ones := lo.Add(hi)
	return pure1(func(n types.Int128) types.Int128 { return ones.Sub(n) }).typed(t, t), nil
}

func shift(by func(f *Frame, n, places types.Int128) types.Int128) resolver {
	return func(args []Argument) (*Call, error) {
		if t, ok := commonNumber(args); ok && t.IsInteger() {
			return each2(by).typed(t, t, t).fallible(), nil
		}
		return nil, nil
	}
}

var shiftable = extentOf(0, 126)

func shiftLeft(f *Frame, n, places types.Int128) types.Int128 {
	if !f.failUnless(n.Sign() >= 0 && places.Sign() >= 0, errDomain) || n.Sign() == 0 || !f.failUnless(shiftable.has(places), errOverflow) {
		return types.Int128{}
	}
	n, ok := n.CheckedMul(types.Int128{Lo: 1 << places.Lo, Hi: 1 << (places.Lo - 64)})
	f.failUnless(ok, errOverflow)
	return n
}

func shiftRight(f *Frame, n, places types.Int128) types.Int128 {
	switch by := places.Lo; {
	case !extentOf(0, onesIn(allBits(f.out.Type))-1).has(places):
		return types.Int128{}
	case by >= 64:
		return types.Wide(n.Hi >> (by - 64))
	default:
		return types.Int128{Lo: n.Lo>>by | uint64(n.Hi)<<(64-by), Hi: n.Hi >> by}
	}
}

func onesIn(n types.Int128) int64 {
	return int64(bits.OnesCount64(n.Lo) + bits.OnesCount64(uint64(n.Hi)))
}

// allBits has the bits of an integer type set.
func allBits(t types.Type) types.Int128 {
	lo, hi := t.Limits()
	return hi.Sub(lo)
}

func bitCount(args []Argument) (*Call, error) {
	if !fits(args, types.HugeInt) {
		return nil, nil
	}
	t := operandType(args[0], types.Int64)
	all := allBits(t)
	return pure1(func(n types.Int128) int64 {
		return onesIn(types.Int128{Lo: n.Lo & all.Lo, Hi: n.Hi & all.Hi})
	}).typed(types.Int8, t).fallible(), nil
}

// masking is &. A side that is not negative bounds the result.
func masking(args []Argument) (*Call, error) {
	c, err := bitwise(func(a, b int64) int64 { return a & b })(args)
	if c == nil {
		return nil, err
	}
	return c.withShortcut(maskedByConstant).bounded(func(args []types.Bounds) (extent, bool) {
		return extentOf(0, args[1].Max), args[1].Ranged && args[1].Min >= 0
	}), nil
}

// shiftingRight is >>. Too many places, or too few, give 0.
func shiftingRight(args []Argument) (*Call, error) {
	c, err := shift(shiftRight)(args)
	if c == nil {
		return nil, err
	}
	return c.withShortcut(shiftedRight).bounded(func(args []types.Bounds) (extent, bool) {
		n, places := args[0], args[1]
		return extentOf(0, n.Max>>max(places.Min, 0)), n.Ranged && n.Min >= 0 && places.Ranged
	}), nil
}
