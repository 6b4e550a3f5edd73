package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

func (a *app) inspect() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "inspect DATASET",
		Short: "Show a dataset's files, chunks, encodings and bytes by column",
		Args:  cobra.ExactArgs(1),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			d, err := db.Dataset(args[0])
			if err != nil {
				return err
			}
			info, err := d.Inspect(ctx)
			if err != nil {
				return err
			}
			if !asJSON {
				return printInfo(a.stdout, info)
			}
			encoder := json.NewEncoder(a.stdout)
			encoder.SetIndent("", "  ")
			return encoder.Encode(info)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printInfo(out io.Writer, info *colpack.DatasetInfo) error {
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s in %s and %s, %s (version %d, format %d)\n", counted(info.Rows, "row"), counted(int64(info.Chunks), "chunk"),
		counted(int64(len(info.Files)), "file"), size(info.Bytes), info.Version, info.Format)
	if info.Deleted > 0 {
		fmt.Fprintf(w, "the figures below also count %s, which compact drops\n", counted(info.Deleted, "deleted row"))
	}
	fmt.Fprintln(w, "\ncolumn\ttype\tsize\tnulls\tdistinct\tsorted\tblocks by encoding")
	for _, c := range info.Columns {
		var encodings []string
		for _, name := range slices.Sorted(maps.Keys(c.Encodings)) {
			encodings = append(encodings, fmt.Sprint(name, " ", c.Encodings[name]))
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t~%s\t%t\t%s\n", colpack.Printable(c.Name), colpack.Printable(c.Type), size(c.Bytes),
			humanize.Comma(c.Nulls), humanize.Comma(c.Distinct), c.Sorted, strings.Join(encodings, ", "))
	}
	fmt.Fprintln(w, "\nfile\trows\tchunks\tsize")
	for _, f := range info.Files {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", colpack.Printable(f.Name), humanize.Comma(f.Rows), f.Chunks, size(f.Bytes))
	}
	return w.Flush()
}
