package main

import (
	"context"
	"fmt"
	"time"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

func (a *app) query() *cobra.Command {
	var script scriptFlags
	var output outputFlags
	var timer bool
	command := &cobra.Command{
		Use:   `query "SQL" | -f FILE`,
		Short: "Run SQL statements, and print each result",
		Example: `  colpack query -d . "select zone, sum(fare) from trips group by 1"
  colpack query --param day=2026-03-01 -o day.parquet 'from "trips/*.csv" where started::date = $day'`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			start := time.Now()
			statements, err := a.statements(db, &script, args)
			if err != nil {
				return err
			}
			if n := results(statements); output.path != "" && output.path != "-" && n != 1 {
				return usagef("-o takes one result, but the SQL gives %d; COPY writes a result to a file of its own", n)
			}
			for _, s := range statements {
				if frame := s.Frame(); frame != nil {
					_, err = a.print(ctx, frame, output)
				} else {
					_, err = s.Exec(ctx)
				}
				if err != nil {
					return err
				}
				if timer {
					fmt.Fprintf(a.stderr, "time: %.1f ms\n", time.Since(start).Seconds()*1000)
				}
				start = time.Now()
			}
			return nil
		}),
	}
	script.addTo(command)
	output.addTo(command)
	command.Flags().BoolVar(&timer, "timer", false, "print each statement's time on standard error")
	return command
}

func results(statements []colpack.Statement) (n int) {
	for _, s := range statements {
		if s.Frame() != nil {
			n++
		}
	}
	return n
}
