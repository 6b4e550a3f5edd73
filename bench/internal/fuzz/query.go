package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxPairs bounds the rows that a join or a correlated subquery can make.
	maxPairs = 40_000
	// maxAnswerRows bounds the answers that are usually compared row by row.
	maxAnswerRows = 3000
)

// relation is a query, or an item of FROM with its columns in scope.
type relation struct {
	sql, alias string
	columns    []column
	rows       int // an upper bound
}

// statement writes a query whose answer is fixed, but for the order of rows that
// tie and the last digits of the floats that it returns.
func (g *generator) statement() string {
	var with []string
	keyword := "with "
	for range pick(g.dice, 0, 0, 0, 0, 0, 1, 1, 2) {
		cte := g.query(1, nil, false)
		name := g.alias("w")
		if g.oneIn(5) && cte.rows <= maxAnswerRows {
			keyword, cte = "with recursive ", g.recursive(name, cte)
		} else {
			cte.sql = "from (" + cte.sql + ")" // DuckDB would give a bare union the types of its first branch
		}
		with = append(with, name+" as ("+cte.sql+")")
		cte.sql = name
		g.ctes = append(g.ctes, cte)
	}
	r := g.query(pick(g.dice, 0, 1, 1, 2), nil, true)
	if len(with) == 0 {
		return r.sql
	}
	return keyword + strings.Join(with, ",\n") + "\n" + r.sql
}

// recursive extends a CTE by a few rounds, which a last column counts. Under UNION the count
// comes round again, so only the dropping of repeats ends them.
func (g *generator) recursive(name string, seed relation) relation {
	self := g.named(relation{sql: name, columns: seed.columns, rows: seed.rows})
	round, from := self.alias+".round", self
	if other := g.stored(maxPairs); g.oneIn(2) {
		from.sql += pick(g.dice, " join ", " left join ") + other.sql + " on " + other.columns[0].sql + " = " + g.columnOf(integer, scope{columns: self.columns}) + " + " + round
		from.columns = slices.Concat(self.columns, other.columns)
	}
	operator, next, where := "union all", round+" + 1", round+" < 3 and "
	if g.oneIn(3) {
		operator, next, where = "union", "("+round+" + 1) % 3", ""
	}
	var items []string
	for _, c := range self.columns {
		items = append(items, c.sql)
	}
	seed.sql = fmt.Sprintf("select *, 0 as round from (%s) %s select %s, %s from %s where %s%s",
		seed.sql, operator, strings.Join(items, ", "), next, from.sql, where, g.test(scope{columns: from.columns}))
	seed.columns, seed.rows = append(slices.Clip(seed.columns), column{name: "round", kind: integer}), 4*seed.rows
	return seed
}

// digest reduces a long answer to one row that depends on all its values, and on
// which of them share a row.
func digest(r relation) string {
	terms := make([]string, len(r.columns))
	for i, c := range r.columns {
		var term string
		switch c.kind {
		case integer, extreme:
			term = "($ % 1009)"
		case decimal, wide:
			term = "($ % 101 * 100)::bigint"
		case float, single:
			term = "case when abs($) < 1e12 then floor($::double * 64)::bigint % 1009 when $ is not null then 5 end"
		case date, timestamp, instant, clock:
			term = "epoch_us($) % 1009"
		default:
			term = "(strlen($::varchar) + 3 * ascii($::varchar) + 17 * ascii(right($::varchar, 1))) % 1009"
		}
		terms[i] = fmt.Sprintf("%d * coalesce(%s, -7)::bigint", 2*i+1, strings.ReplaceAll(term, "$", c.name))
	}
	return "select count(*), sum(h), sum(h * h) from (select " + strings.Join(terms, " + ") + " as h from (" + r.sql + "))"
}

func (g *generator) alias(prefix string) string {
	g.aliases++
	return fmt.Sprint(prefix, g.aliases)
}

// query writes a query with columns of the wanted kinds, or of any if nil.
func (g *generator) query(depth int, wanted []kind, outermost bool) relation {
	return nest(g.dice, func() relation {
		if wanted == nil {
			wanted = make([]kind, 1+g.roll(4))
			for i := range wanted {
				wanted[i] = anyKind(g.dice)
			}
		}
		var r relation
		if g.oneIn(8) && depth > 0 {
			left, right := g.query(depth-1, wanted, false), g.query(depth-1, wanted, false)
			operator := pick(g.dice, "union all", "union all", "union all by name", "union", "union", "except", "except all", "intersect", "intersect all")
			if strings.HasPrefix(operator, "intersect") && !g.oneIn(4) {
				right.sql = "(" + right.sql + ") union all from (" + left.sql + ") where " + g.test(scope{columns: left.columns})
			}
			r = relation{sql: "(" + left.sql + ")\n" + operator + " (" + right.sql + ")", columns: left.columns, rows: left.rows + right.rows}
		} else {
			r = g.selection(depth, wanted, outermost)
		}
		if g.oneIn(4) {
			g.order(&r, outermost)
		}
		if outermost && r.rows > maxAnswerRows && !g.oneIn(16) && !strings.Contains(r.sql, " as extra") {
			r.sql = digest(r)
		}
		return r
	})
}

// order adds an ORDER BY. Only a short, outermost answer may leave ties under a limit.
func (g *generator) order(r *relation, outermost bool) {
	keys := len(r.columns)
	if outermost && r.rows <= maxAnswerRows {
		keys = 1 + g.roll(keys)
	}
	first := g.roll(len(r.columns))
	order := make([]string, keys)
	for i := range order {
		order[i] = fmt.Sprint(1+(first+i)%len(r.columns), g.direction())
	}
	r.sql += "\norder by " + strings.Join(order, ", ")
	if limit := pick(g.dice, 0, 1, 5, 100, 9000); limit > 0 {
		r.sql += fmt.Sprint(" limit ", limit, pick(g.dice, "", "", "", " offset 1"))
		r.rows = min(r.rows, limit)
	}
}

