package sql

import "github.com/colpack/colpack/internal/types"

// Pos is the place of a node: one more than its byte offset in the text. It is zero in a node
// that was not parsed.
type Pos int

// Position returns p, so that a node implements [Node] by embedding its place.
func (p Pos) Position() Pos { return p }

// ByteOffset is the place as a fault has it.
func (p Pos) ByteOffset() int { return int(p) - 1 }

// Node is any part of the tree.
type Node interface{ Position() Pos }

// Ident is a name as it was written. The zero Ident stands for a name left out.
type Ident struct {
	Pos
	Name   string
	Quoted bool
}

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// LiteralKind says how to read a [Literal].
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	Bool
	Number
	String
)

// Operator is the operator of a [Unary], [Binary], [Quantified] or [Like], as SQL spells it.
type Operator string

// The operators.
const (
	Not         Operator = "NOT"
	Eq          Operator = "="
	Ne          Operator = "!="
	Lt          Operator = "<"
	Le          Operator = "<="
	Gt          Operator = ">"
	Ge          Operator = ">="
	Distinct    Operator = "IS DISTINCT FROM"
	NotDistinct Operator = "IS NOT DISTINCT FROM"
	Add         Operator = "+"
	Sub         Operator = "-"
	Mul         Operator = "*"
	Div         Operator = "/"
	IntDiv      Operator = "//"
	Mod         Operator = "%"
	Pow         Operator = "^"
	Concat      Operator = "||"
	BitAnd      Operator = "&"
	BitOr       Operator = "|"
	BitNot      Operator = "~"
	ShiftLeft   Operator = "<<"
	ShiftRight  Operator = ">>"
	LikeOp      Operator = "LIKE"
	ILikeOp     Operator = "ILIKE"
	GlobOp      Operator = "GLOB"
)

// IsComparison reports whether op compares its operands.
func (op Operator) IsComparison() bool {
	switch op {
	case Eq, Ne, Lt, Le, Gt, Ge, Distinct, NotDistinct:
		return true
	}
	return false
}

type (
	// Literal is NULL, "true" or "false", a number as written, or a string without its quotes.
	Literal struct {
		Pos
		Kind LiteralKind
		Text string
	}

	// Constant is a value from a Go program. The parser makes none.
	Constant struct {
		Pos
		Value types.Value
	}

	// Param is $name, $1 or ?. The nth ? is named as $n is.
	Param struct {
		Pos
		Name string
	}

	// Column is a dotted name. Only the binder can tell table.column from column.field.
	Column struct {
		Pos
		Parts []Ident
	}

	// Star is *, table.* or COLUMNS(...), with its modifiers.
	Star struct {
		Pos
		Qualifier []Ident // a table or a struct column
		Exclude   []*Column
		Replace   []Item
		Rename    []Item // each Expr is a *Column
		Columns   bool   // written COLUMNS(...), so the expression around it repeats
		Pattern   string // the regular expression of COLUMNS('...')
	}

	// Unary is NOT, -, + or ~ before X.
	Unary struct {
		Pos
		Op Operator
		X  Expr
	}

	// Binary is arithmetic or a comparison. Its place is the operator's.
	Binary struct {
		Pos
		Op          Operator
		Left, Right Expr
	}

	// Logic is a chain of AND, or of OR.
	Logic struct {
		Pos
		Or   bool
		Args []Expr
	}

	// IsNull is X IS [NOT] NULL.
	IsNull struct {
		Pos
		X   Expr
		Not bool
	}

	// Between is X BETWEEN Low AND High.
	Between struct {
		Pos
		X, Low, High Expr
	}

	// In is X IN (List...). NOT IN, like NOT BETWEEN and NOT LIKE, is a [Unary] around it.
	In struct {
		Pos
		X    Expr
		List []Expr
	}

	// Member is X IN Of, where Of is a list, map or string.
	Member struct {
		Pos
		X, Of Expr
	}

	// Like is X LIKE, ILIKE or GLOB Pattern [ESCAPE Escape].
	Like struct {
		Pos
		Op                 Operator
		X, Pattern, Escape Expr
	}

	// Quantified is X Op ANY Set, or X Op ALL Set, where Set is a *Subquery or has a list as its
	// value. X IN (SELECT ...) is X = ANY (SELECT ...).
	Quantified struct {
		Pos
		Op     Operator
		All    bool
		X, Set Expr
	}

	// Subquery is a query used as a value, or the operand of EXISTS.
	Subquery struct {
		Pos
		Query  *Query
		Exists bool
		Text   string // the query as written, which names the column
	}

	// Case is CASE [Operand] WHEN ... [ELSE Else] END.
	Case struct {
		Pos
		Operand Expr
		Whens   []When
		Else    Expr
	}

	// Cast is CAST, TRY_CAST, X::Type or a typed literal.
	Cast struct {
		Pos
		X    Expr
		Type *Type
		Try  bool
	}

	// Interval is INTERVAL Count Unit. The unit is in lower case and singular.
	Interval struct {
		Pos
		Count Expr
		Unit  string
	}

	// Call calls a scalar, aggregate, window or table function. count(*) has no arguments.
	Call struct {
		Pos
		Name        string // in lower case
		Args        []Expr
		Named       []Item // name := value
		Distinct    bool
		OrderBy     []Order
		Filter      Expr
		IgnoreNulls bool
		Over        *Window
	}

	// List is [a, b].
	List struct {
		Pos
		Items []Expr
	}

	// Struct is {name: value}.
	Struct struct {
		Pos
		Fields []Item
	}

	// Row is (a, b) or ROW(a, b).
	Row struct {
		Pos
		Items []Expr
	}

	// Index is X[Key].
	Index struct {
		Pos
		X, Key Expr
	}

	// Slice is X[From:To]. Either bound may be nil.
	Slice struct {
		Pos
		X, From, To Expr
	}

	// Field is (X).Name.
	Field struct {
		Pos
		X    Expr
		Name Ident
	}
)

