package sql

import "strings"

// callOrSpecialForm parses a name and its parentheses, in which some names have their own syntax.
func (p *parser) callOrSpecialForm() Expr {
	at, key := p.pos(), p.tok.key
	var form func() Expr
	switch key {
	case "exists":
		p.advance()
		sub, ok := p.parenthesised().(*Subquery)
		if !ok || sub.Exists {
			failf(at, "EXISTS takes a query")
		}
		sub.Pos, sub.Exists = at, true
		return sub
	case "array":
		unsupported(at, "ARRAY(query), for which there is (SELECT list(...) ...),")
	case "cast", "try_cast":
		form = func() Expr {
			x := p.expr()
			p.expect("as")
			return &Cast{at, x, p.typeName(), key == "try_cast"}
		}
	case "extract":
		form = func() Expr {
			part := p.label()
			p.expect("from")
			return call(at, "date_part", &Literal{part.Pos, String, strings.ToLower(part.Name)}, p.expr())
		}
	case "row":
		form = func() Expr { return &Row{at, commaList(p, p.expr)} }
	case "position":
		form = func() Expr { return p.position(at) }
	case "substring":
		form = func() Expr { return p.substring(at) }
	case "trim":
		form = func() Expr { return p.trim(at) }
	case "columns":
		form = func() Expr { return p.columns(at) }
	default:
		return p.call()
	}
	p.expect(key, "(")
	e := form()
	p.expect(")")
	return e
}

func (p *parser) position(at Pos) Expr {
	first := p.nested(precIn)
	if p.accept(",") {
		return call(at, "position", first, p.expr())
	}
	p.expect("in")
	return call(at, "position", p.expr(), first)
}

func (p *parser) substring(at Pos) Expr {
	args := commaList(p, p.expr)
	if len(args) == 1 {
		if p.accept("from") {
			args = append(args, p.expr())
		} else if p.at("for") {
			args = append(args, &Literal{at, Number, "1"})
		}
		if p.accept("for") {
			args = append(args, p.expr())
		}
	}
	return call(at, "substring", args...)
}

func (p *parser) trim(at Pos) Expr {
	name := "trim"
	switch {
	case p.accept("leading"):
		name = "ltrim"
	case p.accept("trailing"):
		name = "rtrim"
	default:
		p.accept("both")
	}
	var args []Expr
	if !p.at("from") {
		args = commaList(p, p.expr)
	}
	if p.accept("from") {
		args = append([]Expr{p.expr()}, args...)
	}
	return call(at, name, args...)
}

func (p *parser) columns(at Pos) Expr {
	switch arg := p.expr().(type) {
	case *Star:
		arg.Pos, arg.Columns = at, true
		return arg
	case *Literal:
		if arg.Kind == String {
			return &Star{Pos: at, Columns: true, Pattern: arg.Text}
		}
	}
	unsupported(at, "COLUMNS of anything but a star or a regular expression")
	return nil
}

func (p *parser) call() *Call {
	c := &Call{Pos: p.pos(), Name: strings.ToLower(p.label().Name)}
	p.expect("(")
	if c.Distinct = p.accept("distinct"); !c.Distinct {
		p.accept("all")
	}
	switch {
	case c.Name == "count" && !c.Distinct && p.atPair("*", ")"):
		p.advance()
	case !p.at(")") && !p.at("order"):
		commaList(p, func() struct{} { p.argument(c); return struct{}{} })
	}
	p.nullTreatment(c)
	c.OrderBy = p.orderBy()
	p.nullTreatment(c)
	p.expect(")")
	p.callSuffixes(c)
	return c
}

func (p *parser) argument(c *Call) {
	if p.ahead.key == ":=" || p.ahead.key == "=>" {
		name := p.label()
		p.advance()
		c.Named = append(c.Named, Item{p.expr(), name})
	} else {
		c.Args = append(c.Args, p.expr())
	}
}

func (p *parser) nullTreatment(c *Call) {
	if p.acceptPair("ignore", "nulls") {
		c.IgnoreNulls = true
	} else {
		p.acceptPair("respect", "nulls")
	}
}

func (p *parser) callSuffixes(c *Call) {
	if p.acceptPair("within", "group") {
		p.expect("(", "order", "by")
		c.OrderBy = p.orderKeys()
		p.expect(")")
		withinGroup(c)
	}
	if p.acceptPair("filter", "(") {
		p.accept("where")
		c.Filter = p.expr()
		p.expect(")")
	}
	// Without OVER, the words belong to an enclosing call: lag(abs(x) IGNORE NULLS).
	if p.ahead.key == "nulls" && p.third().key == "over" {
		p.nullTreatment(c)
	}
	if p.at("over") && (p.ahead.key == "(" || p.ahead.isName()) {
		p.advance()
		if p.at("(") {
			c.Over = p.window()
		} else {
			c.Over = &Window{Pos: p.pos(), Base: p.name()}
		}
	}
}

// withinGroup rewrites the aggregates whose WITHIN GROUP holds their argument, not just an order.
func withinGroup(c *Call) {
	switch c.Name {
	case "percentile_cont", "percentile_disc", "quantile_cont", "quantile_disc", "mode":
	default:
		return
	}
	if len(c.OrderBy) != 1 {
		failf(c.Pos, "%s takes one key in WITHIN GROUP", c.Name)
	}
	key := c.OrderBy[0]
	c.Name = strings.Replace(c.Name, "percentile", "quantile", 1)
	if key.Desc && len(c.Args) == 1 {
		if c.Name != "quantile_cont" {
			unsupported(key.Expr.Position(), "a discrete percentile in descending order")
		}
		c.Args[0] = &Binary{c.Pos, Sub, &Literal{c.Pos, Number, "1"}, c.Args[0]}
	}
	c.Args, c.OrderBy = append([]Expr{key.Expr}, c.Args...), nil
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	p.expect("(")
	if p.tok.isName() && !p.at("partition") && !p.startsFrame() {
		w.Base = p.name()
	}
	if p.acceptPair("partition", "by") {
		w.PartitionBy = commaList(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	if p.startsFrame() {
		w.Frame = p.frame()
	}
	p.expect(")")
	return w
}

func (p *parser) startsFrame() bool { return p.at("rows") || p.at("range") || p.at("groups") }

func (p *parser) frame() *Frame {
	f := &Frame{Pos: p.pos(), Unit: FrameUnit(strings.ToUpper(p.advance().key)), End: Bound{Kind: CurrentRow}}
	between := p.accept("between")
	f.Start = p.bound()
	if between {
		p.expect("and")
		f.End = p.bound()
	}
	if f.Start.Kind > f.End.Kind || f.Start.Kind == UnboundedFollowing || f.End.Kind == UnboundedPreceding {
		failf(f.Pos, "this frame ends before it starts")
	}
	if p.acceptPair("exclude", "no") {
		p.expect("others")
	}
	p.refuse("exclude", "EXCLUDE in a window frame")
	return f
}

func (p *parser) bound() Bound {
	switch {
	case p.acceptPair("unbounded", "preceding"):
		return Bound{Kind: UnboundedPreceding}
	case p.acceptPair("unbounded", "following"):
		return Bound{Kind: UnboundedFollowing}
	case p.acceptPair("current", "row"):
		return Bound{Kind: CurrentRow}
	}
	offset := p.expr()
	if p.accept("following") {
		return Bound{Following, offset}
	}
	if !p.accept("preceding") {
		p.unexpected("PRECEDING or FOLLOWING")
	}
	return Bound{Preceding, offset}
}
