// Colpack-beam runs a query or a conversion as an Apache Beam pipeline: on Prism in this process,
// or on the runner that Beam's flags name. docs/scale-out.md describes it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"

	colpackbeam "github.com/colpack/colpack/beam"
)

const usage = `Usage:
  colpack-beam query SQL                  run a query over the datasets of --dir and --table
  colpack-beam explain SQL                print its stages
  colpack-beam convert SOURCE... DATASET  convert files, globs and folders to one dataset
  colpack-beam check                      run an empty pipeline, to try a runner

Beam's own flags, such as --runner, --endpoint and --environment_type, choose where it runs.

Flags:
`

func main() {
	var c command
	own := c.flags()
	own.VisitAll(func(f *flag.Flag) { flag.Var(f.Value, f.Name, f.Usage) })
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		own.PrintDefaults()
	}
	args, _ := parse(flag.CommandLine, os.Args[1:]) // which exits by itself
	log.LogLevel = cmp.Or(c.logLevel, "info")
	beam.Init() // in a worker, this never returns
	if c.logLevel == "" && inProcess() {
		slog.SetDefault(slog.New(&notes{Handler: slog.DiscardHandler, out: os.Stderr}))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := c.run(ctx, args, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintf(os.Stderr, "colpack-beam: %v\n", err)
		stop()
		os.Exit(1)
	}
}

// parse takes flags from anywhere before a "--", and gives the other arguments.
func parse(flags *flag.FlagSet, args []string) (others []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if taken := len(args) - len(rest); len(rest) == 0 || taken > 0 && args[taken-1] == "--" {
			return append(others, rest...), nil
		}
		others, args = append(others, rest[0]), rest[1:]
	}
}

func (c *command) run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	db, err := colpackbeam.Open(c.options)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := c.register(ctx, db); err != nil {
		return err
	}
	c.stdout, c.stderr = stdout, stderr
	switch {
	case len(args) == 2 && args[0] == "query":
		return c.query(ctx, db, args[1])
	case len(args) == 2 && args[0] == "explain":
		text, err := db.Explain(ctx, args[1], c.params())
		fmt.Fprint(stdout, text)
		return err
	case len(args) > 2 && args[0] == "convert":
		return c.convert(ctx, db, args[1:len(args)-1], args[len(args)-1])
	case len(args) == 1 && args[0] == "check":
		return c.check(ctx)
	}
	return errors.New("give query SQL, explain SQL, convert SOURCE... DATASET, or check; --help says more")
}
