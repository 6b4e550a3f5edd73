package sql

import "strings"

// precedence is how tightly an operator binds. The order is PostgreSQL's.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precIn
	precOther
	precAdd
	precMul
	precPow
	precZone
	precSign
	precPostfix
)

// infixes gives the precedence of whatever may follow an operand, and the operator where it makes
// a Binary or a Like.
var infixes = map[string]struct {
	prec precedence
	op   Operator
}{
	"or": {prec: precOr}, "and": {prec: precAnd},
	"is": {prec: precIs}, "isnull": {prec: precIs}, "notnull": {prec: precIs},
	"=": {precCompare, Eq}, "==": {precCompare, Eq}, "!=": {precCompare, Ne}, "<>": {precCompare, Ne},
	"<": {precCompare, Lt}, "<=": {precCompare, Le}, ">": {precCompare, Gt}, ">=": {precCompare, Ge},
	"between": {prec: precIn}, "in": {prec: precIn}, "similar": {prec: precIn},
	"like": {precIn, LikeOp}, "ilike": {precIn, ILikeOp}, "glob": {precIn, GlobOp},
	"~~": {precOther, LikeOp}, "~~*": {precOther, ILikeOp}, "~~~": {precOther, GlobOp},
	"!~~": {precOther, LikeOp}, "!~~*": {precOther, ILikeOp},
	"~": {prec: precOther}, "!~": {prec: precOther}, "~*": {prec: precOther}, "!~*": {prec: precOther},
	"^@": {prec: precOther},
	"->": {prec: precOther}, "->>": {prec: precOther}, "&&": {prec: precOther},
	"||": {precOther, Concat}, "&": {precOther, BitAnd}, "|": {precOther, BitOr},
	"<<": {precOther, ShiftLeft}, ">>": {precOther, ShiftRight},
	"+": {precAdd, Add}, "-": {precAdd, Sub},
	"*": {precMul, Mul}, "/": {precMul, Div}, "//": {precMul, IntDiv}, "%": {precMul, Mod},
	"^": {precPow, Pow}, "**": {precPow, Pow},
	"at": {prec: precZone}, "collate": {prec: precZone},
	"::": {prec: precPostfix}, "[": {prec: precPostfix}, ".": {prec: precPostfix},
}

func (p *parser) expr() Expr { return p.nested(precNone) }

// nested parses an operand that recursion could reach without end.
func (p *parser) nested(floor precedence) Expr {
	defer p.descend(&p.exprDepth)()
	return p.operand(floor)
}

// operand parses an expression whose operators all bind more tightly than floor.
func (p *parser) operand(floor precedence) Expr {
	defer p.startChain()()
	left := p.prefix()
	for {
		key, prec := p.nextInfix()
		if prec <= floor {
			return left
		}
		at := p.pos()
		if prec <= precAnd {
			left = p.logic(left, prec)
		} else {
			left = p.infix(left, key, prec)
		}
		p.lengthenChain(at)
	}
}

// nextInfix looks at the operator ahead. For NOT IN and its like, that is the word after NOT.
func (p *parser) nextInfix() (string, precedence) {
	key := p.tok.key
	switch {
	case p.frameText && key == "&&":
		key = "and"
	case p.frameText && key == "||":
		key = "or"
	case key == "not" && p.ahead.key == "null":
		return "notnull", precIs
	case key == "not" && infixes[p.ahead.key].prec == precIn:
		key = p.ahead.key
	case key == "at" && p.ahead.key != "time":
		return "", precNone
	}
	return key, infixes[key].prec
}

func (p *parser) prefix() Expr {
	at := p.pos()
	switch {
	case p.accept("not"), p.frameText && p.accept("!"):
		return &Unary{at, Not, p.nested(precNot)}
	case p.accept("-"):
		x := p.nested(precSign)
		// The least BIGINT has no positive twin, so the sign is part of the literal.
		if n, ok := x.(*Literal); ok && n.Kind == Number {
			if n.Text[0] == '-' {
				return &Literal{at, Number, n.Text[1:]}
			}
			return &Literal{at, Number, "-" + n.Text}
		}
		return &Unary{at, Sub, x}
	case p.accept("+"):
		return &Unary{at, Add, p.nested(precSign)}
	case p.accept("~"):
		return &Unary{at, BitNot, p.nested(precOther)}
	case p.accept("@"):
		return call(at, "abs", p.nested(precOther))
	}
	return p.primary()
}

