package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/fuzz"
)

func (b *bench) fuzzCommand() *cobra.Command {
	var o fuzz.Options
	cmd := &cobra.Command{
		Use: "fuzz", Short: "Compare answers to random queries over random tables", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Variants < 1 {
				return fmt.Errorf("--variants is %d, but must be at least 1", o.Variants)
			}
			o.Dir, o.Out = b.scratchDir, cmd.OutOrStdout()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the process
			tally, err := fuzz.Run(ctx, o)
			fmt.Fprintln(o.Out, tally)
			if err == nil && tally.Failed > 0 {
				err = fmt.Errorf("%d failed", tally.Failed)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the first seed; each gives new tables and up to 500 queries")
	flags.IntVar(&o.Queries, "queries", 1000, "how many answers to compare, not counting those without rows")
	flags.IntVar(&o.Only, "query", 0, "run only this query of the seed")
	flags.IntVar(&o.Variants, "variants", 1, "how many random settings to run each query under")
	flags.IntVar(&o.MaxFailures, "max-failures", 100, "stop after this many")
	flags.DurationVar(&o.ShrinkTime, "shrink", 10*time.Second, "the time to spend on shrinking a failure")
	flags.BoolVar(&o.Verbose, "verbose", false, "print DuckDB's refusals, and every failure of a function")
	return cmd
}
