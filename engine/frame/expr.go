package frame

import (
	"cmp"
	"maps"
	"reflect"
	"strconv"

	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// Expr is an expression in any spelling, with what a step may want to know of it.
type Expr struct {
	Node   sql.Expr
	Params map[string]types.Value
	Text   string // what the positions in Node refer to, if they all refer to one text
	Err    error

	Alias                  string
	Descending, NullsFirst bool

	mixed bool // it has parts from several texts
	depth int  // of the nodes that were combined
}

// Column is the column with a name.
func Column(name string) Expr { return Expr{Node: &sql.Column{Parts: []sql.Ident{{Name: name}}}} }

// Parse reads text, which may end in an alias.
func Parse(text string, params map[string]types.Value) Expr {
	item, err := sql.ParseItem(text, sql.FrameText)
	return Expr{Node: item.Expr, Alias: item.Alias.Name, Params: params, Text: text, Err: err}
}

// Combine makes an expression of a node that was built from the nodes of parts.
func Combine(node sql.Expr, parts ...Expr) Expr {
	e := Expr{Node: node}
	for _, part := range parts {
		if part.Err != nil {
			return Expr{Err: part.Err, Text: part.Text}
		}
		if part.Node == nil {
			return Expr{Err: fault.New(fault.InvalidArgument, "an expression is empty")}
		}
		if e.depth = max(e.depth, part.depth+1); e.depth > sql.MaxDepth+1 { // a step adds one
			return Expr{Err: sql.TooDeep(fault.NoPosition)}
		}
		e.mixed = e.mixed || part.mixed || e.Text != "" && part.Text != "" && e.Text != part.Text
		e.Text = when(!e.mixed, cmp.Or(e.Text, part.Text))
		for name, value := range part.Params {
			if other, ok := e.Params[name]; ok && !reflect.DeepEqual(value, other) {
				return Expr{Err: fault.New(fault.InvalidArgument, "the parameter %q has two values", name)}
			}
		}
		if e.Params == nil {
			e.Params = maps.Clone(part.Params)
		} else {
			maps.Copy(e.Params, part.Params)
		}
	}
	return e
}

// Logic joins conditions by OR or AND. A chain of one of those stays flat, however long it grows.
func Logic(or bool, terms ...Expr) Expr {
	joined := &sql.Logic{Or: or}
	for i, term := range terms {
		if same, ok := term.Node.(*sql.Logic); ok && same.Or == or {
			joined.Args = append(joined.Args, same.Args...)
			terms[i].depth--
		} else {
			joined.Args = append(joined.Args, term.Node)
		}
	}
	return Combine(joined, terms...)
}

// name is the name of e's column: its alias, a column's own, one like sum_amount, or its text.
func (e Expr) name() string {
	if e.Alias != "" {
		return e.Alias
	}
	switch n := e.Node.(type) {
	case *sql.Column:
		return dotted(n)
	case *sql.Call:
		if len(n.Args) == 0 {
			return n.Name
		}
		switch arg := n.Args[0].(type) {
		case *sql.Star:
			return n.Name
		case *sql.Column:
			return n.Name + "_" + dotted(arg)
		}
	}
	return sql.Format(e.Node)
}

func dotted(c *sql.Column) string {
	name := c.Parts[0].Name
	for _, part := range c.Parts[1:] {
		name += "." + part.Name
	}
	return name
}

func number(n int64) sql.Expr { return &sql.Literal{Kind: sql.Number, Text: strconv.FormatInt(n, 10)} }
