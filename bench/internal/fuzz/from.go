package fuzz

import (
	"fmt"
	"slices"
)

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
	if t.rows > maxRows || t.rows < 2 && !g.oneIn(8) {
		t = g.tables[0]
	}
	return g.named(relation{sql: t.name, columns: t.columns, rows: t.rows})
}

func (g *generator) source(depth int) relation {
	return nest(g.dice, func() relation {
		switch choice := g.roll(32); {
		case choice == 31:
			k := anyKind(g.dice)
			r := g.named(relation{
				sql:     fmt.Sprintf("(values (1, %s), (2, %s), (0, %s))", g.literal(k), g.literal(k), g.literal(k)),
				columns: []column{{name: "c0", kind: integer}, {name: "c1", kind: k}}, rows: 3,
			})
			r.sql += "(c0, c1)"
			return r
		case choice == 30:
			r := g.named(relation{sql: pick(g.dice, "range(9)", "range(-3, 40, 2)", "generate_series(30, 0, -3)"), columns: []column{{name: "id", kind: integer}}, rows: 30})
			r.sql += "(id)"
			return r
		case choice >= 16 && len(g.ctes) > 0:
			return g.named(pick(g.dice, g.ctes...))
		case choice >= 22 && depth > 0:
			r := g.query(depth-1, nil, false)
			r.sql = "(" + r.sql + ")"
			return g.named(r)
		}
		return g.stored(maxPairs * 10)
	})
}

func (g *generator) joins(depth int) relation {
	r := g.source(depth)
	for range pick(g.dice, 0, 0, 0, 0, 1, 1, 1, 2, 3) {
		r = nest(g.dice, func() relation { return g.join(r, depth) })
	}
	return r
}

// keys writes an expression for each side of a join, whose values are likely to meet.
func (g *generator) keys(l, r scope) (left, right string) {
	c := pick(g.dice, r.columns...)
	twin := slices.IndexFunc(l.columns, func(other column) bool { return other.name == c.name && other.kind == c.kind })
	switch choice := g.roll(8); {
	case choice < 3 && twin >= 0:
		return l.columns[twin].sql, c.sql
	case choice == 3:
		return g.expr(c.kind, l, 1), c.sql
	case choice == 4:
		return g.columnOf(integer, l) + " % 5", g.columnOf(integer, r) + " % 7"
	case choice == 5:
		k := pick(g.dice, decimal, extreme, float)
		return g.columnOf(integer, l), g.columnOf(k, r)
	}
	return g.columnOf(integer, l), g.columnOf(integer, r)
}

func (g *generator) join(left relation, depth int) relation {
	l := scope{columns: left.columns}
	if g.oneIn(20) {
		return g.unnest(left)
	}
	right := g.source(depth)
	out := relation{columns: slices.Concat(left.columns, right.columns), rows: (left.rows + 1) * (right.rows + 1)}
	r, both := scope{columns: right.columns}, scope{columns: out.columns}
	compare := func(operators ...string) string {
		a, b := g.keys(l, r)
		return a + " " + pick(g.dice, operators...) + " " + b
	}
	kind := pick(g.dice, "join", "join", "join", "left join", "left join", "right join", "full join", "semi join", pick(g.dice, "semi join", "anti join"))
	keyed := right.columns[0].name == "id"
	var on string
	switch shape := g.roll(12); {
	case out.rows > maxPairs && !keyed && left.columns[0].name == "id" && len(totalOrder(l)) == len(", "+left.columns[0].sql):
		on, out.rows = left.columns[0].sql+" = "+g.columnOf(integer, r), left.rows+right.rows
	case out.rows > maxPairs && !keyed:
		return left
	case shape == 4 && keyed && left.columns[0].kind == integer:
		// The id is unique, so the nearest row is.
		on = pick(g.dice, l.namesOf(integer)...) + pick(g.dice, " >= ", " > ", " <= ", " < ") + right.columns[0].sql
		switch g.roll(5) {
		case 2:
			on += " and " + compare("=")
		case 3, 4:
			on += " and " + g.expr(boolean, pick(g.dice, l, r), 1)
		}
		out.sql, out.rows = left.sql+pick(g.dice, "\nasof join ", "\nasof left join ")+right.sql+" on "+on, left.rows
		return out
	case out.rows > maxPairs || shape < 3 && keyed:
		key := g.columnOf(integer, l)
		on, out.rows = pick(g.dice, key, key, left.columns[0].sql)+" = "+right.columns[0].sql, left.rows+right.rows
		if left.columns[0].kind != integer {
			on = key + " = " + right.columns[0].sql
		}
	case shape == 3 && keyed:
		return g.lateral(left, right, compare("=", "=", "<"))
	case shape == 7:
		out.sql = left.sql + "\ncross join " + right.sql
		return out
	case shape == 6:
		on = compare("<", ">=", "<>", "is not distinct from")
	case shape == 5:
		on = pick(g.dice, g.expr(boolean, both, 2), "("+compare("=")+" or "+compare("=")+")",
			g.columnOf(integer, l)+" between "+g.columnOf(integer, r)+" - 2 and "+g.columnOf(integer, r)+" + 3")
	case shape == 8:
		sides := []scope{l, r}
		side := g.roll(2)
		condition, value := g.guarded(sides[side])
		on = value + " = " + g.columnOf(integer, sides[1-side]) + " and " + condition
	default:
		on = compare("=")
	}
	switch g.roll(8) {
	case 6:
		on += " and " + compare("=", "<", "<>", ">=")
	case 7:
		on += " and " + g.expr(boolean, both, 1)
	}
	if kind == "semi join" || kind == "anti join" {
		out.columns, out.rows = left.columns, left.rows
	}
	out.sql = left.sql + "\n" + kind + " " + right.sql + " on " + on
	return out
}

// unnest gives each left row once for each element of a list.
func (g *generator) unnest(left relation) relation {
	element := pick(g.dice, integer, text)
	list := g.expr(integers+element, scope{columns: left.columns}, 1)
	inner := g.named(relation{sql: pick(g.dice, "unnest("+list+")", "(select unnest("+list+"))"), columns: []column{{name: "c0", kind: element}}})
	return relation{sql: left.sql + "\ncross join " + inner.sql + "(c0)", columns: slices.Concat(left.columns, inner.columns), rows: left.rows * 4}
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
