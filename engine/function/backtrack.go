package function

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/fault"
)

// regex is a compiled regular expression, or the reason why it is none.
//
// Package regexp guards against every expression, and pays for that at each
// byte. Those that queries use seldom go back far, so a matcher first walks the
// same program with no guard but a count of its steps, taking each run such as
// [^/]+ in one loop. A text on which the count runs out goes to package regexp,
// which keeps the time linear.
type regex struct {
	*regexp.Regexp
	err    error
	needle string // that every match contains

	steps    []step
	start    uint32
	anchored bool      // at the start of the text
	first    [256]bool // the bytes that a match can start at
}

type step struct {
	syntax.Inst
	ascii [utf8.RuneSelf]bool // those that a step that takes a character takes
	stop  string              // the only character that it does not take, if that is one byte
	run   bool                // it is a choice that greedily repeats one such step
}

func (s *step) takesCharacter() bool { return s.Op >= syntax.InstRune }

// take gives the size of the character at s[at], or 0 if the step does not take it.
func (s *step) take(text string, at int) int {
	if at >= len(text) {
		return 0
	}
	if c := text[at]; c < utf8.RuneSelf {
		if s.ascii[c] {
			return 1
		}
		return 0
	}
	return s.takeLong(text[at:])
}

func (s *step) takeLong(text string) int {
	if r, size := utf8.DecodeRuneInString(text); s.MatchRune(r) {
		return size
	}
	return 0
}

func compileRegex(pattern string) *regex {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return &regex{err: fault.New(fault.BadValue, "%q", err)}
	}
	// Package regexp has just done both of these, so neither fails.
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	r := &regex{
		Regexp: compiled, needle: requiredText(tree), steps: make([]step, len(program.Inst)),
		start: uint32(program.Start), anchored: program.StartCond()&syntax.EmptyBeginText != 0,
	}
	for pc, inst := range program.Inst {
		s := &r.steps[pc]
		s.Inst = inst
		for c := 0; s.takesCharacter() && c < len(s.ascii); c++ {
			s.ascii[c] = inst.MatchRune(rune(c))
		}
		s.stop = onlyRefused(&inst)
		body := program.Inst[inst.Out]
		s.run = inst.Op == syntax.InstAlt && body.Op >= syntax.InstRune && body.Out == uint32(pc)
	}
	r.markFirst(r.start, make([]bool, len(r.steps)))
	return r
}

// onlyRefused recognises . and the likes of [^/].
func onlyRefused(inst *syntax.Inst) string {
	if r := inst.Rune; len(r) == 4 && r[0] == 0 && r[2] == r[1]+2 && r[2] <= utf8.RuneSelf && r[3] == utf8.MaxRune {
		return string(r[1] + 1)
	}
	return ""
}

func (r *regex) markFirst(pc uint32, seen []bool) {
	for ; !seen[pc]; pc = r.steps[pc].Out {
		seen[pc] = true
		switch s := &r.steps[pc]; {
		case s.Op == syntax.InstAlt:
			r.markFirst(s.Arg, seen)
		case s.Op == syntax.InstMatch, s.takesCharacter():
			for c := range r.first {
				if c < len(s.ascii) {
					r.first[c] = r.first[c] || s.ascii[c] || s.Op == syntax.InstMatch
				} else {
					r.first[c] = utf8.RuneStart(byte(c))
				}
			}
			return
		}
	}
}

// requiredText is the longest literal that a match cannot do without.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return string(tree.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// matcher applies a regex, for one goroutine.
type matcher struct {
	*regex
	credit  int // steps left for this text
	choices []choice
	groups  []int
	found   []int
}

// choice is a way not yet tried: step pc at each character from at back to
// least. If least is negative, it instead restores groups[pc] to at.
type choice struct {
	pc        uint32
	at, least int
}

const (
	stepsPerByte = 16
	maxChoices   = 1 << 14
)

// width is the numbers in a match: the start and end of it, and of each group.
func (r *regex) width() int { return 2 * (r.NumSubexp() + 1) }

// matches reports whether any part of text matches.
func (m *matcher) matches(text string) bool {
	m.credit = stepsPerByte * (len(text) + len(m.steps))
	found := m.search(text, 0)
	if m.credit < 0 {
		return m.MatchString(text)
	}
	return found
}

