package sql

import (
	"strconv"
	"strings"
)

// primary parses an operand that has no operator outside brackets.
func (p *parser) primary() Expr {
	at := p.pos()
	switch p.tok.kind {
	case numberToken:
		return &Literal{at, Number, p.advance().text}
	case stringToken:
		return &Literal{at, String, p.advance().text}
	case paramToken:
		return p.param()
	}
	switch {
	case p.at("("):
		return p.parenthesised()
	case p.accept("["), p.acceptPair("array", "["):
		return &List{at, listUntil(p, "]", p.expr)}
	case p.accept("{"):
		return &Struct{at, listUntil(p, "}", p.structField)}
	case p.accept("*"):
		return p.starModifiers(&Star{Pos: at})
	case p.accept("null"):
		return &Literal{Pos: at, Kind: Null}
	case p.at("true"), p.at("false"):
		return &Literal{at, Bool, p.advance().key}
	case p.accept("case"):
		return p.caseExpr(at)
	case p.at("interval") && p.startsIntervalCount():
		return p.interval()
	case p.atPair("map", "{"):
		return p.mapLiteral()
	case p.at("lambda") && p.ahead.isName() && (p.third().key == ":" || p.third().key == ","):
		unsupported(at, "a lambda")
	case p.ahead.key == "(" && (p.tok.isName() || p.at("left") || p.at("right") || p.at("cast") || p.at("array")):
		return p.callOrSpecialForm()
	case p.startsTypedLiteral():
		t := p.typeName()
		return &Cast{Pos: at, X: &Literal{p.pos(), String, p.stringLiteral()}, Type: t}
	case p.tok.isName(), p.atPair("left", "."), p.atPair("right", "."): // as frames name a join's sides
		return p.column()
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) param() Expr {
	t := p.advance()
	if t.text == "" {
		p.questionMarks++
		t.text = strconv.Itoa(p.questionMarks)
	}
	if !p.seenParams[t.text] {
		if p.seenParams == nil {
			p.seenParams = map[string]bool{}
		}
		p.seenParams[t.text] = true
		p.params = append(p.params, t.text)
	}
	return &Param{t.pos, t.text}
}

// column parses a dotted name, which may end in a star.
func (p *parser) column() Expr {
	at := p.pos()
	parts := []Ident{p.label()}
	for p.at(".") && p.third().key != "(" {
		p.advance()
		if p.accept("*") {
			return p.starModifiers(&Star{Pos: at, Qualifier: parts})
		}
		parts = append(parts, p.label())
	}
	return &Column{at, parts}
}

func (p *parser) plainColumn() *Column {
	at := p.pos()
	c, ok := p.column().(*Column)
	if !ok {
		failf(at, "expected a column, found a star")
	}
	return c
}

func (p *parser) starModifiers(star *Star) *Star {
	if p.accept("exclude") {
		star.Exclude = oneOrEnclosed(p, p.plainColumn)
	}
	named := func(e Expr) Item {
		p.expect("as")
		return Item{e, p.label()}
	}
	if p.accept("replace") {
		star.Replace = oneOrEnclosed(p, func() Item { return named(p.expr()) })
	}
	if p.accept("rename") {
		star.Rename = oneOrEnclosed(p, func() Item { return named(p.plainColumn()) })
	}
	return star
}

func oneOrEnclosed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return enclosed(p, item)
	}
	return []T{item()}
}

// parenthesised parses a subquery, a row, or an expression in parentheses.
func (p *parser) parenthesised() Expr {
	at := p.pos()
	items, isRow := p.parenthesisedList()
	if isRow {
		return &Row{at, items}
	}
	return items[0]
}

func (p *parser) parenthesisedList() (items []Expr, isRow bool) {
	at := p.pos()
	p.expect("(")
	start := p.pos()
	var q *Query
	if p.startsQuery() {
		q = p.query()
	} else {
		items = commaList(p, p.expr)
		// Only now can ((SELECT 1) UNION SELECT 2) be told from ((SELECT 1) + 2).
		if sub, ok := items[0].(*Subquery); ok && len(items) == 1 && !sub.Exists && p.continuesQuery() {
			q = p.queryFrom(sub.Query)
		}
	}
	if q != nil {
		items = []Expr{&Subquery{Pos: at, Query: q, Text: p.textFrom(start)}}
	}
	p.expect(")")
	return items, len(items) > 1
}

