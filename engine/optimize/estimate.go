package optimize

import (
	"math"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/scan"
)

// estimate is a guess at the size of a step.
type estimate struct {
	rows float64
	// work is the nanoseconds that shrink in step with the rows when a join
	// sends its keys to the scans beneath.
	work float64
}

// origin is the rows in which some columns first stood together: a table's, or an aggregate's.
type origin struct{ all, kept float64 }

// profile is a guess at the values of a column.
type profile struct {
	origin *origin
	// domain counts the values that pass the filters on this column, and
	// distinct those that are left by the filters on other columns too.
	domain, distinct float64
	ranged           bool
	min, max         float64
	nulls            float64 // a share of the rows
	mean             float64 // of a sum or count, or 0
	bytes            float64
	uncounted        bool // the domain is only a bound, for want of statistics
	scanned          bool // a join's keys can reach the scan that gives it
}

// estimator guesses the sizes of steps. Profiles are those of the highest step estimated so far.
type estimator struct {
	known    map[plan.Node]estimate
	profiles map[*expr.Column]profile
}

func newEstimator() *estimator {
	return &estimator{known: map[plan.Node]estimate{}, profiles: map[*expr.Column]profile{}}
}

// These are guesses at the shape of a recursive CTE.
const recursionRounds, roundRows = 100, 100

// unnestedRows is the guess at the length of a list.
const unnestedRows = 5

func (e *estimator) estimate(n plan.Node) estimate {
	guess, ok := e.known[n]
	if !ok {
		guess = e.derive(n)
		guess.rows = min(max(guess.rows, 1), maxRows)
		e.known[n] = guess
	}
	return guess
}

// maxRows keeps products of estimates finite.
const maxRows = 1e30

func (e *estimator) derive(node plan.Node) estimate {
	inputs := mapped(node.Inputs(), e.estimate)
	switch n := node.(type) {
	case *plan.Scan:
		return e.ofScan(n)
	case *plan.Values:
		return estimate{rows: e.invent(n.Output, float64(len(n.Rows)))}
	case *plan.Shared:
		return e.ofShared(n)
	case *plan.Recursion:
		return estimate{rows: e.invent(n.Output, inputs[0].rows+recursionRounds*inputs[1].rows)}
	case *plan.Earlier:
		if n.All {
			return estimate{rows: e.invent(n.Output, recursionRounds*roundRows)}
		}
		return estimate{rows: e.invent(n.Output, roundRows)}
	case *plan.Filter:
		return estimate{inputs[0].rows * e.narrow(n.Condition), inputs[0].work + inputs[0].rows}
	case *plan.Project:
		e.define(n.Definitions, inputs[0].rows)
	case *plan.Limit:
		if n.Count != plan.NoLimit {
			return estimate{rows: min(inputs[0].rows, float64(n.Count))}
		}
	case *plan.Sort:
		if n.Top > 0 {
			return estimate{rows: min(inputs[0].rows, float64(n.Top))}
		}
	case *plan.Unnest:
		return estimate{e.invent(plan.Defined(n.Lists), inputs[0].rows*unnestedRows), inputs[0].work}
	case *plan.Window:
		e.invent(n.Columns()[len(n.Input.Columns()):], inputs[0].rows)
		return estimate{inputs[0].rows, inputs[0].work + inputs[0].rows*sortCost}
	case *plan.Union:
		return e.ofUnion(n, inputs)
	case *plan.Aggregate:
		return e.ofAggregate(n, inputs[0])
	case *plan.Join:
		return e.ofJoin(n, inputs[0], inputs[1])
	}
	return inputs[0]
}

func (e *estimator) ofScan(n *plan.Scan) estimate {
	count, _ := n.Table.Rows()
	table := &origin{all: max(float64(count), 1)}
	for c, place := range n.Source {
		e.profiles[c] = profileOf(n.Table.Stats(place), c.Type, table)
	}
	share := e.narrow(n.Filter)
	table.kept = max(table.all*share, 1)
	for c := range n.Source {
		p := e.profiles[c]
		// Each value has so many chances to be in a row that is kept.
		chances := table.all / p.distinct
		p.distinct = min(p.domain, table.kept, max(p.distinct*(1-math.Pow(1-share, chances)), 1))
		e.profiles[c] = p
	}
	return estimate{table.kept, table.kept * e.width(n.Output) * decodeByteCost}
}

func profileOf(stats scan.Stats, t types.Type, table *origin) profile {
	p := profile{origin: table, domain: stats.Distinct, nulls: min(float64(stats.Nulls)/table.all, 1), bytes: widthOf(t) + stats.AverageBytes, scanned: true}
	lo, hasMin := number(stats.Min)
	hi, hasMax := number(stats.Max)
	p.ranged, p.min, p.max = hasMin && hasMax, lo, hi
	if p.domain == 0 {
		p.domain, p.uncounted = table.all, true
		if t.Class() == types.Text { // more likely a label than a key
			p.domain = math.Pow(table.all, 0.6)
		}
	}
	if p.ranged && t.Class() == types.Exact {
		p.domain = min(p.domain, hi-lo+1)
	}
	p.domain = max(min(p.domain, table.all), 1)
	p.distinct = p.domain
	return p
}

// number places a value on a line, if it has a place there.
func number(v types.Value) (float64, bool) {
	switch v.Type.Class() {
	case types.Exact:
		return v.Int.Float64(), v.Valid
	case types.Float:
		return v.Float, v.Valid && math.Abs(v.Float) < math.MaxFloat64/2
	}
	return 0, false
}

func widthOf(t types.Type) float64 {
	switch t.Class() {
	case types.Exact:
		return 4
	case types.Float:
		return 8
	case types.Text:
		return 16
	}
	return 64
}

