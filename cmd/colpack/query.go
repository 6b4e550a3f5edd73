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
	var results resultFlags
	command := &cobra.Command{
		Use:   `query "SQL" | -f FILE`,
		Short: "Run SQL statements, and print each result",
		Example: `  colpack query "select zone, avg(fare) from 'trips.csv' group by 1" --chart
  colpack query -d . "select zone, sum(fare) from trips group by 1" -o zones.parquet
  colpack query -t t=trips.csv --param least=20 'from t where fare > $least'`,
		Args:              takes(0, 1, "the SQL in quotes, as one argument"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			start := time.Now()
			if results.chart && (results.isFile() || results.format != "") {
				return usagef("--chart draws on standard output, so it takes neither -o nor --format")
			}
			statements, err := a.statements(ctx, db, &script, args)
			if err != nil {
				return err
			}
			if n := countQueries(statements); results.isFile() && n != 1 {
				return usagef("-o takes one result, but the SQL gives %d; COPY writes a result to a file of its own", n)
			}
			return a.execute(ctx, statements, results, start)
		}),
	}
	script.addTo(command)
	results.addTo(command)
	return command
}

// resultFlags say what to print of each statement.
type resultFlags struct {
	outputFlags
	timer bool
}

func (f *resultFlags) addTo(command *cobra.Command) {
	f.outputFlags.addTo(command)
	flags := command.Flags()
	flags.BoolVar(&f.chart, "chart", false, "draw a result of two columns: as a line over times or many ascending numbers, and else as bars")
	flags.Uint16Var(&f.maxRows, "max-rows", defaultMaxRows, "cut a table on a terminal to `N` rows; 0 shows all")
	flags.BoolVar(&f.timer, "timer", false, "print each statement's time on standard error")
}

// execute runs statements up to the first that fails. The time of the first counts from start.
func (a *app) execute(ctx context.Context, statements []colpack.Statement, f resultFlags, start time.Time) error {
	for _, s := range statements {
		var written colpack.Written
		var err error
		frame := s.Frame()
		if frame != nil {
			written, err = a.print(ctx, frame, f.outputFlags)
		} else {
			written, err = s.Exec(ctx)
		}
		if err != nil {
			return err
		}
		took := time.Since(start)
		if a.stderr.isTerminal() && (frame == nil || f.isFile()) {
			a.tellChange(written)
		}
		if f.timer {
			fmt.Fprintf(a.stderr, "time: %.1f ms\n", took.Seconds()*1000)
		}
		start = time.Now()
	}
	return nil
}

func (a *app) tellChange(written colpack.Written) {
	if written.Deleted > 0 {
		say(a.stderr, "deleted %s", counted(written.Deleted, "row"))
	}
	if written.Rows > 0 {
		say(a.stderr, "wrote %s", counted(written.Rows, "row"))
	}
}

func countQueries(statements []colpack.Statement) (n int) {
	for _, s := range statements {
		if s.Frame() != nil {
			n++
		}
	}
	return n
}
