package main

import (
	"context"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

func (a *app) explain() *cobra.Command {
	var script scriptFlags
	var analyze bool
	command := &cobra.Command{
		Use:   `explain "SQL" | -f FILE`,
		Short: "Show how a query runs, and how many chunks it skips",
		Example: `  colpack explain -d . "from trips where started >= '2026-03-05'"
  colpack explain -d . --analyze "select zone, median(fare) from trips group by 1"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              takes(0, 1, "the SQL in quotes, as one argument"),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			statements, err := a.statements(ctx, db, &script, args)
			if err != nil {
				return err
			}
			if countQueries(statements) != len(statements) {
				return usagef("explain takes only queries; in a script for the command query, write EXPLAIN before one")
			}
			explain := (*colpack.Frame).Explain
			if analyze {
				explain = (*colpack.Frame).Analyze
			}
			for _, s := range statements {
				plan, err := explain(s.Frame(), ctx)
				if err != nil {
					return err
				}
				say(a.stdout, "%s", strings.TrimSuffix(plan, "\n"))
			}
			return nil
		}),
	}
	script.addTo(command)
	command.Flags().BoolVar(&analyze, "analyze", false, "run the query, and add each step's share of the time, and its rows, memory and spilled bytes")
	return command
}
