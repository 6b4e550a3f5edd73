// Package fuzz compares colpack with DuckDB on seeded random tables, queries and
// frames, under random settings, and shrinks each disagreement to a case for the
// SQL suite.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// Each seed has its own tables. Where one is large, the queries are fewer.
const (
	queriesPerSeed      = 500
	queriesPerLargeSeed = 60
	seedsPerLargeSeed   = 4
	seedsPerHugeSeed    = 20
)

// Options says what to run.
type Options struct {
	Seed        uint64 // the first
	Queries     int    // how many answers to compare, not counting those without rows
	Only        int    // the number of the one query of Seed to run, if it is not zero
	Variants    int    // how many settings each query runs under
	MaxFailures int
	ShrinkTime  time.Duration // for each failure
	Verbose     bool          // print why DuckDB refuses a query
	Dir         string        // for the tables and results
	Out         io.Writer     // for the failures
}

// Tally counts the outcomes of a run.
type Tally struct {
	Agreed, Failed int
	Empty          int // of those that agreed
	Refused        int // by DuckDB, mostly for overflow; they have no answer to compare
	NextSeed       uint64
}

func (t Tally) String() string {
	share := func(n, of int) float64 { return 100 * float64(n) / float64(max(of, 1)) }
	return fmt.Sprintf("%d queries agree with DuckDB (%d have no rows) and %d do not. DuckDB refused %d more (%.1f%%). The next seed is %d.",
		t.Agreed, t.Empty, t.Failed, t.Refused, share(t.Refused, t.Agreed+t.Failed+t.Refused), t.NextSeed)
}

type fuzzer struct {
	Options
	*engines
	tally    Tally
	reported map[string]bool // the templates of the probes that have failed
}

// Run compares queries until it has enough answers or too many failures. If the
// context ends, it finishes the seed that it has begun.
func Run(ctx context.Context, o Options) (_ Tally, err error) {
	f := fuzzer{Options: o, tally: Tally{NextSeed: o.Seed}, reported: map[string]bool{}}
	if f.engines, err = openEngines(o.Dir); err != nil {
		return f.tally, err
	}
	defer func() { err = errors.Join(err, f.close()) }()
	for first := true; f.wantsMore() && ctx.Err() == nil && (first || o.Only == 0); first = false {
		seed := f.tally.NextSeed
		f.tally.NextSeed++
		if err := errors.Join(f.runSeed(context.WithoutCancel(ctx), seed), f.forget()); err != nil {
			f.tally.Failed++
			fmt.Fprintf(f.Out, "# --seed %d\n# %v\n\n", seed, err)
		}
	}
	return f.tally, nil
}

func (f *fuzzer) wantsMore() bool {
	return f.tally.Agreed-f.tally.Empty+f.tally.Failed < f.Queries && f.tally.Failed < f.MaxFailures
}

func newDice(seed uint64, stream int) *dice {
	return &dice{random: rand.New(rand.NewPCG(seed, uint64(stream))), tape: &tape{}}
}

// tablesOf gives the table of edges, and then the others from the smallest up.
func tablesOf(seed uint64) (_ []table, large bool) {
	d := newDice(seed, 0)
	large = seed%seedsPerLargeSeed == 0
	return append([]table{newEdgeTable(d)}, newTables(d, seed)...), large
}

func (f *fuzzer) runSeed(ctx context.Context, seed uint64) error {
	tables, large := tablesOf(seed)
	for _, t := range tables {
		if err := f.load(ctx, t); err != nil {
			return fmt.Errorf("%w\ntable %s\n%s\n----", err, t.name, t.sql())
		}
		if t.rows <= maxAnswerRows {
			if _, _, err := f.compare(ctx, trial{sql: "from " + t.name, inOrder: true}, variant{}); err != nil {
				return fmt.Errorf("%w\n%stable %s\n%s\n----", err, t.history(), t.name, t.sql())
			}
		}
		if err := f.sample(t); err != nil {
			return err
		}
	}
	queries := queriesPerSeed
	if large {
		queries = queriesPerLargeSeed
	}
	for n := 1; n <= queries && f.wantsMore(); n++ {
		if f.Only != 0 && f.Only != n {
			continue
		}
		if report := f.runQuery(ctx, tables, newDice(seed, n), large); report != "" {
			fmt.Fprintf(f.Out, "# --seed %d --query %d\n%s\n", seed, n, report)
		}
	}
	return nil
}

// runQuery tallies one query, and gives what there is to say of it.
func (f *fuzzer) runQuery(ctx context.Context, tables []table, d *dice, large bool) (report string) {
	choices := &tape{}
	t := write(tables, choices, d.random)
	variants := make([]variant, f.Variants)
	for i := range variants {
		if i > 0 || d.oneIn(2) {
			variants[i] = newVariant(d, large)
		}
	}
	empty, v, err := f.compare(ctx, t, variants...)
	if t.probe != nil && isRefusal(err) && isAboutValues(err) {
		t, err = f.compareByRow(ctx, t, v, d)
	}
	switch {
	case err == nil:
		if f.tally.Agreed++; empty {
			f.tally.Empty++
		}
	case isRefusal(err):
		if f.tally.Refused++; f.Verbose {
			return "# " + firstLine(err)
		}
	case t.probe == nil:
		f.tally.Failed++
		return f.shrink(ctx, tables, choices, v, err)
	default:
		if f.tally.Failed++; !f.reported[t.probe.template] || f.Verbose {
			f.reported[t.probe.template] = true
			return fmt.Sprintf("# %s\n# %s\n", firstLine(err), t.probe.call)
		}
	}
	return ""
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
