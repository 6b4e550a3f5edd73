package main

import (
	"context"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

func (a *app) verify() *cobra.Command {
	return &cobra.Command{
		Use:     "verify DATASET",
		Short:   "Check every checksum and zone map of a dataset",
		Example: "  colpack verify trips.colpack",
		Args:    takes(1, 1, "one dataset"),
		RunE: a.withDataset(func(ctx context.Context, d *colpack.Dataset, path string) error {
			err := d.Verify(ctx)
			if err == nil {
				say(a.stdout, "%s: ok", path)
			}
			return err
		}),
	}
}
