package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/duck"
)

func (b *bench) memoryCommand() *cobra.Command {
	var alone bool
	cmd := &cobra.Command{
		Use: "memory", Short: "TPC-H, large sorts, joins, groups and windows, and conversions under --memory (256MB)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b.memoryBytes = cmp.Or(b.memoryBytes, 256e6)
			return b.runMemory(cmd.Context(), alone)
		},
	}
	cmd.Flags().BoolVar(&alone, "check", false, "check our answers and peaks, and do not measure DuckDB")
	return cmd
}

// runMemory runs each query in a new process that writes CSV. Only the oracle
// has no limit.
func (b *bench) runMemory(ctx context.Context, alone bool) error {
	c, err := b.prepare(ctx, "tpch")
	if err != nil {
		return err
	}
	oracle, err := b.openOracle(c, 0)
	if err != nil {
		return err
	}
	defer oracle.Close()
	queries, err := b.loadQueries(oracle, "tpch", "memory")
	if err != nil {
		return err
	}
	p, err := b.buildPrograms()
	if err != nil {
		return err
	}
	var r report
	r.header("DuckDB peak MB", "colpack peak")
	for _, q := range queries {
		path := b.scratch("ours.csv")
		mine, err := p.colpack(c.queryArgs(q.sql, "-o", path)...)
		if err != nil {
			r.note(q.name, err)
			continue
		}
		var theirs usage
		if !alone {
			if theirs, err = p.duck(c.attachSQL() + duck.CopyToCSV(q.sql, b.scratch("duck.csv"))); err != nil {
				r.remarks = append(r.remarks, fmt.Sprintf("%s: %.100s", q.name, err))
				theirs = usage{}
			}
		}
		r.usageRow(q.name, theirs, mine)
		r.note(q.name, errors.Join(b.withinLimit(mine), c.check(oracle, q, path)))
	}
	if err := b.convertUnderLimit(c, oracle, p, &r); err != nil {
		return err
	}
	r.summary()
	return r.err()
}

func (b *bench) withinLimit(u usage) error {
	if b.memoryBytes > 0 && u.peakBytes > b.memoryBytes {
		return fmt.Errorf("peak of %s MB is over the limit", megabytes(u.peakBytes))
	}
	return nil
}

func (r *report) usageRow(name string, duck, ours usage) {
	duckPeak := ""
	if duck.peakBytes > 0 {
		duckPeak = megabytes(duck.peakBytes)
	}
	r.row(name, duck.elapsed, ours.elapsed, duckPeak, megabytes(ours.peakBytes))
}
