package fuzz

import "strings"

// aggregate writes a call whose value does not depend on the order of rows.
func (g *generator) aggregate(k kind, s scope) string {
	return nest(g.dice, func() string {
		value := g.expr(k, s, g.roll(2))
		var call string
		switch choice := g.roll(10); {
		case choice == 9:
			call = "quantile_disc(" + value + pick(g.dice, ", 0.5)", ", 0.25)", ", 1)")
		case choice == 8:
			// Ordered by the value itself, so that ties cannot show.
			call = pick(g.dice, "first(", "last(") + value + " order by " + g.byColumn(s) + ", coalesce(" + value + ")" + g.direction() + ")"
		case choice == 6 && totalOrder(s) == ", "+s.columns[0].sql:
			call = pick(g.dice, "arg_min(", "arg_max(") + value + totalOrder(s) + ")"
		case choice == 7 && k == text && s.rows < 10_000:
			call = "string_agg(" + value + ", ',' order by coalesce(" + value + ")" + g.direction() + ")"
		default:
			call = g.total(k, s, value, pick(g.dice, "", "", "", "distinct "))
		}
		if g.oneIn(6) {
			call += " filter (where " + g.expr(boolean, s, 1) + ")"
		}
		return call
	})
}

// total writes a call that serves as a window function too.
func (g *generator) total(k kind, s scope, value, distinct string) string {
	names := []string{"min", "max"}
	switch k {
	case integer:
		if g.oneIn(2) {
			return pick(g.dice, "count(*)", "count("+distinct+pick(g.dice, s.columns...).sql+")")
		}
		names = append(names, "sum", "sum")
	case decimal, extreme:
		names = append(names, "sum", "sum")
	case boolean:
		names = append(names, "bool_and", "bool_or")
	}
	return pick(g.dice, names...) + "(" + distinct + value + ")"
}

// inexactAggregate writes a call whose last digits may differ between engines.
func (g *generator) inexactAggregate(s scope) string {
	return g.fill(pick(g.dice,
		"avg({i})", "avg({d})", "avg(distinct {i})", "{sum|avg}(abs({f}))", "median({i})", "quantile_cont({i}, {0.1|0.75})",
		"{var_samp|var_pop|stddev_samp|stddev_pop}({i})", "{covar_pop|covar_samp}({i} % 100, {i} % 100)",
	), float, s, 1)
}

func (g *generator) byColumn(s scope) string {
	return pick(g.dice, s.columns...).sql + g.direction()
}

// window writes a window function whose value is the same for any order of ties.
func (g *generator) window(k kind, s scope) string {
	return nest(g.dice, func() string {
		if g.roll(3) == 0 {
			return g.columnOf(k, s)
		}
		var partition string
		for i := range g.roll(3) {
			partition += []string{"partition by ", ", "}[i] + pick(g.dice, s.columns...).sql
		}
		value := g.expr(k, s, g.roll(2))
		total := g.total(k, s, value, "")
		if g.oneIn(8) {
			total += " filter (where " + g.expr(boolean, s, 1) + ")"
		}
		order := " order by " + g.byColumn(s)
		over := func(call, rest string) string { return call + " over (" + strings.TrimSpace(partition+rest) + ")" }
		key := totalOrder(s)
		switch choice := g.roll(8); {
		case choice == 1:
			return over(total, order)
		case choice == 2 && k == integer:
			return over(pick(g.dice, "rank()", "dense_rank()"), order)
		case choice == 2 && k == float:
			return over(pick(g.dice, "percent_rank()", "cume_dist()"), order)
		case choice == 3:
			return over(total, " order by "+g.columnOf(integer, s)+"::bigint"+g.direction()+g.frame(pick(g.dice, "range", "range", "groups")))
		case choice == 0 || key == "":
			return over(total, "")
		case choice == 4 && k == integer:
			return over(pick(g.dice, "row_number()", "ntile(3)"), order+key)
		case choice <= 5:
			return over(pick(g.dice, "lag(", "lead(")+value+pick(g.dice, "", ", 2", ", 0", ", 70", " ignore nulls")+")", order+key)
		case choice == 6:
			total = pick(g.dice, "first_value("+value+")", "last_value("+value+")", "nth_value("+value+", 2)")
		}
		return over(total, order+key+g.frame("rows"))
	})
}

// totalOrder returns the further sort keys that leave no ties: the id of each
// table. It returns none where a source has no id.
func totalOrder(s scope) string {
	var keys, keyed string
	for _, c := range s.columns {
		switch alias, _, _ := strings.Cut(c.sql, "."); {
		case c.name == "id":
			keyed = alias
			keys += ", " + c.sql
		case alias != keyed:
			return ""
		}
	}
	return keys
}

func (g *generator) frame(unit string) string {
	return " " + unit + " between " + pick(g.dice,
		"1 preceding and current row", "unbounded preceding and current row", "2 preceding and 3 following",
		"current row and unbounded following", "70 preceding and 2 preceding", "1 following and 4 following",
		"unbounded preceding and unbounded following", "current row and current row")
}
