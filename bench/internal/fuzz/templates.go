package fuzz

// In a template, {i} stands for an integer expression, and likewise each letter
// of kindLetters; {k} for one of the kind being built, {=} for one of a kind
// chosen once for the template, and {?} for one of any kind. {a|b} stands for
// one of its options.

var anyKindTemplates = []string{
	"case when {b} then {k} else {k} end", "case when {b} then {k} when {b} then {k} end", "if({b}, {k}, {k})",
	"case {=} when {=} then {k} else {k} end", "{coalesce|ifnull}({k}, {k})", "coalesce({k}, {k}, {k})", "nullif({k}, {k})", "{least|greatest}({k}, {k})",
	"[{k}, {k}][{1|2|-1|3}]", "struct_pack(p := {k}, q := {s}).p",
}

// templates can be nested freely. Each gives the same bits in any engine, so its
// value can be a key, and seldom fails.
var templates = [kinds][]string{
	integer: {
		"({i}::bigint {+|-} {i})", "({i}::integer {+|-} {i})", "({i}::bigint * {2|-3|1000})", "({i}::bigint * ({i} % 100))",
		"({i} {%|//} {2|7|-3|100})", "({i} {%|//} nullif({i}, 0))", "abs({i})", "(- {i})", "sign({i})", "({i} & {1|12|255})", "({i} >> {1|3})",
		"{length|strlen}({s})", "strpos({s}, {s})", "ascii({s})", "try_cast(left({s}, 5) as integer)", "{b}::integer",
		"({d} % 10000)::bigint", "{year|month|day|quarter|dayofweek|dayofyear|week}({a})", "({a} - {a})", "{year|month|hour}({z})",
		"extract({hour|minute|second|day|isodow} from {t})", "date_diff('{day|month|year}', {a}, {a})", "{hour|minute}({c})",
		"{l}[{1|2|-1}]", "len({l})", "len({m})", "({r}).a", "{p}['{a|b1}']", "cardinality({p})::integer", "octet_length({y})", "{year|day|second}({n})",
		"case when {b} then {1|2} when {b} then {3|-1} else {0|300} end", "(epoch_us({t}) // 3600000000)",
	},
	text: {
		"({s} || {s})", "concat({s}, {i})", "{upper|lower|trim|ltrim|rtrim|reverse}({s})", "{left|right}({s}, {2|0|-1|13})",
		"substr({s}, {1|2|-3|12}{|, 1|, 4})", "replace({s}, '{a|ab|é}', '{|xy}')", "{lpad|rpad}({s}, {3|14}, '*')",
		"split_part({s}, '{/| |b}', {1|2|-1})", "regexp_replace({s}, '{[0-9]+|^a|(.)b}', '{#|}'{|, 'g'})",
		"regexp_extract({s}, '([a-z])([0-9 ])', {0|1|2})", "{i}::varchar", "{d}::varchar", "{x}::varchar", "{a}::varchar",
		"{t}::varchar", "{b}::varchar", "strftime({t}, '{%Y-%m|%d %b %H:%M|%j}')", "concat_ws('-', {s}, {s})",
		"{e}::varchar", "{u}::varchar", "{w}::varchar", "{z}::varchar", "{c}::varchar", "{l}::varchar", "{m}[{1|-1}]", "({r}).b", "hex({y})",
		"{dayname|monthname}({a})", "case when {b} then 'a' when {b} then 'a rather long label' else {'B'|null} end",
	},
	decimal: {
		"({d} {+|-} {d})", "({d} {+|-} {i})", "({d} * {0.5|3|-1.25})", "({d}::decimal(20, 2) * (1 - {d} % 10))",
		"round({d}, {0|1|2})", "{abs|floor|ceil}({d})", "(- {d})", "({d} % 1000000000)::decimal(18, 1)", "{d}::decimal(30, 5)", "({x}::decimal(30, 0) * 0.5 + {d})",
		"try_cast({d} as decimal({3, 1|4, 2}))", "{i}::decimal(20, 2)",
	},
	float: {
		"({f} {+|-|*} {f})", "({f} / {4|3|-10})", "({i} / nullif({i}, 0))", "({f} + {i})", "{i}::double",
		"{abs|floor|ceil}({f})", "sqrt(abs({f}))", "(- {f})", "{g}::double",
	},
	date: {"({a} {+|-} ({i} % 1000)::integer)", "{t}::date", "{z}::date", "last_day({a})", "date_trunc('{month|year|week|quarter}', {a})::date"},
	timestamp: {
		"({t} {+|-} interval {1|13|90} {day|month|minute|year})", "({a} + interval {1|25} {month|hour})", "({a} + {c})",
		"date_trunc('{hour|day|minute|month|second}', {t})", "{a}::timestamp", "{n}::timestamp", "({z} at time zone '{UTC|Asia/Kolkata}')",
		"time_bucket(interval {15 minute|2 day|3 month}, {t})",
	},
	boolean: {
		"({=} {=|<>|<|<=|>|>=} {=})", "({=} {<>|<|<=|>|>=} {=})", "({=} {<>|<|<=|>|>=} {=})", "({i} {=|<|>=} {i})",
		"({b} {and|or} {b})", "({b} or {b})", "(({b} and {b}) or ({b} and {b}))", "(not {b})", "({=} is {|not |not }null)",
		"({=} is {|not }distinct from {=})", "({=} {|not }between {=} and {=})", "({=} {|not }in ({=}, {=}, {=}))",
		"({i} {|not }in (0, 1, 3, 4, 100{||, null}))", "({s} {|not }in ('a', 'a1', '2', 'twelve bytes'))",
		"({i} {<>|<|>} {d})", "({i} {<>|<|>} {f})", "({i} {=|<|>} {x})", "({a} {=|<|>=} {t})", "({b} is {|not }{true|false})",
		"({s} {like|not like|ilike} '{a%|%1|%b%|_|%a%1%|a_|%ää%|twelve byte_|%|%1%|%2%3%}')",
		"{starts_with|ends_with|contains}({s}, {s})", "regexp_matches({s}, '{^a|[0-9]$|b a|/1.*=2}')",
		"list_contains({l}, {i})", "({t} {<|>=} {z})", "({n} {<|>=|=} {t})", "({w} {<|>} {d})", "({g} {<|>=} {f})",
		"(year({a}) {=|<|>=} {2024|1970})", "({t}::date {=|<=|>} date '2024-02-29')", "({i} {+|-} 1 {=|<|>} 3)", "({i} {<|=|>=} {2.5|2.0|1e10})",
	},
	extreme: {
		"({x} // {2|1000003})", "({x} % {10|4294967296})", "({x}::hugeint {+|-} {x})", "({x}::hugeint * {i})",
		"try_cast({x} as {bigint|ubigint|integer|utinyint})", "{least|greatest}({x}, {x})", "coalesce({x}, {x})",
	},
	wide:     {"({w} {+|-} {w})", "({w} * {2|-3})", "(- {w})", "abs({w})", "{d}::decimal(38, 10)", "round({w}, {0|3})::decimal(38, 10)"},
	single:   {"({g} {+|-} {g})", "(- {g})", "{i}::float"},
	instant:  {"{t}::timestamptz", "({z} {+|-} interval {1|13} {day|hour})", "date_trunc('{hour|day}', {z})", "({t} at time zone 'Asia/Kolkata')"},
	scaled:   {"{t}::{timestamp_s|timestamp_ms}"},
	clock:    {"{t}::time", "({c} + interval {1|90} minute)"},
	interval: {"({t} - {t})", "to_days({i}::integer % 1000)"},
	uuid:     {"md5({s})::uuid"},
	blob:     {"encode({s})", "({y} || {y})"},
	label:    {"try_cast({s} as " + labelType + ")"},
	integers: {"[{i}, {i}]", "{l}[{1:2|2:|:-2}]", "list_{sort|reverse}({l})", "list_concat({l}, {l})", "list_append({l}, {i})", "map_values({p})"},
	texts:    {"[{s}, {s}]", "string_split({s}, '{ |/|1}')", "list_sort({m})", "map_keys({p})"},
	record:   {"struct_pack(a := {i}, b := {s})"},
	mapping:  {"map(['a', 'c'], [{i}, {i}])"},
}

// forDuck marks text that only DuckDB is to see.
func forDuck(text string) string { return "/*duck " + text + "*/" }

// guarded writes a condition, and an integer that fails for the rows which the
// condition rejects. DuckDB does not promise to spare those rows, so it is given
// a form that cannot fail.
func (g *generator) guarded(s scope) (condition, value string) {
	spared := func(sql string) string { return forDuck("try") + "(" + sql + ")" }
	c := g.columnOf(integer, s)
	switch g.roll(4) {
	case 1:
		return c + " between -100 and 100", spared(c + "::tinyint")
	case 2:
		return c + " < 2", spared("9223372036854775806 + " + c + " - 9223372036854775805")
	case 3:
		c = g.columnOf(text, s)
		return "(" + c + " similar to '[0-9][0-9]?')", spared(c + "::integer")
	}
	return c + " <> 0", spared("12 // " + c)
}
