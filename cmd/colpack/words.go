package main

import (
	"strings"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func listColumns(columns []colpack.Column) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = c.Name + " " + c.Type
	}
	return strings.Join(texts, ", ")
}

// counted is "1 row" or "1,000 rows".
func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
