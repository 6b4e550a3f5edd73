package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// likePattern is the stretches between the % signs of a pattern.
type likePattern []stretch

// stretch is texts with one character of any kind, an _, between each two.
type stretch []string

var errEscape = fault.New(fault.BadValue, "the escape must be one character, and cannot end the pattern")

// parseLike gives nil for a misused escape.
func parseLike(pattern, escape string) likePattern {
	if characters(escape) > 1 {
		return nil
	}
	var p likePattern
	var texts stretch
	var text []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case escape != "" && strings.HasPrefix(pattern[i:], escape):
			if i += len(escape); i == len(pattern) {
				return nil
			}
			text = append(text, pattern[i])
		case c == '%':
			p, texts, text = append(p, append(texts, string(text))), nil, text[:0]
		case c == '_':
			texts, text = append(texts, string(text)), text[:0]
		default:
			text = append(text, c)
		}
	}
	return append(p, append(texts, string(text)))
}

// cutStart takes the stretch off the start of s.
func (t stretch) cutStart(s string) (rest string, ok bool) {
	for i, text := range t {
		if i > 0 {
			if s == "" {
				return "", false
			}
			s = s[skip(s, 1):]
		}
		if s, ok = strings.CutPrefix(s, text); !ok {
			return "", false
		}
	}
	return s, true
}

// cutEnd takes the stretch off the end of s.
func (t stretch) cutEnd(s string) (rest string, ok bool) {
	for i := len(t) - 1; ; i-- {
		if s, ok = strings.CutSuffix(s, t[i]); !ok || i == 0 {
			return s, ok
		}
		_, size := utf8.DecodeLastRuneInString(s)
		if size == 0 {
			return "", false
		}
		s = s[:len(s)-size]
	}
}

// cutFirst gives what follows the first occurrence of the stretch.
func (t stretch) cutFirst(s string) (rest string, ok bool) {
	for {
		i := strings.Index(s, t[0])
		if i < 0 {
			return "", false
		}
		if rest, ok = t.cutStart(s[i:]); ok || i == len(s) {
			return rest, ok
		}
		s = s[i+skip(s[i:], 1):]
	}
}

// matches never backtracks: the first place for a stretch is as good as any.
func (p likePattern) matches(s string) bool {
	s, ok := p[0].cutStart(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	s, ok = p[len(p)-1].cutEnd(s)
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutFirst(s)
	}
	return ok
}

func (t stretch) isEmpty() bool { return len(t) == 1 && t[0] == "" }

// call picks the quickest way to apply p.
func (p likePattern) call(args int) *Call {
	first, last, test := p[0], p[len(p)-1], p.matches
	var needle string
	switch {
	case len(p) == 2 && len(first) == 1 && last.isEmpty():
		test = func(s string) bool { return strings.HasPrefix(s, first[0]) }
	case len(p) == 2 && len(last) == 1 && first.isEmpty():
		test = func(s string) bool { return strings.HasSuffix(s, last[0]) }
	case len(p) == 3 && len(p[1]) == 1 && first.isEmpty() && last.isEmpty():
		return matching(args, p[1][0], nil)
	case len(p) > 2 && first[0] == "": // a fixed start would reject rows sooner
		needle = longest(slices.Concat(p[1 : len(p)-1]...))
	}
	return matching(args, needle, func() func(string) bool { return test })
}

// foldingCall applies p, which is in lower case, to texts in any case.
func (p likePattern) foldingCall(args int) *Call {
	// Letters beyond ASCII lower to i and k, and would be longer in the text than in the needle.
	uncertain := func(r rune) bool { return r >= utf8.RuneSelf || r == 'i' || r == 'k' }
	var certain []string
	for _, text := range slices.Concat(p...) {
		certain = append(certain, strings.FieldsFunc(text, uncertain)...)
	}
	return (&searcher{needle: longest(certain), folds: true}).call(args, func() func(string) bool {
		var lowered []byte
		return func(s string) bool {
			lowered = appendCase(lowered[:0], s, false)
			return p.matches(vector.AsString(lowered))
		}
	})
}

func longest(texts []string) (best string) {
	for _, text := range texts {
		if len(text) > len(best) {
			best = text
		}
	}
	return best
}

// like resolves LIKE or, if it folds case, ILIKE.
func like(folds bool) resolver {
	parse := func(pattern, escape string) likePattern {
		if folds {
			pattern, escape = strings.ToLower(pattern), strings.ToLower(escape)
		}
		return parseLike(pattern, escape)
	}
	return func(args []Argument) (*Call, error) {
		if len(args) < 2 || len(args) > 3 || !fits(args, repeated(types.String, len(args))...) {
			return nil, nil
		}
		pattern, constant := args[1].text()
		escape := ""
		if len(args) == 3 && constant {
			escape, constant = args[2].text()
		}
		if !constant {
			return stateful(func() *Call { return varyingLike(len(args), folds, parse) }), nil
		}
		p := parse(pattern, escape)
		if p == nil {
			return nil, errEscape
		}
		if !folds {
			return p.call(len(args)), nil
		}
		return p.foldingCall(len(args)), nil
	}
}

func lowerCase() *Call {
	return each1(func(f *Frame, s string) string { return f.keep(appendCase(f.text[:0], s, false)) })
}

func varyingLike(args int, folds bool, parse func(pattern, escape string) likePattern) *Call {
	withEscape := lastOf(func(escape string) func(string) likePattern {
		return lastOf(func(pattern string) likePattern { return parse(pattern, escape) })
	})
	c := eachMany(func(f *Frame, texts []string) bool {
		s, escape := texts[0], ""
		if args == 3 {
			escape = texts[2]
		}
		if folds {
			f.text = appendCase(f.text[:0], s, false)
			s = vector.AsString(f.text)
		}
		p := withEscape(escape)(texts[1])
		return f.failUnless(p != nil, errEscape) && p.matches(s)
	}, repeated(types.String, args)...)
	c.Fallible = args == 3
	return c
}
