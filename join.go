package colpack

import (
	"cmp"
	"slices"

	"github.com/colpack/colpack/engine/frame"
	"github.com/colpack/colpack/engine/plan"
)

// JoinKind says what a join makes of the rows that match.
type JoinKind uint8

// The first five kinds are as in SQL. The others give left columns only.
const (
	Inner     = JoinKind(frame.Inner)
	Left      = JoinKind(frame.Left)
	Right     = JoinKind(frame.Right)
	Full      = JoinKind(frame.Full)
	Cross     = JoinKind(frame.Cross)
	Semi      = JoinKind(frame.Semi)      // as IN: each left row that has a match, once
	Anti      = JoinKind(frame.Anti)      // exactly as NOT IN, so that a NULL right key drops every row
	NotExists = JoinKind(frame.NotExists) // each left row that has no match, NULL keys included
)

// JoinMethod is a caller's claim about a join. A false one is [ErrFalseClaim], never a fallback.
type JoinMethod uint8

// Without a claim, the planner picks the method. Merge and DirectAddress take no kind after Full.
const (
	Hash  = JoinMethod(plan.Hash)  // claims nothing
	Merge = JoinMethod(plan.Merge) // both sides ascend on the keys, with NULL last
	// DirectAddress claims that the one right key is a unique integer, in a range of at most 16 values for
	// each row and 1,024 more.
	DirectAddress = JoinMethod(plan.DirectAddress)
)

// JoinOptions describes a join.
type JoinOptions struct {
	Kind JoinKind
	// On names the keys, and RightOn names them on the right, if they differ there.
	On, RightOn []string
	// Prefix goes before the names of the right columns. The default is the right frame's name and
	// a dot, or "right." for a frame without one.
	Prefix string
	Method JoinMethod
	// MaxRows, if it is not zero, refuses a join with more rows. The error is [ErrOverLimit], and
	// gives their number.
	MaxRows int64
}

// Join is the inner join on keys that have the same names on both sides.
func (f *Frame) Join(right *Frame, on ...string) *Frame {
	return f.JoinWith(right, JoinOptions{On: on})
}

// JoinWith joins in any way. NULL keys never pair. Rows come in left order and then right order,
// and unmatched right rows last.
func (f *Frame) JoinWith(right *Frame, o JoinOptions) *Frame {
	if err := f.canRead(right); err != nil {
		return f.then(nil, frame.Expr{Err: err})
	}
	if o.RightOn == nil {
		o.RightOn = o.On
	}
	return f.then(frame.Join{
		With: right.chain(), Kind: frame.JoinKind(o.Kind), LeftKeys: slices.Clone(o.On), RightKeys: slices.Clone(o.RightOn),
		Prefix: cmp.Or(o.Prefix, cmp.Or(right.name, "right")+"."), Method: plan.Method(o.Method), MaxRows: o.MaxRows,
	})
}

// As names f, for the columns that it gives as the right side of a join. A frame from [DB.Table] or
// a [Dataset] starts with that one's name.
func (f *Frame) As(name string) *Frame {
	if err := f.Err(); err != nil {
		return &Frame{err: err}
	}
	named := *f
	named.name = name
	return &named
}

// Table is the rows of whatever is registered under a name when the frame runs.
func (db *DB) Table(name string) *Frame { return db.frame(frame.Named{Name: name}, "", nil).As(name) }
