package eval

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/vector"
)

// compiler makes one node for each distinct subexpression.
type compiler struct {
	pass   *pass
	input  []*expr.Column
	nodes  map[*expr.Expr]*node
	shapes map[shape][]*node
}

// shape is equal for equal expressions, and seldom for others.
type shape struct {
	op     expr.Op
	column *expr.Column
	number uint64
	text   string
	args   string // their nodes' numbers
}

func newCompiler(input []*expr.Column) *compiler {
	return &compiler{pass: &pass{}, input: input, nodes: map[*expr.Expr]*node{}, shapes: map[shape][]*node{}}
}

// use gives the node of an expression that the caller will ask for.
func (c *compiler) use(e *expr.Expr) *node {
	n := c.node(e)
	n.uses++
	return n
}

func (c *compiler) node(e *expr.Expr) *node {
	if n := c.nodes[e]; n != nil {
		return n
	}
	args := make([]*node, len(e.Args))
	var numbers []byte
	for i, arg := range e.Args {
		args[i] = c.node(arg)
		numbers = binary.AppendUvarint(numbers, uint64(args[i].number))
	}
	key := shape{e.Op, e.Column, e.Value.Int.Lo ^ math.Float64bits(e.Value.Float), e.Value.Text, string(numbers)}
	for _, n := range c.shapes[key] {
		if sameOperation(*e, *n.Expr) {
			c.nodes[e] = n
			return n
		}
	}
	n := &node{Expr: e, number: len(c.nodes), args: args, pass: c.pass}
	for _, arg := range args {
		arg.uses++
	}
	c.implement(n)
	c.nodes[e], c.shapes[key] = n, append(c.shapes[key], n)
	return n
}

func sameOperation(a, b expr.Expr) bool {
	a.Args, b.Args = nil, nil
	return expr.Equal(&a, &b)
}

func (c *compiler) implement(n *node) {
	switch n.Op {
	case expr.OpColumn:
		i := slices.Index(c.input, n.Column)
		if i < 0 {
			panic(fmt.Sprintf("the input has no column %q", n.Column.Name))
		}
		n.compute = func(vector.Mask) *vector.Vector { return n.pass.batch.Columns[i] }
	case expr.OpConstant:
		v := vector.New(n.Type)
		v.SetConstant(n.Value, 1)
		n.compute = func(vector.Mask) *vector.Vector {
			v.Len = n.pass.batch.Len
			return v
		}
	case expr.OpCall, expr.OpCast, expr.OpTryCast:
		n.compute = newCall(n, n.Function()).compute
	case expr.OpCase, expr.OpCoalesce:
		n.compute = newChoice(n).compute
	case expr.OpIsNull:
		n.decide = n.isNull
	case expr.OpIn:
		n.decide = newMembership(n).decide
	case expr.OpNot:
		n.decide = n.not
	case expr.OpAnd:
		n.decide = n.and
	case expr.OpOr:
		n.decide = n.or
	case expr.OpUnlessFailed:
		n.decide = n.unlessFailed
	default:
		n.decide = newComparison(n).decide
	}
}