// When is one arm of a [Case].
type When struct{ Cond, Then Expr }

// Item is an expression with an optional name.
type Item struct {
	Expr  Expr
	Alias Ident
}

// Nulls says where an [Order] puts NULL.
type Nulls uint8

// The places for NULL.
const (
	NullsDefault Nulls = iota
	NullsFirst
	NullsLast
)

// Order is one sort key. ORDER BY ALL is a key whose Expr is a *Star.
type Order struct {
	Expr  Expr
	Desc  bool
	Nulls Nulls
}

// Window is what follows OVER.
type Window struct {
	Pos
	Base        Ident // a window of the WINDOW clause that this one extends
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Frame
}

// FrameUnit is what the offsets of a [Frame] count.
type FrameUnit string

// The units of a frame.
const (
	Rows   FrameUnit = "ROWS"
	Range  FrameUnit = "RANGE"
	Groups FrameUnit = "GROUPS"
)

// Frame is the set of rows that a window function sees.
type Frame struct {
	Pos
	Unit       FrameUnit
	Start, End Bound
}

// BoundKind is a kind of frame edge. The kinds are in the order of the rows that they name.
type BoundKind uint8

// The kinds of frame edge.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is one edge of a [Frame]. Only Preceding and Following have an offset.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// Type is a type as written. T[] is the type "list" with one unnamed field, and a "map" has two.
type Type struct {
	Pos
	Name   string // in lower case, and one word: "double", "timestamptz"
	Args   []int  // as in DECIMAL(15, 2)
	Fields []TypeField
	Labels []string // of an ENUM
}

// TypeField is a part of a nested [Type], or a column of CREATE TABLE.
type TypeField struct {
	Name Ident
	Type *Type
}

func (*Literal) expr()    {}
func (*Constant) expr()   {}
func (*Param) expr()      {}
func (*Column) expr()     {}
func (*Star) expr()       {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Logic) expr()      {}
func (*IsNull) expr()     {}
func (*Between) expr()    {}
func (*In) expr()         {}
func (*Member) expr()     {}
func (*Like) expr()       {}
func (*Quantified) expr() {}
func (*Subquery) expr()   {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Interval) expr()   {}
func (*Call) expr()       {}
func (*List) expr()       {}
func (*Struct) expr()     {}
func (*Row) expr()        {}
func (*Index) expr()      {}
func (*Slice) expr()      {}
func (*Field) expr()      {}
