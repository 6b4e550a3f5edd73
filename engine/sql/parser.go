package sql

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/unwind"
)

// Parsed is one statement of a script.
type Parsed struct {
	Statement Statement
	Text      string   // as written, without its semicolon
	Params    []string // the names of its parameters, each once, in order of appearance
}

// Parse parses a script of statements separated by semicolons. Places count from its start.
func Parse(script string) ([]Parsed, error) {
	return run(script, false, func(p *parser) (all []Parsed) {
		for p.tok.kind != endToken {
			if p.accept(";") {
				continue
			}
			p.params, p.seenParams, p.questionMarks = nil, nil, 0
			start := p.pos()
			statement := p.statement()
			all = append(all, Parsed{statement, p.textFrom(start), p.params})
			if p.tok.kind != endToken && !p.at(";") {
				p.unexpected("the end of the statement")
			}
		}
		return all
	})
}

// ParseQuery parses text that holds exactly one query.
func ParseQuery(text string) (*Query, error) {
	return run(text, false, func(p *parser) *Query {
		q := p.query()
		p.accept(";")
		return q
	})
}

// Dialect says what the logical operators of an expression look like.
type Dialect uint8

const (
	// SQL has AND, OR and NOT, and || joins strings.
	SQL Dialect = iota
	// FrameText also has &&, || and ! for them.
	FrameText
)

// ParseExpr parses one expression.
func ParseExpr(text string, dialect Dialect) (Expr, error) {
	return run(text, dialect == FrameText, (*parser).expr)
}

// ParseItem parses an expression with an optional alias, as in a select list.
func ParseItem(text string, dialect Dialect) (Item, error) {
	return run(text, dialect == FrameText, (*parser).selectItem)
}

// ParseOrder parses a list of sort keys, as after ORDER BY.
func ParseOrder(text string, dialect Dialect) ([]Order, error) {
	return run(text, dialect == FrameText, (*parser).orderKeys)
}

// ParseType parses the name of a type.
func ParseType(text string) (*Type, error) { return run(text, false, (*parser).typeName) }

// run applies a rule to the whole of text.
func run[T any](text string, frameText bool, rule func(*parser) T) (result T, err error) {
	defer unwind.Catch(&err)
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			failf(Pos(i+1), "the text is not UTF-8")
		}
	}
	p := &parser{lexer: lexer{text: text}, frameText: frameText}
	p.tok, p.ahead = p.lexer.next(), p.lexer.next()
	parsed := rule(p)
	if p.tok.kind != endToken {
		p.unexpected("the end")
	}
	return parsed, nil
}

// parser is a recursive-descent parser that never backtracks.
type parser struct {
	lexer      lexer
	tok, ahead token
	lastEnd    Pos // of the token before tok
	frameText  bool

	// Recursion is bounded by the depths. A loop also deepens the tree, in a + b + c or a
	// chain of joins, so height counts such steps along the longest path parsed so far.
	exprDepth, queryDepth, joinDepth, height int

	params        []string
	seenParams    map[string]bool
	questionMarks int
}

func (p *parser) advance() token {
	t := p.tok
	p.lastEnd, p.tok, p.ahead = t.end, p.ahead, p.lexer.next()
	return t
}

// third returns the token after p.ahead.
func (p *parser) third() token {
	l := p.lexer
	return l.next()
}

// textFrom returns the text from start to the end of the last token taken.
func (p *parser) textFrom(start Pos) string { return p.lexer.text[start-1 : p.lastEnd-1] }

func (p *parser) pos() Pos { return p.tok.pos }

func (p *parser) at(key string) bool { return p.tok.key == key }

func (p *parser) atPair(first, second string) bool {
	return p.tok.key == first && p.ahead.key == second
}

func (p *parser) accept(key string) bool {
	if !p.at(key) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) acceptPair(first, second string) bool {
	return p.atPair(first, second) && p.accept(first) && p.accept(second)
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if p.accept(key) {
			continue
		}
		if isWordRune(rune(key[0])) {
			p.unexpected(strings.ToUpper(key))
		}
		p.unexpected(strconv.Quote(key))
	}
}

func (p *parser) unexpected(want string) {
	if p.tok.kind == endToken {
		failf(p.pos(), "expected %s, but the text ends", want)
	}
	failf(p.pos(), "expected %s, found %.40q%s", want, p.lexer.text[p.pos()-1:p.tok.end-1], p.suggestKeyword())
}

// refuse fails at a keyword that starts an unsupported construct.
func (p *parser) refuse(key, construct string) {
	if p.at(key) {
		unsupported(p.pos(), construct)
	}
}

// descend counts one more level of recursion, and returns what undoes that.
func (p *parser) descend(depth *int) func() {
	if *depth > MaxDepth {
		tooDeep(p.pos())
	}
	*depth++
	return func() { *depth-- }
}

// startChain starts to measure the height of a new subtree, and returns what ends that.
func (p *parser) startChain() func() {
	siblings := p.height
	p.height = 0
	return func() { p.height = max(p.height, siblings) }
}

// lengthenChain counts a node put on top of the subtree.
func (p *parser) lengthenChain(at Pos) {
	if p.height++; p.height > MaxDepth {
		tooDeep(at)
	}
}

func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.key]
}

func (t token) ident() Ident { return Ident{t.pos, t.text, t.kind != wordToken} }

// name takes a name that is not a reserved word.
func (p *parser) name() Ident {
	if !p.tok.isName() {
		p.unexpected("a name")
	}
	return p.advance().ident()
}

// label takes a name at a place where a reserved word or a string can only be one.
func (p *parser) label() Ident {
	if k := p.tok.kind; k != wordToken && k != quotedToken && k != stringToken {
		p.unexpected("a name")
	}
	return p.advance().ident()
}

func (p *parser) stringLiteral() string {
	if p.tok.kind != stringToken {
		p.unexpected("a string")
	}
	return p.advance().text
}

// commaList parses one or more items. As in DuckDB, a comma may follow the last.
func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") && !p.atListEnd() {
		items = append(items, item())
	}
	return items
}

func (p *parser) atListEnd() bool {
	switch p.tok.key {
	case ")", "]", "}", ";", "from", "where", "group", "having", "window", "qualify", "order",
		"limit", "offset", "union", "intersect", "except":
		return true
	}
	return p.tok.kind == endToken
}

// enclosed parses a list of one or more items in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := commaList(p, item)
	p.expect(")")
	return items
}

// listUntil parses a list that may be empty, and the symbol that closes it.
func listUntil[T any](p *parser, closer string, item func() T) (items []T) {
	if !p.at(closer) {
		items = commaList(p, item)
	}
	p.expect(closer)
	return items
}
