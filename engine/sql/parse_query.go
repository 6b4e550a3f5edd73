package sql

import "strings"

func (p *parser) startsQuery() bool {
	return p.at("select") || p.at("with") || p.at("from") || p.at("table") || p.atPair("values", "(")
}

// continuesQuery reports whether the text ahead can only go on from a query.
func (p *parser) continuesQuery() bool {
	switch p.tok.key {
	case "union", "intersect", "except", "order", "limit", "offset", "fetch":
		return true
	}
	return false
}

func (p *parser) query() *Query { return p.queryFrom(nil) }

// queryFrom parses a query. If first is not nil, it is the first operand, already parsed.
func (p *parser) queryFrom(first Body) *Query {
	defer p.descend(&p.queryDepth)()
	defer p.startChain()()
	q := &Query{Pos: p.pos()}
	if first == nil {
		if p.accept("with") {
			recursive := p.accept("recursive")
			q.With = commaList(p, func() CTE { return p.cte(recursive) })
		}
		first = p.simpleBody()
	}
	q.Body = p.unions(p.intersections(first))
	// In (SELECT ...) ORDER BY x, the order may use the columns of FROM.
	if inner, ok := q.Body.(*Query); ok && q.With == nil && inner.OrderBy == nil && inner.Limit == nil && inner.Offset == nil {
		q = inner
	}
	q.OrderBy = p.orderBy()
	p.limits(q)
	p.refuse("for", "FOR UPDATE")
	return q
}

func (p *parser) cte(recursive bool) CTE {
	cte := CTE{Alias: p.aliasNamed(p.name()), Recursive: recursive}
	p.expect("as")
	// These two are hints, and the planner decides for itself.
	if !p.accept("materialized") {
		p.acceptPair("not", "materialized")
	}
	cte.Query = p.enclosedQuery()
	return cte
}

func (p *parser) enclosedQuery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) unions(left Body) Body {
	for p.at("union") || p.at("except") {
		op := p.setOperator()
		right := p.intersections(p.simpleBody())
		if chain, ok := left.(*SetOp); ok && op.Op == Union && chain.Op == Union && chain.All == op.All && chain.ByName == op.ByName {
			chain.Inputs = append(chain.Inputs, right)
			continue
		}
		op.Inputs, left = []Body{left, right}, op
		p.lengthenChain(op.Pos)
	}
	return left
}

func (p *parser) intersections(left Body) Body {
	for p.at("intersect") {
		op := p.setOperator()
		op.Inputs, left = []Body{left, p.simpleBody()}, op
		p.lengthenChain(op.Pos)
	}
	return left
}

func (p *parser) setOperator() *SetOp {
	op := &SetOp{Pos: p.pos(), Op: SetOperator(strings.ToUpper(p.advance().key))}
	if op.All = p.accept("all"); !op.All {
		p.accept("distinct")
	}
	op.ByName = op.Op == Union && p.acceptPair("by", "name")
	return op
}

func (p *parser) simpleBody() Body {
	at := p.pos()
	switch {
	case p.at("("):
		return p.enclosedQuery()
	case p.at("select"), p.at("from"):
		return p.selectBody()
	case p.accept("values"):
		return p.values(at)
	case p.accept("table"):
		return SelectAll(p.tableName())
	}
	p.refusePivot()
	p.unexpected("a query")
	return nil
}

func (p *parser) refusePivot() {
	p.refuse("pivot", "PIVOT")
	p.refuse("unpivot", "UNPIVOT")
}

func (p *parser) values(at Pos) *Values {
	v := &Values{Pos: at, Rows: [][]Expr{enclosed(p, p.expr)}}
	for p.acceptPair(",", "(") {
		v.Rows = append(v.Rows, commaList(p, p.expr))
		p.expect(")")
	}
	if p.atPair(",", ")") || p.atPair(",", ";") {
		p.advance()
	}
	return v
}