// inStoredOrder writes a query whose rows have one right order although it has
// ties or no ORDER BY: scans keep the stored order, and sorts are stable.
func (g *generator) inStoredOrder() string {
	from := g.stored(maxPairs * 10)
	s := scope{columns: from.columns, rows: from.rows}
	sql := "select " + from.columns[0].sql + ", " + g.expr(g.kindIn(s), s, 1) + " from " + from.sql
	if g.oneIn(2) {
		sql += " where " + g.expr(boolean, s, 1)
	}
	if g.oneIn(2) {
		sql += " order by " + g.byColumn(s) + pick(g.dice, "", ", "+g.byColumn(s)) + forDuck(", rowid")
	}
	if from.rows > maxAnswerRows || g.oneIn(2) {
		sql += fmt.Sprintf(" limit %d offset %d", pick(g.dice, 1, 10, 100, 2000), pick(g.dice, 0, 0, 1, from.rows/8))
	}
	return sql
}

func (g *generator) direction() string {
	return pick(g.dice, "", "", " desc", " nulls first", " desc nulls first")
}

func (g *generator) selection(depth int, wanted []kind, outermost bool) relation {
	from := nest(g.dice, func() relation { return g.joins(depth) })
	s := scope{from.columns, from.rows, depth > 0}
	var conditions []string
	for range pick(g.dice, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2) {
		condition := g.expr(boolean, s, g.roll(3))
		if !strings.Contains(condition, ".") || len(conditions) > 0 && g.oneIn(2) {
			condition = g.test(s)
		}
		conditions = append(conditions, condition)
	}
	if g.oneIn(16) {
		condition, value := g.guarded(s)
		conditions = slices.Insert(append(conditions, condition), g.roll(2), value+pick(g.dice, " > -3", " <> "+g.columnOf(integer, s)))
	}
	clauses := "\nfrom " + from.sql
	if len(conditions) > 0 {
		clauses += "\nwhere " + strings.Join(conditions, " and ")
	}
	r := relation{rows: from.rows + 1}
	item := func(k kind) string { return g.expr(k, s, g.roll(4)) }
	head := "select "
	var extras []string // columns that nothing is ordered by
	switch g.roll(8) {
	case 3:
		head = "select distinct "
		if order := totalOrder(s); order != "" && g.oneIn(3) {
			key := pick(g.dice, s.columns...).sql
			head = "from (select distinct on (" + key + ") "
			clauses += "\norder by " + key + ", " + g.byColumn(s) + order + ")"
		}
	case 4, 5, 6:
		s.subqueries = false
		keys, clause := g.grouping(s)
		clauses += clause
		item = func(k kind) string {
			switch {
			case k == integer && len(keys.columns) > 0 && g.oneIn(12):
				return "grouping(" + pick(g.dice, keys.columns...).sql + ")"
			case g.oneIn(3) && keys.namesOf(k) != nil:
				return g.expr(k, keys, 1)
			}
			return g.aggregate(k, s)
		}
		if g.oneIn(6) {
			clauses += "\nhaving " + pick(g.dice, g.aggregate(integer, s)+pick(g.dice, " > 0", " <> 1", " is not null"), g.test(keys))
		}
		if r.rows = from.rows*4 + 1; clause == "" {
			r.rows = 1
		}
		if r.rows <= 8*maxAnswerRows && g.oneIn(2) {
			extras = append(extras, g.lastAggregate(s)+" as extra")
		}
		extras = append(extras, "count(*)")
	case 7:
		s.subqueries = false
		item = func(k kind) string { return g.window(k, s) }
		switch g.roll(8) {
		case 6:
			clauses += "\nqualify rank() over (order by " + g.byColumn(s) + ") + coalesce(" + g.window(integer, s) + " % 2, 0)" + pick(g.dice, " <= 2", " > 3")
		case 7:
			rank := pick(g.dice, "rank()", "dense_rank()", "row_number()")
			if order := totalOrder(s); order != "" {
				clauses += "\nqualify " + rank + " over (partition by " + pick(g.dice, s.columns...).sql + " order by " + g.byColumn(s) + order + ")" + pick(g.dice, " = 1", " <= 3")
			}
		}
	}
	var items []string
	for i, k := range wanted {
		name := fmt.Sprint("c", i)
		items = append(items, nest(g.dice, func() string { return item(k) })+" as "+name)
		r.columns = append(r.columns, column{name: name, sql: name, kind: k})
	}
	if outermost {
		items = append(items, extras...)
	}
	r.sql = head + strings.Join(items, ", ") + clauses
	return r
}

// grouping returns a GROUP BY clause, which may be empty, and the scope of its keys.
func (g *generator) grouping(s scope) (scope, string) {
	var keys scope
	var list []string
	for range pick(g.dice, 0, 1, 1, 1, 2, 2, 3) {
		c := pick(g.dice, s.columns...)
		if g.oneIn(6) {
			c = s.columns[0]
		} else if g.oneIn(4) {
			// A constant would be read as an ordinal.
			c.sql = "coalesce(" + g.expr(c.kind, s, 1) + ", " + c.sql + ")"
		}
		if !slices.Contains(list, c.sql) {
			keys.columns, list = append(keys.columns, c), append(list, c.sql)
		}
	}
	if len(list) == 0 {
		return keys, ""
	}
	form := pick(g.dice, "%s", "%s", "%s", "%s", "%s", "%s", "%s", "rollup (%s)", "cube (%s)", "grouping sets ((%s), ())")
	return keys, "\ngroup by " + fmt.Sprintf(form, strings.Join(list, ", "))
}