// width is the bytes that the columns take in a row.
func (e *estimator) width(columns []*expr.Column) (bytes float64) {
	for _, c := range columns {
		bytes += max(e.profiles[c].bytes, widthOf(c.Type))
	}
	return bytes
}

// invent profiles columns of which nothing is known but the number of rows, which it returns.
func (e *estimator) invent(columns []*expr.Column, rows float64) float64 {
	rows = max(rows, 1)
	made := &origin{rows, rows}
	for _, c := range columns {
		e.profiles[c] = profile{origin: made, domain: rows, distinct: rows}
	}
	return rows
}

func (e *estimator) define(definitions []plan.Definition, rows float64) {
	for _, d := range definitions {
		if !passes(d) {
			e.profiles[d.Column] = e.profile(d.Expr, rows)
		}
	}
}

// profile guesses the values of an expression over so many rows.
func (e *estimator) profile(x *expr.Expr, rows float64) profile {
	if p, ok := e.profiles[x.Column]; ok {
		return p
	}
	p := profile{domain: 1, distinct: 1}
	for _, arg := range x.Args {
		if !isConstant(arg) {
			of := e.profile(arg, rows)
			p.origin, p.nulls = of.origin, max(p.nulls, of.nulls)
			p.domain, p.distinct = min(p.domain*of.domain, maxRows), min(p.distinct*of.distinct, rows)
		}
	}
	switch {
	case x.Op == expr.OpColumn, x.Op == expr.OpCall && x.Call.Volatile:
		p.domain, p.distinct = rows, rows
	case x.Op == expr.OpCast && x.Type.IsInteger() && x.Args[0].Type.IsInteger():
		return e.profile(x.Args[0], rows)
	case x.Type == types.Bool:
		p.domain, p.distinct = 2, 2
	case yearOf(x) != nil:
		p.domain, p.distinct = max(p.domain/365, 1), max(p.distinct/365, 1)
	}
	if p.origin == nil {
		p.origin = &origin{rows, rows}
	}
	return p
}

// groups guesses the distinct combinations of the expressions among so many rows.
func (e *estimator) groups(keys []*expr.Expr, rows float64) float64 {
	var origins []*origin
	products := map[*origin]float64{}
	for _, key := range keys {
		p := e.profile(key, rows)
		if products[p.origin] == 0 {
			origins, products[p.origin] = append(origins, p.origin), 1
		}
		products[p.origin] = min(products[p.origin]*p.distinct, p.origin.kept)
	}
	possible := 1.0
	for _, o := range origins {
		possible = min(possible*products[o], maxRows)
	}
	return min(possible, rows)
}

func (e *estimator) ofAggregate(n *plan.Aggregate, input estimate) estimate {
	rows := e.groups(plan.Exprs(n.Keys), input.rows)
	keys := mapped(n.Keys, func(key plan.Definition) profile { return e.profile(key.Expr, input.rows) })
	e.invent(n.Columns(), rows)
	for i, key := range n.Keys {
		keys[i].origin, keys[i].distinct = e.profiles[key.Column].origin, min(keys[i].distinct, rows)
		keys[i].origin.all = max(keys[i].origin.all, keys[i].domain)
		e.profiles[key.Column] = keys[i]
	}
	for _, c := range n.Calls {
		p := e.profiles[c.Column]
		p.mean = e.meanPart(c, input.rows) * input.rows / rows
		e.profiles[c.Column] = p
	}
	return estimate{rows, input.work + input.rows*groupRowCost + rows*groupCost}
}

// meanPart guesses what a row adds to a call, or gives 0.
func (e *estimator) meanPart(c plan.AggregateCall, rows float64) float64 {
	switch c.Call.Name {
	case "count":
		return 1
	case "sum":
		if p := e.profile(c.Args[0], rows); p.ranged && p.min >= 0 {
			return (p.min + p.max) / 2
		}
	}
	return 0
}

func (e *estimator) ofShared(n *plan.Shared) estimate {
	rows := e.estimate(n.Common.Plan).rows
	copies := map[*origin]*origin{}
	for i, c := range n.Output {
		p := e.profile(expr.Ref(n.Source[i]), rows)
		if copies[p.origin] == nil {
			copies[p.origin] = &origin{p.origin.all, p.origin.kept}
		}
		p.origin, p.scanned = copies[p.origin], false
		e.profiles[c] = p
	}
	return estimate{rows: rows}
}

func (e *estimator) ofUnion(n *plan.Union, branches []estimate) (total estimate) {
	for _, branch := range branches {
		total.rows, total.work = total.rows+branch.rows, total.work+branch.work
	}
	united := &origin{total.rows, total.rows}
	for b, branch := range n.Branches {
		for i, c := range branch.Columns() {
			p := e.profile(expr.Ref(c), branches[b].rows)
			if q := e.profiles[n.Output[i]]; b > 0 {
				if p.domain == 1 { // a constant that tells the branches apart
					q.domain, q.distinct = q.domain+1, q.distinct+1
				}
				p.domain, p.distinct, p.scanned = max(p.domain, q.domain), max(p.distinct, q.distinct), p.scanned || q.scanned
				p.ranged, p.min, p.max = p.ranged && q.ranged, min(p.min, q.min), max(p.max, q.max)
			}
			p.origin = united
			e.profiles[n.Output[i]] = p
		}
	}
	return total
}

// ofJoin serves the joins that are not ordered by cost.
func (e *estimator) ofJoin(n *plan.Join, left, right estimate) estimate {
	rows := left.rows
	if n.AsOf == nil {
		rows = e.match(n, left.rows, right.rows).rows(n.Kind, left.rows, right.rows)
	}
	return estimate{rows, left.work + left.rows*hashProbeCost}
}
