package function

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func patternFunctions() []definition {
	return []definition{
		{"like like_escape", "text, pattern[, escape]", "`text LIKE pattern`: `%` is any characters and `_` is one.", like(false)},
		{"ilike ilike_escape", "text, pattern[, escape]", "`text ILIKE pattern`: the same in any letter case.", like(true)},
		{"glob", "text, pattern", "`text GLOB pattern`: `*` is any characters, `?` is one, and `[a-z]` or `[!a-z]` one of a set.", regexpTest(globSource)},
		{"regexp_matches regexp_like", "text, regexp[, options]", "Whether any part matches a [regular expression](#regular-expressions). Also `~`.",
			regexpTest(func(s string) string { return s })},
		{"regexp_full_match", "text, regexp[, options]", "Whether all of it matches. Also `SIMILAR TO`.",
			regexpTest(func(s string) string { return `\A(?:` + s + `)\z` })},
		{"regexp_extract", "text, regexp[, group[, options]]", "The first match, or a group of it, or the empty string.", regexpExtract},
		{"regexp_extract_all", "text, regexp[, group[, options]]", "The list of all matches, or of a group of each.", regexpExtractAll},
		{"regexp_replace", "text, regexp, new[, options]", "With the first match replaced, or all under the option `g`. `\\1` in `new` is a group.", regexpReplace},
		{"regexp_split_to_array string_split_regex str_split_regex", "text, regexp[, options]", "The list of the parts between matches.", regexpSplit},
		{"regexp_escape", "text", "A regular expression that matches just that text.", overloads(each1(escapeRegexp))},
	}
}

// regexpCall is what the functions of regular expressions share. Their first
// argument is the text and their second the expression.
type regexpCall struct {
	args    []Argument
	source  func(string) string // rewrites the expression, if not nil
	flags   string
	literal bool
	global  bool
	fixed   *regex // if the expression is a constant
}

// newRegexpCall gives nil unless the arguments fit params, perhaps less some
// beyond the first least. Options come last.
func newRegexpCall(args []Argument, source func(string) string, least int, params ...types.Type) (*regexpCall, error) {
	if len(args) < least || len(args) > len(params) || !fits(args, params[:len(args)]...) {
		return nil, nil
	}
	c := &regexpCall{args: args, source: source}
	if len(args) == len(params) {
		options, ok := args[len(args)-1].text()
		if !ok {
			return nil, fault.New(fault.TypeMismatch, "the options of a regular expression must be a constant string")
		}
		for _, option := range options {
			switch option {
			case 'i', 's':
				c.flags += "(?" + string(option) + ")"
			case 'c':
				c.flags += "(?-i)"
			case 'm', 'n', 'p':
				c.flags += "(?-s)"
			case 'l':
				c.literal = true
			case 'g':
				c.global = true
			default:
				return nil, fault.New(fault.BadValue, "%q is no option of a regular expression", option)
			}
		}
	}
	if pattern, ok := args[1].text(); ok {
		c.fixed = c.compile(pattern)
		return c, c.fixed.err
	}
	return c, nil
}

func (c *regexpCall) compile(pattern string) *regex {
	if c.literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if c.source != nil {
		pattern = c.source(pattern)
	}
	return compileRegex(c.flags + pattern)
}

// build finishes the call that with makes. compiled gives a row's expression,
// or fails the row and gives nil.
func (c *regexpCall) build(with func(compiled func(f *Frame, pattern string) *matcher) *Call) *Call {
	call := stateful(func() *Call {
		latest, m := lastOf(c.compile), &matcher{regex: c.fixed}
		return with(func(f *Frame, pattern string) *matcher {
			if c.fixed == nil {
				if m.regex = latest(pattern); !f.failUnless(m.err == nil, m.err) {
					return nil
				}
			}
			return m
		})
	})
	call.Fallible = call.Fallible || c.fixed == nil
	// The row function reads no constant that it has taken in.
	call.Params = call.Params[:min(len(call.Params), len(c.args))]
	for _, arg := range c.args[len(call.Params):] {
		call.Params = append(call.Params, arg.Type)
	}
	return call
}

func regexpTest(source func(string) string) resolver {
	return func(args []Argument) (*Call, error) {
		c, err := newRegexpCall(args, source, 2, types.String, types.String, types.String)
		switch {
		case c == nil || err != nil:
			return nil, err
		case c.fixed != nil:
			return matching(len(args), c.fixed.needle, func() func(string) bool { return (&matcher{regex: c.fixed}).matches }), nil
		}
		return c.build(func(compiled func(*Frame, string) *matcher) *Call {
			return each2(func(f *Frame, s, pattern string) bool {
				r := compiled(f, pattern)
				return r != nil && r.matches(s)
			})
		}), nil
	}
}

// groupCall is newRegexpCall for a function whose third argument is a group.
func groupCall(args []Argument) (c *regexpCall, group int, err error) {
	if c, err = newRegexpCall(args, nil, 2, types.String, types.String, types.Int64, types.String); c == nil || err != nil || len(args) == 2 {
		return c, 0, err
	}
	n, ok := args[2].integer()
	if !ok && !args[2].isNull() || n < 0 || n > 9 {
		return nil, 0, fault.New(fault.BadValue, "the group of a regular expression must be a constant from 0 to 9")
	}
	return c, int(n), nil
}

