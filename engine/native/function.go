package native

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// NewCall makes a scalar function of a func(out []R, a []A, ...) error.
func (b *Boxing) NewCall(name string, fn reflect.Value) (*function.Call, error) {
	shape := fault.New(fault.InvalidArgument, "the function %s must be like func(out, a, b []float64) error", name)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return nil, shape
	}
	t := fn.Type()
	if t.NumIn() < 2 || t.IsVariadic() || t.NumOut() != 1 || t.Out(0) != reflect.TypeFor[error]() {
		return nil, shape
	}
	signature := make([]types.Type, t.NumIn()) // the result, then the parameters
	for i := range signature {
		if t.In(i).Kind() != reflect.Slice {
			return nil, shape
		}
		var err error
		if signature[i], _, err = b.NewWriter(t.In(i).Elem()); err == nil {
			_, err = b.NewReader(signature[i], t.In(i).Elem())
		}
		if err != nil {
			return nil, within(err, "function", name)
		}
	}
	return function.External(name, signature[1:], signature[0], func() function.Batched { return b.batched(fn, signature) }), nil
}

// batched takes a signature that NewCall has checked.
func (b *Boxing) batched(fn reflect.Value, signature []types.Type) function.Batched {
	t, out := fn.Type(), vector.New(signature[0])
	_, write, _ := b.NewWriter(t.In(0).Elem())
	readers := make([]Reader, len(signature)-1)
	for i := range readers {
		readers[i], _ = b.NewReader(signature[i+1], t.In(i+1).Elem())
	}
	return func(args *vector.Batch) (_ *vector.Vector, err error) {
		slices := make([]reflect.Value, len(signature))
		for i := range slices {
			if slices[i] = reflect.MakeSlice(t.In(i), args.Len, args.Len); i > 0 {
				if err := readers[i-1](args.Columns[i-1].Clone(), CellsOf(slices[i])); err != nil {
					return nil, err
				}
			}
		}
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("it panicked: %v", p)
			}
		}()
		if failure := callOut(fn, slices); !failure.IsNil() {
			return nil, failure.Interface().(error)
		}
		return out, write(out, CellsOf(slices[0]))
	}
}

// callOut leaves a frame on the stack for InFunction to find.
//
//go:noinline
func callOut(fn reflect.Value, args []reflect.Value) reflect.Value { return fn.Call(args)[0] }

// InFunction reports whether the goroutine is inside a function from NewCall. Such a function gets
// no context, so only the stack can tell.
func InFunction() bool {
	entry := reflect.ValueOf(callOut).Pointer()
	var callers [64]uintptr
	for skip, n := 0, len(callers); n == len(callers); skip += n {
		n = runtime.Callers(skip, callers[:])
		for _, pc := range callers[:n] {
			if f := runtime.FuncForPC(pc - 1); f != nil && f.Entry() == entry {
				return true
			}
		}
	}
	return false
}
