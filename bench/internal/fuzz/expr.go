package fuzz

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var placeholder = regexp.MustCompile(`\{[^{}:][^{}]*\}`)

// scope is what an expression can see.
type scope struct {
	columns    []column
	rows       int  // at least as many as it is evaluated for
	subqueries bool // whether they are allowed
}

func (s scope) namesOf(k kind) (names []string) {
	for _, c := range s.columns {
		if c.kind == k {
			names = append(names, c.sql)
		}
	}
	return names
}

// generator writes one query.
type generator struct {
	*dice
	tables  []table
	ctes    []relation
	aliases int
}

// kindIn is any kind, but seldom one that the scope has no column of.
func (g *generator) kindIn(s scope) kind {
	k := anyKind(g.dice)
	if len(s.columns) > 0 && s.namesOf(k) == nil {
		return pick(g.dice, s.columns...).kind
	}
	return k
}

func (g *generator) expr(k kind, s scope, depth int) string {
	return nest(g.dice, func() string {
		switch choice := g.roll(12); {
		case depth == 0 && k != boolean || choice < 4 && (k != boolean || choice == 0):
			return g.leaf(k, s)
		case k == boolean && (choice < 5 || depth == 0):
			return g.test(s)
		case choice == 11 && s.subqueries:
			return g.subquery(k, s)
		case choice == 10 && k != extreme:
			return g.fill(pick(g.dice, anyKindTemplates...), k, s, depth-1)
		}
		return g.fill(pick(g.dice, templates[k]...), k, s, depth-1)
	})
}

// test compares a column with values that it holds. Scans answer such tests from
// statistics and encoded data.
func (g *generator) test(s scope) string {
	if len(s.columns) == 0 {
		return g.literal(boolean)
	}
	c := pick(g.dice, s.columns...)
	value := func() string {
		if len(c.samples) == 0 || g.oneIn(8) {
			return g.literal(c.kind)
		}
		return pick(g.dice, c.samples...)
	}
	if len(c.samples) == 0 || c.samples[0] == c.samples[len(c.samples)-1] {
		c = pick(g.dice, s.columns...) // another try at a test that keeps some rows
	}
	switch g.roll(6) {
	case 3:
		return fmt.Sprintf("(%s %sin (%s, %s, %s))", c.sql, pick(g.dice, "", "", "not "), value(), value(), value())
	case 4:
		if len(c.samples) > 0 {
			low := g.roll(len(c.samples))
			return fmt.Sprintf("(%s between %s and %s)", c.sql, c.samples[low], pick(g.dice, c.samples[low:]...))
		}
	}
	return fmt.Sprintf("(%s %s %s)", c.sql, pick(g.dice, "<=", ">=", "<=", ">=", "=", "=", "<>", "<", ">"), value())
}

func (g *generator) leaf(k kind, s scope) string {
	if g.oneIn(5) {
		return g.literal(k)
	}
	return g.columnOf(k, s)
}

func (g *generator) literal(k kind) string {
	if g.oneIn(24) {
		return "(null::" + typeNames[k] + ")"
	}
	return pick(g.dice, literals[k]...)
}

// columnOf names a column of a kind, or gives a literal where there is none.
func (g *generator) columnOf(k kind, s scope) string {
	names := s.namesOf(k)
	if len(names) == 0 {
		return g.literal(k)
	}
	return pick(g.dice, names...)
}

func (g *generator) fill(template string, k kind, s scope, depth int) string {
	shared := g.kindIn(s)
	return placeholder.ReplaceAllStringFunc(template, func(hole string) string {
		of := k
		switch hole = hole[1 : len(hole)-1]; hole {
		case "k":
		case "=":
			of = shared
		case "?":
			of = kind(g.roll(int(kinds)))
		case "N":
			of = pick(g.dice, integer, extreme, decimal, wide, float, single)
		case "I":
			of = pick(g.dice, integer, extreme)
		case "T":
			of = pick(g.dice, date, timestamp, instant, scaled)
		default:
			if len(hole) > 1 {
				return pick(g.dice, strings.Split(hole, "|")...)
			}
			of = kindOf(hole)
		}
		return g.expr(of, s, depth)
	})
}

// subquery writes a scalar, EXISTS, IN or ANY subquery, correlated or not.
func (g *generator) subquery(k kind, outer scope) string {
	from := g.stored(maxPairs / max(outer.rows, 1))
	inner := scope{columns: from.columns, rows: from.rows}
	both := scope{columns: slices.Concat(from.columns, outer.columns), rows: maxPairs}
	both.subqueries = from.rows*outer.rows < maxPairs/100
	outer.subqueries = false
	key := g.kindIn(outer)
	correlation := fmt.Sprintf("%s %s %s", g.columnOf(key, inner), pick(g.dice, "=", "=", "=", "<", "<>", ">="), g.columnOf(key, outer))
	var where string
	switch g.roll(5) {
	case 1:
		where = " where " + g.expr(boolean, inner, 2)
	case 2, 3:
		where = " where " + correlation
	case 4:
		where = " where " + correlation + pick(g.dice, " and ", " and ", " or ") + g.expr(boolean, both, 2)
	}
	body := " from " + from.sql + where
	if k != boolean {
		value := g.columnOf(k, inner)
		switch {
		case !strings.HasPrefix(value, from.alias+"."):
			return value
		case k == integer && g.oneIn(2):
			return "(select " + pick(g.dice, "count(*)", "count("+value+")", "count(distinct "+value+") + 1", "coalesce(sum("+value+"), -1)::bigint") + body + ")"
		case g.oneIn(3):
			return "(select " + value + body + " order by 1" + g.direction() + " limit 1" + pick(g.dice, "", " offset 1") + ")"
		}
		return "(select " + pick(g.dice, "min(", "max(") + value + ")" + body + ")"
	}
	switch g.roll(8) {
	case 5:
		body += pick(g.dice, " group by "+from.columns[1].sql+" having count(*) > 1", " limit 1 offset 1", " having count(*) = 0",
			" union all select 1 where "+g.test(outer), " qualify row_number() over () = 2")
		return "(exists (select 1" + body + "))"
	case 6, 7:
		return "(" + pick(g.dice, "", "not ") + "exists (select 1" + body + "))"
	}
	k = flatKind(g.dice)
	return fmt.Sprintf("(%s %s (select %s%s))",
		g.expr(k, outer, 1), pick(g.dice, "in", "in", "in", "not in", "not in", "> any", "<= all", "<> any", "= all"), g.expr(k, inner, 1), body)
}
