package function

import (
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// The adapters here make a call from a Go function of one row. Its Go types
// give the SQL types, unless the call is then typed. An exact result that its
// type cannot hold fails by itself.

type scalar interface {
	bool | int64 | types.Int128 | float64 | string
}

func typeOf[T scalar]() types.Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return types.Bool
	case *int64:
		return types.Int64
	case *types.Int128:
		return types.HugeInt
	case *float64:
		return types.Float64
	}
	return types.String
}

// input is an argument's values. A constant has one, which every row reads.
type input[T scalar] struct {
	values []T
	stride uint32 // all ones, or zero for a constant
}

func (in input[T]) at(row uint32) T { return in.values[row&in.stride] }

// read gives argument i. Booleans are read as int64s.
func read[T scalar](f *Frame, i int) input[T] {
	in, v, r := input[T]{stride: ^uint32(0)}, f.args[i], &f.readers[i]
	if v.Form == vector.Constant {
		one := &f.firsts[i]
		one.Type = v.Type
		one.Alias(v)
		one.Form, one.Len = vector.Flat, 1
		in.stride, v = 0, one
	}
	switch values := any(&in.values).(type) {
	case *[]int64:
		*values = r.Ints(v)
	case *[]types.Int128:
		*values = r.Wides(v)
	case *[]float64:
		*values = r.Floats(v)
	case *[]string:
		*values = r.Strings(v)
	}
	return in
}

// results makes f.out, and returns its zeroed values. Call finish afterwards.
func results[T scalar](f *Frame) (out []T) {
	switch values := any(&out).(type) {
	case *[]bool:
		*values = vector.Cast[bool](vector.Make[uint8](f.out, f.n))
		f.out.Max = 1
	case *[]int64:
		*values = vector.Make[int64](f.out, f.n)
	case *[]types.Int128:
		*values = vector.Make[types.Int128](f.out, f.n)
	case *[]float64:
		*values = vector.Make[float64](f.out, f.n)
	case *[]string:
		*values = f.out.MakeStrings(f.n)
	}
	clear(out)
	return out
}

// finish makes the numbers in f.out values of its type.
func (f *Frame) finish() {
	switch out := f.out; {
	case out.Type.Kind == types.KindFloat32:
		values := vector.Lanes[float64](out)
		for i, x := range values {
			values[i] = float64(float32(x))
		}
	case out.Type.Class() == types.Exact && out.Width >= 8:
		limits := extentOfType(out.Type)
		if out.Shrink(); out.Width == 16 {
			failOutside(f, vector.Lanes[types.Int128](out), limits.has)
		} else if !limits.covers(extentOf(out.Min, out.Max)) {
			failOutside(f, vector.Lanes[int64](out), func(n int64) bool { return limits.has(types.Wide(n)) })
			out.Tighten()
		}
	}
}

func failOutside[T scalar](f *Frame, values []T, inside func(T) bool) {
	var zero T
	for row, n := range values {
		if !inside(n) {
			f.row, values[row] = row, zero
			if len(f.failed) == 0 || !f.failed.Has(row) {
				f.fail(errOverflow)
			}
		}
	}
}

func rowWise(k kernel, result types.Type, params ...types.Type) *Call {
	c := vectorised(k, result, params...)
	c.Costly = true
	return c
}

func each0[R scalar](fn func(*Frame) R) *Call {
	return rowWise(func(f *Frame) {
		out := results[R](f)
		for _, row := range f.rows() {
			f.row = int(row)
			out[row] = fn(f)
		}
		f.finish()
	}, typeOf[R]())
}

func each1[A, R scalar](fn func(*Frame, A) R) *Call {
	return rowWise(func(f *Frame) {
		a, out := read[A](f, 0), results[R](f)
		for _, row := range f.rows() {
			f.row = int(row)
			out[row] = fn(f, a.at(row))
		}
		f.finish()
	}, typeOf[R](), typeOf[A]())
}

func each2[A, B, R scalar](fn func(*Frame, A, B) R) *Call {
	return rowWise(func(f *Frame) {
		a, b, out := read[A](f, 0), read[B](f, 1), results[R](f)
		for _, row := range f.rows() {
			f.row = int(row)
			out[row] = fn(f, a.at(row), b.at(row))
		}
		f.finish()
	}, typeOf[R](), typeOf[A](), typeOf[B]())
}

func each3[A, B, C, R scalar](fn func(*Frame, A, B, C) R) *Call {
	return rowWise(func(f *Frame) {
		a, b, c, out := read[A](f, 0), read[B](f, 1), read[C](f, 2), results[R](f)
		for _, row := range f.rows() {
			f.row = int(row)
			out[row] = fn(f, a.at(row), b.at(row), c.at(row))
		}
		f.finish()
	}, typeOf[R](), typeOf[A](), typeOf[B](), typeOf[C]())
}

