package optimize

import (
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/window"
	"github.com/colpack/colpack/internal/types"
)

// An exact quantile needs few of its values sorted. A first pass counts the
// values in each band of their range, which tells the band that holds the
// quantile. A second pass fetches that band's rows, and every other band stands
// as one value, weighted by its count. A poor choice of bands costs only time.

const (
	minBandedRows = 500_000
	// Each quantile fetches about one band of so many.
	minBandsPerQuantile = 16
	minRowsPerBand      = 16
	// The counts of all groups stay in the cache, as far as the least bands allow.
	cachedBands = 1 << 16
	maxBands    = 1 << 12
	// rankSlack covers the ranks that any definition of a quantile reads, around fraction × count.
	rankSlack = 4
)

// bands divides the values of some quantiles.
type bands struct {
	lo, hi    float64
	count     int
	fractions []float64
}

// chooseBands reports false unless the calls are quantiles of large groups of numbers in a known range.
func (o *optimizer) chooseBands(n *plan.Aggregate, calls []plan.AggregateCall, value *expr.Expr) (b bands, ok bool) {
	for _, c := range calls {
		fractions, ok := fractionsOf(c)
		if !ok {
			return b, false
		}
		b.fractions = append(b.fractions, fractions...)
	}
	rows := o.estimate(n.Input).rows
	if known := o.bounds(n.Input, value); known.Ranged {
		b.lo, b.hi = float64(known.Min), float64(known.Max)
	} else if guess := o.profile(value, rows); guess.ranged && value.Type.Class() == types.Float {
		b.lo, b.hi = guess.min, guess.max
	}
	groups, least := o.groups(plan.Exprs(n.Keys), rows), float64(2*minBandsPerQuantile*len(b.fractions))
	b.count = int(min(max(cachedBands/groups, least), rows/groups/minRowsPerBand, maxBands))
	return b, rows >= minBandedRows && b.lo < b.hi && !value.Type.IsWide() && b.fractions != nil && b.count >= minBandsPerQuantile*len(b.fractions)
}

func fractionsOf(c plan.AggregateCall) ([]float64, bool) {
	switch {
	case c.Call.Name == "median":
		return []float64{0.5}, true
	case len(c.Args) != 2 || c.Args[1].Op != expr.OpConstant:
		return nil, false
	}
	fractions, err := window.Fractions(c.Args[1].Value)
	return fractions, err == nil
}

func (b bands) of(value *expr.Column) *expr.Expr {
	band := function.Band(value.Type, b.count)
	return &expr.Expr{Op: expr.OpCall, Type: band.Result, Call: band, Args: []*expr.Expr{expr.Ref(value), double(b.lo), double(b.hi)}}
}

// thin gives n's quantiles the rows of the bands that hold them, and one row for each other band.
func (b bands) thin(n *plan.Aggregate, value *expr.Expr) plan.Node {
	keys := len(n.Keys)
	read := share("rows", project(n.Input, mapped(append(plan.Exprs(n.Keys), value), define)))
	readBands := share("bands", b.tally(read(), keys))
	branch := func(input plan.Node, weight *expr.Expr) plan.Node {
		return project(input, mapped(append(expr.Refs(input.Columns()[:keys+1]), weight), define))
	}

	standIns := readBands()
	count, wanted := expr.Ref(standIns.Columns()[keys+2]), expr.Ref(standIns.Columns()[keys+3])
	weight := &expr.Expr{Op: expr.OpCase, Type: types.Int64, Args: []*expr.Expr{wanted, bigint(0), count}}

	rows, chosen := read(), readBands()
	own, theirs := rows.Columns(), chosen.Columns()
	inBand := append(sameValues(own[:keys], theirs), expr.Test(expr.OpEq, b.of(own[keys]), expr.Ref(theirs[keys+1])))
	fetched := join(plan.Semi, rows, filter(chosen, expr.Refs(theirs[keys+3:])), inBand...)

	thinned := &plan.Union{Branches: []plan.Node{branch(standIns, weight), branch(fetched, bigint(1))}}
	thinned.Output = mapped(thinned.Branches[0].Columns(), fresh)
	return &plan.Aggregate{Input: thinned, Keys: aliases(plan.Defined(n.Keys), thinned.Output), Calls: mapped(n.Calls, func(c plan.AggregateCall) plan.AggregateCall {
		return weighted(c, expr.Ref(thinned.Output[keys]), expr.Ref(thinned.Output[keys+1]))
	})}
}

// tally takes rows of keys and a value. For each band of each group it gives the
// keys, one of its values, its number, its count, and whether a quantile lies in it.
func (b bands) tally(rows plan.Node, keys int) plan.Node {
	value := rows.Columns()[keys]
	band, least, count := define(b.of(value)), aggregateCall("min", expr.Ref(value)), aggregateCall("count", expr.Ref(value))
	groupKeys := mapped(expr.Refs(rows.Columns()[:keys]), define)
	counted := &plan.Aggregate{Input: rows, Keys: append(groupKeys[:keys:keys], band), Calls: []plan.AggregateCall{least, count}}

	sumTo := func(end plan.EdgeKind) plan.WindowCall {
		return plan.WindowCall{AggregateCall: aggregateCall("sum", expr.Ref(count.Column)), Frame: plan.Frame{End: plan.Edge{Kind: end}}}
	}
	running, total := sumTo(plan.CurrentRow), sumTo(plan.UnboundedFollowing)
	group := expr.Refs(plan.Defined(groupKeys))
	ranked := &plan.Window{Input: counted, Partition: group, Order: []plan.SortKey{{Expr: expr.Ref(band.Column)}}, Calls: []plan.WindowCall{running, total}}

	number := func(c *expr.Column) *expr.Expr { return expr.Cast(expr.Ref(c), types.Float64) }
	first, last := call("-", call("-", number(running.Column), number(count.Column)), double(rankSlack)), call("+", number(running.Column), double(rankSlack))
	wanted := or(mapped(b.fractions, func(fraction float64) *expr.Expr {
		if fraction < 0 {
			fraction = 1 - math.Abs(fraction)
		}
		rank := call("*", number(total.Column), double(fraction))
		return expr.And(expr.Test(expr.OpLe, first, rank), expr.Test(expr.OpLe, rank, last))
	})...)
	return project(ranked, mapped(append(group, expr.Ref(least.Column), expr.Ref(band.Column), expr.Ref(count.Column), wanted), define))
}
