package sql

import "strings"

// reserved holds the words that name a column or table only in quotes, after AS or after a dot.
// Every other keyword is a name wherever its own syntax does not fit.
var reserved = wordSet(`all and any array as asc both case cast collate create cross desc distinct
	else end except false fetch for from full group having ilike in inner intersect into is isnull
	join lateral leading left like limit natural not notnull null offset on or order outer pivot
	qualify right select similar some table then to trailing true union unpivot using when where
	window with`)

// joinWords holds the unreserved words that continue FROM, and so cannot be a bare table alias.
var joinWords = wordSet(`anti asof positional semi tablesample`)

// intervalUnits holds the units that may follow INTERVAL, in the singular.
var intervalUnits = wordSet(`millennium century decade year quarter month week day hour minute
	second millisecond microsecond`)

// niladic holds the functions that are called without parentheses.
var niladic = wordSet(`current_date current_time current_timestamp localtime localtimestamp`)

// otherStatements holds the first words of statements that DuckDB has and colpack lacks.
var otherStatements = wordSet(`abort alter analyze attach begin call checkpoint comment commit
	deallocate detach execute export grant import install load merge pivot pragma prepare reset
	rollback set start summarize truncate unpivot update use vacuum`)

// IsNiladic reports whether name, where no column has it, calls a function without parentheses.
func IsNiladic(name string) bool { return niladic[strings.ToLower(name)] }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
