package main

import (
	"context"
	"errors"
	"time"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) convert() *cobra.Command {
	var read readFlags
	var output outputFlags
	var o colpack.WriteOptions
	var replace *pflag.Flag
	command := &cobra.Command{
		Use:   "convert SOURCE... TARGET",
		Short: "Convert between files and datasets, by their extensions",
		Long: `Convert between files and datasets.

A source is a file, a glob, a folder or a dataset, and - is standard input or output.
The extensions are .colpack, .csv, .tsv, .jsonl, .ndjson, .json, .parquet and .arrow;
text may add .gz or .zst. The target appears whole or not at all.`,
		Example: `  colpack convert 'trips-*.csv' all.colpack --sort-by started
  colpack convert trips.csv all.colpack --append
  colpack convert all.colpack all.parquet`,
		Args: takes(2, -1, "sources and then a target"),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
			collectOften()
			start, target := time.Now(), args[len(args)-1]
			switch {
			case o.Append && o.Overwrite:
				return usagef("give --append or --overwrite, not both")
			case replace.Changed && o.ReplaceWhere == "":
				return usagef("--replace-where needs a predicate")
			case replace.Changed && o.Overwrite:
				return usagef("give --replace-where or --overwrite, not both")
			case o.AllowEmpty && !replace.Changed:
				return usagef("--allow-empty goes with --replace-where")
			case o.Again && !o.Append:
				return usagef("--again goes with --append")
			}
			source, err := read.open(db, args[:len(args)-1]...)
			if err != nil {
				return err
			}
			output.path = target
			written, err := a.write(ctx, source, output, o)
			switch {
			case err == nil:
				a.tellConverted(written, target, time.Since(start))
			case errors.Is(err, colpack.ErrExists) && !o.Overwrite && !o.Append:
				err = hinted{err, "--overwrite replaces a target, and --append adds to a dataset"}
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&o.Append, "append", false, "add to the dataset, or create it; files that it already holds are skipped")
	flags.BoolVar(&o.Overwrite, "overwrite", false, "replace a target that exists")
	flags.BoolVar(&o.Again, "again", false, "append a file although the dataset already holds it")
	flags.StringVar(&o.ReplaceWhere, "replace-where", "", "swap the dataset's rows that match `PREDICATE` for the source's, in one commit")
	replace = flags.Lookup("replace-where")
	flags.BoolVar(&o.AllowEmpty, "allow-empty", false, "let --replace-where delete although the source has no rows")
	flags.BoolVar(&o.AllowRename, "allow-rename", false, "append a source that both lacks a column and adds one")
	flags.StringVar(&o.SortBy, "sort-by", "", "cluster the rows by `COLUMNS`, so that filters on them skip more")
	flags.StringVar(&o.Compression, "compression", "", "`KIND`: max for a smaller, slower dataset; gzip or zstd for files, and for Parquet also snappy or none")
	flags.Var(&output.format, "format", "format of a target file (default by extension)")
	completeWith(command, "format", outputFormats...)
	completeWith(command, "compression", "max", "gzip", "zstd", "snappy", "none")
	read.addTo(command)
	return command
}

func (a *app) tellConverted(written colpack.Written, target string, took time.Duration) {
	for _, path := range written.Held {
		say(a.stderr, "skipped %s, which the dataset already holds; --again appends it anyway", path)
	}
	for _, note := range written.Notes {
		say(a.stderr, "%s", note)
	}
	if len(written.Columns) > 0 {
		say(a.stderr, "columns: %s", listColumns(written.Columns))
	}
	if written.Deleted > 0 {
		say(a.stderr, "replaced %s", counted(written.Deleted, "row"))
	}
	size := ""
	if written.Bytes > 0 {
		size = " (" + humanize.Bytes(uint64(written.Bytes)) + ")"
	}
	say(a.stderr, "wrote %s%s to %s in %s", counted(written.Rows, "row"), size, target, took.Round(time.Millisecond))
}
