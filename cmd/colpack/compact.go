package main

import (
	"context"
	"time"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

func (a *app) compact() *cobra.Command {
	var o colpack.CompactOptions
	command := &cobra.Command{
		Use:     "compact DATASET",
		Short:   "Merge a dataset's small files, and drop its deleted rows",
		Example: "  colpack compact trips.colpack --sort-by zone,started",
		Args:    takes(1, 1, "one dataset"),
		RunE: a.withDataset(func(ctx context.Context, d *colpack.Dataset, path string) error {
			start := time.Now()
			done, err := d.Compact(ctx, o)
			switch {
			case err != nil:
				return err
			case done.FilesBefore == 0:
				say(a.stderr, "%s is compact already", path)
			default:
				say(a.stderr, "rewrote %s (%s) as %s (%s) in %s; dropped %s",
					counted(int64(done.FilesBefore), "file"), humanize.Bytes(uint64(done.BytesBefore)),
					counted(int64(done.FilesAfter), "file"), humanize.Bytes(uint64(done.BytesAfter)),
					time.Since(start).Round(time.Millisecond), counted(done.DroppedRows, "deleted row"))
			}
			return nil
		}),
	}
	command.Flags().StringVar(&o.SortBy, "sort-by", "", "cluster all rows by `COLUMNS`, so that filters on them skip more")
	command.Flags().StringVar(&o.Compression, "compression", "", "max rewrites all files, for a smaller, slower dataset")
	return command
}
