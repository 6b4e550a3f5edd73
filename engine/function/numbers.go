package function

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/colpack/colpack/internal/types"
)

func numberFunctions() []definition {
	ofFloat := func(fn func(float64) float64) resolver { return overloads(pure1(fn)) }
	return []definition{
		{"abs", "x", "The absolute value.", absolute},
		{"sign", "x", "-1, 0 or 1.", overloads(pure1(func(x float64) int64 {
			if x != x {
				return 0
			}
			return int64(cmp.Compare(x, 0))
		}).typed(types.Int8).between(-1, 1))},
		{"round", "x[, places]", "Rounds half away from zero. Negative places round to tens, hundreds and so on.", roundTo(halfAway)},
		{"round_even roundbankers", "x[, places]", "Rounds half to even.", roundTo(halfEven)},
		{"trunc", "x[, places]", "Rounds toward zero.", roundTo(towardZero)},
		{"floor", "x", "Rounds down.", roundTo(down)},
		{"ceil ceiling", "x", "Rounds up.", roundTo(up)},
		{"even", "x", "Rounds away from zero to an even number.", ofFloat(func(x float64) float64 {
			return math.Copysign(2*math.Ceil(math.Ceil(math.Abs(x))/2), x)
		})},
		{"fdiv", "x, y", "The quotient, rounded down.", overloads(pure2(func(x, y float64) float64 { return math.Floor(x / y) }))},
		{"fmod", "x, y", "The remainder, with the sign of `y`.", overloads(pure2(func(x, y float64) float64 { return x - float64(y*math.Floor(x/y)) }))},
		{"sqrt", "x", "The square root. Like the others here, it is NaN where it is not defined.", ofFloat(math.Sqrt)},
		{"cbrt", "x", "The cube root.", ofFloat(math.Cbrt)},
		{"exp", "x", "e to the power `x`.", ofFloat(math.Exp)},
		{"ln", "x", "The natural logarithm.", ofFloat(ln)},
		{"log log10", "[base, ]x", "The logarithm, to base 10 unless one is given.",
			overloads(pure1(log10), pure2(func(base, x float64) float64 { return log10(x) / log10(base) }))},
		{"log2", "x", "The logarithm to base 2.", ofFloat(math.Log2)},
		{"gamma", "x", "The gamma function.", ofFloat(math.Gamma)},
		{"lgamma", "x", "The logarithm of its size.", ofFloat(func(x float64) float64 {
			if math.IsInf(x, 0) {
				return math.Inf(1)
			}
			if isSubnormal(math.Abs(x)) {
				return -ln(math.Abs(x))
			}
			y, _ := math.Lgamma(x)
			return y
		})},
		{"pi", "", "π.", overloads(always(types.FloatOf(types.Float64, math.Pi)))},
		{"degrees", "x", "Radians as degrees.", ofFloat(func(x float64) float64 { return x * (180 / math.Pi) })},
		{"radians", "x", "Degrees as radians.", ofFloat(func(x float64) float64 { return x * (math.Pi / 180) })},
		{"sin", "x", "The sine.", ofFloat(math.Sin)},
		{"cos", "x", "The cosine.", ofFloat(math.Cos)},
		{"tan", "x", "The tangent.", ofFloat(math.Tan)},
		{"cot", "x", "The cotangent.", ofFloat(func(x float64) float64 { return 1 / math.Tan(x) })},
		{"asin", "x", "The inverse sine.", ofFloat(math.Asin)},
		{"acos", "x", "The inverse cosine.", ofFloat(math.Acos)},
		{"atan", "x", "The inverse tangent.", ofFloat(math.Atan)},
		{"atan2", "y, x", "The angle of a point.", overloads(pure2(math.Atan2))},
		{"sinh", "x", "The hyperbolic sine.", ofFloat(math.Sinh)},
		{"cosh", "x", "The hyperbolic cosine.", ofFloat(math.Cosh)},
		{"tanh", "x", "The hyperbolic tangent.", ofFloat(math.Tanh)},
		{"asinh", "x", "The inverse hyperbolic sine.", ofFloat(math.Asinh)},
		{"acosh", "x", "The inverse hyperbolic cosine.", ofFloat(math.Acosh)},
		{"atanh", "x", "The inverse hyperbolic tangent.", ofFloat(math.Atanh)},
		{"isnan", "x", "Whether it is NaN.", overloads(pure1(math.IsNaN))},
		{"isinf", "x", "Whether a number, date or timestamp is infinite.",
			either(overloads(pure1(func(x float64) bool { return math.IsInf(x, 0) })), endless(true))},
		{"isfinite", "x", "Whether it is neither infinite nor NaN.", either(overloads(pure1(isFinite)), endless(false))},
		{"signbit", "x", "Whether it is negative, or -0.", overloads(pure1(math.Signbit))},
		{"gcd greatest_common_divisor", "a, b", "The greatest common divisor.", ofDivisors(func(_ *Frame, a, b types.Int128) types.Int128 { return gcd(a, b) })},
		{"lcm least_common_multiple", "a, b", "The least common multiple.", ofDivisors(lcm)},
		{"factorial", "n", "The product of 1 to `n`.", overloads(each1(factorial).fallible())},
		{"xor", "a, b", "Bitwise exclusive or.", bitwise(func(a, b int64) int64 { return a ^ b })},
		{"bit_count", "n", "How many bits are set.", bitCount},
		{"random", "", "A number from 0 up to 1.", overloads(each0(func(*Frame) float64 { return rand.Float64() }).volatile())},
	}
}

