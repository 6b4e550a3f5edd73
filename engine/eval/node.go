package eval

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// node is a subexpression. It either computes values or decides a condition,
// and can be asked for both.
type node struct {
	*expr.Expr
	number int
	args   []*node
	uses   int
	pass   *pass

	// compute gives the values of the wanted rows, and adds to failed.
	compute func(want vector.Mask) *vector.Vector
	// decide clears the rows for which the condition is false, and adds to verdict.
	decide func(mask vector.Mask, nulls nullRule)

	epoch   uint64 // of out and failed
	out     *vector.Vector
	failed  rowSet
	verdict verdict
	err     error // why the node itself failed, in a replay

	masks   [2]vector.Mask // scratch
	truth   vector.Mask
	reader  vector.Reader
	own     *vector.Vector
	null    *vector.Vector
	trueSet codeSet
}

// verdict tells apart the rows that a test left in its mask without their
// being true. Where a row is in both, it failed.
type verdict struct{ unknown, failed rowSet }

// nullRule says whether the asker tells NULL from false.
type nullRule bool

const (
	nullIsFalse   nullRule = true
	nullIsUnknown nullRule = false
)

// value gives a vector in which the wanted rows are right, unless in n.failed.
func (n *node) value(want vector.Mask) *vector.Vector {
	if n.epoch == n.pass.epoch {
		return n.out
	}
	if n.uses > 1 {
		want = n.pass.want // others will ask for other rows
	}
	n.failed.reset()
	if n.compute != nil {
		n.out = n.compute(want)
	} else {
		n.out = n.booleans(want)
	}
	n.epoch = n.pass.epoch
	return n.out
}

// booleans makes a vector of a condition.
func (n *node) booleans(want vector.Mask) *vector.Vector {
	rows := n.pass.batch.Len
	n.truth = append(n.truth[:0], want...)
	n.verdict.reset()
	n.decide(n.truth, nullIsUnknown)
	out := n.vector()
	out.MakeBools(n.truth, rows)
	if len(n.verdict.unknown) > 0 {
		out.MakeValid().AndNot(vector.Mask(n.verdict.unknown))
	}
	n.failed.add(n.verdict.failed)
	return out
}

// test clears from mask the rows for which n is false. The verdict lasts until
// the next test.
func (n *node) test(mask vector.Mask, nulls nullRule) *verdict {
	if n.decide != nil && n.uses == 1 {
		n.verdict.reset()
		n.decide(mask, nulls)
		if n.pass.replaying {
			n.failed, n.epoch = append(n.failed[:0], n.verdict.failed...), n.pass.epoch
		}
		return &n.verdict
	}
	v := n.value(mask)
	n.verdict.reset()
	if n.verdict.setAside(mask, nulls, n) {
		n.trueSet.keep(mask, v, keepTrue)
	}
	n.verdict.restore(mask)
	return &n.verdict
}

func keepTrue(mask vector.Mask, v *vector.Vector) { v.InRange(mask, 1, 1) }

func (v *verdict) reset() {
	v.unknown.reset()
	v.failed.reset()
}

// setAside moves out of mask the rows where an operand, which has been
// computed, failed or is NULL. It reports whether any row is left.
func (v *verdict) setAside(mask vector.Mask, nulls nullRule, operands ...*node) bool {
	for _, operand := range operands {
		v.failed.add(operand.failed)
	}
	v.failed.keep(mask)
	for _, operand := range operands {
		if valid := operand.valid(); valid != nil {
			if nulls == nullIsUnknown {
				v.unknown.addMissing(mask, valid)
			}
			mask.And(valid)
		}
	}
	return hasRows(mask)
}

// restore puts back the rows that setAside took and that are not false.
func (v *verdict) restore(mask vector.Mask) {
	mask.Or(vector.Mask(v.unknown))
	mask.Or(vector.Mask(v.failed))
}

// valid has the rows of n's value that are not NULL, or is nil if all are.
func (n *node) valid() vector.Mask { return n.reader.Valid(n.out) }

// vector is where n makes its own values.
func (n *node) vector() *vector.Vector {
	if n.own == nil {
		n.own = vector.New(n.Type)
	}
	return n.own
}

// nulls gives a NULL for each row.
func (n *node) nulls() *vector.Vector {
	if n.null == nil {
		n.null = vector.Of(n.Type, types.NullOf(n.Type))
	}
	n.null.Repeat(n.pass.batch.Len)
	return n.null
}

// cause finds, after a replay, the innermost failure behind that of a row.
func (n *node) cause(row int) error {
	for _, arg := range n.args {
		if arg.epoch == n.pass.epoch && arg.failed.has(row) {
			return arg.cause(row)
		}
	}
	if n.err == nil {
		return n.Site.Blame(fault.New(fault.BadValue, "an expression failed for a value that a random function gave"))
	}
	return n.Site.Blame(n.err)
}
