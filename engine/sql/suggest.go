package sql

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/colpack/colpack/engine/function"
)

// suggestedKeywords are those worth suggesting: long enough that a name is seldom a slip away.
var suggestedKeywords = strings.Fields(`select from where group having order limit offset join
	distinct between union qualify create insert delete explain describe`)

// suggestKeyword ends a syntax error whose word, or the word before, is one slip from a keyword. A
// misspelled keyword often reads as an alias, so that only the next word fails.
func (p *parser) suggestKeyword() string {
	before := strings.TrimRightFunc(p.lexer.text[:p.pos()-1], isSpace)
	previous := before[len(strings.TrimRightFunc(before, func(r rune) bool { return r == '_' || unicode.IsLetter(r) })):]
	for _, word := range []string{strings.ToLower(previous), p.tok.key} {
		if len(word) < 4 || reserved[word] || slices.Contains(suggestedKeywords, word) {
			continue
		}
		for _, keyword := range suggestedKeywords {
			if isOneSlip(word, keyword) && word != keyword+"s" {
				return fmt.Sprintf("; did you mean %s for %q?", strings.ToUpper(keyword), word)
			}
		}
	}
	return ""
}

// isOneSlip reports whether word is keyword with one letter added, dropped or changed, or two swapped.
func isOneSlip(word, keyword string) bool {
	distance := function.EditDistance(word, keyword, make([]int, len(keyword)+1))
	return distance == 1 || distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(keyword))))
}
