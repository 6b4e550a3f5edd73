package fuzz

import (
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/function"
)

func TestEveryFunctionIsGenerated(t *testing.T) {
	// DuckDB lacks these aliases.
	seen := map[string]bool{"every": true, "std": true, "var": true}
	tables, _ := tablesOf(1)
	for n := range 4000 {
		for _, name := range word.FindAllString(write(tables, &tape{}, newDice(1, n).random).sql, -1) {
			seen[name] = true
		}
	}
	// Any option of a probe or a last aggregate can be drawn, though it may take many queries.
	for _, name := range word.FindAllString(strings.Join(slices.Concat(probes, lastAggregates), " "), -1) {
		seen[name] = true
	}
	for _, name := range slices.Concat(function.Names(), aggregate.Names()) {
		if !seen[name] {
			t.Errorf("no template calls %s", name)
		}
	}
}