// groupOf gives the text of a group, and whether it took part in the match.
func groupOf(s string, match []int, group int) (string, bool) {
	if group < 0 || 2*group >= len(match) || match[2*group] < 0 {
		return "", false
	}
	return s[match[2*group]:match[2*group+1]], true
}

func regexpExtract(args []Argument) (*Call, error) {
	c, group, err := groupCall(args)
	if c == nil || err != nil {
		return nil, err
	}
	return c.build(func(compiled func(*Frame, string) *matcher) *Call {
		return each2(func(f *Frame, s, pattern string) (text string) {
			if r := compiled(f, pattern); r != nil {
				text, _ = groupOf(s, r.find(s, false), group)
			}
			return text
		})
	}), nil
}

var errNoGroup = fault.New(fault.BadValue, "the regular expression has no such group")

func regexpExtractAll(args []Argument) (*Call, error) {
	c, group, err := groupCall(args)
	if c == nil || err != nil {
		return nil, err
	}
	result := types.List(types.String)
	return c.build(func(compiled func(*Frame, string) *matcher) *Call {
		return eachValue(func(f *Frame, v []types.Value) types.Value {
			list, r := types.NestedOf(result, nil), compiled(f, v[1].Text)
			if r != nil && f.failUnless(group <= r.NumSubexp(), errNoGroup) {
				for match := range slices.Chunk(r.find(v[0].Text, true), r.width()) {
					text, ok := groupOf(v[0].Text, match, group)
					list.Items = append(list.Items, types.Value{Type: types.String, Valid: ok, Text: text})
				}
			}
			return list
		}, result, types.String, types.String).fallible()
	}), nil
}

var errRewrite = fault.New(fault.BadValue, `in the new text, \ must be followed by \ or the number of a group`)

func regexpReplace(args []Argument) (*Call, error) {
	c, err := newRegexpCall(args, nil, 3, repeated(types.String, 4)...)
	if c == nil || err != nil {
		return nil, err
	}
	return c.build(func(compiled func(*Frame, string) *matcher) *Call {
		return each3(func(f *Frame, s, pattern, with string) string {
			r := compiled(f, pattern)
			if r == nil {
				return s
			}
			text, done := f.text[:0], 0
			for match := range slices.Chunk(r.find(s, c.global), r.width()) {
				text, done = f.appendRewritten(append(text, s[done:match[0]]...), with, s, match), match[1]
			}
			return f.keep(append(text, s[done:]...))
		}).fallible()
	}), nil
}

func (f *Frame) appendRewritten(dst []byte, with, s string, match []int) []byte {
	for f.mayBuild(len(dst)) {
		before, after, found := strings.Cut(with, `\`)
		switch dst = append(dst, before...); {
		case !found:
			return dst
		case strings.HasPrefix(after, `\`):
			dst = append(dst, '\\')
		case f.failUnless(after != "" && int(after[0]-'0') < min(len(match)/2, 10), errRewrite):
			text, _ := groupOf(s, match, int(after[0]-'0'))
			dst = append(dst, text...)
		default:
			return dst
		}
		with = after[1:]
	}
	return dst
}

func regexpSplit(args []Argument) (*Call, error) {
	c, err := newRegexpCall(args, nil, 2, repeated(types.String, 3)...)
	if c == nil || err != nil {
		return nil, err
	}
	return c.build(func(compiled func(*Frame, string) *matcher) *Call {
		return textLists(func(f *Frame, dst []string, s, pattern string) []string {
			done := 0
			if r := compiled(f, pattern); r != nil {
				for match := range slices.Chunk(r.find(s, true), r.width()) {
					if match[1] > 0 && match[0] < len(s) {
						dst, done = f.appendPart(dst, s[done:match[0]]), match[1]
					}
				}
			}
			return f.appendPart(dst, s[done:])
		})
	}), nil
}

// globSource turns a glob into a regular expression.
func globSource(glob string) string {
	var b strings.Builder
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*':
			b.WriteString(".*")
		case '?':
			b.WriteByte('.')
		case '[':
			set, negated := strings.CutPrefix(glob[i+1:], "!")
			// The first character of a set is never its end.
			end := strings.IndexByte(set[min(1, len(set)):], ']') + 1
			if end == 0 {
				return `[^\s\S]`
			}
			if b.WriteByte('['); negated {
				b.WriteByte('^')
			}
			b.WriteString(regexp.QuoteMeta(set[:end]) + "]")
			i = len(glob) - len(set) + end
		case '\\':
			if i++; i == len(glob) {
				return `[^\s\S]`
			}
			fallthrough
		default:
			b.WriteString(regexp.QuoteMeta(glob[i : i+1]))
		}
	}
	return `(?s)\A` + b.String() + `\z`
}

// escapeRegexp escapes each ASCII character that cannot be part of a word, as RE2 does.
func escapeRegexp(f *Frame, s string) string {
	text := f.text[:0]
	for _, c := range []byte(s) {
		switch {
		case c == 0:
			text = append(text, `\x00`...)
		case c < utf8.RuneSelf && !syntax.IsWordChar(rune(c)):
			text = append(text, '\\', c)
		default:
			text = append(text, c)
		}
	}
	return f.keep(text)
}
