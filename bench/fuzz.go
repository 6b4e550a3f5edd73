package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/fuzz"
)

func (b *bench) fuzzCommand() *cobra.Command {
	var seed uint64
	var queries, maxFailures int
	cmd := &cobra.Command{
		Use: "fuzz", Short: "Compare answers to random queries over random tables", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			oracle, err := b.openDuck(0)
			if err != nil {
				return err
			}
			defer oracle.Close()
			db, err := b.openOurs(b.memoryBytes)
			if err != nil {
				return err
			}
			defer db.Close()
			f := fuzz.Fuzzer{Duck: oracle, Ours: db, Dir: b.scratchDir, Out: cmd.OutOrStdout()}
			tally, err := f.Run(cmd.Context(), seed, queries, maxFailures)
			fmt.Printf("%d queries agree with DuckDB, which refused %d more\n", tally.Agreed, tally.Refused)
			if err == nil && tally.Failed > 0 {
				err = fmt.Errorf("%d failed", tally.Failed)
			}
			return err
		},
	}
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the first seed; each gives new tables and 100 queries")
	cmd.Flags().IntVar(&queries, "queries", 1000, "how many answers to compare")
	cmd.Flags().IntVar(&maxFailures, "max-failures", 10, "stop after this many")
	return cmd
}
