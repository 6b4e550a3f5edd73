// Package eval computes bound expressions over batches.
//
// Expressions become a graph of nodes in which equal subexpressions are one
// node. Each node is asked only for the rows that its parent still wants:
// cheap kernels compute every row regardless, and costly ones skip the rest. A
// row that a kernel cannot compute is marked, not raised. The marks travel up
// with the values, AND, OR and CASE drop those that do not matter, and only a
// mark that reaches the top is an error.
package eval

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

// Program computes some expressions, for one goroutine.
type Program struct {
	pass    *pass
	roots   []*node
	out     []*vector.Vector
	results vector.Batch
}

// Compile prepares expressions over batches that have the given columns.
func Compile(exprs []*expr.Expr, input []*expr.Column) *Program {
	c := newCompiler(input)
	p := &Program{pass: c.pass, out: make([]*vector.Vector, len(exprs))}
	for _, e := range exprs {
		p.roots = append(p.roots, c.use(e))
	}
	return p
}

// Within holds p to some limits, and returns it.
func (p *Program) Within(l Limits) *Program {
	p.pass.meter.Limits = l
	return p
}

// Close gives back what p has reserved.
func (p *Program) Close() { p.pass.meter.release(p.pass.meter.reservedBytes) }

// Each is Eval for as many rows at a time as p's limits allow.
func (p *Program) Each(b *vector.Batch, emit func(*vector.Batch) error) error {
	return p.pass.meter.inSlices(b, func(slice *vector.Batch, _ int) (err error) {
		p.results.Len = slice.Len
		p.results.Columns, err = p.Eval(slice)
		return err
	}, func(*vector.Batch, int) error { return emit(&p.results) })
}

// Eval gives a vector for each expression. They are valid until the next Eval,
// and while b is. A bare column is b's own vector.
func (p *Program) Eval(b *vector.Batch) (_ []*vector.Vector, err error) {
	defer unwind.Catch(&err)
	p.pass.begin(b, nil)
	for i, root := range p.roots {
		if b.Len == 0 && root.Op != expr.OpColumn {
			p.out[i] = root.nulls()
			continue
		}
		p.out[i] = root.value(p.pass.want)
		if row, ok := root.failed.first(); ok {
			root.value(p.pass.replay(row))
			return nil, root.cause(row)
		}
	}
	return p.out, nil
}

// Filter finds the rows for which a condition is true, for one goroutine.
type Filter struct {
	pass      *pass
	root      *node
	kept, all vector.Mask // of a slice, and of the slices so far
}

// CompileFilter prepares a condition over batches that have the given columns.
// A nil condition is true.
func CompileFilter(condition *expr.Expr, input []*expr.Column) *Filter {
	if condition == nil {
		condition = expr.Constant(types.BoolOf(true))
	}
	c := newCompiler(input)
	return &Filter{pass: c.pass, root: c.use(condition)}
}

// Within holds f to some limits, and returns it.
func (f *Filter) Within(l Limits) *Filter {
	f.pass.meter.Limits = l
	return f
}

// Close gives back what f has reserved.
func (f *Filter) Close() { f.pass.meter.release(f.pass.meter.reservedBytes) }

// Select keeps in mask the rows of b for which the condition is true. A row
// that is already clear never raises an error.
func (f *Filter) Select(b *vector.Batch, mask vector.Mask) error {
	f.all = f.all[:0]
	err := f.pass.meter.inSlices(b, func(slice *vector.Batch, start int) error {
		f.kept = f.kept.Slice(mask, start, start+slice.Len)
		return f.test(slice, f.kept)
	}, func(slice *vector.Batch, start int) error {
		f.all = f.all.Append(start, f.kept, slice.Len)
		return nil
	})
	copy(mask, f.all)
	return err
}

func (f *Filter) test(b *vector.Batch, mask vector.Mask) (err error) {
	defer unwind.Catch(&err)
	f.pass.begin(b, mask)
	if row, ok := f.root.test(mask, nullIsFalse).failed.first(); ok {
		copy(mask, f.pass.replay(row))
		f.root.test(mask, nullIsFalse)
		return f.root.cause(row)
	}
	return nil
}

// Constant computes an expression that uses no column.
func Constant(e *expr.Expr) (types.Value, error) { return constant(e, Limits{}) }

// SmallConstant is Constant, but fails rather than make a large value, which no
// budget would count.
func SmallConstant(e *expr.Expr) (types.Value, error) {
	return constant(e, Limits{SliceBytes: 1 << 20})
}

func constant(e *expr.Expr, l Limits) (types.Value, error) {
	if e.Op == expr.OpConstant {
		return e.Value, nil
	}
	out, err := Compile([]*expr.Expr{e}, nil).Within(l).Eval(&vector.Batch{Len: 1})
	if err != nil {
		return types.NullOf(e.Type), err
	}
	return out[0].Value(0), nil
}

// pass is what the nodes of one graph share: the batch at hand.
type pass struct {
	batch *vector.Batch
	want  vector.Mask // every row that any node may be asked for
	epoch uint64      // counts batches, so that a node knows its value is current
	// replaying says that one failed row is being computed again, plainly, to
	// find out what to tell the user.
	replaying bool
	meter     meter
}

// begin starts on the rows of b that are in want, or on all if it is nil.
func (p *pass) begin(b *vector.Batch, want vector.Mask) {
	p.batch, p.replaying = b, false
	p.epoch++
	p.meter.reset()
	if want == nil {
		p.want = p.want.All(b.Len)
	} else {
		p.want = append(p.want[:0], want...)
	}
}

func (p *pass) replay(row int) vector.Mask {
	p.replaying = true
	p.epoch++
	p.meter.reset()
	clear(p.want)
	p.want.Set(row)
	return p.want
}
