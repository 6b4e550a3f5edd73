package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// maxPairs bounds the rows that a join or a correlated subquery can make.
const maxPairs = 200_000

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
	for range pick(g.dice, 0, 0, 0, 0, 1, 2) {
		cte := g.query(1, nil, false)
		name := g.alias("w")
		with = append(with, name+" as ("+cte.sql+")")
		cte.sql = name
		g.ctes = append(g.ctes, cte)
	}
	sql := g.query(pick(g.dice, 0, 1, 1, 2), nil, true).sql
	if len(with) == 0 {
		return sql
	}
	return "with " + strings.Join(with, ",\n") + "\n" + sql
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
				wanted[i] = g.anyKind()
			}
		}
		var r relation
		if g.oneIn(8) && depth > 0 {
			left, right := g.query(depth-1, wanted, false), g.query(depth-1, wanted, false)
			operator := pick(g.dice, "union all", "union all", "union", "intersect", "except", "intersect all", "except all")
			r = relation{sql: "(" + left.sql + ")\n" + operator + " (" + right.sql + ")", columns: left.columns, rows: left.rows + right.rows}
		} else {
			r = g.selection(depth, wanted, outermost)
		}
		if g.oneIn(4) {
			// An inner limit needs a total order; the outermost may leave ties.
			keys := len(wanted)
			if outermost {
				keys = 1 + g.roll(keys)
			}
			first := g.roll(len(wanted))
			order := make([]string, keys)
			for i := range order {
				order[i] = fmt.Sprint(1+(first+i)%len(wanted), g.direction())
			}
			r.sql += "\norder by " + strings.Join(order, ", ") +
				pick(g.dice, "", " limit 1", " limit 5", " limit 100", " limit 7 offset 1", " limit 9000 offset 2")
		}
		return r
	})
}

func (g *generator) direction() string {
	return pick(g.dice, "", "", " desc", " nulls first", " desc nulls first")
}

