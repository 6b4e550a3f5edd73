package main

import (
	"context"
	"strings"
	"time"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) convert() *cobra.Command {
	var read readFlags
	var format formatFlag
	var o colpack.WriteOptions
	var replace *pflag.Flag
	command := &cobra.Command{
		Use:   "convert SOURCE... TARGET",
		Short: "Convert between files and datasets, by their extensions",
		Long: `Convert between files and datasets.

A source is a file, a glob, a folder or a dataset, and - is standard input or output.
The extensions are .colpack, .csv, .tsv, .jsonl, .ndjson, .json, .parquet and .arrow;
text may add .gz or .zst. The target appears whole or not at all.`,
		Example: "  colpack convert 'trips-*.csv' trips.colpack --sort-by started",
		Args:    cobra.MinimumNArgs(2),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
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
			o.Format = string(format)
			written, err := a.write(ctx, source, target, o)
			if err == nil {
				a.summarize(written, target, time.Since(start))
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
	flags.StringVar(&o.Compression, "compression", "", "max for a smaller, slower dataset; gzip or zstd for files, and for Parquet also snappy or none")
	flags.Var(&format, "format", "format of a target file (default by extension)")
	read.addTo(command)
	return command
}

func (a *app) summarize(written colpack.Written, target string, took time.Duration) {
	for _, path := range written.Held {
		say(a.stderr, "skipped %s, which the dataset already holds; --again appends it anyway", path)
	}
	for _, note := range written.Notes {
		say(a.stderr, "%s", note)
	}
	if len(written.Columns) > 0 {
		columns := make([]string, len(written.Columns))
		for i, c := range written.Columns {
			columns[i] = c.Name + " " + c.Type
		}
		say(a.stderr, "columns: %s", strings.Join(columns, ", "))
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

// counted is "1 row" or "1,000 rows".
func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
