// Command colpack converts files to datasets, and queries both with SQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses other than 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// app is what every subcommand works with.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	resources      resourceFlags
	started        bool // the command line was understood
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	defer func() {
		if p := recover(); p != nil {
			fmt.Fprintln(stderr, "colpack: internal error:", p)
			status = exitFailure
		}
	}()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "colpack: interrupted")
		return exitInterrupted
	case isUsage || !a.started:
		report(stderr, err)
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitUsage
	}
	report(stderr, err)
	return exitFailure
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "colpack",
		Short: "Convert CSV, JSON and Parquet to compressed datasets, and query data larger than memory",
		Example: `  colpack convert trips.csv trips.colpack
  colpack query -d . "select zone, sum(fare) from trips group by 1"`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.resources.addTo(root)
	root.AddCommand(a.convert(), a.query(), a.explain(), a.head(), a.schema(), a.describe(), a.inspect(), a.verify(), a.compact())
	return root
}
