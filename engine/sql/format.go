package sql

import (
	"strconv"
	"strings"
)

// Format spells e as SQL with every operation in parentheses. That is how DuckDB names a column
// that has no alias.
func Format(e Expr) string {
	var f formatter
	f.expr(e)
	return f.String()
}

type formatter struct{ strings.Builder }

func (f *formatter) text(parts ...string) {
	for _, part := range parts {
		f.WriteString(part)
	}
}

// around writes e between two texts, or nothing if e is nil.
func (f *formatter) around(before string, e Expr, after string) {
	if e != nil {
		f.text(before)
		f.expr(e)
		f.text(after)
	}
}

// list writes items between two texts, or nothing if there are none.
func list[T any](f *formatter, before string, items []T, separator, after string, write func(T)) {
	for _, item := range items {
		f.text(before)
		write(item)
		before = separator
	}
	if len(items) > 0 {
		f.text(after)
	}
}

var likeSymbols = map[Operator]string{LikeOp: "~~", ILikeOp: "~~*", GlobOp: "~~~"}

func (f *formatter) expr(e Expr) {
	switch e := e.(type) {
	case *Literal:
		f.literal(e)
	case *Constant:
		if v := e.Value; v.Valid && !v.Type.IsNumber() && !v.Type.IsNested() {
			f.quoted(v.String())
		} else {
			f.text(v.String())
		}
	case *Param:
		f.text("$", e.Name)
	case *Column:
		list(f, "", e.Parts, ".", "", f.ident)
	case *Star:
		list(f, "", e.Qualifier, ".", ".", f.ident)
		f.text("*")
	case *Unary:
		if e.Op == Not {
			f.around("(NOT ", e.X, ")")
		} else {
			f.around("("+string(e.Op)+"(", e.X, "))")
		}
	case *Binary:
		f.around("(", e.Left, " "+string(e.Op))
		f.around(" ", e.Right, ")")
	case *Logic:
		list(f, "(", e.Args, pick(e.Or, " OR ", " AND "), ")", f.expr)
	case *IsNull:
		f.around("(", e.X, pick(e.Not, " IS NOT NULL)", " IS NULL)"))
	case *Between:
		f.around("(", e.X, " BETWEEN ")
		f.around("", e.Low, " AND ")
		f.around("", e.High, ")")
	case *In:
		f.around("(", e.X, " IN (")
		list(f, "", e.List, ", ", "", f.expr)
		f.text("))")
	case *Member:
		f.call(&Call{Name: "contains", Args: []Expr{e.Of, e.X}})
	case *Like:
		f.around("(", e.X, " "+likeSymbols[e.Op])
		f.around(" ", e.Pattern, "")
		f.around(" ESCAPE ", e.Escape, "")
		f.text(")")
	case *Quantified:
		f.around("(", e.X, " "+string(e.Op)+pick(e.All, " ALL", " ANY"))
		_, isQuery := e.Set.(*Subquery)
		f.around(pick(isQuery, "", "("), e.Set, pick(isQuery, ")", "))"))
	case *Subquery:
		f.text(pick(e.Exists, "EXISTS(", "("), e.Text, ")")
	case *Case:
		f.text("CASE ")
		f.around("", e.Operand, "")
		for _, when := range e.Whens {
			f.around(" WHEN (", when.Cond, ")")
			f.around(" THEN (", when.Then, ")")
		}
		f.around(" ELSE ", e.Else, "")
		f.text(pick(e.Else == nil, " ELSE NULL END", " END"))
	case *Cast:
		f.around(pick(e.Try, "TRY_CAST(", "CAST("), e.X, " AS ")
		f.typeName(e.Type)
		f.text(")")
	case *Interval:
		f.around("INTERVAL (", e.Count, ") "+strings.ToUpper(e.Unit))
	case *Call:
		f.call(e)
	case *List:
		f.call(&Call{Name: "list_value", Args: e.Items})
	case *Struct:
		f.call(&Call{Name: "struct_pack", Named: e.Fields})
	case *Row:
		f.call(&Call{Name: "row", Args: e.Items})
	case *Index:
		f.expr(e.X)
		f.around("[", e.Key, "]")
	case *Slice:
		f.around("", e.X, "[")
		f.around("", e.From, "")
		f.text(":")
		f.around("", e.To, "")
		f.text("]")
	case *Field:
		f.around("(", e.X, ").")
		f.ident(e.Name)
	}
}

