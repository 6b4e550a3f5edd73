package colpack

import (
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/sql"
)

// Functions lists the names of SQL's built-in functions and aggregates, sorted.
func Functions() []string {
	names := slices.DeleteFunc(bind.FunctionNames(), func(name string) bool { return name[0] < 'a' || name[0] > 'z' })
	slices.Sort(names)
	return slices.Compact(names)
}

// Keywords lists the words that SQL takes as a name only in double quotes, sorted.
func Keywords() []string { return sql.Keywords() }

// IsComplete tells a program that reads SQL line by line whether to run what it has: whether the
// script ends in a semicolon outside strings and comments, or is blank.
func IsComplete(script string) bool { return sql.IsComplete(script) }
