package fuzz

import (
	"fmt"
	"regexp"
	"strings"
)

// In a template, {i} stands for an integer expression, and likewise each letter
// of kindLetters; {k} for one of the kind being built, and {=} for one of a kind
// chosen once for the template. {a|b} stands for one of its options.
const kindLetters = "isdfatbx"

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

var literals = [kinds][]string{
	integer:   {"1", "0", "2", "3", "-1", "4", "16", "100", "255", "1001", "8192", "70000"},
	text:      {"'a'", "''", "'ab'", "'a1'", "'3'", "'B'", "'é'", "'twelve bytes'", "'https://example.com/a/2'"},
	decimal:   {"1.5", "0.00", "0.25", "-0.01", "1.005", "14.0", "99.99"},
	float:     {"1.5e0", "0e0", "-2e0", "0.03e0", "'nan'::double", "'inf'::double"},
	date:      {"date '2024-02-29'", "date '1970-01-01'", "date '2000-01-02'"},
	timestamp: {"timestamp '2024-02-28 23:00:01'", "timestamp '1970-01-01 00:00:00'"},
	boolean:   {"true", "false"},
	extreme:   {"0", "255", "-2147483648", "4294967296", "9223372036854775807", "9007199254740993"},
}

var nullTypes = [kinds]string{"integer", "varchar", "decimal(9, 2)", "double", "date", "timestamp", "boolean", "bigint"}

var anyKindTemplates = []string{
	"case when {b} then {k} else {k} end", "case when {b} then {k} when {b} then {k} end",
	"case {=} when {=} then {k} else {k} end", "coalesce({k}, {k})", "nullif({k}, {k})", "{least|greatest}({k}, {k})",
	"[{k}, {k}][{1|2|-1|3}]", "struct_pack(p := {k}, q := {s}).p",
}

// Every template gives the same bits in any engine, so its value can be a key.
var templates = [kinds][]string{
	integer: {
		"({i}::bigint {+|-} {i})", "({i}::integer {+|-} {i})", "({i}::bigint * {2|-3|1000})", "({i}::bigint * ({i} % 100))",
		"({i} {%|//} {2|7|-3|100})", "({i} {%|//} nullif({i}, 0))", "abs({i})", "(- {i})", "sign({i})", "({i} & {1|12|255})",
		"length({s})", "strpos({s}, {s})", "ascii({s})", "try_cast(left({s}, 5) as integer)", "{b}::integer",
		"({d} % 10000)::bigint", "{year|month|day|quarter|dayofweek|dayofyear|week}({a})", "({a} - {a})",
		"extract({hour|minute|second|day|isodow} from {t})", "date_diff('{day|month|year}', {a}, {a})",
	},
	text: {
		"({s} || {s})", "concat({s}, {i})", "{upper|lower|trim|ltrim|rtrim|reverse}({s})", "{left|right}({s}, {2|0|-1|13})",
		"substr({s}, {1|2|-3|12}{|, 1|, 4})", "replace({s}, '{a|ab|é}', '{|xy}')", "{lpad|rpad}({s}, {3|14}, '*')",
		"split_part({s}, '{/| |b}', {1|2|-1})", "regexp_replace({s}, '{[0-9]+|^a|(.)b}', '{#|}'{|, 'g'})",
		"regexp_extract({s}, '([a-z])([0-9 ])', {0|1|2})", "{i}::varchar", "{d}::varchar", "{x}::varchar", "{a}::varchar",
		"{t}::varchar", "{b}::varchar", "strftime({t}, '{%Y-%m|%d %b %H:%M|%j}')", "concat_ws('-', {s}, {s})",
	},
	decimal: {
		"({d} {+|-} {d})", "({d} {+|-} {i})", "({d} * {0.5|3|-1.25})", "({d}::decimal(20, 2) * (1 - {d} % 10))",
		"round({d}, {0|1|2})", "{abs|floor|ceil}({d})", "(- {d})", "({d} % 1000000000)::decimal(18, 1)", "{d}::decimal(30, 5)", "({x}::decimal(30, 0) * 0.5 + {d})",
		"try_cast({d} as decimal({3, 1|4, 2}))", "{i}::decimal(20, 2)",
	},
	float: {
		"({f} {+|-|*} {f})", "({f} / {4|3|-10})", "({i} / nullif({i}, 0))", "({f} + {i})", "{i}::double",
		"{abs|floor|ceil}({f})", "sqrt(abs({f}))", "(- {f})",
	},
	date: {"({a} {+|-} ({i} % 1000)::integer)", "{t}::date", "last_day({a})", "date_trunc('{month|year|week|quarter}', {a})::date"},
	timestamp: {
		"({t} {+|-} interval {1|13|90} {day|month|minute|year})", "({a} + interval {1|25} {month|hour})",
		"date_trunc('{hour|day|minute|month|second}', {t})", "{a}::timestamp",
	},
	boolean: {
		"({=} {=|<>|<|<=|>|>=} {=})", "({=} {=|<>|<|<=|>|>=} {=})", "({=} {=|<>|<|<=|>|>=} {=})", "({i} {=|<|>=} {i})",
		"({b} {and|or} {b})", "({b} {and|or} {b})", "({b} and {b})", "(not {b})", "({=} is {|not }null)",
		"({=} is {|not }distinct from {=})", "({=} {|not }between {=} and {=})", "({=} {|not }in ({=}, {=}, {=}))",
		"({i} {|not }in (1, 3, 4, 100{|, null}))", "({s} {|not }in ('a', 'a1', '2', 'twelve bytes'))",
		"({i} {=|<|>} {d})", "({i} {=|<|>} {f})", "({i} {=|<} {x})", "({a} {=|<|>=} {t})", "({b} is {|not }{true|false})",
		"({s} {like|not like|ilike} '{a%|%1|%b%|_|%a%1%|a_|%ää%|twelve byte_|%}')",
		"{starts_with|ends_with|contains}({s}, {s})", "regexp_matches({s}, '{^a|[0-9]$|b a|/1.*=2}')",
	},
	extreme: {
		"({x} // {2|1000003})", "({x} % {10|4294967296})", "({x}::hugeint {+|-} {x})", "({x}::hugeint * {i})",
		"try_cast({x} as {bigint|ubigint|integer|utinyint})", "{least|greatest}({x}, {x})", "coalesce({x}, {x})",
	},
}