func (p *parser) selectBody() *Select {
	s := &Select{Pos: p.pos()}
	if p.accept("from") {
		s.From = p.from()
	}
	if p.accept("select") {
		if s.Distinct = p.accept("distinct"); !s.Distinct {
			p.accept("all")
		} else if p.accept("on") {
			s.DistinctOn = enclosed(p, p.expr)
		}
		s.Items = commaList(p, p.selectItem)
		p.refuse("into", "SELECT INTO, for which there is CREATE TABLE AS,")
	} else {
		s.Items = []Item{{Expr: &Star{Pos: s.Pos}}}
	}
	if s.From == nil && p.accept("from") {
		s.From = p.from()
	}
	s.Where = p.clause("where")
	if p.accept("group") {
		p.expect("by")
		if s.GroupByAll = p.accept("all") || p.accept("*"); !s.GroupByAll {
			s.GroupBy = commaList(p, p.grouping)
		}
	}
	s.Having = p.clause("having")
	if p.accept("window") {
		s.Windows = commaList(p, func() NamedWindow {
			name := p.name()
			p.expect("as")
			return NamedWindow{name, p.window()}
		})
	}
	s.Qualify = p.clause("qualify")
	p.refuse("using", "USING SAMPLE")
	return s
}

// clause parses the expression after a keyword, or returns nil if the keyword is absent.
func (p *parser) clause(keyword string) Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) selectItem() Item {
	if p.tok.isName() && p.ahead.key == ":" {
		alias := p.name()
		p.advance()
		return Item{p.expr(), alias}
	}
	item := Item{Expr: p.expr()}
	if p.accept("as") || p.tok.isName() {
		item.Alias = p.label()
	}
	return item
}

func (p *parser) grouping() Grouping {
	defer p.descend(&p.exprDepth)()
	g := Grouping{Pos: p.pos()}
	switch {
	case p.atPair("rollup", "("):
		p.advance()
		g.Kind, g.Parts = Rollup, enclosed(p, p.groupKeys)
	case p.atPair("cube", "("):
		p.advance()
		g.Kind, g.Parts = Cube, enclosed(p, p.groupKeys)
	case p.acceptPair("grouping", "sets"):
		g.Kind, g.Parts = GroupingSets, enclosed(p, p.grouping)
	case !p.acceptPair("(", ")"):
		return p.groupKeys()
	}
	return g
}

func (p *parser) groupKeys() Grouping {
	g := Grouping{Pos: p.pos(), Keys: []Expr{p.expr()}}
	if row, ok := g.Keys[0].(*Row); ok {
		g.Keys = row.Items
	}
	return g
}

func (p *parser) orderBy() []Order {
	if !p.accept("order") {
		return nil
	}
	p.expect("by")
	return p.orderKeys()
}

func (p *parser) orderKeys() []Order {
	return commaList(p, func() (key Order) {
		if at := p.pos(); p.accept("all") {
			key.Expr = &Star{Pos: at}
		} else {
			key.Expr = p.expr()
		}
		if key.Desc = p.accept("desc"); !key.Desc {
			p.accept("asc")
		}
		if p.acceptPair("nulls", "first") {
			key.Nulls = NullsFirst
		} else if p.acceptPair("nulls", "last") {
			key.Nulls = NullsLast
		}
		return key
	})
}

func (p *parser) limits(q *Query) {
	for {
		switch at := p.pos(); {
		case q.Limit == nil && p.acceptPair("limit", "all"):
			q.Limit = &Literal{Pos: at, Kind: Null}
		case q.Limit == nil && p.accept("limit"):
			if p.ahead.key == "percent" || p.ahead.key == "%" && p.third().kind != numberToken {
				unsupported(at, "LIMIT by a percentage")
			}
			q.Limit = p.expr()
		case q.Offset == nil && p.accept("offset"):
			q.Offset = p.expr()
			p.acceptRows()
		case q.Limit == nil && (p.acceptPair("fetch", "first") || p.acceptPair("fetch", "next")):
			q.Limit = &Literal{at, Number, "1"}
			if !p.acceptRows() {
				q.Limit = p.expr()
				p.acceptRows()
			}
			p.refuse("with", "FETCH WITH TIES")
			p.expect("only")
		default:
			return
		}
	}
}

func (p *parser) acceptRows() bool { return p.accept("rows") || p.accept("row") }