// eachMany adapts a function of any number of arguments of one Go type. The
// function may change the slice, but not keep it.
func eachMany[A, R scalar](fn func(*Frame, []A) R, params ...types.Type) *Call {
	return &Call{Params: params, Result: typeOf[R](), Costly: true, newKernel: func() kernel {
		inputs, values := make([]input[A], len(params)), make([]A, len(params))
		return func(f *Frame) {
			for i := range inputs {
				inputs[i] = read[A](f, i)
			}
			out := results[R](f)
			for _, row := range f.rows() {
				for i, in := range inputs {
					values[i] = in.at(row)
				}
				f.row = int(row)
				out[row] = fn(f, values)
			}
			f.finish()
		}
	}}
}

// eachValue adapts a function of values of any type. It is the slow way, for
// work on nested values that has no simple form on vectors.
func eachValue(fn func(*Frame, []types.Value) types.Value, result types.Type, params ...types.Type) *Call {
	return &Call{Params: params, Result: result, Costly: true, newKernel: func() kernel {
		var out []types.Value
		values := make([]types.Value, len(params))
		return func(f *Frame) {
			out = vector.Resize(out, f.n)
			clear(out)
			for _, row := range f.rows() {
				f.row = int(row)
				for i := range values {
					values[i] = f.value(i)
				}
				out[row] = fn(f, values)
				f.spend(valueBytes(out[row]))
			}
			f.out.SetValues(out)
		}
	}}
}

// pure1 and pure2 are for functions that neither fail nor build text.

func pure1[A, R scalar](fn func(A) R) *Call {
	return rowWise(func(f *Frame) {
		a, out := read[A](f, 0), results[R](f)
		for _, row := range f.rows() {
			out[row] = fn(a.at(row))
		}
		f.finish()
	}, typeOf[R](), typeOf[A]())
}

func pure2[A, B, R scalar](fn func(A, B) R) *Call {
	return rowWise(func(f *Frame) {
		a, b, out := read[A](f, 0), read[B](f, 1), results[R](f)
		for _, row := range f.rows() {
			out[row] = fn(a.at(row), b.at(row))
		}
		f.finish()
	}, typeOf[R](), typeOf[A](), typeOf[B]())
}

// stateful is the call that build makes, built again for each goroutine so
// that its row function may keep state.
func stateful(build func() *Call) *Call {
	c := build()
	c.newKernel = func() kernel { return build().newKernel() }
	return c
}

// always is a call that gives v, whatever its arguments.
func always(v types.Value, params ...types.Type) *Call {
	one := vector.Of(v.Type, v)
	return vectorised(func(f *Frame) {
		f.indexes = vector.Resize(f.indexes, f.n)
		clear(f.indexes)
		f.out.Take(one, f.indexes)
	}, v.Type, params...)
}

// swapped is c with its two arguments the other way round.
func swapped(c *Call) *Call {
	other := *c
	other.Params = []types.Type{c.Params[1], c.Params[0]}
	other.newKernel = func() kernel {
		k := c.newKernel()
		var args [2]*vector.Vector
		return func(f *Frame) {
			given := f.args
			args[0], args[1], f.args = given[1], given[0], args[:]
			k(f)
			f.args = given
		}
	}
	if c.Bounds != nil {
		other.Bounds = func(args []types.Bounds) types.Bounds { return c.Bounds([]types.Bounds{args[1], args[0]}) }
	}
	return &other
}

// afterConstant gives c a first parameter, of text, that it has already taken
// into account. c may be nil.
func afterConstant(c *Call) *Call {
	if c == nil {
		return nil
	}
	shifted := *c
	shifted.Params = append([]types.Type{types.String}, c.Params...)
	shifted.newKernel = func() kernel {
		k := c.newKernel()
		return func(f *Frame) {
			all := f.args
			f.args = all[1:]
			k(f)
			f.args = all
		}
	}
	if c.Bounds != nil {
		shifted.Bounds = func(args []types.Bounds) types.Bounds { return c.Bounds(args[1:]) }
	}
	return &shifted
}

// lastOf remembers what fn gave for the text that it was last given.
func lastOf[T any](fn func(string) T) func(string) T {
	var text string
	var result T
	known := false
	return func(s string) T {
		if !known || s != text {
			text, known = strings.Clone(s), true
			result = fn(text)
		}
		return result
	}
}
