package fuzz

import "strings"

// shapes are queries that the optimizer or an operator has a special way for,
// mostly on large tables. Their answers are short. $T is a table, and $K and $V
// are columns of it, the same at each mention: $K of any flat kind, $V a number.
var shapes = []string{
	"select {median($V::double)|quantile_cont($V::double, [0.1, 0.99])[2]|quantile_disc($V, 0.3)|quantile_disc($V, [0, 1])[1], quantile_disc($V, [0, 1])[2]}{|, count(*)|, max({s})} from $T{|| where {b}}",
	"select {b}, id % {2|5}, median($V::double), quantile_disc($V, 0.9){|, sum({i})} from $T group by all",
	"select count(*), count(m), min(m), max(m), sum(n) from (select $K, quantile_disc($V, 0.5) as m, count(*) as n from $T group by 1)",
	"select count(*), max(k), min(total), count(distinct total), sum(n) from (select $K as k, sum({d}) over w as total, count({?}) over w as n from $T window w as (partition by $K))",
	"select id % 3, mode(case when id % 7 < 5 then id % 3 else {i} end) from $T where id >= 0 group by 1 having count(*) > 20",
	"select count(*) from (select $K as k, count(*) as n, min({i}) as m from $T group by 1 limit {1|10|3000}) a join (select $K as k, sum(sign(id) * 0 + 1) as n from $T group by 1) b on a.k is not distinct from b.k and a.n = b.n",
	"select count(*) from (select id // 2 as k, $K as j, sum(id) as n from $T group by all limit {5|100} offset {0|3}) a semi join (select id // 2 as k, $K as j, -sum(-id) as n from $T group by all) b on a.k = b.k and a.j is not distinct from b.j and a.n = b.n",
	"select count(*), count(distinct k) + count(*) - count(k) from (select distinct $K as k, 1 from $T limit {1|7|500})",
	"select $K, count(*), sum({i}), avg({i}), min({?}), count(distinct {=}) from $T group by 1 order by 2 desc, 1 limit 10",
	"select count(*), sum(n * n), sum(total), max(m) from (select $K, {?} as j, count(*) as n, sum({i}) as total, max({s}) as m from $T group by all)",
	"select count(*), sum(n * n), max(total) from (select id // {1|3|1000}, {b} as j, count(*) as n, sum({d}) as total from $T where {b} group by all having count(*) > {0|1})",
	"select {b}, {e}, sum({d} * 2), var_samp({i}), avg({i}), min({a}), count({s}) from $T where {b} group by all",
	"select count(*), sum(id) from $T where {s} {like|ilike|not like} '{%12%|%a%34%|%/7_/%|%ÄÄ%|ab ab%9|%example%99%b=1|%ff0%|%00}'",
	"select count(*), sum(id) from $T where {b} and ({b} or {b})",
	"select count(distinct $K), count(distinct {?}), max({?}), first(id order by $K desc, id) from $T",
	"select count(*), sum(a.id) from (select id, {i} as k from $T) a left join (select id, $K as v from $T where {b}) b on a.k = b.id where b.id is null",
	"select count(*), count(v), max(v), sum(a.id) from (select id, {i} as k from $T) a {|left |right |full }join (select id, $K as v from $T where {b}) b on a.k {|+ 1 |* 1000003::bigint }= b.id",
	"select count(*), sum(n), sum(a.id) from (select id, $K as k from $T where {b}) a join (select $K as k, count(*) as n from $T group by 1) b using (k)",
	"select j, count(*), sum(v) from (select {i} as k, {d} as v from $T) a join (select id, {b} as j from $T where id % 3 > 0) b on a.k = b.id group by j",
	"select count(*), sum(id) from (select id, $K as k from $T) a where k {|not }in (select $K from $T where id % {7|1000} = 1 and {b})",
	"select count(*), sum(b.id) from (select {x} as k from $T where id < 500) a asof join (select id::hugeint as id from $T where id < 3000) b on a.k % 1000 {>=|<} b.id",
	"select count(*), sum(r * (id % 7)) from (select id, {rank|dense_rank}() over ({|partition by {b} }order by $K{| desc}) as r from $T)",
	"select count(w), min(w), max(w), sum(id) filter (where w = k) from (select id, $K as k, {min|max}($K) over (order by id rows between {3|700|9000} preceding and {0|2000} following) as w from $T)",
	"select sum(w * (id % 7)) from (select id, {sum|count}({i}) over (partition by {b} order by {?}, id rows {5|3000|unbounded} preceding) as w from $T)",
	"select count(*), sum(id) from (from $T qualify row_number() over (partition by $K order by {?} desc, id) <= {1|2|50})",
	"select id, $K from $T{| where {b}} order by $K{| desc| nulls first}, id{| desc} limit {1|20|300} offset {0|0|5|70000}",
	"select n, mode(n // 4) over (order by n rows between 1 preceding and 1 following) from range(1, 41) r(n)",
	"from (values (1, 7), (2, length(random()::varchar) * 0), (3, 2.5)) v(a, b), (select count(*) from $T)",
}

func (g *generator) shape() string {
	t := g.tables[len(g.tables)-1]
	s := scope{rows: t.rows}
	var flat []string
	for _, c := range t.columns {
		c.sql = c.name
		if s.columns = append(s.columns, c); !c.kind.isNested() {
			flat = append(flat, c.name)
		}
	}
	number := pick(g.dice, s.namesOf(pick(g.dice, integer, decimal, float))...)
	// Options may hold a condition, which the first pass fills in.
	sql := g.fill(g.fill(pick(g.dice, shapes...), integer, s, 0), integer, s, 0)
	return strings.NewReplacer("$T", t.name, "$K", pick(g.dice, flat...), "$V", number).Replace(sql)
}
