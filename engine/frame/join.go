package frame

import (
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// JoinKind is a kind of Join.
type JoinKind uint8

// The kinds. Anti is NOT IN.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	Cross
	Semi
	Anti
	NotExists
)

var planKinds = [...]plan.JoinKind{
	Inner: plan.Inner, Left: plan.Left, Right: plan.Right, Full: plan.Full, Cross: plan.Inner,
	Semi: plan.Semi, Anti: plan.Mark, NotExists: plan.Anti,
}

// Join pairs rows, in left order and then right order.
type Join struct {
	With                *Chain
	Kind                JoinKind
	LeftKeys, RightKeys []string
	Prefix              string // of the right columns' names
	Method              plan.Method
	MaxRows             int64
}

func (Join) name() string { return "join" }

func (s Join) validate() error {
	verified := s.Method == plan.Merge || s.Method == plan.DirectAddress
	switch {
	case s.Kind > NotExists || s.Method > plan.DirectAddress || s.MaxRows < 0:
		return invalid("a join's kind, method or MaxRows is out of range")
	case len(s.LeftKeys) != len(s.RightKeys):
		return invalid("the join has %d left keys, but %d right keys", len(s.LeftKeys), len(s.RightKeys))
	case s.Kind == Cross && (len(s.LeftKeys) > 0 || s.Method != plan.Automatic):
		return invalid("a cross join takes no keys and no method")
	case s.Kind != Cross && len(s.LeftKeys) == 0:
		return invalid("a join needs a key, unless it is a cross join")
	case verified && s.Kind >= Semi:
		return invalid("Merge and DirectAddress cannot be claimed for Semi, Anti or NotExists")
	case s.Method == plan.DirectAddress && len(s.LeftKeys) > 1:
		return invalid("DirectAddress takes one key")
	}
	return nil
}

func (s Join) apply(l *lowering, left rows) (rows, error) {
	if err := s.validate(); err != nil {
		return left, err
	}
	right, err := l.input(s.With)
	if err != nil {
		return left, err
	}
	equalities, err := s.equalities(left, right)
	if err != nil {
		return left, err
	}
	join := &plan.Join{Kind: planKinds[s.Kind], Step: l.index, Condition: expr.And(equalities...)}
	if s.Method != plan.Automatic && s.Kind != Anti {
		if err := s.claim(join, equalities, &left, &right); err != nil {
			return left, err
		}
	}

	out := left.numbered()
	join.Left, join.Right, out.node = out.node, right.node, join
	switch s.Kind {
	case Semi, NotExists:
	case Anti:
		join.Mark, join.Test, join.Condition = &expr.Column{Name: "found", Type: types.Bool}, join.Condition, nil
		out.node = &plan.Filter{Input: &plan.Apply{Join: *join}, Condition: expr.Test(expr.OpNot, expr.Ref(join.Mark))}
	default:
		if out.isOrdered() {
			right = right.numbered()
			join.Right, out.order = right.node, slices.Concat(lastIfPadded(out, join), right.order)
		}
		for i, c := range right.columns {
			out.show(s.Prefix+right.names[i], c)
		}
	}
	if s.MaxRows > 0 {
		out.node = &plan.Check{Input: out.node, MaxRows: s.MaxRows, What: "the join", Step: l.index}
	}
	return out, checkUnique(out.names)
}

// lastIfPadded is the left order, changed so that right rows without a match come last.
func lastIfPadded(left rows, join *plan.Join) []plan.SortKey {
	if !join.Kind.KeepsRight() {
		return left.order
	}
	side := rows{node: join.Left}
	present := side.compute("present", expr.Constant(types.BoolOf(true)))
	join.Left = side.node
	return slices.Concat([]plan.SortKey{ascending(present)}, left.order)
}

func (s Join) equalities(left, right rows) ([]*expr.Expr, error) {
	equalities := make([]*expr.Expr, len(s.LeftKeys))
	for k := range equalities {
		i, err := left.find(s.LeftKeys[k])
		if err != nil {
			return nil, err
		}
		j, err := right.find(s.RightKeys[k])
		if err != nil {
			return nil, err
		}
		if equalities[k], err = bind.Equality(expr.Ref(left.columns[i]), expr.Ref(right.columns[j])); err != nil {
			return nil, err
		}
	}
	return equalities, nil
}

// claim pins the join to the caller's method, and adds the checks that it needs.
func (s Join) claim(join *plan.Join, equalities []*expr.Expr, left, right *rows) error {
	join.Method, join.Condition = s.Method, nil
	for _, e := range equalities {
		if e.Op != expr.OpEq || !e.Args[0].Type.Equal(e.Args[1].Type) {
			return fault.New(fault.TypeMismatch, "a claimed method needs keys of one type")
		}
		join.Keys = append(join.Keys, plan.JoinKey{Left: e.Args[0], Right: e.Args[1]})
	}
	switch key := join.Keys[0]; s.Method {
	case plan.Merge:
		*left, *right = left.sorted(), right.sorted()
		lefts := &plan.Check{Input: left.node, What: "the left side", Step: join.Step}
		rights := &plan.Check{Input: right.node, What: "the right side", Step: join.Step}
		for _, k := range join.Keys {
			lefts.Ascending, rights.Ascending = append(lefts.Ascending, k.Left), append(rights.Ascending, k.Right)
		}
		left.node, right.node = lefts, rights
	case plan.DirectAddress:
		if !key.Right.Type.IsInteger() {
			return fault.New(fault.FalseClaim, "DirectAddress was claimed, but the key is %s, not an integer", key.Right.Type)
		}
		if key.Right.Type.IsWide() { // an address has one word, and a left key that needs more has no match
			join.Keys[0] = plan.JoinKey{
				Left:  &expr.Expr{Op: expr.OpTryCast, Type: types.Int64, Args: []*expr.Expr{key.Left}},
				Right: expr.Cast(key.Right, types.Int64),
			}
		}
		// A filter from above would leave gaps in the range.
		right.node = &plan.Check{Input: right.node, What: "the right side"}
	}
	return nil
}