// ln is right for the smallest numbers too, which math.Log on amd64 is not.
func ln(x float64) float64 {
	if isSubnormal(x) {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

func isSubnormal(x float64) bool { return x > 0 && x < 0x1p-1022 }

func power(x, y float64) float64 {
	if isSubnormal(x) && y != math.Trunc(y) {
		return math.Exp(y * ln(x))
	}
	return math.Pow(x, y)
}

// log10 is exact at the powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := ln(x) / math.Ln10
	if whole := math.Round(y); math.Abs(y-whole) < 1e-9 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func absolute(args []Argument) (*Call, error) {
	if len(args) != 1 || !args[0].Type.IsNumber() && args[0].Type != types.Null {
		return nil, nil
	}
	t := operandType(args[0], types.Int64)
	if t.Class() == types.Float {
		return pure1(math.Abs).typed(t, t), nil
	}
	c := byWidth(pure1(func(n int64) int64 { return max(n, -n) }), each1(func(f *Frame, n types.Int128) types.Int128 {
		f.failUnless(n != types.MinInt128, errOverflow)
		return n.Abs()
	})).typed(t, t)
	c.Fallible = t.IsInteger()
	return c.bounded(func(args []types.Bounds) (extent, bool) {
		a := args[0]
		return extentOf(max(a.Min, -a.Max, 0), max(a.Max, -a.Min)), a.Ranged && a.Min > math.MinInt64
	}), nil
}

func endless(wanted bool) resolver {
	return onMoment(func(t types.Type) *Call {
		return pure1(func(n int64) bool { return isInfinite(t, n) == wanted }).typed(types.Bool, t)
	})
}

// ofDivisors resolves gcd or lcm, as a BIGINT unless an argument needs more.
func ofDivisors(fn func(f *Frame, a, b types.Int128) types.Int128) resolver {
	return overloads(each2(fn).typed(types.Int64, types.Int64, types.Int64).fallible(), each2(fn).fallible())
}

func gcd(a, b types.Int128) types.Int128 {
	for b.Sign() != 0 {
		_, rest := a.QuoRem(b)
		a, b = b, rest
	}
	return a.Abs()
}

func lcm(f *Frame, a, b types.Int128) types.Int128 {
	if a.Sign() == 0 || b.Sign() == 0 {
		return types.Int128{}
	}
	part, _ := a.QuoRem(gcd(a, b))
	n, ok := part.CheckedMul(b)
	f.failUnless(ok, errOverflow)
	return n.Abs()
}

func factorial(f *Frame, n int64) types.Int128 {
	product, ok := types.Wide(1), f.failUnless(n >= 0, errDomain)
	for i := int64(2); ok && i <= n; i++ {
		product, ok = product.CheckedMul(types.Wide(i))
		f.failUnless(ok, errOverflow)
	}
	return product
}
