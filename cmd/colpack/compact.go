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
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			start := time.Now()
			d, err := db.Dataset(args[0])
			if err != nil {
				return err
			}
			done, err := d.Compact(ctx, o)
			switch {
			case err != nil:
				return err
			case done.FilesBefore == 0:
				say(a.stderr, "%s is compact already", args[0])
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
