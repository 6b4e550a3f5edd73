package main

import (
	"context"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

func (a *app) head() *cobra.Command {
	var rows uint32
	command := a.glance("head PATH...", "Print the first rows of a dataset or of files",
		func(f *colpack.Frame) *colpack.Frame { return f.Limit(int64(rows)) })
	command.Example = "  colpack head trips.csv -n 3"
	command.Flags().Uint32VarP(&rows, "rows", "n", 10, "number of rows")
	return command
}

func (a *app) schema() *cobra.Command {
	command := a.glance("schema PATH...", "Print the columns and types of a dataset or of files", (*colpack.Frame).Describe)
	command.Example = "  colpack schema trips.csv"
	return command
}

// glance makes a subcommand that prints something of a source without reading all of it.
func (a *app) glance(use, short string, view func(*colpack.Frame) *colpack.Frame) *cobra.Command {
	read := readFlags{options: colpack.ReadOptions{Sample: true}}
	var output outputFlags
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes(1, -1, "a dataset or files"),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, paths []string) error {
			source, err := read.open(db, paths...)
			if err != nil {
				return err
			}
			written, err := a.print(ctx, view(source), output)
			if written.Sampled && err == nil {
				say(a.stderr, "These types come from a sample; convert and query go by all the values.")
			}
			return err
		}),
	}
	read.addTo(command)
	output.addTo(command)
	return command
}