func (g *generator) selection(depth int, wanted []kind, outermost bool) relation {
	from := nest(g.dice, func() relation { return g.joins(depth) })
	s := scope{from.columns, from.rows, depth > 0}
	clauses := "\nfrom " + from.sql
	for i := range pick(g.dice, 0, 0, 0, 0, 1, 1, 1, 2) {
		clauses += []string{"\nwhere ", " and "}[i] + g.expr(boolean, s, 1+g.roll(2))
	}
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
			if g.oneIn(3) {
				return g.expr(k, keys, 1)
			}
			return g.aggregate(k, s)
		}
		if g.oneIn(5) {
			clauses += "\nhaving " + g.aggregate(integer, s) + pick(g.dice, " > 1", " < 3", " is not null")
		}
		if outermost && g.oneIn(2) {
			extras = append(extras, g.inexactAggregate(s))
		}
		extras = append(extras, "count(*)")
	case 7:
		s.subqueries = false
		item = func(k kind) string { return g.window(k, s) }
		if g.oneIn(4) {
			clauses += "\nqualify rank() over (order by " + g.byColumn(s) + ") + " + g.window(integer, s) + " % 2" + pick(g.dice, " = 1", " <= 2", " > 3")
		}
	}
	r := relation{rows: from.rows*4 + 1}
	if !strings.Contains(clauses, "\ngroup by ") {
		r.rows = from.rows + 1
	}
	var items []string
	for i, k := range wanted {
		name := fmt.Sprint("c", i)
		items = append(items, nest(g.dice, func() string { return item(k) })+" as "+name)
		r.columns = append(r.columns, column{name: name, kind: k})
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
		if g.oneIn(4) {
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
	form := pick(g.dice, "%s", "%s", "%s", "%s", "%s", "rollup (%s)", "cube (%s)", "grouping sets ((%s), ())")
	return keys, "\ngroup by " + fmt.Sprintf(form, strings.Join(list, ", "))
}

// named puts a relation's columns in scope under a new alias.
func (g *generator) named(r relation) relation {
	r.alias = g.alias("r")
	r.sql += " " + r.alias
	r.columns = slices.Clone(r.columns)
	for i, c := range r.columns {
		r.columns[i].sql = r.alias + "." + c.name
	}
	return r
}

// stored picks a table of at most maxRows rows, or else the first.
func (g *generator) stored(maxRows int) relation {
	t := pick(g.dice, g.tables...)
	if t.rows > maxRows {
		t = g.tables[0]
	}
	return g.named(relation{sql: t.name, columns: t.columns, rows: t.rows})
}

func (g *generator) source(depth int) relation {
	return nest(g.dice, func() relation {
		switch choice := g.roll(4); {
		case choice >= 2 && len(g.ctes) > 0:
			return g.named(pick(g.dice, g.ctes...))
		case choice == 3 && depth > 0:
			r := g.query(depth-1, nil, false)
			r.sql = "(" + r.sql + ")"
			return g.named(r)
		}
		return g.stored(maxPairs)
	})
}

func (g *generator) joins(depth int) relation {
	r := g.source(depth)
	for range pick(g.dice, 0, 0, 0, 1, 1, 1, 2, 3) {
		r = nest(g.dice, func() relation { return g.join(r, depth) })
	}
	return r
}

func (g *generator) join(left relation, depth int) relation {
	right := g.source(depth)
	out := relation{columns: slices.Concat(left.columns, right.columns), rows: (left.rows + 1) * (right.rows + 1)}
	l, r, both := scope{columns: left.columns}, scope{columns: right.columns}, scope{columns: out.columns}
	compare := func(operators ...string) string {
		k := pick(g.dice, right.columns...).kind
		return g.expr(k, l, g.roll(2)) + " " + pick(g.dice, operators...) + " " + g.columnOf(k, r)
	}
	kind := pick(g.dice, "join", "join", "join", "left join", "left join", "right join", "full join", "semi join", "anti join")
	var on string
	switch shape := g.roll(8); {
	case out.rows > maxPairs && right.columns[0].name != "id":
		return left
	case out.rows > maxPairs || shape == 0 && right.columns[0].name == "id":
		on, out.rows = g.columnOf(integer, l)+" = "+right.columns[0].sql, left.rows+right.rows
	case shape == 4 && right.columns[0].name == "id" && g.oneIn(2):
		// The id is unique, so the nearest row is.
		on = g.columnOf(integer, l) + pick(g.dice, " >= ", " > ", " <= ", " < ") + right.columns[0].sql
		switch g.roll(5) {
		case 2:
			on += " and " + compare("=")
		case 3, 4:
			on += " and " + g.expr(boolean, pick(g.dice, l, r), 1)
		}
		out.sql = left.sql + pick(g.dice, "\nasof join ", "\nasof left join ") + right.sql + " on " + on
		return out
	case shape == 3 && right.columns[0].name == "id" && g.oneIn(2):
		return g.lateral(left, right, compare("=", "=", "<"))
	case shape == 7:
		out.sql = left.sql + "\ncross join " + right.sql
		return out
	case shape == 6:
		on = compare("<", ">=", "<>", "is not distinct from")
	case shape == 5:
		on = g.expr(boolean, both, 2)
	default:
		on = compare("=")
	}
	switch g.roll(5) {
	case 3:
		on += " and " + compare("=", "=", "<")
	case 4:
		on += " and " + g.expr(boolean, both, 1)
	}
	if kind == "semi join" || kind == "anti join" {
		out.columns, out.rows = left.columns, left.rows
	}
	out.sql = left.sql + "\n" + kind + " " + right.sql + " on " + on
	return out
}

// lateral joins each left row with the first few, or the count, of its matches.
func (g *generator) lateral(left, right relation, condition string) relation {
	c := pick(g.dice, right.columns...)
	body := " from " + right.sql + " where " + condition
	sql := pick(g.dice,
		"select "+c.sql+" as c0, 1 as c1"+body+" order by 1"+g.direction()+" limit 2",
		"select max("+c.sql+") as c0, count(*) as c1"+body,
		"select "+c.sql+" as c0, count(*) as c1"+body+" group by 1",
		"select distinct "+c.sql+" as c0, rank() over (order by "+c.sql+") as c1"+body)
	inner := g.named(relation{sql: "(" + sql + ")", columns: []column{{name: "c0", kind: c.kind}, {name: "c1", kind: integer}}})
	return relation{
		sql:     left.sql + pick(g.dice, "\njoin", "\nleft join") + " lateral " + inner.sql + " on true",
		columns: slices.Concat(left.columns, inner.columns),
		rows:    (left.rows + 1) * (right.rows + 1),
	}
}
