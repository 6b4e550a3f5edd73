package sql

import "strings"

func (p *parser) statement() Statement {
	at := p.pos()
	switch {
	case p.accept("explain"):
		return p.explain(at)
	case p.acceptPair("show", "tables"):
		return &ShowTables{at}
	case p.accept("describe"), p.accept("desc"), p.accept("show"):
		p.accept("table")
		if p.startsQuery() || p.at("(") {
			return &Describe{at, p.query()}
		}
		return &Describe{at, SelectAll(p.table())}
	case p.accept("create"):
		return p.create(at)
	case p.accept("drop"):
		return &Drop{Pos: at, View: p.tableOrView("DROP"), IfExists: p.acceptPair("if", "exists"), Target: p.tableName()}
	case p.accept("insert"):
		return p.insert(at)
	case p.accept("delete"):
		return p.deleteFrom(at)
	case p.accept("copy"):
		return p.copyTo(at)
	case otherStatements[p.tok.key]:
		unsupported(at, "the statement "+strings.ToUpper(p.tok.key))
	}
	return p.query()
}

func (p *parser) explain(at Pos) Statement {
	e := &Explain{Pos: at, Analyze: p.accept("analyze") || p.accept("analyse")}
	if p.acceptPair("(", "analyze") {
		e.Analyze = true
		p.expect(")")
	}
	e.Query = p.query()
	return e
}

// tableOrView takes the word TABLE or VIEW, and reports whether it was VIEW.
func (p *parser) tableOrView(verb string) bool {
	if !p.at("table") && !p.at("view") {
		if p.tok.kind == wordToken {
			unsupported(p.pos(), verb+" "+strings.ToUpper(p.tok.key))
		}
		p.unexpected("TABLE or VIEW")
	}
	return p.advance().key == "view"
}

func (p *parser) create(at Pos) Statement {
	c := &Create{Pos: at, OrReplace: p.acceptPair("or", "replace")}
	c.Temporary = p.accept("temp") || p.accept("temporary")
	c.View = p.tableOrView("CREATE")
	if c.IfNotExists = p.acceptPair("if", "not"); c.IfNotExists {
		p.expect("exists")
	}
	c.Target = p.tableName()
	alias := Alias{Name: c.Target.Name}
	if p.at("(") {
		if after := p.third().key; !c.View && after != "," && after != ")" {
			c.Query = p.declaredColumns()
			return c
		}
		alias.Columns = enclosed(p, p.label)
	}
	p.expect("as")
	if c.Query = p.query(); alias.Columns != nil {
		c.Query = SelectAll(&Derived{c.Query.Pos, c.Query, alias})
	}
	return c
}

// declaredColumns parses (name TYPE, ...) as SELECT NULL::TYPE AS name, ... LIMIT 0.
func (p *parser) declaredColumns() *Query {
	at := p.pos()
	items := enclosed(p, func() Item {
		column := p.typeField()
		if p.tok.kind == wordToken {
			unsupported(p.pos(), "a constraint or a default")
		}
		return Item{&Cast{Pos: column.Type.Pos, X: &Literal{Pos: at, Kind: Null}, Type: column.Type}, column.Name}
	})
	return &Query{Pos: at, Body: &Select{Pos: at, Items: items}, Limit: &Literal{at, Number, "0"}}
}

func (p *parser) insert(at Pos) Statement {
	p.refuse("or", "INSERT OR")
	p.expect("into")
	insert := &Insert{Pos: at, Target: p.tableName()}
	if insert.ByName = p.acceptPair("by", "name"); !insert.ByName {
		p.acceptPair("by", "position")
		if p.at("(") && p.ahead.isName() && p.third().key != "(" {
			insert.Columns = enclosed(p, p.name)
		}
	}
	insert.Query = p.query()
	p.refuse("on", "ON CONFLICT")
	p.refuse("returning", "RETURNING")
	return insert
}

func (p *parser) deleteFrom(at Pos) Statement {
	p.expect("from")
	d := &Delete{Pos: at, Target: p.tableName()}
	p.refuse("returning", "RETURNING")
	d.Target.Alias = p.alias()
	p.refuse("using", "DELETE with USING")
	d.Where = p.clause("where")
	p.refuse("returning", "RETURNING")
	return d
}

func (p *parser) copyTo(at Pos) Statement {
	c := &Copy{Pos: at}
	if p.at("(") {
		c.Query = p.enclosedQuery()
	} else {
		c.Query = SelectAll(p.tableName())
	}
	p.refuse("from", "COPY FROM, for which there is INSERT INTO ... FROM 'file',")
	p.expect("to")
	c.Path = p.stringLiteral()
	if p.accept("with") || p.at("(") {
		c.Options = enclosed(p, p.option)
	}
	return c
}

func (p *parser) option() Option {
	o := Option{Pos: p.pos(), Name: strings.ToLower(p.label().Name), Value: "true"}
	switch {
	case p.at("("):
		o.Value = strings.Join(enclosed(p, func() string { return p.label().Name }), ",")
	case p.tok.kind == numberToken:
		o.Value = p.advance().text
	case !p.at(",") && !p.at(")"):
		o.Value = p.label().Name
	}
	return o
}
