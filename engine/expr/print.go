package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/colpack/colpack/internal/types"
)

// maxShownItems bounds how much of an IN list is printed.
const maxShownItems = 8

var infixes = map[Op]string{
	OpEq: "=", OpNe: "<>", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=", OpSame: "IS NOT DISTINCT FROM",
	OpAnd: "AND", OpOr: "OR",
}

// String spells e much as SQL does, on one line. It is for people to read.
func (e *Expr) String() string {
	var p printer
	p.expr(e)
	return p.String()
}

// String is the column's name, quoted unless it is a plain word.
func (c *Column) String() string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	if c.Name == "" || strings.ContainsFunc(c.Name, odd) {
		return strconv.Quote(c.Name)
	}
	return c.Name
}

type printer struct{ strings.Builder }

func (p *printer) expr(e *Expr) {
	p.bare(e)
	if e.Note.Text != "" {
		p.WriteString(" {" + e.Note.Text + "}")
	}
}

func (p *printer) bare(e *Expr) {
	if symbol := infix(e); symbol != "" {
		for i, arg := range e.Args {
			if i > 0 {
				p.WriteString(" " + symbol + " ")
			}
			p.operand(arg, e)
		}
		return
	}
	switch e.Op {
	case OpColumn:
		p.WriteString(e.Column.String())
	case OpConstant:
		p.value(e.Value)
	case OpCall:
		p.call(e.Call.Name, e.Args)
	case OpCoalesce:
		p.call("coalesce", e.Args)
	case OpUnlessFailed:
		p.call("unless_failed", e.Args)
	case OpCast:
		p.operand(e.Args[0], e)
		p.WriteString("::" + printable(e.Type.String()))
	case OpTryCast:
		p.WriteString("try_cast(")
		p.expr(e.Args[0])
		p.WriteString(" AS " + printable(e.Type.String()) + ")")
	case OpIsNull:
		p.operand(e.Args[0], e)
		p.WriteString(" IS NULL")
	case OpNot:
		p.WriteString("NOT ")
		p.operand(e.Args[0], e)
	case OpIn:
		p.in(e)
	case OpCase:
		p.arms(e.Args)
	}
}

// infix is the symbol that stands between the arguments of e, if there is one.
func infix(e *Expr) string {
	if e.Op == OpCall && len(e.Args) == 2 && !unicode.IsLetter(rune(e.Call.Name[0])) {
		return e.Call.Name
	}
	return infixes[e.Op]
}

// strength says how tightly e holds its arguments.
func strength(e *Expr) int {
	switch {
	case e.Op == OpAnd, e.Op == OpOr:
		return 1
	case e.Op == OpNot:
		return 2
	case e.Op >= OpEq && e.Op <= OpIn:
		return 3
	case infix(e) != "":
		return 4
	}
	return 5
}

func (p *printer) operand(e, parent *Expr) {
	if inner := strength(e); inner > strength(parent) || inner == 5 {
		p.expr(e)
		return
	}
	p.WriteByte('(')
	p.expr(e)
	p.WriteByte(')')
}

func (p *printer) call(name string, args []*Expr) {
	p.WriteString(name + "(")
	for i, arg := range args {
		if i > 0 {
			p.WriteString(", ")
		}
		p.expr(arg)
	}
	p.WriteByte(')')
}

func (p *printer) in(e *Expr) {
	p.operand(e.Args[0], e)
	p.WriteString(" IN (")
	for i, v := range e.Set[:min(len(e.Set), maxShownItems)] {
		if i > 0 {
			p.WriteString(", ")
		}
		p.value(v)
	}
	if more := len(e.Set) - maxShownItems; more > 0 {
		fmt.Fprintf(p, " and %d more", more)
	}
	p.WriteByte(')')
}

func (p *printer) arms(args []*Expr) {
	p.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		p.WriteString(" WHEN ")
		p.expr(args[0])
		p.WriteString(" THEN ")
		p.expr(args[1])
	}
	p.WriteString(" ELSE ")
	p.expr(args[0])
	p.WriteString(" END")
}

func (p *printer) value(v types.Value) {
	switch {
	case !v.Valid:
		p.WriteString("NULL")
	case v.Type.IsNumber(), v.Type.IsNested(), v.Type == types.Bool:
		p.WriteString(printable(v.String()))
	default:
		p.WriteString("'" + strings.ReplaceAll(printable(v.String()), "'", "''") + "'")
	}
}

// printable escapes what would break a line or steer a terminal.
func printable(s string) string {
	quoted := strconv.QuoteToGraphic(s)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
