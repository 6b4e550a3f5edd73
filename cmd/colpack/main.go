// Command colpack converts files to datasets, and queries both with SQL.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// The exit statuses other than 0.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitTerminated  = 143
)

// version is set by the linker for a release. Otherwise it is what Go recorded.
var version string

func main() {
	a := newApp(os.Stdin, os.Stdout, os.Stderr)
	os.Exit(a.run(a.signals.listen(), os.Args[1:]))
}

// app is what every subcommand works with.
type app struct {
	stdin          io.Reader
	stdout, stderr *screen
	progress       *progress // nil unless standard error is a terminal
	signals        signals
	resources      resourceFlags
	started        bool // the command line was understood
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: newScreen(stdout), stderr: newScreen(stderr)}
	if a.stderr.escapes {
		a.progress = newProgress(a.stdout, a.stderr)
	}
	return a
}

func (a *app) run(ctx context.Context, args []string) (status int) {
	defer func() {
		if p := recover(); p != nil {
			say(a.stderr, "colpack: internal error: %v", p)
			status = exitFailure
		}
	}()
	root := a.root()
	root.SetArgs(shieldComments(args))
	command, err := root.ExecuteContextC(ctx)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		say(a.stderr, "colpack: interrupted")
		return statusAfter(context.Cause(ctx))
	case isUsage || !a.started:
		a.report(err)
		say(a.stderr, "Run '%s --help' for usage.", command.CommandPath())
		return exitUsage
	}
	a.report(err)
	return exitFailure
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "colpack",
		Short: "Convert CSV, JSON and Parquet to compressed datasets, and query data larger than memory",
		Example: `  colpack describe trips.csv
  colpack convert trips.csv trips.colpack
  colpack query -d . "select zone, sum(fare) from trips group by 1" --chart
  colpack shell -d .`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, info.Main.Version)
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(suggestFlag)
	root.SetUsageFunc(a.usage)
	a.resources.addTo(root)
	cobra.EnableCommandSorting = false
	root.AddCommand(a.convert(), a.query(), a.shell(), a.explain(), a.head(), a.schema(), a.describe(), a.inspect(), a.verify(), a.compact())
	return root
}
