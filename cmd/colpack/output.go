package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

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

// outputFlags say where a result goes.
type outputFlags struct {
	format formatFlag
	path   string
}

func (f *outputFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.format, "format", strings.Join(outputFormats, ", ")+" (default by the extension of -o; else a table on a terminal and CSV in a pipe)")
	flags.StringVarP(&f.path, "output", "o", "", "write the result to `FILE`, replacing it only on success")
}

func (a *app) print(ctx context.Context, frame *colpack.Frame, f outputFlags) (colpack.Written, error) {
	return a.write(ctx, frame, f.path, colpack.WriteOptions{Format: string(f.format), Overwrite: true})
}

// write writes to a path, or to standard output if that is empty or "-".
func (a *app) write(ctx context.Context, frame *colpack.Frame, path string, o colpack.WriteOptions) (colpack.Written, error) {
	if path != "" && path != "-" {
		return frame.Write(ctx, path, o)
	}
	if file, ok := a.stdout.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return frame.WriteTo(ctx, a.stdout, o)
	}
	switch {
	case o.Format == "parquet", o.Format == "arrow", o.Compression != "":
		return colpack.Written{}, usagef("this output is binary, so send it to a file or a pipe")
	case o.Format == "":
		o.Format = "table"
	}
	return frame.WriteTo(ctx, terminal{a.stdout}, o)
}