func (p *parser) structField() Item {
	name := p.label()
	p.expect(":")
	return Item{p.expr(), name}
}

// mapLiteral parses MAP {key: value} as map([key], [value]).
func (p *parser) mapLiteral() Expr {
	at := p.pos()
	p.expect("map", "{")
	values := &List{Pos: at}
	keys := listUntil(p, "}", func() Expr {
		key := p.expr()
		p.expect(":")
		values.Items = append(values.Items, p.expr())
		return key
	})
	return call(at, "map", &List{at, keys}, values)
}

func (p *parser) caseExpr(at Pos) Expr {
	c := &Case{Pos: at}
	if !p.at("when") {
		c.Operand = p.expr()
	}
	for p.expect("when"); ; {
		cond := p.expr()
		p.expect("then")
		c.Whens = append(c.Whens, When{cond, p.expr()})
		if !p.accept("when") {
			break
		}
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end")
	return c
}

// startsTypedLiteral reports whether the text ahead is like DATE '2026-03-01'.
func (p *parser) startsTypedLiteral() bool {
	if p.tok.kind != wordToken || reserved[p.tok.key] {
		return false
	}
	return p.ahead.kind == stringToken || p.atPair("double", "precision") ||
		(p.at("timestamp") || p.at("time")) && (p.ahead.key == "with" || p.ahead.key == "without")
}

// startsIntervalCount tells the keyword INTERVAL from a column of that name.
func (p *parser) startsIntervalCount() bool {
	kind := p.ahead.kind
	return kind == stringToken || kind == numberToken || kind == paramToken || p.ahead.key == "("
}

func (p *parser) interval() Expr {
	at := p.advance().pos
	count := p.primary()
	unit := strings.TrimSuffix(p.tok.key, "s")
	switch p.tok.key {
	case "centuries":
		unit = "century"
	case "millennia":
		unit = "millennium"
	}
	if intervalUnits[unit] {
		p.advance()
		p.refuse("to", "an interval with a range of units")
		return &Interval{at, count, unit}
	}
	if text, ok := count.(*Literal); !ok || text.Kind != String {
		p.unexpected("a unit such as DAY")
	}
	return &Cast{Pos: at, X: count, Type: &Type{Pos: at, Name: "interval"}}
}

func (p *parser) typeName() *Type {
	defer p.descend(&p.exprDepth)()
	defer p.startChain()()
	if !p.tok.isName() {
		p.unexpected("a type")
	}
	t := &Type{Pos: p.pos(), Name: strings.ToLower(p.advance().text)}
	switch t.Name {
	case "double":
		p.accept("precision")
	case "character", "char":
		p.accept("varying")
	}
	switch {
	case !p.at("("):
	case t.Name == "struct", t.Name == "row":
		t.Name, t.Fields = "struct", enclosed(p, p.typeField)
	case t.Name == "map":
		t.Fields = enclosed(p, func() TypeField { return TypeField{Type: p.typeName()} })
	case t.Name == "enum":
		t.Labels = enclosed(p, p.stringLiteral)
	default:
		t.Args = enclosed(p, p.smallInteger)
	}
	if t.Name == "timestamp" || t.Name == "time" {
		if p.acceptPair("with", "time") {
			t.Name += "tz"
			p.expect("zone")
		} else if p.acceptPair("without", "time") {
			p.expect("zone")
		}
	}
	for p.acceptPair("[", "]") {
		t = &Type{Pos: t.Pos, Name: "list", Fields: []TypeField{{Type: t}}}
		p.lengthenChain(t.Pos)
	}
	p.refuse("[", "an array of fixed length")
	return t
}

func (p *parser) typeField() TypeField { return TypeField{p.label(), p.typeName()} }

func (p *parser) smallInteger() int {
	n, err := strconv.Atoi(p.tok.text)
	if p.tok.kind != numberToken || err != nil {
		p.unexpected("a whole number")
	}
	p.advance()
	return n
}
