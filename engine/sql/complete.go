package sql

import (
	"maps"
	"slices"

	"github.com/colpack/colpack/internal/unwind"
)

// IsComplete reports whether more text would not continue the last statement of a script: it
// ends in a semicolon, holds nothing, or has a character that no ending can make right.
func IsComplete(script string) bool {
	l, last := lexer{text: script}, ";"
	var err error
	func() {
		defer unwind.Catch(&err)
		for t := l.next(); t.kind != endToken; t = l.next() {
			last = t.key
		}
	}()
	if err != nil {
		return !l.unfinished
	}
	return last == ";"
}

// Keywords lists the words that are a name only in quotes.
func Keywords() []string { return slices.Sorted(maps.Keys(reserved)) }
