package eval

import (
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// choice computes CASE and COALESCE: it shares the rows out among arms, and
// blends the arms' values.
type choice struct {
	*node
	arms  []*arm
	taken []*arm // by some row of this batch
	// labels holds the arms' values if they are all constant text, so that the
	// result is coded.
	labels *vector.Dictionary

	spare  vector.Vector
	joined *vector.Builder
	picks  []uint32
}

type arm struct {
	when, then *node // when is nil for ELSE, and in COALESCE
	rows       vector.Mask
	out        *vector.Vector
	code       vector.Vector // its number, as a constant
	reader     vector.Reader
}

func newChoice(n *node) *choice {
	c := &choice{node: n}
	var labels []types.Value
	for args := n.args; len(args) > 0; args = args[1:] {
		a := &arm{}
		if n.Op == expr.OpCase && len(args) > 1 {
			a.when, args = args[0], args[1:]
		}
		a.then = args[0]
		if a.then.Op == expr.OpConstant && n.Type.Class() == types.Text {
			a.code.Type = types.Int64
			a.code.SetConstant(types.IntOf(types.Int64, int64(len(labels))), 1)
			labels = append(labels, a.then.Value)
		}
		c.arms = append(c.arms, a)
	}
	if len(labels) == len(c.arms) {
		c.labels = &vector.Dictionary{Values: vector.Of(n.Type, labels...)}
	}
	return c
}

func (c *choice) compute(want vector.Mask) *vector.Vector {
	c.share(want)
	switch {
	case len(c.taken) == 0:
		return c.nulls()
	case c.labels != nil:
		return c.label()
	case len(c.taken) == 1:
		return c.taken[0].out
	}
	out := c.vector()
	switch c.Type.Class() {
	case types.Exact:
		c.blendExact(out)
	case types.Float:
		c.blendFloats(out)
	case types.Text:
		texts := out.MakeStrings(c.pass.batch.Len)
		blendRows(texts, c.taken, (*vector.Reader).Strings)
	default:
		c.blendNested(out)
		return out
	}
	for _, a := range c.taken {
		if valid := a.then.valid(); valid != nil {
			if out.Valid == nil {
				out.MakeValid()
			}
			for i, w := range a.rows {
				out.Valid[i] &^= w &^ valid[i]
			}
		}
	}
	return out
}

// share finds the rows of each arm, and computes the arm for them.
func (c *choice) share(want vector.Mask) {
	left := c.scratch(0, want)
	c.taken = c.taken[:0]
	for i, a := range c.arms {
		if !hasRows(left) {
			break
		}
		a.rows = append(a.rows[:0], left...)
		if a.when != nil {
			failed := a.when.test(a.rows, nullIsFalse).failed
			c.failed.add(failed)
			left.AndNot(vector.Mask(failed))
			if a.rows.AndNot(vector.Mask(failed)); !hasRows(a.rows) {
				continue
			}
		}
		a.out = a.then.value(a.rows)
		c.failed.addCommon(a.then.failed, a.rows)
		if c.Op == expr.OpCoalesce && i < len(c.arms)-1 {
			left.AndNot(vector.Mask(c.failed))
			a.rows.And(a.then.valid())
		}
		left.AndNot(a.rows)
		c.taken = append(c.taken, a)
	}
}

func (c *choice) label() *vector.Vector {
	for _, a := range c.taken {
		a.out = &a.code
	}
	out := c.vector()
	c.blendLanes(out, vector.WidthFor(0, int64(len(c.arms))), 0)
	out.Encode(c.labels)
	return out
}

func (c *choice) blendExact(out *vector.Vector) {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for _, a := range c.taken {
		if a.out.IsWide() {
			blendRows(vector.Make[types.Int128](out, c.pass.batch.Len), c.taken, (*vector.Reader).Wides)
			return
		}
		if a.out.Form == vector.Coded {
			a.out = a.reader.Flat(a.out)
		}
		lo, hi = min(lo, a.out.Min), max(hi, a.out.Max)
	}
	width, base := function.Layout(lo, hi)
	c.blendLanes(out, width, base)
	out.SetRange(base, lo, hi)
}

// blendFloats blends their bits as if they were integers.
func (c *choice) blendFloats(out *vector.Vector) {
	for _, a := range c.taken {
		if a.out.Form == vector.Coded {
			a.out = a.reader.Flat(a.out)
		}
	}
	blend[int64](c, out, 0)
}

func (c *choice) blendLanes(out *vector.Vector, width int, base int64) {
	switch width {
	case 1:
		blend[uint8](c, out, base)
	case 2:
		blend[uint16](c, out, base)
	case 4:
		blend[uint32](c, out, base)
	default:
		blend[int64](c, out, base)
	}
}

// blend lays the first arm under all rows, and each other over its own.
func blend[T kernels.Lane](c *choice, out *vector.Vector, base int64) {
	n := c.pass.batch.Len
	dst, spare := vector.Make[T](out, n), vector.Make[T](&c.spare, n)
	for i, a := range c.taken {
		lanes := spare
		if i == 0 {
			lanes = dst
		}
		switch v := a.out; {
		case v.Form == vector.Constant:
			kernels.Fill(lanes, T(v.Lane(0)-base))
		case i > 0 && v.Width == out.Width && v.Base == base:
			lanes = vector.Lanes[T](v)
		default:
			vector.ConvertLanes(lanes, v, T(v.Base-base))
		}
		if i > 0 {
			kernels.Blend(dst, lanes, a.rows)
		}
	}
}

func blendRows[T any](dst []T, arms []*arm, read func(*vector.Reader, *vector.Vector) []T) {
	copy(dst, read(&arms[0].reader, arms[0].out))
	for _, a := range arms[1:] {
		values := read(&a.reader, a.out)
		for row := range a.rows.Ones() {
			dst[row] = values[row]
		}
	}
}

// blendNested joins each arm's rows end to end, and picks from them.
func (c *choice) blendNested(out *vector.Vector) {
	if c.joined == nil {
		c.joined, c.spare.Type = vector.NewBuilder(c.Type), c.Type
	}
	c.joined.Reset()
	c.picks = vector.Resize(c.picks, c.pass.batch.Len)
	clear(c.picks)
	for _, a := range c.taken {
		next := c.joined.Len
		for row := range a.rows.Ones() {
			c.picks[row] = uint32(next)
			next++
		}
		c.spare.Filter(a.out, a.rows, next-c.joined.Len)
		c.joined.Append(&c.spare)
	}
	out.Take(&c.joined.Vector, c.picks)
}
