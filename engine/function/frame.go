package function

import (
	"errors"
	"fmt"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Frame runs one call, batch after batch, for one goroutine.
type Frame struct {
	call   *Call
	kernel kernel

	args []*vector.Vector
	n    int
	want vector.Mask
	out  *vector.Vector
	row  int // the one that a row function is at

	failed, nulled vector.Mask // empty when there is no such row
	reason         error       // of the latest failure

	readers []vector.Reader   // one for each argument
	firsts  []vector.Vector   // the one row of each constant argument
	only    [1]*vector.Vector // the argument that another frame passes
	needed  vector.Mask
	indexes []uint32
	scratch []int64
	picked  vector.Vector
	text    []byte // where a row function builds its result

	meter           Meter
	unreportedBytes int
}

// NewFrame makes a frame for c.
func NewFrame(c *Call) *Frame {
	return &Frame{
		call: c, kernel: c.newKernel(), out: vector.New(c.Result),
		readers: make([]vector.Reader, len(c.Params)), firsts: make([]vector.Vector, len(c.Params)),
	}
}

// Run computes the rows in want, of n in all. The other rows hold any value of
// the result's type. Rows that failed are NULL, and failed is empty if none
// did. The result may show the arguments' memory, and lasts until the next Run.
func (f *Frame) Run(args []*vector.Vector, n int, want vector.Mask) (out *vector.Vector, failed vector.Mask) {
	f.args, f.n, f.want, f.unreportedBytes = args, n, want, 0
	f.failed, f.nulled = f.failed[:0], f.nulled[:0]
	f.kernel(f)
	if !f.call.SeesNulls {
		for i, arg := range args {
			f.out.KeepValid(f.readers[i].Valid(arg))
		}
	}
	if len(f.nulled) > 0 {
		f.nulled.Invert(n)
		f.out.KeepValid(f.nulled)
	}
	return f.out, f.failed
}

// Cause explains the failure of row, which was the only row that Run wanted.
func (f *Frame) Cause(row int) error {
	code, ok := errors.AsType[fault.Code](f.reason)
	if !ok {
		code = fault.BadValue
	}
	shown := make([]string, len(f.args))
	for i, arg := range f.args {
		shown[i] = quote(arg.Value(row))
	}
	name := f.call.Name
	switch {
	case name == castName:
		return fault.New(code, "cannot cast %s to %s: %v", shown[0], f.call.Result, f.reason)
	case isOperator(name) && len(shown) == 2:
		return fault.New(code, "cannot compute %s %s %s as %s: %v", shown[0], name, shown[1], f.call.Result, f.reason)
	}
	return fault.New(code, "cannot compute %s(%s): %v", name, strings.Join(shown, ", "), f.reason)
}

// quote shows a value in an error, briefly and without control characters.
func quote(v types.Value) string {
	const most = 80
	text, more := v.String(), ""
	if len(text) > most {
		text, more = strings.ToValidUTF8(text[:most], ""), "..."
	}
	if v.Valid && (v.Type == types.String || v.Type.IsNested() || v.Type.Kind == types.KindCategorical) {
		return fmt.Sprintf("%q%s", text, more)
	}
	return text + more
}

// Apply computes c for one row. It is slow.
func (c *Call) Apply(args ...types.Value) (types.Value, error) {
	vectors := make([]*vector.Vector, len(args))
	for i, arg := range args {
		vectors[i] = vector.Of(c.Params[i], arg)
	}
	f := NewFrame(c)
	out, failed := f.Run(vectors, 1, vector.Mask{1})
	if len(failed) > 0 {
		return types.NullOf(c.Result), f.Cause(0)
	}
	return out.Value(0), nil
}

// Reasons are made once, since a failure that nobody sees must cost little.
var (
	errOverflow = fault.New(fault.Overflow, "the result is out of range")
	errByZero   = fault.New(fault.BadValue, "division by zero")
	errDomain   = fault.New(fault.BadValue, "it is not defined for that value")
	errTooLong  = fault.New(fault.OverLimit, "the result is longer than %d MiB", types.MaxValueBytes>>20)
)

// rows lists the rows to compute: those wanted whose result is not NULL anyway.
func (f *Frame) rows() []uint32 {
	f.indexes = f.rowMask().Indexes(f.indexes)
	return f.indexes
}

func (f *Frame) rowMask() vector.Mask {
	f.needed = append(f.needed[:0], f.want...)
	if !f.call.SeesNulls {
		for i, arg := range f.args {
			f.needed.And(f.readers[i].Valid(arg))
		}
	}
	return f.needed
}

// fail marks the current row, which is one of rows, as failed.
func (f *Frame) fail(reason error) {
	if len(f.failed) == 0 {
		f.failed = f.failed.None(f.n)
	}
	f.failed.Set(f.row)
	f.reason = reason
	f.null()
}

// failUnless is fail, if ok is false.
func (f *Frame) failUnless(ok bool, reason error) bool {
	if !ok {
		f.fail(reason)
	}
	return ok
}

// null makes the current row NULL.
func (f *Frame) null() {
	if len(f.nulled) == 0 {
		f.nulled = f.nulled.None(f.n)
	}
	f.nulled.Set(f.row)
}

// flat gives argument i in flat form.
func (f *Frame) flat(i int) *vector.Vector { return f.readers[i].Flat(f.args[i]) }

// uncoded gives argument i flat or constant.
func (f *Frame) uncoded(i int) *vector.Vector {
	if f.args[i].Form == vector.Constant {
		return f.args[i]
	}
	return f.flat(i)
}
