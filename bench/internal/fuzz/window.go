package fuzz

import "strings"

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
		total := g.total(k, s, value, pick(g.dice, "", "", "", "", "", "distinct "))
		if g.oneIn(10) && !k.isNested() {
			total = "quantile_disc(" + value + ", 0.5)"
		}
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
		case choice == 0 && g.oneIn(3):
			width := "interval " + pick(g.dice, "1 day", "90 minute", "1 month")
			return over(total, " order by "+g.columnOf(pick(g.dice, timestamp, date), s)+g.direction()+" range between "+width+" preceding and "+pick(g.dice, "current row", width+" following"))
		case choice == 0 || key == "":
			return over(total, "")
		case choice == 4 && k == integer:
			return over(pick(g.dice, "row_number()", "ntile(3)"), order+key)
		case choice <= 5:
			return over(pick(g.dice, "lag(", "lead(")+value+pick(g.dice, "", ", 2", ", 0", ", 70", ", -1", " ignore nulls", ", 1, "+g.columnOf(k, s))+")", order+key)
		case choice == 6:
			total = pick(g.dice, "first_value("+value, "last_value("+value, "nth_value("+value+", 2") + pick(g.dice, ")", ")", " ignore nulls)")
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
