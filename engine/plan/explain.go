package plan

import (
	"fmt"
	"strings"

	"github.com/colpack/colpack/engine/expr"
)

// Explain prints a plan: a step a line, innermost first, with the inputs of
// joins and unions nested under labels, and common plans at the top. What note
// gives for a step goes at the end of its line. note may be nil.
func Explain(root Node, note func(Node) string) string {
	return ExplainBeside(root, func(Node) string { return "" }, note)
}

// ExplainBeside is Explain with a margin before each line. That of a label is asked for with nil.
func ExplainBeside(root Node, margin, note func(Node) string) string {
	p := explainer{margin: margin, note: note, names: map[*Common]string{}}
	uses := map[string]int{}
	for _, common := range Commons(root) {
		name := (&expr.Column{Name: common.Name}).String()
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprint(name, "#", uses[name])
		}
		p.names[common] = name
		p.nested("common "+name, common.Plan, "")
	}
	p.steps(root, "")
	return p.String()
}

type explainer struct {
	strings.Builder
	margin, note func(Node) string
	names        map[*Common]string
}

func (p *explainer) nested(label string, n Node, indent string) {
	p.WriteString(p.margin(nil) + indent + label + ":\n")
	p.steps(n, indent+"  ")
}

func (p *explainer) steps(n Node, indent string) {
	inputs := n.Inputs()
	switch n.(type) {
	case *Join, *Apply:
		p.nested("left", inputs[0], indent)
		p.nested("right", inputs[1], indent)
	case *Recursion:
		p.nested("first round", inputs[0], indent)
		p.nested("later rounds", inputs[1], indent)
	case *Union:
		for i, branch := range inputs {
			p.nested(fmt.Sprint("branch ", i+1), branch, indent)
		}
	default:
		for _, input := range inputs {
			p.steps(input, indent)
		}
	}
	p.WriteString(p.margin(n) + indent + p.line(n))
	if p.note != nil {
		p.WriteString(clause(" ", p.note(n)))
	}
	p.WriteByte('\n')
}

func (p *explainer) line(n Node) string {
	switch n := n.(type) {
	case *Scan:
		name := strings.Trim((&expr.Column{Name: n.Name}).String(), `"`)
		return "scan " + name + " " + columnList(n.Output) + clause(" where ", condition(n.Filter))
	case *Values:
		return fmt.Sprintf("values %s rows %d", columnList(n.Output), len(n.Rows))
	case *Shared:
		return "read " + p.names[n.Common] + " " + columnList(n.Output)
	case *Filter:
		return "filter " + condition(n.Condition)
	case *Project:
		return "project" + clause(" ", list(n.Definitions))
	case *Unnest:
		return "unnest " + list(n.Lists)
	case *Recursion:
		return "repeat " + (&expr.Column{Name: n.Loop.Name}).String() + " " + columnList(n.Output)
	case *Earlier:
		if n.All {
			return "read all rounds " + columnList(n.Output)
		}
		return "read the last round " + columnList(n.Output)
	case *Union:
		return "union all " + columnList(n.Output)
	case *Sort:
		if n.Top > 0 {
			return fmt.Sprintf("top-k %d by %s", n.Top, list(n.Keys))
		}
		return "sort by " + list(n.Keys)
	case *Limit:
		if n.Count == NoLimit {
			return fmt.Sprint("offset ", n.Offset)
		}
		return fmt.Sprint("limit ", n.Count) + count(" offset ", n.Offset)
	case *Aggregate:
		return "aggregate" + clause(" ", list(n.Calls)) + clause(" group by ", list(n.Keys)) + count(" grouping sets ", int64(len(n.Sets))) +
			count(" until there are ", n.Enough)
	case *Window:
		return "window " + list(n.Calls) + clause(" partition by ", list(n.Partition)) + clause(" order by ", list(n.Order)) + count(" top-k ", n.Top)
	case *Ordinal:
		return "number rows as " + n.Column.String()
	case *Check:
		return "check " + n.What + clause(" ascends on ", list(n.Ascending)) + count(" has rows <= ", n.MaxRows)
	case *Join:
		return n.describe()
	case *Apply:
		return "dependent " + n.describe()
	}
	return fmt.Sprintf("%T", n)
}

var (
	kindNames = [...]string{
		Inner: "inner", Left: "left", Right: "right", Full: "full", Semi: "semi", Anti: "anti",
		RightSemi: "right semi", RightAnti: "right anti", Single: "single", Mark: "mark",
	}
	methodNames = [...]string{Hash: "hash", Merge: "merge", DirectAddress: "direct address"}
)

func (n *Join) describe() string {
	line := kindNames[n.Kind] + " join"
	if n.Kind == Inner && len(n.Keys) == 0 && n.Condition == nil && n.AsOf == nil {
		line = "cross join"
	}
	if n.Mark != nil {
		line += " " + n.Mark.String() + clause(" := any ", condition(n.Test))
	}
	return line + clause(" on ", list(n.Keys)) + clause(" as of ", condition(n.AsOf)) +
		clause(" where ", condition(n.Condition)) + clause(" by ", methodNames[n.Method])
}

// Expr is the key as a condition.
func (k JoinKey) Expr() *expr.Expr {
	if k.NullsMatch {
		return expr.Test(expr.OpSame, k.Left, k.Right)
	}
	return expr.Test(expr.OpEq, k.Left, k.Right)
}

func (k JoinKey) String() string { return k.Expr().String() }

func (d Definition) String() string {
	name, value := d.Column.String(), d.Expr.String()
	if name == value || d.Column.Name == value {
		return value
	}
	return name + " := " + value
}

func (k SortKey) String() string {
	return k.Expr.String() + flag(" desc", k.Descending) + flag(" nulls first", k.NullsFirst)
}

func (c AggregateCall) String() string { return c.spell(c.Call.Name) }

func (c AggregateCall) spell(name string) string {
	return c.Column.String() + " := " + name + "(" + flag("distinct ", c.Distinct) + list(c.Args) +
		clause(" order by ", list(c.Order)) + ")" + clause(" where ", condition(c.Filter))
}

func (c WindowCall) String() string {
	if c.Call == nil {
		return c.spell(c.Function) + flag(" ignore nulls", c.IgnoreNulls)
	}
	unit := [...]string{Rows: "rows", Range: "range", Groups: "groups"}[c.Frame.Unit]
	return fmt.Sprintf("%s %s from %s to %s", c.AggregateCall, unit, c.Frame.Start, c.Frame.End)
}

func (e Edge) String() string {
	name := [...]string{UnboundedPreceding: "start", Preceding: "preceding", CurrentRow: "current", Following: "following", UnboundedFollowing: "end"}[e.Kind]
	return name + clause(" ", condition(e.Offset))
}

func condition(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return e.String()
}

func list[T fmt.Stringer](items []T) string {
	texts := make([]string, 0, len(items))
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return strings.Join(texts, ", ")
}

func columnList(columns []*expr.Column) string { return "[" + list(columns) + "]" }

// clause, flag and count are parts of a line that are left out when they would say nothing.

func clause(lead, text string) string { return flag(lead+text, text != "") }

func count(lead string, n int64) string { return flag(fmt.Sprint(lead, n), n != 0) }

func flag(text string, set bool) string {
	if set {
		return text
	}
	return ""
}
