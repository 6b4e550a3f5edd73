package function

import (
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// narrowDigits is the most digits that an int64 always holds.
const narrowDigits = 18

// commonNumber is the type in which two numbers are combined.
func commonNumber(args []Argument) (types.Type, bool) {
	if len(args) != 2 {
		return types.Null, false
	}
	t, ok := Common(args...)
	// A signed and an unsigned integer that need a third type are computed as BIGINT.
	if t == types.Null || (t == types.Int16 || t == types.Int32) && t != args[0].Type && t != args[1].Type {
		t = types.Int64
	}
	return t, ok && t.IsNumber() && args[0].Type != types.Bool && args[1].Type != types.Bool
}

// operandType is the type of an operand, or common if it has none of its own.
func operandType(arg Argument, common types.Type) types.Type {
	if arg.Type.IsNumber() {
		return arg.Type
	}
	return common
}

// arithmetic resolves +, - and * on numbers.
func arithmetic(op ringOp) resolver {
	floatLoops := [...]func(dst, a, b []float64){add: kernels.AddFloats, subtract: kernels.SubFloats, multiply: kernels.MulFloats}
	return func(args []Argument) (*Call, error) {
		t, ok := commonNumber(args)
		switch {
		case !ok:
			return nil, nil
		case t.Class() == types.Float:
			return floatArithmetic(floatLoops[op], t), nil
		case t.IsInteger():
			return exactArithmetic(op, t, t, t), nil
		}
		a, b := operandType(args[0], t), operandType(args[1], t)
		if op == multiply {
			return decimalProduct(a, b)
		}
		scale := int(max(a.Scale, b.Scale))
		digits := max(wholeDigits(a), wholeDigits(b)) + scale
		operand := types.Decimal(min(digits, types.MaxPrecision), scale)
		c := exactArithmetic(op, types.Decimal(min(digits+1, types.MaxPrecision), scale), operand, operand)
		c.Fallible = digits >= types.MaxPrecision
		return c, nil
	}
}

func decimalProduct(a, b types.Type) (*Call, error) {
	scale := int(a.Scale + b.Scale)
	if scale > types.MaxPrecision {
		return nil, fault.New(fault.Overflow, "the product of %s and %s needs more than %d places; cast one to DOUBLE or to fewer places", a, b, types.MaxPrecision)
	}
	digitsA, digitsB := wholeDigits(a)+int(a.Scale), wholeDigits(b)+int(b.Scale)
	most := types.MaxPrecision
	if max(digitsA, digitsB) <= narrowDigits && scale < narrowDigits {
		most = narrowDigits // as in DuckDB
	}
	c := exactArithmetic(multiply, types.Decimal(min(digitsA+digitsB, most), scale), a, b)
	c.Fallible = digitsA+digitsB > most
	return c, nil
}

// exactArithmetic applies op to the numbers that stand for the values.
func exactArithmetic(op ringOp, result, left, right types.Type) *Call {
	checked := each2(func(f *Frame, a, b types.Int128) types.Int128 {
		n, ok := op.checked(a, b)
		f.failUnless(ok, errOverflow)
		return n
	}).newKernel()
	return vectorised(func(f *Frame) {
		if !f.unchecked(op, f.uncoded(0), f.uncoded(1)) {
			checked(f)
		}
	}, result, left, right).fallible().bounded(func(args []types.Bounds) (extent, bool) {
		a, b := args[0], args[1]
		return op.extent(extentOf(a.Min, a.Max), extentOf(b.Min, b.Max)), a.Ranged && b.Ranged
	})
}

func floatArithmetic(loop func(dst, a, b []float64), t types.Type) *Call {
	return vectorised(func(f *Frame) {
		f.scratch = vector.Resize(f.scratch, f.n)
		dst := vector.Make[float64](f.out, f.n)
		loop(dst, f.floats(0, dst), f.floats(1, vector.Cast[float64](f.scratch)))
		f.finish()
	}, t, t, t)
}

// floats gives every row of argument i, in buffer if it is a constant.
func (f *Frame) floats(i int, buffer []float64) []float64 {
	if v := f.args[i]; v.Form == vector.Constant {
		kernels.Fill(vector.Cast[int64](buffer), vector.Lanes[int64](v)[0])
		return buffer
	}
	return f.readers[i].Floats(f.args[i])
}

// byWidth is narrow for a batch whose arguments and results all fit int64s, and
// otherwise wide. narrow may assume that no argument is the least int64.
func byWidth(narrow, wide *Call) *Call {
	narrowKernel, wideKernel := narrow.newKernel(), wide.newKernel()
	return rowWise(func(f *Frame) {
		for i := range f.args {
			arg := f.uncoded(i)
			if arg.Width == 16 || arg.Min == math.MinInt64 && tightExtent(arg).lo == int64s.lo {
				wideKernel(f)
				return
			}
		}
		narrowKernel(f)
	}, wide.Result, wide.Params...)
}

// unary resolves + and - of one number.
func unary(negate bool) resolver {
	return func(args []Argument) (*Call, error) {
		if len(args) != 1 || !args[0].Type.IsNumber() && args[0].Type != types.Null {
			return nil, nil
		}
		switch t := operandType(args[0], types.Int64); {
		case !negate:
			return relabel(t, t), nil
		case t.Class() == types.Float:
			return pure1(func(x float64) float64 { return -x }).typed(t, t), nil
		default:
			c := scaled(t, t, types.Wide(-1))
			c.Fallible = t.IsInteger()
			return c.bounded(func(args []types.Bounds) (extent, bool) {
				return extent{}.minus(extentOf(args[0].Min, args[0].Max)), args[0].Ranged
			}), nil
		}
	}
}

// scaled multiplies the number that stands for an exact value by factor.
func scaled(from, to types.Type, factor types.Int128) *Call {
	constant := vector.New(types.HugeInt)
	constant.SetConstant(types.WideOf(types.HugeInt, factor), 1)
	checked := each1(func(f *Frame, n types.Int128) types.Int128 {
		n, ok := n.CheckedMul(factor)
		f.failUnless(ok, errOverflow)
		return n
	}).newKernel()
	return vectorised(func(f *Frame) {
		if !f.unchecked(multiply, f.flat(0), constant) {
			checked(f)
		}
	}, to, from)
}

// relabel gives its argument's values another type.
func relabel(from, to types.Type) *Call {
	c := vectorised(func(f *Frame) { f.out.Alias(f.flat(0)) }, to, from)
	c.Bounds = func(args []types.Bounds) types.Bounds { return args[0].Within(from) }
	return c
}

func floatFor(t types.Type) types.Type {
	if t == types.Float32 {
		return t
	}
	return types.Float64
}

func divide(args []Argument) (*Call, error) {
	t, ok := commonNumber(args)
	if !ok {
		return nil, nil
	}
	return floatArithmetic(kernels.DivFloats, floatFor(t)), nil
}

func integerDivide(args []Argument) (*Call, error) {
	t, ok := commonNumber(args)
	switch {
	case !ok:
		return nil, nil
	case !t.IsInteger():
		t = floatFor(t)
		return each2(func(f *Frame, a, b float64) float64 {
			f.failUnless(b != 0, errByZero)
			return a / b
		}).typed(t, t, t).fallible(), nil
	}
	c := exactDivision(t, args[1], false)
	return c.bounded(func(args []types.Bounds) (extent, bool) {
		a, b := args[0], args[1]
		if !a.Ranged || !b.Ranged || b.Min <= 0 {
			return extent{}, false
		}
		return extentOf(min(a.Min/b.Min, a.Min/b.Max), max(a.Max/b.Min, a.Max/b.Max)), true
	}), nil
}

func remainder(args []Argument) (*Call, error) {
	t, ok := commonNumber(args)
	if !ok {
		return nil, nil
	}
	if t.Kind == types.KindDecimal && t.Scale < max(args[0].Type.Scale, args[1].Type.Scale) {
		t = types.Float64 // no decimal holds both
	}
	if t.Class() == types.Float {
		return pure2(math.Mod).typed(t, t, t), nil
	}
	return exactDivision(t, args[1], true).bounded(func(args []types.Bounds) (extent, bool) {
		a, b := args[0], args[1]
		most := max(b.Max-1, -(b.Min + 1))
		e := extentOf(-most, most)
		if a.Ranged {
			e = e.clip(extentOf(min(a.Min, 0), max(a.Max, 0)))
		}
		return e, b.Ranged && b.Max > math.MinInt64
	}), nil
}

// exactDivision gives the quotient, truncated toward zero, or what remains.
func exactDivision(t types.Type, divisor Argument, remains bool) *Call {
	wide := each2(func(f *Frame, a, b types.Int128) (n types.Int128) {
		if !f.failUnless(b.Sign() != 0, errByZero) {
			return n
		}
		q, r := a.QuoRem(b)
		if remains {
			return r
		}
		f.failUnless(a != types.MinInt128 || b != types.Wide(-1), errOverflow)
		return q
	})
	narrow := rowWise(func(f *Frame) {
		dividends, divisors, out := read[int64](f, 0), read[int64](f, 1), results[int64](f)
		for _, row := range f.rows() {
			switch a, b := dividends.at(row), divisors.at(row); {
			case b == 0:
				f.row = int(row)
				f.fail(errByZero)
			case remains:
				out[row] = a % b
			default:
				out[row] = a / b
			}
		}
		f.finish()
	}, t, t, t)
	c := byWidth(narrow, wide).typed(t, t, t).withShortcut(byConstant(remains))
	n, ok := divisor.integer()
	c.Fallible = !ok || n <= 0
	return c
}
