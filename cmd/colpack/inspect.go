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
		Use:     "inspect DATASET",
		Short:   "Show where a dataset's bytes go, and how well it is clustered",
		Example: "  colpack inspect trips.colpack",
		Args:    takes(1, 1, "one dataset"),
		RunE: a.withDataset(func(ctx context.Context, d *colpack.Dataset, _ string) error {
			info, err := d.Inspect(ctx)
			if err != nil {
				return err
			}
			if !asJSON {
				return printInfo(a.stdout, info)
			}
			encoder := json.NewEncoder(a.stdout.forData())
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
	fmt.Fprintln(w, "\ncolumn\ttype\tsize\tshare\tnulls\tdistinct\tclustered\tencodings")
	for _, c := range info.Columns {
		var encodings []string
		for _, name := range slices.Sorted(maps.Keys(c.Encodings)) {
			if len(c.Encodings) > 1 {
				name += fmt.Sprint(" ×", c.Encodings[name])
			}
			encodings = append(encodings, name)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t~%s\t%s\t%s\n", colpack.Printable(c.Name), colpack.Printable(c.Type), size(c.Bytes),
			shareOf(c.Bytes, info.Bytes), humanize.Comma(c.Nulls), humanize.Comma(c.Distinct), clustering(c.Sorted, c.Clustering), strings.Join(encodings, ", "))
	}
	fmt.Fprintln(w, "\nfile\trows\tchunks\tsize")
	for _, f := range info.Files {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", colpack.Printable(f.Name), humanize.Comma(f.Rows), f.Chunks, size(f.Bytes))
	}
	return w.Flush()
}

// shareOf is a percentage with a bar.
func shareOf(part, whole int64) string {
	share := float64(part) / float64(max(whole, 1))
	return strings.TrimRight(fmt.Sprintf("%3.0f%% %s", 100*share, strings.Repeat("█", int(share*10+0.5))), " ")
}

func clustering(sorted bool, share *float64) string {
	switch {
	case sorted:
		return "sorted"
	case share == nil:
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100**share)
}