// scope is what an expression can see.
type scope struct {
	columns    []column
	rows       int  // at least as many as it is evaluated for
	subqueries bool // whether they are allowed
}

// generator writes one query.
type generator struct {
	*dice
	tables  []table
	ctes    []relation
	aliases int
}

func (g *generator) anyKind() kind {
	return pick(g.dice, integer, integer, integer, text, text, decimal, float, date, timestamp, boolean, extreme)
}

func (g *generator) expr(k kind, s scope, depth int) string {
	return nest(g.dice, func() string {
		switch choice := g.roll(12); {
		case depth == 0 || choice < 4 && (k != boolean || choice == 0):
			return g.leaf(k, s)
		case choice == 11 && s.subqueries:
			return g.subquery(k, s)
		case choice == 10 && k != extreme:
			return g.fill(pick(g.dice, anyKindTemplates...), k, s, depth-1)
		}
		return g.fill(pick(g.dice, templates[k]...), k, s, depth-1)
	})
}

func (g *generator) leaf(k kind, s scope) string {
	if g.oneIn(4) {
		return g.literal(k)
	}
	return g.columnOf(k, s)
}

func (g *generator) literal(k kind) string {
	if g.oneIn(16) {
		return "null::" + nullTypes[k]
	}
	literal := pick(g.dice, literals[k]...)
	if literal[0] == '-' {
		return "(" + literal + ")"
	}
	return literal
}

// columnOf names a column of a kind, or gives a literal where there is none.
func (g *generator) columnOf(k kind, s scope) string {
	var names []string
	for _, c := range s.columns {
		if c.kind == k {
			names = append(names, c.sql)
		}
	}
	if len(names) == 0 {
		return g.literal(k)
	}
	return pick(g.dice, names...)
}

func (g *generator) fill(template string, k kind, s scope, depth int) string {
	shared := g.anyKind()
	return placeholder.ReplaceAllStringFunc(template, func(hole string) string {
		switch hole = hole[1 : len(hole)-1]; {
		case len(hole) > 1:
			return pick(g.dice, strings.Split(hole, "|")...)
		case hole == "k":
			return g.expr(k, s, depth)
		case hole == "=":
			return g.expr(shared, s, depth)
		}
		return g.expr(kind(strings.Index(kindLetters, hole)), s, depth)
	})
}

// subquery writes a scalar, EXISTS, IN or ANY subquery, correlated or not.
func (g *generator) subquery(k kind, outer scope) string {
	from := g.stored(maxPairs / max(outer.rows, 1))
	inner := scope{columns: from.columns, rows: from.rows}
	both := scope{columns: append(from.columns[:len(from.columns):len(from.columns)], outer.columns...), rows: maxPairs}
	both.subqueries = from.rows*outer.rows < maxPairs/100
	outer.subqueries = false
	key := g.anyKind()
	correlation := fmt.Sprintf("%s %s %s", g.columnOf(key, inner), pick(g.dice, "=", "=", "=", "<", "<>"), g.columnOf(key, outer))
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
		if !strings.Contains(value, from.alias+".") {
			return value
		}
		if k == integer && g.oneIn(2) {
			return "(select count(" + pick(g.dice, "*", value) + ")" + body + ")"
		}
		return pick(g.dice,
			"(select min("+value+")"+body+")", "(select max("+value+")"+body+")", "(select "+value+body+" order by 1 limit 1)")
	}
	if g.oneIn(5) {
		body += pick(g.dice, " group by "+from.columns[1].sql+" having count(*) > 1", " limit 1 offset 1", " having count(*) = 0")
		return "(exists (select 1" + body + "))"
	}
	if g.oneIn(3) {
		return "(" + pick(g.dice, "", "not ") + "exists (select 1" + body + "))"
	}
	k = g.anyKind()
	return fmt.Sprintf("(%s %s (select %s%s))",
		g.expr(k, outer, 1), pick(g.dice, "in", "in", "not in", "not in", "> any", "<= all"), g.expr(k, inner, 1), body)
}