// logic parses the rest of a chain of AND or of OR. A chain of the same kind in parentheses at
// its start, as programs write them, joins it.
func (p *parser) logic(first Expr, prec precedence) Expr {
	chain, ok := first.(*Logic)
	if or := prec == precOr; ok && chain.Or == or {
		p.height--
	} else {
		chain = &Logic{p.pos(), or, []Expr{first}}
	}
	for next := prec; next == prec; _, next = p.nextInfix() {
		p.advance()
		chain.Args = append(chain.Args, p.operand(prec))
	}
	return chain
}

func (p *parser) infix(left Expr, key string, prec precedence) Expr {
	at := p.pos()
	negated := p.accept("not") || strings.HasPrefix(key, "!~")
	p.advance()
	var e Expr
	switch op := infixes[key].op; {
	case key == "is":
		return p.isTest(at, left)
	case key == "isnull", key == "notnull":
		return &IsNull{at, left, key == "notnull"}
	case prec == precPostfix:
		return p.postfix(at, key, left)
	case op == LikeOp, op == ILikeOp, op == GlobOp:
		like := &Like{Pos: at, Op: op, X: left, Pattern: p.operand(prec)}
		if p.accept("escape") {
			like.Escape = p.operand(prec)
		}
		e = like
	case prec == precCompare && (p.at("any") || p.at("some") || p.at("all")):
		all := p.advance().key == "all"
		e = &Quantified{at, op, all, left, p.parenthesised()}
	case op != "":
		e = &Binary{at, op, left, p.operand(prec)}
	default:
		e = p.specialInfix(at, key, left, prec)
	}
	if negated {
		return &Unary{at, Not, e}
	}
	return e
}

// specialInfix parses the operators that have a syntax of their own or stand for a call.
func (p *parser) specialInfix(at Pos, key string, left Expr, prec precedence) Expr {
	switch key {
	case "between":
		p.refuse("symmetric", "BETWEEN SYMMETRIC")
		low := p.operand(prec)
		p.expect("and")
		return &Between{at, left, low, p.operand(prec)}
	case "in":
		return p.in(at, left)
	case "similar":
		p.expect("to")
		return call(at, "regexp_full_match", left, p.operand(prec))
	case "~", "!~":
		return call(at, "regexp_matches", left, p.operand(prec))
	case "~*", "!~*":
		return call(at, "regexp_matches", left, p.operand(prec), &Literal{at, String, "i"})
	case "^@":
		return call(at, "starts_with", left, p.operand(prec))
	case "at":
		p.expect("time", "zone")
		return call(at, "timezone", p.operand(prec), left)
	case "collate":
		unsupported(at, "COLLATE")
	case "->", "->>":
		unsupported(at, "the operator "+key+" (a lambda or a JSON path)")
	}
	unsupported(at, "the operator "+key)
	return nil
}

func (p *parser) isTest(at Pos, left Expr) Expr {
	not := p.accept("not")
	same, different := NotDistinct, Distinct
	if not {
		same, different = different, same
	}
	switch {
	case p.accept("null"), p.accept("unknown"):
		return &IsNull{at, left, not}
	case p.at("true"), p.at("false"):
		return &Binary{at, same, &Cast{Pos: at, X: left, Type: &Type{Pos: at, Name: "boolean"}}, p.primary()}
	case p.acceptPair("distinct", "from"):
		return &Binary{at, different, left, p.operand(precIs)}
	}
	p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	return nil
}

func (p *parser) in(at Pos, left Expr) Expr {
	if !p.at("(") {
		return &Member{at, left, p.operand(precIn)}
	}
	items, _ := p.parenthesisedList()
	if sub, ok := items[0].(*Subquery); ok && len(items) == 1 && !sub.Exists {
		return &Quantified{Pos: at, Op: Eq, X: left, Set: sub}
	}
	return &In{at, left, items}
}

func (p *parser) postfix(at Pos, key string, x Expr) Expr {
	switch key {
	case "::":
		return &Cast{Pos: at, X: x, Type: p.typeName()}
	case ".":
		if p.ahead.key == "(" { // x.f(y) is f(x, y)
			c := p.call()
			c.Args = append([]Expr{x}, c.Args...)
			return c
		}
		return &Field{at, x, p.label()}
	}
	var from, to Expr
	if !p.at(":") {
		if from = p.expr(); p.accept("]") {
			return &Index{at, x, from}
		}
	}
	if !p.accept(":") {
		p.unexpected(`"]"`)
	}
	if !p.at("]") {
		to = p.expr()
	}
	p.refuse(":", "a slice with a step")
	p.expect("]")
	return &Slice{at, x, from, to}
}

func call(at Pos, name string, args ...Expr) *Call { return &Call{Pos: at, Name: name, Args: args} }
