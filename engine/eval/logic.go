package eval

import "github.com/colpack/colpack/internal/vector"

// scratch gives the node's spare mask number i, as a copy of rows.
func (n *node) scratch(i int, rows vector.Mask) vector.Mask {
	n.masks[i] = append(n.masks[i][:0], rows...)
	return n.masks[i]
}

func (n *node) and(mask vector.Mask, nulls nullRule) {
	for _, arg := range n.args {
		if !hasRows(mask) {
			break
		}
		v := arg.test(mask, nulls)
		n.verdict.unknown.add(v.unknown)
		n.verdict.failed.add(v.failed)
	}
	n.verdict.unknown.keep(mask)
	n.verdict.failed.keep(mask)
}

func (n *node) or(mask vector.Mask, nulls nullRule) {
	undecided := n.scratch(0, mask)
	for _, arg := range n.args {
		if !hasRows(undecided) {
			break
		}
		passed := n.scratch(1, undecided)
		v := arg.test(passed, nulls)
		n.verdict.unknown.add(v.unknown)
		n.verdict.failed.add(v.failed)
		passed.AndNot(vector.Mask(v.unknown))
		passed.AndNot(vector.Mask(v.failed))
		undecided.AndNot(passed)
	}
	n.verdict.unknown.keep(undecided)
	n.verdict.failed.keep(undecided)
	mask.AndNot(undecided)
	n.verdict.restore(mask)
}

func (n *node) not(mask vector.Mask, nulls nullRule) {
	notFalse := n.scratch(0, mask)
	v := n.args[0].test(notFalse, nullIsUnknown)
	if nulls == nullIsUnknown {
		n.verdict.unknown.add(v.unknown)
	}
	n.verdict.failed.add(v.failed)
	mask.AndNot(notFalse)
	n.verdict.restore(mask)
}

func (n *node) unlessFailed(mask vector.Mask, nulls nullRule) {
	v := n.args[0].test(mask, nulls)
	n.verdict.unknown.add(v.unknown)
	n.verdict.unknown.remove(v.failed)
}

func (n *node) isNull(mask vector.Mask, _ nullRule) {
	arg := n.args[0]
	arg.value(mask)
	n.verdict.failed.addCommon(arg.failed, mask)
	if valid := arg.valid(); valid != nil {
		mask.AndNot(valid)
	} else {
		clear(mask)
	}
	n.verdict.restore(mask)
}
