package sql

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	paramToken
	symbolToken
)

type token struct {
	kind     tokenKind
	pos, end Pos
	text     string // without quotes and escapes
	key      string // a symbol, or a word in lower case; else empty
}

// symbols lists longer symbols before their prefixes.
var symbols = strings.Fields(`!~~* !~~ ~~* ~~~ !~* ~* ->> :: := => -> <= >= <> != == << >> || && // ** ~~ !~ ^@
	( ) [ ] { } , ; . : + - * / % ^ & | ~ ! < > = @`)

// lexer cuts text into tokens.
type lexer struct {
	text   string
	offset int
	// unfinished says that the text ended inside a string, a name or a comment.
	unfinished bool
}

func (l *lexer) failUnfinished(at Pos, format string, args ...any) {
	l.unfinished = true
	failf(at, format, args...)
}

func (l *lexer) rest() string { return l.text[l.offset:] }

func (l *lexer) next() token {
	l.skipSpace()
	start := l.offset
	t := l.scan(Pos(start + 1))
	t.pos, t.end = Pos(start+1), Pos(l.offset+1)
	return t
}

func (l *lexer) scan(at Pos) token {
	rest := l.rest()
	if rest == "" {
		return token{kind: endToken}
	}
	switch c := rest[0]; {
	case c == '\'':
		return token{kind: stringToken, text: l.quoted(at, "string")}
	case c == '"':
		name := l.quoted(at, "quoted name")
		if name == "" {
			failf(at, "a quoted name cannot be empty; the empty string is ''")
		}
		return token{kind: quotedToken, text: name}
	case (c == 'e' || c == 'E') && strings.HasPrefix(rest[1:], "'"):
		return token{kind: stringToken, text: l.escaped(at)}
	case isDigit(c), c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return token{kind: numberToken, text: l.number()}
	case c == '?':
		l.offset++
		return token{kind: paramToken, text: l.digits()}
	case c == '$':
		return l.dollar(at)
	case c == '`':
		failf(at, "names are quoted with \", not with `")
	}
	if word := l.word(); word != "" {
		return token{kind: wordToken, text: word, key: strings.ToLower(word)}
	}
	for _, symbol := range symbols {
		if symbol[0] == rest[0] && strings.HasPrefix(rest, symbol) {
			l.offset += len(symbol)
			return token{kind: symbolToken, text: symbol, key: symbol}
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	failf(at, "unexpected character %q", r)
	return token{}
}

func (l *lexer) skipSpace() {
	for {
		rest := strings.TrimLeftFunc(l.rest(), isSpace)
		l.offset = len(l.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			end := strings.IndexAny(rest, "\r\n")
			if end < 0 {
				end = len(rest)
			}
			l.offset += end
		case strings.HasPrefix(rest, "/*"):
			l.skipBlockComment()
		default:
			return
		}
	}
}

// skipBlockComment skips a comment and those nested in it.
func (l *lexer) skipBlockComment() {
	at := Pos(l.offset + 1)
	for depth := 0; ; {
		switch rest := l.rest(); {
		case rest == "":
			l.failUnfinished(at, "this comment never ends")
		case strings.HasPrefix(rest, "/*"):
			depth++
			l.offset += 2
		case strings.HasPrefix(rest, "*/"):
			l.offset += 2
			if depth--; depth == 0 {
				return
			}
		default:
			l.offset++
		}
	}
}

// quoted reads up to the quote that closes the one at hand. A doubled quote stands for itself.
func (l *lexer) quoted(at Pos, what string) string {
	rest := l.rest()
	quote := rest[:1]
	for end := 1; ; end++ {
		n := strings.Index(rest[end:], quote)
		if n < 0 {
			l.failUnfinished(at, "this %s has no closing %s", what, quote)
		}
		end += n + 1
		if !strings.HasPrefix(rest[end:], quote) {
			l.offset += end
			return strings.ReplaceAll(rest[1:end-1], quote+quote, quote)
		}
	}
}

// escaped reads E'...', in which a backslash starts an escape.
func (l *lexer) escaped(at Pos) string {
	var value []byte
	for rest := l.rest()[2:]; rest != ""; {
		switch {
		case strings.HasPrefix(rest, "''"):
			value, rest = append(value, '\''), rest[2:]
		case rest[0] == '\'':
			l.offset = len(l.text) - len(rest) + 1
			return string(value)
		case rest[0] == '\\' && len(rest) > 1:
			r, _, tail, err := strconv.UnquoteChar(rest, '\'')
			if err != nil { // any other escaped character stands for itself
				value, rest = append(value, rest[1]), rest[2:]
			} else {
				value, rest = utf8.AppendRune(value, r), tail
			}
		default:
			value, rest = append(value, rest[0]), rest[1:]
		}
	}
	l.failUnfinished(at, "this string has no closing '")
	return ""
}

// dollar reads a parameter, or a string between two $tag$.
func (l *lexer) dollar(at Pos) token {
	l.offset++
	name := l.word()
	if !strings.HasPrefix(l.rest(), "$") {
		if name == "" {
			failf(at, "expected a parameter's name or number after $")
		}
		return token{kind: paramToken, text: name}
	}
	tag := "$" + name + "$"
	value, _, closed := strings.Cut(l.rest()[1:], tag)
	if !closed {
		l.failUnfinished(at, "this string has no closing %s", tag)
	}
	l.offset += 1 + len(value) + len(tag)
	return token{kind: stringToken, text: value}
}

func (l *lexer) word() string {
	rest := l.rest()
	end := strings.IndexFunc(rest, func(r rune) bool { return !isWordRune(r) })
	if end < 0 {
		end = len(rest)
	}
	l.offset += end
	return rest[:end]
}

// number reads a number and drops the underscores between its digits.
func (l *lexer) number() string {
	start := l.offset
	if rest := l.rest(); len(rest) > 2 && rest[0] == '0' && strings.ContainsRune("xXbB", rune(rest[1])) {
		// Left alone, 0x1F would be the number 0 with the alias x1F.
		if n, err := strconv.ParseUint(l.word(), 0, 64); err == nil {
			return strconv.FormatUint(n, 10)
		}
		l.offset = start
	}
	l.digits()
	if strings.HasPrefix(l.rest(), ".") {
		l.offset++
		l.digits()
	}
	if rest := l.rest(); len(rest) > 1 && rest[0]|0x20 == 'e' {
		mantissaEnd := l.offset
		l.offset++
		if rest[1] == '+' || rest[1] == '-' {
			l.offset++
		}
		if l.digits() == "" {
			l.offset = mantissaEnd
		}
	}
	return strings.ReplaceAll(l.text[start:l.offset], "_", "")
}

func (l *lexer) digits() string {
	rest, n := l.rest(), 0
	for n < len(rest) && (isDigit(rest[n]) || n > 0 && rest[n] == '_' && n+1 < len(rest) && isDigit(rest[n+1])) {
		n++
	}
	l.offset += n
	return rest[:n]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isSpace counts the byte order mark that editors put before a script.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}
