package eval

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/vector"
)

// call computes a function or a cast.
type call struct {
	*node
	function *function.Call
	frame    *function.Frame
	values   []*vector.Vector

	table *table // nil unless just one argument varies

	firsts []vector.Vector // for a batch in which every argument is constant
	flat   vector.Reader
}

var onlyRow = vector.Mask{1}

func newCall(n *node, f *function.Call) *call {
	c := &call{node: n, function: f, frame: function.NewFrame(f), values: make([]*vector.Vector, len(n.args))}
	c.frame.Measure(&n.pass.meter)
	varying, last := 0, 0
	for i, arg := range n.args {
		if arg.Op != expr.OpConstant {
			varying, last = varying+1, i
		}
	}
	if varying == 1 && !f.Volatile && !n.Type.IsNested() {
		c.table = &table{call: c, arg: last}
	}
	return c
}

func (c *call) compute(want vector.Mask) *vector.Vector {
	constant, null := !c.function.Volatile, false
	for i, arg := range c.args {
		v := arg.value(want)
		c.values[i] = v
		c.failed.addCommon(arg.failed, want)
		constant = constant && v.Form == vector.Constant
		null = null || v.Form == vector.Constant && v.IsNull(0)
	}
	switch {
	case null && !c.function.SeesNulls:
		return c.nulls()
	case c.pass.replaying:
	case constant:
		return c.once(want)
	case c.table != nil:
		if out := c.table.lookUp(want); out != nil {
			return out
		}
	}
	out, failed := c.run(c.values, c.pass.batch.Len, want)
	c.failed.add(failed)
	if row, ok := rowSet(failed).first(); ok && c.pass.replaying {
		c.err = c.frame.Cause(row)
	}
	return out
}

func (c *call) run(args []*vector.Vector, n int, want vector.Mask) (*vector.Vector, vector.Mask) {
	out, failed := c.frame.Run(args, n, want)
	if c.Op == expr.OpTryCast {
		return out, nil
	}
	return out, failed
}

// once computes one row for all.
func (c *call) once(want vector.Mask) *vector.Vector {
	if c.firsts == nil {
		c.firsts = make([]vector.Vector, len(c.args))
	}
	for i, v := range c.values {
		c.values[i] = firstRow(&c.firsts[i], v)
	}
	one, failed := c.run(c.values, 1, onlyRow)
	if len(failed) > 0 {
		c.failed.add(want)
	}
	out := c.vector()
	out.Alias(c.flat.Flat(one))
	out.Repeat(c.pass.batch.Len)
	return out
}