// find gives the first match or all of them, end to end, until the next call.
func (m *matcher) find(text string, all bool) []int {
	m.found, m.credit = m.found[:0], stepsPerByte*(len(text)+len(m.steps))
	if !m.anchored && !strings.Contains(text, m.needle) {
		return nil
	}
	for at, previousEnd := 0, -1; at <= len(text) && m.search(text, at); {
		// An empty match does not count right after another match.
		if end := m.groups[1]; end > previousEnd {
			m.found, previousEnd = append(m.found, m.groups...), end
		}
		if !all {
			break
		}
		if at = m.groups[1]; at == m.groups[0] {
			at += max(skip(text[at:], 1), 1)
		}
	}
	if m.credit < 0 {
		most := 1
		if m.found = m.found[:0]; all {
			most = -1
		}
		for _, match := range m.FindAllStringSubmatchIndex(text, most) {
			m.found = append(m.found, match...)
		}
	}
	return m.found
}

// search sets groups to the first match that starts at or after from.
func (m *matcher) search(text string, from int) bool {
	m.groups = m.groups[:0]
	for range m.width() {
		m.groups = append(m.groups, -1)
	}
	if m.anchored {
		return from == 0 && m.try(text, 0)
	}
	for at := from; at <= len(text) && m.credit >= 0; at++ {
		if (at == len(text) || m.first[text[at]]) && m.try(text, at) {
			return true
		}
	}
	return false
}

// try looks for a match that starts at start.
func (m *matcher) try(text string, start int) bool {
	m.choices = m.choices[:0]
	for pc, at, ok := m.start, start, true; ok; {
		if m.credit--; m.credit < 0 || len(m.choices) > maxChoices {
			m.credit = -1
			return false
		}
		s, passed := &m.steps[pc], true
		switch pc = s.Out; s.Op {
		case syntax.InstMatch:
			m.groups[0], m.groups[1] = start, at
			return true
		case syntax.InstAlt:
			if !s.run {
				m.choices = append(m.choices, choice{s.Arg, at, at})
				continue
			}
			least := at
			at = m.steps[pc].takeAll(text, at)
			if pc = s.Arg; at > least {
				m.choices, m.credit = append(m.choices, choice{pc, before(text, at), least}), m.credit-(at-least)/4
			}
		case syntax.InstCapture:
			m.choices = append(m.choices, choice{s.Arg, m.groups[s.Arg], -1})
			m.groups[s.Arg] = at
		case syntax.InstEmptyWidth:
			passed = syntax.EmptyOp(s.Arg)&^syntax.EmptyOpContext(byteAt(text, at-1), byteAt(text, at)) == 0
		case syntax.InstFail:
			passed = false
		case syntax.InstNop:
		default:
			size := s.take(text, at)
			at, passed = at+size, size > 0
		}
		if !passed {
			pc, at, ok = m.retreat(text)
		}
	}
	return false
}

// takeAll gives the end of the run of characters that the step takes.
func (s *step) takeAll(text string, at int) int {
	if s.stop != "" {
		if i := strings.IndexByte(text[at:], s.stop[0]); i >= 0 {
			return at + i
		}
		return len(text)
	}
	for at < len(text) {
		c := text[at]
		if c < utf8.RuneSelf && s.ascii[c] {
			at++
		} else if size := s.take(text, at); size > 0 {
			at += size
		} else {
			break
		}
	}
	return at
}

// retreat takes the latest choice, if there is one.
func (m *matcher) retreat(text string) (pc uint32, at int, ok bool) {
	for len(m.choices) > 0 {
		last := &m.choices[len(m.choices)-1]
		c := *last
		if c.least >= 0 && c.at > c.least {
			last.at = before(text, c.at)
		} else {
			m.choices = m.choices[:len(m.choices)-1]
		}
		if c.least >= 0 {
			return c.pc, c.at, true
		}
		m.groups[c.pc] = c.at
	}
	return 0, 0, false
}

// before is the start of the character that ends at at.
func before(text string, at int) int {
	for at--; at > 0 && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}

// byteAt is enough of a character for the tests of lines and words, or -1 at an end.
func byteAt(text string, at int) rune {
	if at < 0 || at >= len(text) {
		return -1
	}
	return rune(text[at])
}
