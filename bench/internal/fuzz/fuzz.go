// Package fuzz compares colpack with DuckDB on seeded random tables and queries,
// and shrinks each disagreement to a case for the SQL suite.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/bench/internal/duck"
	"github.com/colpack/colpack/bench/internal/ours"
)

const (
	queriesPerSeed = 100
	queryTimeout   = time.Minute
)

// Fuzzer runs both engines. Each needs only to be open.
type Fuzzer struct {
	Duck *duck.DB
	Ours *ours.DB
	Dir  string    // for the tables and results
	Out  io.Writer // for the failures

}

// Tally counts the outcomes of a run.
type Tally struct {
	Agreed, Failed int
	Refused        int // by DuckDB, mostly for overflow; they have no answer to compare
}

// errRefused marks a query that DuckDB does not answer.
var errRefused = errors.New("no answer from DuckDB")

// Run compares queries until it has that many answers, or maxFailures failures.
// The seed advances by one for each new set of tables.
func (f *Fuzzer) Run(ctx context.Context, seed uint64, queries, maxFailures int) (Tally, error) {
	var tally Tally
	more := func() bool { return tally.Agreed+tally.Failed < queries && tally.Failed < maxFailures }
	for ; more(); seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		tables := newTables(&dice{random: random, tape: &tape{}})
		if err := f.load(ctx, tables...); err != nil {
			return tally, fmt.Errorf("seed %d: %w", seed, err)
		}
		for n := 0; n < queriesPerSeed && more(); n++ {
			choices := &tape{}
			switch err := f.compare(ctx, write(tables, choices, random)); {
			case err == nil:
				tally.Agreed++
			case errors.Is(err, errRefused):
				tally.Refused++
			default:
				tally.Failed++
				fmt.Fprintf(f.Out, "# seed %d, query %d\n%s\n", seed, n, f.shrink(ctx, tables, choices, err))
				if err := f.load(ctx, tables...); err != nil {
					return tally, err
				}
			}
		}
	}
	return tally, nil
}

// write records a random query on the tape or, without random, replays it.
func write(tables []table, choices *tape, random *rand.Rand) string {
	g := generator{dice: &dice{random: random, tape: choices}, tables: tables}
	return g.statement()
}

func (f *Fuzzer) load(ctx context.Context, tables ...table) error {
	for _, t := range tables {
		if err := f.loadOne(ctx, t); err != nil {
			return fmt.Errorf("%s: %w", t.sql(), err)
		}
	}
	return nil
}

// loadOne gives both engines a table; ours comes by way of Parquet.
func (f *Fuzzer) loadOne(ctx context.Context, t table) error {
	if err := f.Duck.Exec("create or replace table " + t.name + " as " + t.sql()); err != nil {
		return err
	}
	parquet, dataset := filepath.Join(f.Dir, t.name+".parquet"), filepath.Join(f.Dir, t.name+".colpack")
	write, rows := f.Ours.Convert, t.rows/t.files+1
	for i := range t.files {
		if err := f.Duck.Exec(fmt.Sprintf("copy (from %s limit %d offset %d) to %s", t.name, rows, i*rows, duck.Quote(parquet))); err != nil {
			return err
		}
		if err := write(ctx, parquet, dataset); err != nil {
			return err
		}
		write = f.Ours.Append
	}
	return f.Ours.Register(t.name, dataset)
}

func (f *Fuzzer) duckPath() string { return filepath.Join(f.Dir, "duck.csv") }

func (f *Fuzzer) compare(ctx context.Context, query string) error {
	if f.Duck.WriteCSV(query, f.duckPath()) != nil {
		return errRefused
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	path := filepath.Join(f.Dir, "ours.csv")
	failure := f.Ours.WriteCSV(ctx, query, path)
	answered := failure == nil
	if answered {
		if failure = answer.Check(f.Duck, query, path, f.duckPath()); failure == nil {
			return nil
		}
	}
	// DuckDB's optimizer has faults of its own, and can drop an expression that
	// overflows. So its plain plan has the last word.
	if err := f.Duck.Exec("pragma disable_optimizer"); err != nil {
		return err
	}
	switch {
	case f.Duck.WriteCSV(query, f.duckPath()) != nil:
		failure = errRefused
	case answered:
		failure = answer.Check(f.Duck, query, path, f.duckPath())
	}
	return errors.Join(failure, f.Duck.Exec("pragma enable_optimizer"))
}
