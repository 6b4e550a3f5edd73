package bind

import (
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
)

// These are SQL's rules, for the steps of a frame that are bound already.

// Comparable gives a key that orders and groups as e does.
func Comparable(e *expr.Expr) *expr.Expr { return newBinder(Env{}).comparable(sql.Pos(0), e) }

// TypeOf resolves a type as it was written.
func TypeOf(written *sql.Type) (t types.Type, err error) {
	defer unwind.Catch(&err)
	return newBinder(Env{}).typeOf(written, 0), nil
}

// Equality compares two values, with the casts that = would add.
func Equality(left, right *expr.Expr) (e *expr.Expr, err error) {
	defer unwind.Catch(&err)
	return newBinder(Env{}).newBlock(newScope(nil), nil).compare(sql.Pos(0), sql.Eq, left, right), nil
}

// UnionByName is UNION ALL BY NAME of inputs that repeat no name.
func UnionByName(inputs []Relation) (united Relation, err error) {
	defer unwind.Catch(&err)
	b, op := newBinder(Env{}), &sql.SetOp{Op: sql.Union, All: true, ByName: true}
	for range inputs {
		op.Inputs = append(op.Inputs, &sql.Select{})
	}
	return b.combine(op, inputs), nil
}
