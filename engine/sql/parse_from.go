package sql

func (p *parser) from() Table {
	defer p.startChain()()
	from := p.joins()
	for p.accept(",") && !p.atListEnd() && !p.at("select") {
		from = &Join{Pos: p.pos(), Kind: CrossJoin, Left: from, Right: p.joins()}
		p.lengthenChain(from.Position())
	}
	return from
}

// joins parses a table and the joins that follow it.
func (p *parser) joins() Table {
	defer p.startChain()()
	left := p.table()
	for p.startsJoin() {
		left = p.join(left)
	}
	return left
}

var joinKinds = map[string]JoinKind{
	"inner": InnerJoin, "left": LeftJoin, "right": RightJoin, "full": FullJoin,
	"cross": CrossJoin, "semi": SemiJoin, "anti": AntiJoin,
}

func (p *parser) startsJoin() bool {
	p.refuse("positional", "POSITIONAL JOIN")
	_, isKind := joinKinds[p.tok.key]
	return isKind || p.at("join") || p.at("natural") || p.at("asof")
}

func (p *parser) join(left Table) Table {
	defer p.descend(&p.joinDepth)()
	j := &Join{Pos: p.pos(), Left: left}
	j.Natural = p.accept("natural")
	j.AsOf = p.accept("asof")
	if kind, ok := joinKinds[p.tok.key]; ok {
		p.advance()
		if j.Kind = kind; kind == LeftJoin || kind == RightJoin || kind == FullJoin {
			p.accept("outer")
		}
	}
	p.expect("join")
	j.Right = p.table()
	if j.Kind != CrossJoin && !j.Natural {
		for p.startsJoin() { // a JOIN b JOIN c ON ... ON ...
			j.Right = p.join(j.Right)
		}
		if p.accept("using") {
			j.Using = enclosed(p, p.name)
		} else if j.On = p.clause("on"); j.On == nil {
			p.unexpected("ON or USING")
		}
	}
	p.lengthenChain(j.Pos)
	return j
}

func (p *parser) table() Table {
	p.accept("lateral")
	at := p.pos()
	var table Table
	switch {
	case p.at("("):
		table = p.enclosedTable()
	case p.atPair("values", "("):
		p.advance()
		table = &Derived{at, &Query{Pos: at, Body: p.values(at)}, p.alias()}
	case p.tok.isName() && p.ahead.key == "(":
		c := p.call()
		if p.atPair("with", "ordinality") {
			unsupported(p.pos(), "WITH ORDINALITY")
		}
		table = &TableCall{at, c, p.alias()}
	default:
		name := p.tableName()
		name.Alias = p.alias()
		table = name
	}
	p.refusePivot()
	p.refuse("tablesample", "TABLESAMPLE")
	return table
}

// enclosedTable parses a query or a join in parentheses, and its alias.
func (p *parser) enclosedTable() Table {
	at := p.advance().pos
	var inner Table
	if p.startsQuery() {
		inner = &Derived{Pos: at, Query: p.query()}
	} else {
		p.refusePivot()
		p.refuse("describe", "DESCRIBE as a subquery")
		ascend := p.descend(&p.joinDepth)
		inner = p.joins()
		ascend()
	}
	derived, isQuery := inner.(*Derived)
	isQuery = isQuery && derived.Alias.Name.Name == ""
	if isQuery && p.continuesQuery() {
		derived.Query = p.queryFrom(derived.Query)
	}
	p.expect(")")
	switch alias := p.alias(); {
	case alias.Name.Name == "":
		return inner
	case isQuery:
		return &Derived{at, derived.Query, alias}
	default:
		return &Derived{at, SelectAll(inner), alias}
	}
}

func (p *parser) tableName() *TableName {
	t := &TableName{Pos: p.pos(), Path: p.tok.kind == stringToken}
	if !t.Path && !p.tok.isName() {
		p.unexpected("a table")
	}
	t.Name = p.label()
	if !t.Path && p.accept(".") {
		t.Name.Name += "." + p.label().Name
		if p.accept(".") {
			t.Name.Name += "." + p.label().Name
		}
	}
	return t
}

func (p *parser) alias() Alias {
	if p.accept("as") || p.tok.isName() && !joinWords[p.tok.key] {
		return p.aliasNamed(p.label())
	}
	return Alias{}
}

func (p *parser) aliasNamed(name Ident) Alias {
	alias := Alias{Name: name}
	if p.at("(") {
		alias.Columns = enclosed(p, p.label)
	}
	return alias
}
