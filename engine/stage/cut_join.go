package stage

import (
	"math"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/engine/plan"
)

// broadcastReadCost is what it costs one more task to read a byte, if shuffling it costs 1.
const broadcastReadCost = 0.25

// side is one input of a join.
type side struct {
	fragment
	optimize.Size
	keys []*expr.Expr
}

// hashing is a way to bring equal keys together.
type hashing struct {
	places []int // of the keys that are hashed
	tasks  int
}

// join takes the way that moves the fewest bytes: one side whole to every task of the other, or
// both sides hashed alike.
func (c *cutter) join(n *plan.Join) fragment {
	left, right := side{fragment: c.cut(n.Left), Size: c.sizes[n.Left]}, side{fragment: c.cut(n.Right), Size: c.sizes[n.Right]}
	if left.tasks == 1 && right.tasks == 1 {
		return joined(n, left.fragment, right.fragment)
	}
	keys, isMembership := n.Keys, false
	if len(keys) == 0 {
		keys = membershipKey(n)
		isMembership = keys != nil
	}
	for _, k := range keys {
		left.keys, right.keys = append(left.keys, k.Left), append(right.keys, k.Right)
	}
	if isMembership {
		right.hashedBy = nil // its partitions lack witnesses
	}
	how, hashCost := c.cheapestHashing(left, right)

	// A side can be copied unless the join gives its rows for what they match among all the other's.
	rightCost := c.broadcastCost(right, left, !n.Kind.KeepsRight() && n.Kind != plan.RightSemi, keys != nil)
	leftCost := c.broadcastCost(left, right, !n.Kind.KeepsLeft() && n.Kind != plan.Semi && n.AsOf == nil, keys != nil)
	switch least := min(hashCost, rightCost, leftCost); {
	case math.IsInf(least, 1):
		f := joined(n, c.gather(left.fragment), c.gather(right.fragment))
		c.alone[f.node] = "an outer join without equal keys"
		return f
	case least == rightCost:
		return joined(n, left.fragment, c.broadcast(right.fragment, left.tasks))
	case least == leftCost:
		return joined(n, c.broadcast(left.fragment, right.tasks), right.fragment)
	case isMembership && how.tasks > 1:
		return joined(n, c.hash(left, how), c.send(right.fragment, exchange{hashed, how.tasks, right.keys, true}))
	}
	return joined(n, c.hash(left, how), c.hash(right, how))
}

// membershipKey gives the equality of x IN (...), if n is that.
func membershipKey(n *plan.Join) []plan.JoinKey {
	test := n.Test
	if test == nil || n.Condition != nil || test.Op != expr.OpEq || !test.Args[0].Type.Equal(test.Args[1].Type) || test.IsVolatile() {
		return nil
	}
	uses := func(e *expr.Expr, input plan.Node) bool {
		return slices.ContainsFunc(expr.Columns(e), func(c *expr.Column) bool { return slices.Contains(input.Columns(), c) })
	}
	for i, left := range test.Args {
		if right := test.Args[1-i]; !uses(left, n.Right) && !uses(right, n.Left) {
			return []plan.JoinKey{{Left: left, Right: right}}
		}
	}
	return nil
}

// broadcastCost is infinite if s is not to go whole to each task of other.
func (c *cutter) broadcastCost(s, other side, canBeCopied, hasChoice bool) float64 {
	if !canBeCopied && other.tasks > 1 || hasChoice && s.Bytes > float64(c.BroadcastBytes) {
		return math.Inf(1)
	}
	return s.Bytes * (1 + broadcastReadCost*float64(other.tasks-1))
}

func (c *cutter) broadcast(f fragment, tasks int) fragment {
	if tasks == 1 {
		return c.gather(f)
	}
	return c.send(f, exchange{kind: broadcast, partitions: 1})
}

// cheapestHashing tries all the keys, and those that either side is hashed by already.
func (c *cutter) cheapestHashing(left, right side) (best hashing, cost float64) {
	if left.keys == nil {
		return hashing{}, math.Inf(1)
	}
	best = hashing{tasks: c.tasksFor(left.Rows + right.Rows)}
	for i := range left.keys {
		best.places = append(best.places, i)
	}
	costOf := func(h hashing) float64 { return left.cost(h) + right.cost(h) }
	leastTasks := best.tasks / 2
	for _, s := range []side{left, right} {
		for _, places := range s.hashings(s.keys) {
			if h := (hashing{places, s.tasks}); h.tasks >= leastTasks && costOf(h) < costOf(best) {
				best = h
			}
		}
	}
	return best, costOf(best)
}

func (s side) isHashed(h hashing) bool {
	isSame := func(places []int) bool { return slices.Equal(places, h.places) }
	return s.tasks == h.tasks && (s.tasks == 1 || slices.ContainsFunc(s.hashings(s.keys), isSame))
}

func (s side) cost(h hashing) float64 {
	if s.isHashed(h) {
		return 0
	}
	return s.Bytes
}

func (c *cutter) hash(s side, h hashing) fragment {
	if s.isHashed(h) {
		return s.fragment
	}
	return c.partition(s.fragment, pick(s.keys, h.places), h.tasks)
}

// joined joins two sides that are in their places.
func joined(n *plan.Join, left, right fragment) fragment {
	f := fragment{node: plan.WithInputs(n, left.node, right.node), tasks: max(left.tasks, right.tasks), inputs: slices.Concat(left.inputs, right.inputs)}
	// The NULLs that pad a side are in every task.
	if !n.Kind.KeepsRight() {
		f.hashedBy = slices.Clip(left.hashedBy)
	}
	if !n.Kind.KeepsLeft() {
		f.hashedBy = append(f.hashedBy, right.hashedBy...)
	}
	return f
}