func (f *formatter) literal(e *Literal) {
	switch e.Kind {
	case Null:
		f.text("NULL")
	case String:
		f.quoted(e.Text)
	default:
		f.text(e.Text)
	}
}

func (f *formatter) quoted(text string) { f.text("'", strings.ReplaceAll(text, "'", "''"), "'") }

func (f *formatter) ident(id Ident) {
	needsQuotes := func(r rune) bool { return !isWordRune(r) }
	if name := id.Name; name == "" || isDigit(name[0]) || reserved[strings.ToLower(name)] || strings.ContainsFunc(name, needsQuotes) {
		f.text(`"`, strings.ReplaceAll(name, `"`, `""`), `"`)
	} else {
		f.text(name)
	}
}

func (f *formatter) call(c *Call) {
	countStar := c.Name == "count" && len(c.Args) == 0 && c.Over == nil
	f.text(pick(countStar, "count_star", c.Name), pick(c.Distinct, "(DISTINCT ", "("))
	list(f, "", c.Args, ", ", pick(len(c.Named) > 0, ", ", ""), f.expr)
	list(f, "", c.Named, ", ", "", func(item Item) {
		f.ident(item.Alias)
		f.around(" := ", item.Expr, "")
	})
	list(f, " ORDER BY ", c.OrderBy, ", ", "", f.order)
	f.text(pick(c.IgnoreNulls, " IGNORE NULLS)", ")"))
	f.around(" FILTER (WHERE ", c.Filter, ")")
	if c.Over != nil {
		f.window(c.Over)
	}
}

func (f *formatter) order(key Order) {
	f.around("", key.Expr, pick(key.Desc, " DESC", ""))
	f.text([...]string{NullsFirst: " NULLS FIRST", NullsLast: " NULLS LAST"}[key.Nulls])
}

func (f *formatter) window(w *Window) {
	f.text(" OVER (")
	start := f.Len()
	spaced := func(words string) string { return pick(f.Len() > start, " ", "") + words }
	if w.Base.Name != "" {
		f.ident(w.Base)
	}
	list(f, spaced("PARTITION BY "), w.PartitionBy, ", ", "", f.expr)
	list(f, spaced("ORDER BY "), w.OrderBy, ", ", "", f.order)
	if frame := w.Frame; frame != nil {
		list(f, spaced(string(frame.Unit)+" BETWEEN "), []Bound{frame.Start, frame.End}, " AND ", "", func(b Bound) {
			f.around("", b.Offset, " ")
			f.text([...]string{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"}[b.Kind])
		})
	}
	f.text(")")
}

func (f *formatter) typeName(t *Type) {
	if t.Name == "list" && len(t.Fields) == 1 {
		f.typeName(t.Fields[0].Type)
		f.text("[]")
		return
	}
	f.text(pick(t.Name == "int", "INTEGER", strings.ToUpper(t.Name)))
	list(f, "(", t.Args, ", ", ")", func(n int) { f.text(strconv.Itoa(n)) })
	list(f, "(", t.Labels, ", ", ")", f.quoted)
	list(f, "(", t.Fields, ", ", ")", func(field TypeField) {
		if field.Name.Name != "" {
			f.ident(field.Name)
			f.text(" ")
		}
		f.typeName(field.Type)
	})
}

func pick(cond bool, yes, no string) string {
	if cond {
		return yes
	}
	return no
}
