package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

const defaultMaxRows = 40

var outputFormats = []string{"table", "csv", "tsv", "json", "jsonl", "markdown", "parquet", "arrow"}

// formatFlag is one of outputFormats.
type formatFlag string

func (f *formatFlag) Set(text string) error {
	if !slices.Contains(outputFormats, text) {
		return fmt.Errorf("give one of %s", strings.Join(outputFormats, ", "))
	}
	*f = formatFlag(text)
	return nil
}

func (f *formatFlag) String() string { return string(*f) }

func (*formatFlag) Type() string { return "FORMAT" }

// outputFlags say where a result goes, and how it looks.
type outputFlags struct {
	format  formatFlag
	path    string
	maxRows uint16 // of a table on a terminal; 0 is all
	chart   bool
}

func (f *outputFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.format, "format", strings.Join(outputFormats, ", ")+" (default by the extension of -o; else a table on a terminal and CSV in a pipe)")
	completeWith(command, "format", outputFormats...)
	flags.StringVarP(&f.path, "output", "o", "", "write the result to `FILE`, replacing it only on success")
}

func (f *outputFlags) isFile() bool { return f.path != "" && f.path != "-" }

func (a *app) print(ctx context.Context, frame *colpack.Frame, f outputFlags) (colpack.Written, error) {
	if f.chart {
		return colpack.Written{}, a.chart(ctx, frame)
	}
	return a.write(ctx, frame, f, colpack.WriteOptions{Overwrite: true})
}

func (a *app) write(ctx context.Context, frame *colpack.Frame, f outputFlags, o colpack.WriteOptions) (colpack.Written, error) {
	switch o.Format = string(f.format); {
	case f.isFile():
		return frame.Write(ctx, f.path, o)
	case !a.stdout.isTerminal():
		return frame.WriteTo(ctx, a.stdout, o)
	case o.Format == "parquet", o.Format == "arrow", o.Compression != "":
		return colpack.Written{}, usagef("this output is binary, so send it to a file or a pipe")
	case o.Format == "":
		o.Format = "table"
	}
	fitted := colpack.TerminalOptions{Width: a.stdout.width(), MaxRows: int(f.maxRows), Color: a.stdout.hasColor()}
	return frame.WriteTo(ctx, colpack.Terminal(a.stdout, fitted), o)
}
