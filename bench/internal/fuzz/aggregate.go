package fuzz

// aggregate writes a call whose value does not depend on the order of rows.
func (g *generator) aggregate(k kind, s scope) string {
	return nest(g.dice, func() string {
		value := g.expr(k, s, g.roll(2))
		var call string
		switch choice := g.roll(10); {
		case choice == 9 && !k.isNested():
			call = "quantile_disc(" + value + pick(g.dice, ", 0.5)", ", 0.25)", ", 1)")
		case choice == 8:
			// Ordered by the value itself, so that ties cannot show.
			call = pick(g.dice, "first(", "last(") + value + " order by " + g.byColumn(s) + ", coalesce(" + value + ")" + g.direction() + ")"
		case choice == 6 && totalOrder(s) == ", "+s.columns[0].sql:
			call = pick(g.dice, "arg_min(", "arg_max(", "min_by(", "max_by(", "argmin(", "argmax(") + value + totalOrder(s) + ")"
		case choice == 5 && (k == integers || k == texts) && s.rows < 10_000:
			element := "coalesce(" + g.expr(k-integers, s, 1) + ")"
			call = pick(g.dice, "list(", "array_agg(", "list(distinct ") + element + " order by " + element + g.direction() + ")"
		case choice == 5 && totalOrder(s) != "":
			call = pick(g.dice, "any_value(", "arbitrary(") + value + " order by " + g.byColumn(s) + totalOrder(s) + ")"
		case choice == 7 && k == text && s.rows < 10_000:
			call = pick(g.dice, "string_agg(", "group_concat(", "listagg(") + value + ", ',' order by coalesce(" + value + ")" + g.direction() + ")"
		default:
			call = g.total(k, s, value, pick(g.dice, "", "", "", "distinct "))
		}
		if k == integer && g.oneIn(24) {
			condition, value := g.guarded(s)
			return "sum(" + value + ") filter (where " + condition + ")"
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
	case decimal, extreme, wide:
		names = append(names, "sum", "sum")
	case boolean:
		names = append(names, "bool_and", "bool_or")
	}
	return pick(g.dice, names...) + "(" + distinct + value + ")"
}

// lastAggregates can only be shown, mostly because their last digits may differ between engines.
var lastAggregates = []string{
	"{avg|mean}({i})", "avg({d})", "avg({x})", "avg({w} % 1000)", "avg(distinct {i})", "{sum|avg}(abs({f}))", "fsum({i}::double)", "sum(abs({g}))", "median({i})", "median(({d} % 1000)::decimal(9, 3))",
	"quantile_cont({i}, {0.1|0.75})", "quantile({i}, [0.1, 0.5, 1])", "quantile_cont(({d} % 1000)::decimal(9, 3), 0.25)", "percentile_disc(0.3) within group (order by coalesce({s}))",
	"{var_samp|var_pop|variance|stddev|stddev_samp|stddev_pop}({i})", "{covar_pop|covar_samp|corr}({i} % 100, {i} % 100)",
	"{count_if|countif|sum}({b})", "approx_count_distinct({?}) <= 2 * count(*)", "quantile_cont({t}::{timestamp|timestamp_s|timestamp_ms}, 0.5)", "median({a})", "median({z})",
	"date_trunc('second', avg({T}) + interval 1237 microsecond)", "(epoch_us(avg({v})) + 1234567) // 86400000000", "mode({i} % 1)",
}

func (g *generator) lastAggregate(s scope) string {
	return g.fill(pick(g.dice, lastAggregates...), float, s, 1)
}

func (g *generator) byColumn(s scope) string {
	return pick(g.dice, s.columns...).sql + g.direction()
}
